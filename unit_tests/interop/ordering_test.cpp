#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include <trellis/interop/ordering.hpp>

#include "support/messages.hpp"

namespace trellis::test {
namespace {

using BlockSizes = std::vector<std::vector<int>>;

SparseMatrix with_edges(std::int64_t n, const std::vector<std::pair<int, int>>& edges) {
  SparseMatrix A{n, n, false, {}};
  for (const auto& [from, to] : edges) A.entries.push_back({from, to, 1.0});
  return A;
}

/// The ordering is a permutation under which every entry lies in the three block diagonals of one system.
void expect_block_tridiagonal(const SparseMatrix& A, const BlockOrdering& ordering) {
  std::vector<int> level(A.rows, -1);
  std::size_t position = 0;
  int next_level = 0;
  for (const std::vector<int>& system : ordering.sizes) {
    for (const int n : system) {
      for (int r = 0; r < n; ++r) ASSERT_EQ(std::exchange(level.at(ordering.original.at(position++)), next_level), -1);
      ++next_level;
    }
    ++next_level;
  }
  ASSERT_EQ(position, level.size());
  for (const MatrixEntry& entry : A.entries) ASSERT_LE(std::abs(level[entry.row] - level[entry.column]), 1);
}

TEST(LevelSets, PathIsWalkedFromAnEndWhereverTheFirstUnknownLies) {
  const SparseMatrix A = with_edges(5, {{3, 1}, {1, 0}, {4, 0}, {4, 2}});
  const BlockOrdering ordering = order_by_level_sets(A);
  EXPECT_EQ(ordering.sizes, (BlockSizes{{1, 1, 1, 1, 1}}));
  expect_block_tridiagonal(A, ordering);
}

TEST(LevelSets, ShuffledGridIsCutAlongItsDiagonals) {
  constexpr int side = 4;
  const auto shuffled = [](int r, int c) { return (7 * (side * r + c) + 13) % (side * side); };
  std::vector<std::pair<int, int>> edges;
  for (int r = 0; r < side; ++r) {
    for (int c = 1; c < side; ++c) {
      edges.insert(edges.end(), {{shuffled(r, c - 1), shuffled(r, c)}, {shuffled(c, r), shuffled(c - 1, r)}});
    }
  }
  EXPECT_EQ(order_by_level_sets(with_edges(16, edges)).sizes, (BlockSizes{{1, 2, 3, 4, 3, 2, 1}}));
}

TEST(LevelSets, ComponentsBecomeSystemsAndStoredZerosJoinNone) {
  SparseMatrix A = with_edges(5, {{0, 3}, {1, 1}, {4, 2}});
  A.entries.push_back({0, 4, 0.0});
  const BlockOrdering ordering = order_by_level_sets(A);
  EXPECT_EQ(ordering.sizes, (BlockSizes{{1, 1}, {1}, {1, 1}}));
  EXPECT_EQ(ordering.original_index(1, 0, 0), 1);
  EXPECT_EQ(ordering.original_index(2, 0, 0) + ordering.original_index(2, 1, 0), 6);
  EXPECT_THROW(ordering.original_index(1, 0, 1), std::out_of_range);
}

TEST(LevelSets, AnyPatternBecomesBlockTridiagonal) {
  std::mt19937 engine(1);
  for (int n = 0; n < 200; ++n) {
    std::vector<std::pair<int, int>> edges(n * (n % 4) / 2);
    for (auto& edge : edges) edge = {engine() % n, engine() % n};
    const SparseMatrix A = with_edges(n, edges);
    expect_block_tridiagonal(A, order_by_level_sets(A));
  }
  EXPECT_TRUE(throws([] { order_by_level_sets({2, 3, false, {}}); }, {"order_by_level_sets", "2", "3"}));
}

TEST(StatedBlocks, MustCoverTheMatrix) {
  const SparseMatrix A = with_edges(6, {});
  EXPECT_EQ(order_by_blocks(A, {1, 0, 5}).sizes, (BlockSizes{{1, 0, 5}}));
  EXPECT_EQ(order_by_block_size(A, 2).sizes, (BlockSizes{{2, 2, 2}}));
  EXPECT_EQ(order_by_block_size(A, 3).original, (std::vector<std::int64_t>{0, 1, 2, 3, 4, 5}));
  EXPECT_TRUE(throws<InputError>([&] { order_by_blocks(A, {3, 4}); }, {"7", "6"}));
  EXPECT_TRUE(throws<InputError>([&] { order_by_blocks(A, {7, -1}); }, {"-1"}));
  EXPECT_TRUE(throws<InputError>([&] { order_by_block_size(A, 4); }, {"4", "6"}));
  EXPECT_TRUE(throws<InputError>([&] { order_by_block_size(A, 0); }, {"0"}));
}

TEST(BackwardError, IsThatOfTheWorstColumn) {
  const SparseMatrix A{2, 2, true, {{0, 0, {3, 4}}, {0, 1, 1.0}, {1, 1, 2.0}}};
  const DenseMatrix x{2, 2, false, {1, 0, 0, 2}};
  DenseMatrix b = multiply(A, x);
  EXPECT_EQ(b.values, (std::vector<std::complex<double>>{{3, 4}, 0, 2, 4}));
  EXPECT_EQ(backward_error(A, b, x), 0);
  b(0, 1) = 3;
  EXPECT_EQ(backward_error(A, b, x), 1.0 / (6 * 2 + 4));
  b(1, 0) = std::nan("");
  EXPECT_TRUE(std::isnan(backward_error(A, b, x)));
  EXPECT_EQ(backward_error(A, make_dense(2, 1), make_dense(2, 1)), 0);
  EXPECT_TRUE(throws([&] { backward_error(A, b, make_dense(3, 2)); }, {"backward_error", "2 x 2", "3 x 2"}));
}

TEST(Ordering, BlocksThatCannotFitAreRefusedBeforeAllocating) {
  // Even a list of so many unknowns cannot be allocated.
  const int size = 2'000'000'000;
  const SparseMatrix A{std::int64_t{1000} * size, std::int64_t{1000} * size, false, {}};
  EXPECT_TRUE(throws<InputError>([&] { order_by_blocks(A, std::vector<int>(1000, size)); }, {"2000000000", "memory"}));
  EXPECT_TRUE(throws<InputError>([&] { order_by_block_size(A, 1); }, {"memory"}));
}

}  // namespace
}  // namespace trellis::test
