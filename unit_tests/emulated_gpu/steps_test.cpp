// The kernels that take large systems a launch at a time, on both sides of the rules that choose them.

#include "backends/gpu/team_tile.hpp"
#include "fibers.hpp"
#include "problem.hpp"

namespace trellis::test {
namespace {

using T = EMULATED_SCALARS;
constexpr int tile = gpu::full_tile<T>;

/// Solves a batch whose odd systems need pivots if `mixed`, and counts the launches that have this label.
int count_launches(const char* label, const Sizes& sizes, int columns, int multiprocessors, bool mixed = false) {
  Problem<T> problem(sizes, [&](std::int64_t s) { return !mixed || s % 2 == 0; });
  problem.multiprocessors = multiprocessors;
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
  constexpr int most_columns = 5 / gpu::TeamTile<T, tile>::warps * tile;
  EXPECT_GT(count_solve_steps({{192}}, most_columns, 1), 0);
  EXPECT_EQ(count_solve_steps({{192}}, most_columns + 1, 1), 0);
}

TEST(EmulatedSteps, ManyColumnsTakeStepsForUpToEightRaggedSystems) {
  for (const int systems : {8, 9}) {
    Sizes sizes(systems, {129});
    sizes[0] = {192};
    EXPECT_EQ(count_solve_steps(sizes, 4, 64) > 0, systems == 8);
  }
}

TEST(EmulatedSteps, ManyColumnsTakeATriangleWholeUpTo383) {
  EXPECT_EQ(count_solve_steps({{383}}, 4, 1), 4);
  EXPECT_GT(count_solve_steps({{384}}, 4, 1), 4);
}

TEST(EmulatedSteps, SeveralGroupsOfColumnsAreCoupledAndExchanged) {
  EXPECT_GT(count_solve_steps({{390, 5, 200}, {70, 400, 130}, {3, 4}}, tile + 19, 8, true), 0);
}

TEST(EmulatedSteps, EnoughRaggedSystemsAreFactoredAsTwoHalves) {
  const char* const begin = "trellis::factor::large::begin";
  const Sizes ragged{{129, 3}, {2, 131}, {130}};
  EXPECT_EQ(count_launches(begin, ragged, 1, 6), 2);
  EXPECT_EQ(count_launches(begin, ragged, 1, 7), 1);
  EXPECT_EQ(count_launches(begin, Sizes(3, {129}), 1, 6), 1);
}

/// The tile after the first narrow sweep is factored beside other teams, which must neither miss that nor stop halfway.
TEST(EmulatedSteps, ARejectionInTheTileAheadIsKept) {
  for (const int n : {66, 140}) {
    Problem<T> problem({{n, 140}, {140, 140}}, [](std::int64_t) { return true; });
    problem.multiprocessors = 64;
    for (int c = 0; c <= 64; ++c) problem.entry(0, 0, 0, 64, c) = T{};
    launches.clear();
    const Report report = problem.solve(1, false);
    EXPECT_GT(launches["trellis::factor::large::ahead"], 0);
    EXPECT_TRUE(report.ok());
    EXPECT_TRUE(report[0].pivoted);
    EXPECT_FALSE(report[1].pivoted);
  }
}

}  // namespace
}  // namespace trellis::test
