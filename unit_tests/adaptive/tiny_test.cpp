// The kernels for tiny ragged blocks, and batches that mix them with others.

#include <algorithm>

#include "support/generators.hpp"
#include "support/paths.hpp"

namespace trellis::test {
namespace {

TRELLIS_SCALAR_SUITE(TinyBlocks);

Solution factor_and_solve(DeviceBatch& device, const Vectors& b) {
  Outcomes outcomes = device.factor();
  return {std::move(outcomes), device.solve(b, {})};
}

TEST_P(TinyBlocks, UpToEachSize) {
  Generator generate(scalar);
  for (int n = 1; n <= 17; ++n) {
    std::vector<Sizes> sizes = generate.ragged_sizes(35, 9, 0, n);
    sizes.push_back({n, n, n, std::max(n - 1, 0), n});
    for (const Kind kind : {Kind::dominant, Kind::zero_first_entry}) {
      const Batch A = generate.batch(kind, sizes);
      const Vectors b = generate.vectors(count_unknowns(A));
      constexpr std::array layouts{BlockLayout::left, BlockLayout::right, BlockLayout::wrapped_arrays};
      const Solution solution = factor_and_solve(*upload(scalar, A, layouts[n % layouts.size()]), b);
      EXPECT_TRUE(solved(scalar, A, b, solution)) << n << ", " << kind;
      EXPECT_EQ(count_pivoted(solution.outcomes) == 0, kind == Kind::dominant) << n;
    }
  }
}

/// On a GPU each of these kinds has enough systems for a launch of its own.
TEST_P(TinyBlocks, BesideOtherKindsKeepTheirBits) {
  Generator generate(scalar);
  const std::vector<Sizes> tiniest = generate.ragged_sizes(300, 4, 1, 2);
  std::vector<Sizes> sizes = tiniest;
  for (const auto& [count, n] : {std::pair(300, 5), {280, 8}, {3, 12}, {3, 30}, {2, 50}, {1, 130}}) {
    for (int s = 0; s < count; ++s) sizes.push_back({n - 1, n, 2});
  }
  for (const Kind kind : {Kind::dominant, Kind::zero_first_entry}) {
    const Batch A = generate.batch(kind, sizes);
    const Batch alone(A.begin(), A.begin() + std::ssize(tiniest));
    const Vectors b = generate.vectors(count_unknowns(A));
    const Vectors first = b.with_rows(count_unknowns(alone));
    const Solution all = factor_and_solve(*upload(scalar, A), b);
    EXPECT_TRUE(solved(scalar, A, b, all)) << kind;
    EXPECT_TRUE(same_bits(all.x.with_rows(first.rows).values, factor_and_solve(*upload(scalar, alone), first).x.values))
        << kind;
  }
}

/// A device pivots those of the last call beside the attempt, and must notice when they are others.
TEST_P(TinyBlocks, FewThatPivotMayChangeFromOneRefactorToTheNext) {
  Generator generate(scalar);
  for (const auto& sizes : {uniform_sizes(70, 4, 3), generate.ragged_sizes(70, 5, 2, 6)}) {
    for (const bool rebuilds : {false, true}) {
      const auto device = upload(scalar, generate.batch(Kind::dominant, sizes));
      device->factor();
      for (const std::vector<int>& pivoting :
           std::vector<std::vector<int>>{{3, 40}, {3, 40}, {3}, {3}, {3, 69}, {5}, {}, {5}, {5}}) {
        Batch A = generate.batch(Kind::dominant, sizes);
        for (const int s : pivoting) A[s] = generate.system(Kind::zero_first_entry, sizes[s]);
        const Vectors b = generate.vectors(count_unknowns(A));
        device->assign(A);
        const Solution solution{rebuilds ? device->rebuild() : device->refactor(), device->solve(b, {})};
        EXPECT_TRUE(solved(scalar, A, b, solution));
        EXPECT_EQ(count_pivoted(solution.outcomes), std::ssize(pivoting));
        EXPECT_TRUE(same_bits(solution.x.values, factor_and_solve(*upload(scalar, A), b).x.values));
      }
    }
  }
}

/// More than one thread plans these.
TEST_P(TinyBlocks, InManySystems) {
  Generator generate(scalar);
  for (const auto& sizes : {generate.ragged_sizes(5000, 4, 0, 3), generate.lines(5000, 5, 2)}) {
    Batch A = generate.batch(Kind::dominant, sizes);
    for (std::size_t s = 0; s < A.size(); s += 7) A[s] = generate.system(Kind::zero_first_entry, sizes[s]);
    const Vectors b = generate.vectors(count_unknowns(A));
    EXPECT_TRUE(solved(scalar, A, b, factor_and_solve(*upload(scalar, A), b)));
  }
}

}  // namespace
}  // namespace trellis::test
