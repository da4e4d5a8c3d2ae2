// The kernels that take large systems a launch at a time, on both sides of the rules that choose them.

#include "backends/gpu/team_tile.hpp"
#include "fibers.hpp"
#include "problem.hpp"

namespace trellis::test {
namespace {

using T = EMULATED_SCALARS;
constexpr int tile = gpu::full_tile<T>;

/// Solves out of place a batch whose odd systems need pivots if `mixed`, and counts the launches that have this label.
int count_launches(const char* label, const Sizes& sizes, int columns, int multiprocessors, bool mixed = false) {
  Problem<T> problem(sizes, [&](std::int64_t s) { return !mixed || s % 2 == 0; });
  problem.multiprocessors = multiprocessors;
  problem.in_place = false;
  launches.clear();
  const Report report = problem.solve(columns, false);
  EXPECT_TRUE(report.ok());
  EXPECT_EQ(report.num_pivoted(), mixed ? report.num_systems() / 2 : 0);
  return launches[label];
}

int count_solve_steps(const Sizes& sizes, int columns, int multiprocessors, bool mixed = false) {
  return count_launches("trellis::solve::step", sizes, columns, multiprocessors, mixed);
}

TEST(EmulatedSteps, ManyColumnsTakeStepsFromAMeanSizeOf192) {
  EXPECT_EQ(count_solve_steps({{191}}, 4, 8), 0);
  EXPECT_GT(count_solve_steps({{192}}, 4, 8), 0);
}

TEST(EmulatedSteps, ManyColumnsTakeStepsUntilTheirTeamsFillTheDevice) {
  constexpr int long_column = 4096 / sizeof(T);
  const auto columns_for = [](int warps) { return warps / gpu::TeamTile<T, tile>::warps * tile; };
  EXPECT_GT(count_solve_steps({{192}}, columns_for(4), 2), 0);
  EXPECT_EQ(count_solve_steps({{long_column - 1}}, columns_for(4) + 1, 2), 0);
  EXPECT_GT(count_solve_steps({{long_column}}, columns_for(20), 4), 0);
  EXPECT_EQ(count_solve_steps({{long_column}}, columns_for(20) + 1, 4), 0);
}

TEST(EmulatedSteps, ManyColumnsTakeStepsForUpToEightRaggedSystems) {
  for (const int systems : {8, 9}) {
    Sizes sizes(systems, {129});
    sizes[0] = {192};
    EXPECT_EQ(count_solve_steps(sizes, 4, 64) > 0, systems == 8);
  }
  EXPECT_GT(count_solve_steps(Sizes(9, {192}), 4, 64), 0);
}

TEST(EmulatedSteps, ManyColumnsTakeATriangleWholeUpTo383) {
  EXPECT_EQ(count_solve_steps({{383}}, 4, 2), 4);
  EXPECT_GT(count_solve_steps({{384}}, 4, 2), 4);
}

TEST(EmulatedSteps, SeveralGroupsOfColumnsAreCoupledAndExchanged) {
  EXPECT_GT(count_solve_steps({{390, 5, 0, 200}, {70, 400, 130}, {}}, tile + 19, 8, true), 0);
}

TEST(EmulatedSteps, AFailedSystemLeavesTheOthersTheirSteps) {
  Problem<T> problem({{200}, {193}}, [](std::int64_t) { return true; });
  problem.multiprocessors = 8;
  for (int c = 0; c < 200; ++c) problem.entry(0, 0, 0, 3, c) = T{};
  launches.clear();
  const Report report = problem.solve(4, false);
  EXPECT_GT(launches["trellis::solve::step"], 0);
  EXPECT_EQ(report[0].status, Status::singular);
  EXPECT_EQ(report[1].status, Status::ok);
}

TEST(EmulatedSteps, MoreRaggedSystemsThanPoolTheirTeamsAreFactored) {
  Sizes sizes(gpu::warp_width + 2, {129});
  sizes[5] = {3, 270, 70};
  sizes[6] = {130, 0, 2};
  Problem<T> problem(sizes, [](std::int64_t s) { return s != 0 && s != gpu::warp_width + 1; });
  problem.multiprocessors = 12;
  launches.clear();
  const Report report = problem.solve(1, false);
  EXPECT_GT(launches["trellis::factor::large::strips"], 0);
  EXPECT_TRUE(report.ok());
  EXPECT_EQ(report.num_pivoted(), 2);
}

TEST(EmulatedSteps, RaggedSystemsLookAheadOnlyAlone) {
  const char* const ahead = "trellis::factor::large::ahead";
  EXPECT_GT(count_launches(ahead, {{140, 3}}, 1, 64), 0);
  EXPECT_EQ(count_launches(ahead, {{140, 3}, {129}}, 1, 64), 0);
}

/// The tile after the first narrow sweep is factored beside other teams, which must neither miss that nor stop halfway.
TEST(EmulatedSteps, ARejectionInTheTileAheadIsKept) {
  for (const Sizes& sizes : {Sizes{{66, 140}}, Sizes(2, {140, 140})}) {
    Problem<T> problem(sizes, [](std::int64_t) { return true; });
    problem.multiprocessors = 64;
    for (int c = 0; c <= 64; ++c) problem.entry(0, 0, 0, 64, c) = T{};
    launches.clear();
    const Report report = problem.solve(1, false);
    EXPECT_GT(launches["trellis::factor::large::ahead"], 0);
    EXPECT_TRUE(report.ok());
    EXPECT_TRUE(report[0].pivoted);
    EXPECT_EQ(report.num_pivoted(), 1);
  }
}

}  // namespace
}  // namespace trellis::test
