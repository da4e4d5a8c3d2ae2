// What DeviceBatch does not reach: steady states, workspaces and objects that were moved from.

#include <Kokkos_Core.hpp>
#include <limits>
#include <trellis/tridiagonal.hpp>
#include <utility>

#include "accuracy/environment.hpp"
#include "accuracy/routes.hpp"
#include "support/messages.hpp"
#include "support/transfer.hpp"

namespace trellis::test {
namespace {

using Exec = Kokkos::DefaultExecutionSpace;

BlockTridiagonal<double> to_matrix(const Batch& batch) {
  BlockTridiagonal<double> A("A", make_structure(Exec(), sizes_of(batch), boundary_of(batch)));
  assign(A, batch);
  return A;
}

TEST(SteadyStates, HaveTheSameBitsInAnyFloatingPointEnvironment) {
  Generator generate({});
  Batch rates;
  for (const Sizes& sizes : {Sizes(40, 1), Sizes(5, 3), Sizes{2, 17, 41}}) {
    // The populations fall through the subnormal numbers. The other two systems fail.
    System R(sizes);
    R.for_each([&](int r, int c, Number& a) { a = generate.uniform(1, 2) * (r > c ? 1e-155 : 1); });
    rates.insert(rates.end(), {R, System(sizes), times({}, R, std::numeric_limits<double>::quiet_NaN())});
  }
  const auto R = to_matrix(rates);
  const Kokkos::View<double*> n("n", count_unknowns(rates));
  ASSERT_EQ(steady_state(R, n).num_failed(), 6);
  const Vectors expected = to_vectors(n);
  for (const Environment environment : all_environments) {
    Kokkos::deep_copy(n, 0);
    EXPECT_TRUE(leaves_as_it_was(environment, [&] { EXPECT_EQ(steady_state(R, n).num_failed(), 6); }));
    EXPECT_TRUE(same_bits(to_vectors(n).values, expected.values)) << static_cast<int>(environment);
  }
}

TEST(Workspaces, WhoseSizeOverflowsAreRefused) {
  const Batch ring = Generator({}).batch(Kind::dominant, uniform_sizes(2, 32, 2), Boundary::periodic);
  for (const FactorOptions& options : all_options()) {
    const auto lu = factor(to_matrix(ring), options);
    for (const std::int64_t columns : {std::int64_t{1} << 56, std::int64_t{1} << 61, (std::int64_t{1} << 62) + 1,
                                       std::numeric_limits<std::int64_t>::max()}) {
      EXPECT_TRUE(throws([&] { lu.make_workspace(columns); }, {"workspace", std::to_string(columns)}))
          << Route{options} << ", " << columns;
    }
  }
}

// NOLINTBEGIN(bugprone-use-after-move, clang-analyzer-cplusplus.Move, performance-move-const-arg)

TEST(MovedFrom, AReportIsEmptyOrUnchanged) {
  static_assert(std::is_nothrow_move_constructible_v<Report> && std::is_nothrow_move_assignable_v<Report>);
  const auto failing = [] { return factor(to_matrix({model_system(1, 3), System(Sizes(3, 1))})).report(); };
  Report constructed_from = failing();
  Report assigned_from = failing();
  Report target = std::move(constructed_from);
  target = std::move(assigned_from);
  EXPECT_EQ(target[1].status, Status::singular);
  for (const Report* report : {&constructed_from, &assigned_from}) {
    EXPECT_EQ(report->num_failed(), report->num_systems() / 2);
    EXPECT_EQ(count_pivoted(to_outcomes(*report)), report->num_pivoted());
    if (!report->ok()) {
      EXPECT_TRUE(throws<SolveError>([&] { report->throw_if_failed(); }, {"\"A\"", "system 1"}));
    }
  }
}

TEST(MovedFrom, AWorkspaceIsEmptyOrUnchangedAndAFactorizationIsEmpty) {
  const Batch ring = Generator({}).batch(Kind::dominant, uniform_sizes(2, 32, 2), Boundary::periodic);
  const Vectors given = Generator({}).vectors(count_unknowns(ring));
  const auto A = to_matrix(ring);
  const auto b = to_view<double>("b", given);
  for (const FactorOptions& options : all_options()) {
    const Kokkos::View<double*> x("x", given.rows);
    auto lu = factor(A, options);
    auto work = lu.make_workspace();
    const auto taken = std::move(work);
    if (work.columns() == 0) {
      EXPECT_TRUE(throws([&] { lu.solve(b, x, work); }, {"workspace"}));
    }
    lu.solve(b, x, work.columns() == 0 ? taken : work);
    EXPECT_TRUE(solved({}, ring, given, {to_outcomes(lu.report()), to_vectors(x)}));

    const auto other = std::move(lu);
    EXPECT_EQ(lu.report().num_systems(), 0);
    EXPECT_FALSE(lu.is_partitioned());
    EXPECT_TRUE(throws([&] { lu.solve(b, x, taken); }, {"empty"}));
    EXPECT_TRUE(throws([&] { lu.refine(A, b, x); }, {"empty"}));
    EXPECT_TRUE(throws([&] { std::ignore = lu.refactor(A); }, {"empty"}));
    EXPECT_TRUE(throws([&] { std::ignore = lu.log_determinant(); }, {"empty"}));
  }
}

// NOLINTEND(bugprone-use-after-move, clang-analyzer-cplusplus.Move, performance-move-const-arg)

}  // namespace
}  // namespace trellis::test
