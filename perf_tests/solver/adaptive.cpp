#include "solver/adaptive.hpp"

#include <algorithm>
#include <random>
#include <trellis/ragged/vectors.hpp>
#include <trellis/tridiagonal.hpp>
#include <vector>

#include "solver/trellis_layouts.hpp"

namespace trellis::bench {
namespace {

RaggedView<int*> sizes_of(const Batch& batch) {
  std::vector<std::vector<int>> sizes;
  for_each_system(batch, [&](const std::vector<int>& system) { sizes.push_back(system); });
  return from_vectors<RaggedView<int*>>("bench::sizes", sizes);
}

/// A user's matrix, factors and vectors.
struct Code {
  explicit Code(std::int64_t most_unknowns)
      : b_room(uninitialized<double>("bench::b", most_unknowns)),
        x_room(uninitialized<double>("bench::x", most_unknowns)) {}

  explicit Code(const Problem& problem) : Code(problem.unknowns()) {
    reshape(sizes_of(problem.batch()));
    fill(problem, problem.values());
  }

  void reshape(const RaggedView<int*>& sizes) {
    const Structure<> structure = make_structure(exec, sizes);
    trellis::realloc(exec, A, structure);
    const std::pair<std::int64_t, std::int64_t> used(0, structure.num_unknowns());
    b = Kokkos::subview(b_room, used);
    x = Kokkos::subview(x_room, used);
  }

  void fill(const Problem& problem, const Values& values) const {
    write_matrix<double>(problem, values, MatrixLayout<BlockTridiagonal<double>>{A, false});
    write_rhs<double>(problem, layout_of(b));
    Kokkos::deep_copy(exec, x, Kokkos::Experimental::quiet_NaN_v<double>);
  }

  double backward_error(const Problem& problem) const {
    return backward_error_of<double>(problem, problem.values(), layout_of(x));
  }

  static ColumnsLayout<double> layout_of(const Kokkos::View<double*>& v) { return {{v.data(), 1, 0}}; }

  Exec exec;
  BlockTridiagonal<double> A;
  Factorization<double> lu;
  Kokkos::View<double*> b_room;
  Kokkos::View<double*> x_room;
  Kokkos::View<double*> b;
  Kokkos::View<double*> x;
};

/// The drawn systems, or all others.
Kokkos::View<bool*> one_in_ten(std::int64_t systems, bool drawn) {
  const Kokkos::View<bool*> flags("bench::flags", static_cast<std::size_t>(systems));
  const auto host = Kokkos::create_mirror_view(flags);
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): every run must see the same systems.
  for (std::int64_t s = 0; s < systems; ++s) host(s) = (s <= systems / 10) == drawn;
  for (std::int64_t s = 1; s < systems; ++s) std::swap(host(s), host(static_cast<std::int64_t>(random()) % (s + 1)));
  Kokkos::deep_copy(flags, host);
  return flags;
}

}  // namespace

double time_step(Run& run, const Problem& problem) {
  std::vector<std::shared_ptr<const Problem>> problems;
  std::vector<RaggedView<int*>> sizes;
  std::int64_t most_unknowns = 0;
  for (Batch batch = problem.batch(); problems.size() < 3; ++batch.seed) {
    problems.push_back(make_problem(batch));
    sizes.push_back(sizes_of(batch));
    most_unknowns = std::max(most_unknowns, problems.back()->unknowns());
  }
  Code code(most_unknowns);
  std::size_t turn = 0;
  run.time_around([&] { code.reshape(sizes[turn = (turn + 1) % sizes.size()]); },
                  [&] { code.fill(*problems[turn], problem.values()); },
                  [&] {
                    code.lu.rebuild(code.exec, code.A).throw_if_failed();
                    code.lu.solve(code.exec, code.b, code.x);
                  });
  return code.backward_error(*problems[turn]);
}

double time_rebuild(Run& run, const Problem& problem) {
  Code code(problem);
  run.time([&] { code.lu.rebuild(code.exec, code.A).throw_if_failed(); });
  code.lu.solve(code.exec, code.b, code.x);
  return code.backward_error(problem);
}

double time_subset_factor(Run& run, const Problem& problem) {
  // The first factors are of another matrix, so a system that is left out gives a wrong answer.
  Code code(problem);
  code.fill(problem, {2 * problem.values().shift});
  code.lu = factor(code.exec, code.A);
  code.fill(problem, problem.values());
  const auto flags = one_in_ten(problem.systems(), true);
  run.time([&] { code.lu.refactor(code.exec, code.A, make_subset(code.exec, flags)).throw_if_failed(); });
  code.lu.refactor(code.exec, code.A, make_subset(code.exec, one_in_ten(problem.systems(), false))).throw_if_failed();
  code.lu.solve(code.exec, code.b, code.x);
  return code.backward_error(problem);
}

double time_subset_solve(Run& run, const Problem& problem) {
  Code code(problem);
  code.lu = factor(code.exec, code.A);
  const auto work = code.lu.make_workspace(code.exec);
  const auto active = make_subset(code.exec, one_in_ten(problem.systems(), true));
  const auto others = make_subset(code.exec, one_in_ten(problem.systems(), false));
  // Solving the others in between also takes the subset's factors out of the caches.
  run.time([&] { code.lu.solve(code.exec, code.b, code.x, active, work); },
           [&] { code.lu.solve(code.exec, code.b, code.x, others, work); });
  return code.backward_error(problem);
}

}  // namespace trellis::bench
