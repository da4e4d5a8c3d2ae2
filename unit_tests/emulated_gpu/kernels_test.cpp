// The GPU's kernels on fibers, below the public interface. On a real GPU the solver's whole suite covers them.

#include <gtest/gtest.h>

#include "problem.hpp"

namespace trellis::test {
namespace {

template <class T>
class EmulatedKernels : public testing::Test {
 protected:
  /// Even systems are dominant, and must not hide a broken fast kernel behind the pivoting path.
  static void expect_solved(const Sizes& sizes, std::initializer_list<int> column_counts, int multiprocessors = 1) {
    Problem<T> problem(sizes, [](std::int64_t s) { return s % 2 == 0; });
    problem.multiprocessors = multiprocessors;
    for (const int columns : column_counts) {
      SCOPED_TRACE(testing::Message() << "largest block " << problem.largest_size << ", columns " << columns);
      const Report report = problem.solve(std::max(columns, 1), columns == 0);
      EXPECT_TRUE(report.ok());
      for (std::int64_t s = 0; s < report.num_systems(); s += 2) EXPECT_FALSE(report[s].pivoted) << "system " << s;
    }
  }
  static constexpr int fused = 0;
};

using Scalars = testing::Types<EMULATED_SCALARS>;
TYPED_TEST_SUITE(EmulatedKernels, Scalars);

TYPED_TEST(EmulatedKernels, SolveOneSizeAtDifferentLengths) {
  for (int n = 1; n <= 17; ++n) {
    Sizes sizes;
    for (const int rows : {5, 3, 0, 1, 2, 6, 1}) sizes.emplace_back(rows, n);
    if (n == 3) sizes.resize(40, std::vector<int>(9, n));
    this->expect_solved(sizes, {this->fused, 2, 9});
  }
}

TYPED_TEST(EmulatedKernels, SolveMorePacksOfScalarsThanAreResident) {
  Sizes sizes;
  for (int s = 0; s < 2500; ++s) sizes.emplace_back(s % 50 == 0 ? 20 : s % 3, 1);
  this->expect_solved(sizes, {this->fused});
}

TYPED_TEST(EmulatedKernels, SolveRaggedSizesWithWarpsAndTeams) {
  this->expect_solved({{3, 5, 2}, {0, 3, 0, 2, 0}, {}, {16, 1, 9, 8}, {7, 0, 0, 15, 16}, {2, 7}}, {1, 35});
  this->expect_solved({{17, 33, 4}, {40, 2, 65, 20}, {4, 4}, {5}, {128, 31}, {100, 128, 3}}, {1, 5});
}

TYPED_TEST(EmulatedKernels, SolveTinyRaggedBlocksWithEachNumberOfLanes) {
  for (const int n : {2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 16}) {
    Sizes sizes{{n, n - 1, n, 1}, {1, n, 0, n, n - 1, 2}, {}, {n}, {0, 2, n}, {n / 2, 1, n, n}};
    for (int s = 0; s < 64 / n; ++s) sizes.push_back({1 + s % n, n - s % 2, 1 + s * s % n});
    this->expect_solved(sizes, {1, 3});
  }
}

TYPED_TEST(EmulatedKernels, SolveWithEachSizeOfSharedFront) {
  for (const int n : {24, 25, 32, 33, 40, 41}) this->expect_solved({{n, n, 17, 0, 9, n, 3}, {n, 5}}, {1});
}

TYPED_TEST(EmulatedKernels, SolveLargeBlocksStepByStep) {
  this->expect_solved({{3, 150, 0, 20}, {5, 130, 20}, {129, 20}, {4, 4}}, {1, 4});
}

TYPED_TEST(EmulatedKernels, SolveOneSizeWithEachEdgeOfTile) {
  for (const int n : {32, 33, 48, 49, 64, 65, 80, 81, 97}) this->expect_solved(Sizes(4, {n, n}), {n == 49 ? 70 : 1});
}

TYPED_TEST(EmulatedKernels, SolveOneLargeSizeOnBothSidesOfTheRuleForWideTiles) {
  for (const int n : {129, 160, 161}) this->expect_solved(Sizes(2, {n, n}), {1}, 2);
  this->expect_solved(Sizes(2, {129}), {1}, 3);
}

TYPED_TEST(EmulatedKernels, SolveFewMediumSystemsStepByStep) {
  for (const int n : {64, 65}) this->expect_solved(Sizes(2, {n, n, n}), {1}, 8);
}

TYPED_TEST(EmulatedKernels, SolveManyLargeSystemsWithATeamEach) { this->expect_solved(Sizes(16, {2, 129, 3}), {1}); }

TYPED_TEST(EmulatedKernels, SolveManySystemsOnBothSidesOfTheLargestForATeam) {
  for (const int n : {256, 257}) {
    Sizes sizes(16, {129});
    sizes[0] = {2, n, 3};
    sizes[1] = {129, 128};
    this->expect_solved(sizes, {1});
  }
}

TYPED_TEST(EmulatedKernels, PivotMoreSystemsThanAreResident) {
  for (const int n : {23, 50}) this->expect_solved(Sizes(12, {n, 17, 20}), {1});
}

/// One multiprocessor gets wide sweeps, with late exchanges beyond them, and many get narrow ones.
TYPED_TEST(EmulatedKernels, SolveBlocksOfSeveralSweeps) {
  for (const int multiprocessors : {1, 64}) this->expect_solved({{270, 9}, {5, 261, 7}}, {1}, multiprocessors);
}

TYPED_TEST(EmulatedKernels, SubstituteWithHugeBlocksStepByStep) {
  this->expect_solved({{390, 380}, {520, 7}}, {2}, 32);
}

TYPED_TEST(EmulatedKernels, WriteTheOutcomeOfAnEmptySystemBesideAnySize) {
  for (const int n : {8, 16, 17, 50}) {
    const Problem<TypeParam> problem({{}, {n, n}}, [](std::int64_t) { return true; });
    const EmulatedGpu on;
    std::vector<Outcome> outcomes(2, {Status::singular, true, 0, 0});
    Direct<TypeParam> direct(on, {problem.A.geometry, problem.A.geometry}, outcomes.data(), Pivoting::always);
    EXPECT_TRUE(direct.factor(on, problem.A, "A").ok()) << n;
  }
}

TYPED_TEST(EmulatedKernels, ReportWhereASystemFails) {
  using T = TypeParam;
  for (const int n : {2, 20, 70, 130}) {
    Problem<T> problem(Sizes(3, {n, n}), [](std::int64_t) { return true; });
    problem.entry(0, 1, 0, 1, 0) = not_a_number<T>();
    for (int r = 0; r < n; ++r) problem.entry(2, 0, 1, r, 1) = problem.entry(2, 1, 1, r, 1) = T{};
    const Report report = problem.solve(1, true);
    EXPECT_EQ(report[0].status, Status::not_finite);
    EXPECT_FALSE(report[1].pivoted);
    EXPECT_EQ(report[2].status, Status::singular);
    for (const int s : {0, 2}) EXPECT_EQ(std::pair(report[s].block_row, report[s].row), std::pair(std::int64_t{1}, 1));
  }
}

}  // namespace
}  // namespace trellis::test
