// The calls of a grid code, in place on its own arrays, against the loops that they replace.

#include <limits>
#include <sstream>
#include <string>
#include <vector>

#include <trellis/tridiagonal.hpp>

#include "grids/loops.hpp"
#include "harness.hpp"

namespace trellis::bench {
namespace {

using Make = std::function<Loop(const GridProblem&)>;

auto matrix_of(const GridProblem& p) {
  return wrap_grid<3>(p.lower, p.diagonal, p.upper, p.shape.axis,
                      {.boundary = p.shape.periodic ? Boundary::periodic : Boundary::open});
}

Exec one_thread() {
  return [&]<class Space>(const Space& all) {
    if constexpr (!on_gpu && std::is_constructible_v<Space, int>) {
      return Space(1);
    } else {
      return all;
    }
  }(Exec());
}

Loop in_place(const Exec& exec, const GridProblem& p) {
  return [exec, A = matrix_of(p), x = grid_vector<3>(p.x, p.shape.axis)] { solve(exec, A, x, x).throw_if_failed(); };
}

Loop on_all_threads(const GridProblem& p) { return in_place(Exec(), p); }
Loop on_one_thread(const GridProblem& p) { return in_place(one_thread(), p); }

Loop from_one_matrix(const GridProblem& p) {
  const BlockTridiagonal<double> one(
      "one", make_uniform_structure(1, p.shape.extents.at(static_cast<std::size_t>(p.shape.axis)), 1,
                                    p.shape.periodic ? Boundary::periodic : Boundary::open));
  trellis::deep_copy(one, 1.0 / 3);
  trellis::deep_copy(one.diagonal_blocks(), 1.0);
  return [lu = std::make_shared<Factorization<double>>(factor(one)), x = grid_vector<3>(p.x, p.shape.axis)] {
    lu->solve_each(Exec(), x, x);
  };
}

void check(Run& run, const GridProblem& problem, const Loop& solve) {
  constexpr double limit = 32 * std::numeric_limits<double>::epsilon();
  problem.restore();
  solve();
  const double error = problem.error();
  std::ostringstream complaint;
  complaint << "the backward error is " << error << ", above " << limit;
  run.require(error <= limit, complaint.str());
}

const GridProblem& problem_for(const std::string& name, const GridShape& shape) {
  return cached<GridProblem>(name + std::to_string(static_cast<int>(shape.entries)),
                             [&] { return GridProblem(shape); });
}

/// Each timed run makes so many calls, each on the solution of the one before.
void add(const std::string& name, const std::string& who, const GridShape& shape, int calls, const Make& make) {
  add_benchmark("grid/" + name + "/" + who, [=](Run& run) {
    const GridProblem& problem = problem_for(name, shape);
    const Loop solve = make(problem);
    run.time_each(calls, solve, [&] { problem.restore(); });
    check(run, problem, solve);
  });
}

void add_lines_in_cache() {
  constexpr int calls = 50;
  struct Lines {
    const char* name;
    GridShape shape;
  };
  for (const auto& [name, shape] :
       {Lines{"euler4", {{61, 60, 1}, 4, 0, Entries::euler}}, Lines{"euler5", {{64, 64, 1}, 5, 0, Entries::euler}},
        Lines{"euler3-one-line", {{202, 1, 1}, 3, 0, Entries::euler}},
        Lines{"scalar-240-lines", {{61, 240, 1}, 1, 0, Entries::dominant}},
        Lines{"scalar-3-lines", {{202, 3, 1}, 1, 0, Entries::dominant}}}) {
    add(name, "trellis", shape, calls, on_one_thread);
    add(name, "loop", shape, calls, [](const GridProblem& p) { return loop_on_one_thread(p, false); });
    if (shape.n == 1) continue;
    add(name, "loop-of-fixed-size", shape, calls, [](const GridProblem& p) { return loop_on_one_thread(p, true); });
    add(name, "dominant", {shape.extents, shape.n, 0, Entries::dominant}, calls, on_one_thread);
  }
}

/// Trellis on a matrix of its own with plain Views, and not in place.
void add_apart(const std::string& name, const GridShape& shape) {
  add_benchmark("grid/" + name + "/apart", [=](Run& run) {
    const GridProblem& problem = problem_for(name, shape);
    const auto wrapped = matrix_of(problem);
    const BlockTridiagonal<double> A("A", wrapped.structure());
    const Kokkos::View<double*> b("b", problem.b.size());
    const Kokkos::View<double*> x("x", problem.b.size());
    trellis::deep_copy(A, wrapped);
    Kokkos::deep_copy(b, 1.0);
    run.time([&] { solve(Exec(), A, b, x).throw_if_failed(); });
    const auto errors = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), backward_error(wrapped, b, x));
    for (std::size_t s = 0; s < errors.size(); ++s)
      run.require(errors(s).normwise <= 32 * std::numeric_limits<double>::epsilon(), "a backward error is too large");
  });
}

