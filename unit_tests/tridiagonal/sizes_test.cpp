// One check of correctness, run on every kernel family and on both sides of every size at which kernels change.

#include <algorithm>

#include "support/generators.hpp"
#include "support/oracle.hpp"
#include "support/paths.hpp"

namespace trellis::test {
namespace {

TRELLIS_SCALAR_SUITE(KernelSizes);
TRELLIS_SCALAR_SUITE(SizeSweep);

// The sizes under test. A kernel with a new threshold adds it here.
constexpr int every_size_up_to = 17;
constexpr std::array thresholds{24, 32, 40, 48, 64, 96, 112, 128, 144, 256};
const std::vector<std::vector<Sizes>> few_large_systems{{{300, 310, 301}}, {{600, 45}, {7, 389, 20}}};
const std::vector<int> all_column_counts{1, 3, 4, 49};
// A cheap selection, for tools that slow kernels down.
constexpr std::array sample_sizes{1, 2, 3, 5, 8, 13, 16, 17, 33, 65};
const std::vector<int> sample_column_counts{1, 9};

/// The systems that need a row exchange when their first entry is zero.
std::int64_t count_coupled(const Batch& A) {
  return std::ranges::count_if(A, [](const System& system) { return system.first_coupled_row() < system.unknowns(); });
}

/// Dominant input must come back unpivoted: otherwise a broken fast kernel would hide behind the pivoting one.
void check_kind(Scalar scalar, Kind kind, const std::vector<Sizes>& sizes, const std::vector<int>& column_counts,
                BlockLayout layout) {
  SCOPED_TRACE(testing::Message() << kind << ", " << sizes.size() << " systems like "
                                  << testing::PrintToString(sizes[0]));
  Generator generate(scalar);
  const Batch A = generate.batch(kind, sizes);
  const std::int64_t must_pivot = kind == Kind::dominant ? 0 : count_coupled(A);
  const auto device = upload(scalar, A, layout);

  const Vectors column = generate.vectors(count_unknowns(A));
  const Solution one_shot = device->solve_once(column, {});
  EXPECT_TRUE(solved(scalar, A, column, one_shot)) << "one-shot solve";
  EXPECT_EQ(count_pivoted(one_shot.outcomes), must_pivot) << "one-shot solve";

  const Outcomes outcomes = device->factor();
  EXPECT_EQ(count_pivoted(outcomes), must_pivot);
  for (const int columns : column_counts) {
    const Vectors b = generate.vectors(column.rows, columns);
    const VectorLayout order = columns % 2 == 0 ? VectorLayout::right : VectorLayout::left;
    EXPECT_TRUE(solved(scalar, A, b, {outcomes, device->solve(b, {order, order})})) << columns << " columns";
  }

  if (kind != Kind::dominant) {
    const Outcomes pivoted = device->factor({Pivoting::always});
    EXPECT_TRUE(solved(scalar, A, column, {pivoted, device->solve(column, {.in_place = true})})) << "Pivoting::always";
  }
  EXPECT_TRUE(device->holds(A));
}

void check(Scalar scalar, const std::vector<Sizes>& sizes, const std::vector<int>& column_counts = all_column_counts,
           BlockLayout layout = BlockLayout::left) {
  for (const Kind kind : {Kind::dominant, Kind::zero_first_entry})
    check_kind(scalar, kind, sizes, column_counts, layout);
}

/// Enough small systems to fill a pack and start another.
int systems_for(int n) { return n <= 4 ? 67 : n <= every_size_up_to ? 19 : n <= 65 ? 3 : n <= 129 ? 2 : 1; }

TEST_P(SizeSweep, EverySmallSize) {
  for (int n = 1; n <= every_size_up_to; ++n) {
    check(scalar, uniform_sizes(systems_for(n), 4, n));
    check(scalar, uniform_sizes(systems_for(n), 3, n), {1, 3}, BlockLayout::right);
  }
}

TEST_P(SizeSweep, EverySmallSizeInLinesOfDifferentLengths) {
  Generator generate(scalar);
  for (int n = 1; n <= every_size_up_to; ++n) check(scalar, generate.lines(systems_for(n), 7, n));
}

TEST_P(SizeSweep, EverySmallSizeBesideAnother) {
  for (int n = 1; n <= every_size_up_to; ++n) {
    std::vector<Sizes> sizes = uniform_sizes(3, 4, n);
    sizes.push_back({1, 2});
    check(scalar, sizes);
  }
}

TEST_P(SizeSweep, BothSidesOfEachThreshold) {
  for (const int threshold : thresholds) {
    for (const int n : {threshold - 1, threshold, threshold + 1}) {
      const auto sizes = uniform_sizes(systems_for(n), 3, n);
      if (n < threshold) {
        check(scalar, sizes, {1, 3}, BlockLayout::right);
      } else {
        check(scalar, sizes);
      }
    }
  }
}

TEST_P(SizeSweep, RaggedMixes) {
  Generator generate(scalar);
  for (const auto layout : {BlockLayout::left, BlockLayout::right}) {
    check(scalar, generate.ragged_sizes(70, 8, 0, 3), all_column_counts, layout);
    check(scalar, generate.ragged_sizes(30, 6, 0, every_size_up_to), all_column_counts, layout);
    check(scalar, generate.ragged_sizes(10, 5, 0, 50), all_column_counts, layout);
  }
  std::vector<Sizes> sizes{{1, 130, 1, 70, 0, 40}, {}, {0}, {100, 2, 3, 97}};
  for (const int n : thresholds) sizes.push_back({3, n + 1, 5, n / 4});
  check(scalar, sizes);
}

TEST_P(SizeSweep, FewSystemsOfLargeBlocks) {
  for (const auto& sizes : few_large_systems) check(scalar, sizes);
}

TEST_P(SizeSweep, LargeBlocksWithAThreadForEachSystem) {
  for (const int n : {256, 257, 1024, 1025})
    check_kind(scalar, Kind::dominant, {{2, n, 3}, {2, n, 3}}, {1}, BlockLayout::left);
}

/// A GPU substitutes in steps from a mean size of 384 on, and holds panels of up to 1024 rows in registers.
TEST_P(SizeSweep, OneSystemOfHugeBlocks) {
  for (const Sizes& sizes : {Sizes{383}, Sizes{384}, Sizes{513, 512}}) check(scalar, {sizes}, {1, 3});
}

/// A GPU's choice among a warp, a team and many teams for each system turns at a few systems for each of its
/// multiprocessors. These counts are beyond that for up to 140 of them, and those of the other tests short of it.
/// A team for each of many large ragged systems would need a thousand, so only the emulator tests that.
TEST_P(SizeSweep, EnoughSystemsToFillAGpu) {
  for (const int n : {17, 32, 33}) check(scalar, uniform_sizes(600, 2, n), {1});
  check(scalar, std::vector<Sizes>(600, {41, 5}), {1});
  check(scalar, uniform_sizes(100, 2, 65), {1});
  check(scalar, uniform_sizes(220, 1, 65), {1});
  check(scalar, uniform_sizes(18, 1, 384), {1});
  check(scalar, uniform_sizes(30, 2, 260), {1});
  check(scalar, uniform_sizes(141, 1, 129), {1});
  check(scalar, std::vector<Sizes>(71, {129, 5}), {1});  // several pools of teams
}

/// A GPU takes those of a few systems in steps from a mean size of 192 on.
TEST_P(SizeSweep, MoreColumnsThanAFullTile) {
  check(scalar, uniform_sizes(2, 2, 41), {64, 65});
  for (const Sizes& sizes : {Sizes{191, 191}, Sizes{192, 192}, Sizes{384, 20}}) check(scalar, {sizes}, {65});
}

/// The host's tiles end in every way: up to three vectors of rows after whole stripes, and any number of columns.
TEST_P(SizeSweep, EveryMediumSizeBetweenTwoOthers) {
  std::vector<Sizes> sizes;
  for (int n = 9; n <= 100; ++n) sizes.push_back({1 + n % 19, n, 1 + n % 23});
  for (const auto layout : {BlockLayout::left, BlockLayout::right})
    check_kind(scalar, Kind::dominant, sizes, {1}, layout);
}

TEST_P(SizeSweep, LongSystems) {
  for (const int n : {1, 3, 8}) check(scalar, uniform_sizes(2, 1000 / n, n), {1, 3});
}

/// Both sides of the length from which the host's packs would waste too much on it.
TEST_P(SizeSweep, OneScalarLine) {
  for (const int rows : {1, 2, 3, 30'000, 100'000}) check(scalar, uniform_sizes(1, rows, 1), {});
}

TEST_P(KernelSizes, OneSize) {
  for (const int n : sample_sizes) {
    check(scalar, uniform_sizes(n <= every_size_up_to ? 64 / n + 1 : 1, 3, n), sample_column_counts);
  }
}

TEST_P(KernelSizes, LinesOfDifferentLengths) {
  Generator generate(scalar);
  for (const int n : {1, 3, 7, 16}) check(scalar, generate.lines(64 / n + 3, 5, n), sample_column_counts);
}

TEST_P(KernelSizes, Ragged) {
  check(scalar, {{3, 5, 2}, {}, {0, 3, 0, 2, 0}, {17, 1, 33}, {9, 16, 12, 4}}, sample_column_counts);
  check(scalar, {{2, 131, 40}, {5, 5}}, sample_column_counts, BlockLayout::right);
}

}  // namespace
}  // namespace trellis::test
