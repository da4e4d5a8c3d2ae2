// A host's teams are small and take the host's loops. Here threads stand in for a GPU's team and take the GPU's loops,
// which finds wrong indices and, best of all under a thread sanitizer, missing barriers.

#include <gtest/gtest.h>

#include <algorithm>
#include <barrier>
#include <limits>
#include <thread>
#include <trellis/tridiagonal.hpp>
#include <vector>

#include "in_kernel/hard_systems.hpp"
#include "in_kernel/reference.hpp"
#include "support/generators.hpp"
#include "support/paths.hpp"
#include "support/transfer.hpp"

namespace trellis::test {
namespace {

struct WideCrew {
  static constexpr bool alone = false;
  static constexpr bool on_gpu = true;
  static constexpr int threads = 5;

  int rank;
  std::barrier<>* barrier;
  double* offers;  ///< One for each thread.

  template <class Index, class Body>
  void for_each(Index count, const Body& body) const {
    for (Index i = rank; i < count; i += threads) body(i);
  }
  template <class V, class Index, class Value>
  V greatest(Index count, const Value& value) const {
    offers[rank] = 0;
    for_each(count, [&](Index i) { offers[rank] = std::max<double>(offers[rank], value(i)); });
    sync();
    const double most = *std::max_element(offers, offers + threads);
    sync();
    return static_cast<V>(most);
  }
  void sync() const { barrier->arrive_and_wait(); }
  int size() const { return threads; }
};

template <class T>
Solution solve_by_wide_team(const Batch& batch, const Vectors& b, Transpose transpose) {
  namespace steps = detail::in_kernel;
  const BlockTridiagonal<T, Kokkos::LayoutLeft, Kokkos::HostSpace> A(
      "A", make_structure(Kokkos::DefaultHostExecutionSpace(), sizes_of(batch)));
  assign(A, batch);
  std::vector<T> x;
  x.reserve(b.values.size());
  for (const Number value : b.values) x.push_back(from_number<T>(value));
  Solution solution{Outcomes(batch.size()), Vectors(b.rows, b.columns)};

  for (std::int64_t s = 0; s < std::ssize(batch); ++s) {
    const auto system = A.system(s);
    std::vector<unsigned char> memory(workspace_bytes<T>(system), 0xff);
    const steps::Call call("test", system, memory.data());
    T* const first = x.data() + A.structure().unknowns(s).first;
    const steps::Vectors<T> vectors{{first, 1, b.rows}, {first, 1, b.rows}, system.num_unknowns(), b.columns};
    std::barrier<> barrier(WideCrew::threads);
    std::vector<double> offers(WideCrew::threads);
    std::vector<std::thread> team;
    team.reserve(WideCrew::threads);
    for (int rank = 0; rank < WideCrew::threads; ++rank) {
      team.emplace_back([&, rank] {
        const WideCrew crew{rank, &barrier, offers.data()};
        const Outcome outcome = steps::factor(crew, system, call.work(), call.totals());
        steps::substitute(crew, system, call.work(), vectors, transpose);
        if (rank + 1 == WideCrew::threads) solution.outcomes[s] = outcome;
      });
    }
    for (std::thread& thread : team) thread.join();
  }
  for (std::size_t k = 0; k < x.size(); ++k) solution.x.values[k] = to_number(x[k]);
  return solution;
}

template <class T>
void expect_wide_team_to_solve(Scalar scalar) {
  Generator generator(scalar);
  Batch A = generator.batch(Kind::random, {{10, 2, 3}, {}, {0, 3, 0, 2}, {1, 1, 1, 1}, {17, 3, 16, 5}, {2, 33, 9, 7}});
  A.push_back(generator.system(Kind::dominant, {9, 12, 8}));
  A[0](11, 9) = std::numeric_limits<double>::quiet_NaN();
  std::vector<bool> failing(A.size(), false);
  failing[0] = true;
  const Vectors b = generator.vectors(count_unknowns(A), 3);
  for (const Transpose transpose : all_transposes) {
    const Solution solution = solve_by_wide_team<T>(A, b, transpose);
    EXPECT_TRUE(solved_except(scalar, applied(transpose, A), b, solution, failing, Status::not_finite));
    EXPECT_EQ(solution.outcomes[0].block_row, 1);
    EXPECT_EQ(solution.outcomes[0].row, 1);
  }
}

TEST(WideTeam, SolvesWithBothShapesOfTile) {
  expect_wide_team_to_solve<float>({true, false});
  expect_wide_team_to_solve<Kokkos::complex<double>>({false, true});
}

TEST(WideTeam, JudgesItsFactors) {
  const Scalar scalar{.is_single = true};
  const Batch A{growing({3, 10, 10, 2}, 3, 20), neumann(scalar, {3, 9, 1, 1, 4}), model_system(3, 4)};
  const Outcomes outcomes = solve_by_wide_team<float>(A, Vectors(count_unknowns(A), 1), Transpose::none).outcomes;
  EXPECT_EQ(outcomes[0].status, Status::unstable);
  EXPECT_TRUE(outcomes[1].nearly_singular || outcomes[1].status == Status::singular);
  EXPECT_TRUE(outcomes[2].status == Status::ok && !outcomes[2].nearly_singular);
}

}  // namespace
}  // namespace trellis::test