/// From the user's arrays to a matrix of Trellis's own, against a copy of the same bytes.
void add_copies(const std::string& name, const GridShape& shape) {
  add_benchmark("grid/" + name + "/trellis", [=](Run& run) {
    const GridProblem& problem = problem_for(name, shape);
    const auto wrapped = matrix_of(problem);
    const BlockTridiagonal<double> A("A", wrapped.structure());
    run.time([&] { trellis::deep_copy(Exec(), A, wrapped); });
    const auto x = grid_vector<3>(problem.x, shape.axis);
    check(run, problem, [&] { solve(Exec(), A, x, x).throw_if_failed(); });
  });
  add_benchmark("grid/" + name + "/flat", [=](Run& run) {
    const GridProblem& problem = problem_for(name, shape);
    const GridProblem copy({shape.extents, shape.n, shape.axis, Entries::compact});
    run.time([&] {
      Kokkos::deep_copy(Exec(), copy.lower, problem.lower);
      Kokkos::deep_copy(Exec(), copy.diagonal, problem.diagonal);
      Kokkos::deep_copy(Exec(), copy.upper, problem.upper);
    });
    check(run, problem, [&] {
      copy.restore();
      on_all_threads(copy)();
      Kokkos::deep_copy(problem.x, copy.x);
    });
  });
}

void add_whole_grids(int axis) {
  const auto cube = [](int on_host, int on_device) {
    const int side = settings().quick ? 19 : on_gpu ? on_device : on_host;
    return std::array{side, side, side};
  };
  const auto named = [&](const char* kind) { return kind + ("-axis" + std::to_string(axis)); };
  const GridShape shared{cube(160, 512), 1, axis, Entries::compact};
  add(named("shared"), "trellis", shared, 1, from_one_matrix);
  add(named("shared"), "loop", shared, 1, loop_on_grid);
  add(named("shared-periodic"), "trellis", {shared.extents, 1, axis, Entries::compact, true}, 1, from_one_matrix);

  const GridShape scalar{cube(160, 512), 1, axis, Entries::dominant};
  add(named("scalar"), "trellis", scalar, 1, on_all_threads);
  add(named("scalar"), "loop", scalar, 1, loop_on_grid);
  add(named("scalar-periodic"), "trellis", {cube(160, 256), 1, axis, Entries::dominant, true}, 1, on_all_threads);
  add_copies(named("copy"), scalar);

  const GridShape blocks{cube(72, 192), 5, axis, Entries::dominant};
  add(named("blocks"), "trellis", blocks, 1, on_all_threads);
  add_apart(named("blocks"), blocks);
  if (!on_gpu) return;
  add(named("blocks"), "loop", blocks, 1, loop_on_blocks);

  // Too few lines to fill a GPU with a thread for each.
  const GridShape few_shared{blocks.extents, 1, axis, Entries::compact};
  add(named("shared-small"), "trellis", few_shared, 1, from_one_matrix);
  add(named("shared-small"), "loop", few_shared, 1, loop_on_grid);
  const GridShape few_scalar{blocks.extents, 1, axis, Entries::dominant};
  add(named("scalar-small"), "trellis", few_scalar, 1, on_all_threads);
  add(named("scalar-small"), "loop", few_scalar, 1, loop_on_grid);
}

void add_grids() {
  if (!on_gpu) add_lines_in_cache();
  for (int axis = 0; axis < 3; ++axis) add_whole_grids(axis);
}

const Suite grid_suite(add_grids);

}  // namespace
}  // namespace trellis::bench
