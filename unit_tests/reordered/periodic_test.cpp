#include <algorithm>
#include <cmath>

#include "support/generators.hpp"
#include "support/oracle.hpp"
#include "support/paths.hpp"

namespace trellis::test {
namespace {

TRELLIS_SCALAR_SUITE(KernelPeriodic);
TRELLIS_SCALAR_SUITE(Periodic);

constexpr Boundary periodic = Boundary::periodic;

std::vector<Path> ring_paths() {
  std::vector<Path> paths = main_paths();
  paths.push_back({Call::factor, false, BlockLayout::left, Partitioning::always});
  paths.push_back({Call::one_shot, true, BlockLayout::right, Partitioning::always});
  return paths;
}

void expect_rings_solved(Scalar scalar, const std::vector<Sizes>& sizes, std::int64_t columns) {
  Generator generate(scalar);
  for (const Kind kind : {Kind::dominant, Kind::random}) {
    const Batch A = generate.batch(kind, sizes, periodic);
    const Vectors b = generate.vectors(count_unknowns(A), columns);
    for (const Path& path : ring_paths()) {
      const Solution solution = solve(scalar, A, b, path, {.in_place = path.mixed_sizes});
      EXPECT_TRUE(solved(scalar, A, b, solution)) << kind << ", " << path;
      if (kind == Kind::dominant && !path.always_pivots()) {
        EXPECT_EQ(count_pivoted(solution.outcomes), 0) << path;
      }
    }
  }
}

TEST_P(KernelPeriodic, RingsOfEveryShortLengthAreSolved) {
  for (const int n : {1, 3, 16, 17}) {
    for (const int rows : {1, 2, 3, 4, 5, 17, 18}) {
      SCOPED_TRACE(testing::Message() << rows << " block rows of " << n);
      expect_rings_solved(scalar, uniform_sizes(5, rows, n), rows % 2 + 1);
    }
  }
}

TEST_P(KernelPeriodic, RaggedRingsAreSolved) {
  const PoisonedAllocations poisoned;
  Generator generate(scalar);
  expect_rings_solved(scalar, {{3}, {}, {2, 5}, {0, 3, 0, 2, 0}, {4, 0}, {0}, {1, 7, 2}, {2, 0, 0, 3}}, 1);
  expect_rings_solved(scalar, generate.ragged_sizes(30, 45, 0, 6), 5);
  expect_rings_solved(scalar, generate.lines(20, 70, 4), 1);
  expect_rings_solved(scalar, {{45, 130, 20}, {20, 3, 50}}, 2);
  expect_rings_solved(scalar, {}, 1);
  expect_rings_solved(scalar, {{}, {}}, 1);
  expect_rings_solved(scalar, {{2, 2}}, 0);
}

/// Wilkinson's block in each of the block rows, which doubles its coupling to the block row on `side` in every row. It
/// is harmless only if that block row is eliminated first.
System ring_with_growth(Scalar scalar, int n, const std::vector<std::pair<int, int>>& rows_and_sides, double corner) {
  System A(Sizes(21, n), periodic);
  A.for_each([](int r, int c, Number& a) { a = r == c ? 1 : 0; });
  A(0, -1) = corner;
  for (const auto& [block_row, side] : rows_and_sides) {
    const int first = block_row * n;
    for (int r = 0; r < n; ++r) {
      for (int c = 0; c < r; ++c) A(first + r, first + c) = -1;
      A(first + r, first + side * n) = 1;
      A(first + side * n, first + r) = -1;
    }
  }
  for (Number& a : A.values()) a = scalar.round(a);
  return A;
}

TEST_P(KernelPeriodic, GrowthInFoldedOrderDoesNoHarm) {
  constexpr int n = 40;  // Enough for the fast path to reject it.
  Generator generate(scalar);
  // All but the first grow in folded order, and the last two in natural order as well.
  const Batch A{generate.system(Kind::random, {3, 1, 4, 2}, periodic), ring_with_growth(scalar, n, {{17, -1}}, 0.25),
                ring_with_growth(scalar, n, {{4, -1}, {17, -1}}, 0),
                ring_with_growth(scalar, n, {{4, -1}, {17, -1}}, 0.25),
                ring_with_growth(scalar, n, {{4, -1}, {7, 1}}, 0)};
  const Vectors b = generate.vectors(count_unknowns(A), 2);
  for (const Path& path : main_calls()) {
    const Solution solution = solve(scalar, A, b, path);
    EXPECT_TRUE(solved(scalar, A, b, solution)) << path;
  }

  const auto device = upload(scalar, A);
  device->factor({.pivoting = Pivoting::always});
  const Batch regular = generate.batch(Kind::random, sizes_of(A), periodic);
  device->assign(regular);
  EXPECT_TRUE(solved(scalar, regular, b, {device->refactor(), device->solve(b, {})}));
}

TEST_P(Periodic, GrowthIsNotTakenForSingularityNorHiddenByALargeRow) {
  const int n = scalar.is_single ? 40 : 60;
  Batch A(3, ring_with_growth(scalar, n, {{17, -1}}, 0));
  // Two columns that grow alike cancel to a zero pivot.
  for (int r = 0; r < n; ++r) {
    A[0](17 * n + r, 16 * n + 1) = 1;
    A[0](16 * n + 1, 17 * n + r) = -1;
  }
  A[1](5, 5) = scalar.round(1e20);
  for (Number& a : A[2].values()) a *= scalar.is_single ? 0x1p100 : 0x1p1000;  // Growth overflows.
  const Vectors x = Generator(scalar).vectors(count_unknowns(A));
  const Vectors b = product(scalar, A, x);
  for (const Path& path : main_calls()) {
    const Solution solution = solve(scalar, A, b, path);
    EXPECT_TRUE(solved(scalar, A, b, solution)) << path;
    EXPECT_TRUE(close_to(solution.x, x, 4096 * scalar.epsilon())) << path;
  }
}

TEST_P(Periodic, OneWideRingAmongManyNarrowOnesDoesNotPivot) {
  std::vector<Sizes> sizes = uniform_sizes(400, 10, 1);
  sizes.push_back({2, 30});
  expect_rings_solved(scalar, sizes, 1);
}

TEST_P(Periodic, CornersOfShortRingsAddToTheOtherBlocks) {
  System one({1}, periodic);
  one(0, -1) = 1;
  one(0, 0) = 2;
  one(0, 1) = 5;
  System two({1, 1}, periodic);  // [[4, 3], [-1, 0]]
  two(0, -1) = 1;
  two(0, 0) = 4;
  two(0, 1) = 2;
  two(1, 0) = 2;
  two(1, 2) = -3;
  const Vectors b = repeated({16, 10, -1}, 1);
  const Vectors x = repeated({2, 1, 2}, 1);
  for (const Path& path : ring_paths())
    EXPECT_TRUE(close_to(solve(scalar, {one, two}, b, path).x, x, 4 * epsilon)) << path;
  EXPECT_TRUE(close_to(upload(scalar, {one, two})->multiply(x, {}), b, 0));
}

TEST_P(Periodic, CornersThatCancelCostNoAccuracy) {
  for (const double c : {1e3, 1e6, 1e17}) {
    System one({1}, periodic);
    one(0, -1) = scalar.round(-c);
    one(0, 0) = scalar.round(1.1);
    one(0, 1) = scalar.round(c);
    System two({2, 2}, periodic);
    for (int r = 0; r < 4; ++r) two(r, r) = scalar.round(r % 2 == 0 ? 2.1 : 3.3);
    two(1, 3) = scalar.round(0.7);
    two(2, 1) = scalar.round(-c);
    two(2, 5) = scalar.round(c);
    const Vectors x = Generator(scalar).vectors(5);
    Vectors b(5, 1);
    b(0, 0) = scalar.round(one(0, 0) * x(0, 0));
    for (int r = 0; r < 4; ++r)
      b(1 + r, 0) = scalar.round(two(r, r) * x(1 + r, 0) + (r == 1 ? two(1, 3) * x(4, 0) : 0));
    for (const Path& path : ring_paths())
      EXPECT_TRUE(close_to(solve(scalar, {one, two}, b, path).x, x, 8 * epsilon)) << c << ", " << path;
    EXPECT_TRUE(close_to(upload(scalar, {one, two})->multiply(x, {}), b, 8 * epsilon)) << c;
  }
}

TEST_P(Periodic, FailuresNameTheRingsOwnRowsAndSpareTheOthers) {
  Generator generate(scalar);
  const Sizes sizes{2, 3, 1, 2, 2};
  const std::vector<std::pair<std::int64_t, int>> places{{0, 0}, {0, 1}, {1, 0}, {1, 1}, {1, 2},
                                                         {2, 0}, {3, 0}, {3, 1}, {4, 0}, {4, 1}};
  for (int r = 0; r < std::ssize(places); ++r) {
    for (const Status status : {Status::singular, Status::not_finite}) {
      Batch A = generate.batch(Kind::dominant, {sizes, sizes, sizes}, periodic);
      if (status == Status::singular) {
        A[1].for_each([&](int, int c, Number& a) { a = A[1].wrapped(c) == r ? 0 : a; });
      } else {
        A[1](r, r < 5 ? A[1].first_column(r) : A[1].end_column(r) - 1) = std::nan("");
      }
      const Vectors b = generate.vectors(count_unknowns(A));
      for (const Path& path : main_calls()) {
        const Solution solution = solve(scalar, A, b, path);
        EXPECT_TRUE(solved_except(scalar, A, b, solution, {false, true, false}, status)) << path;
        EXPECT_EQ(std::pair(solution.outcomes[1].block_row, solution.outcomes[1].row), places[r]) << path;
      }
    }
  }
}

TEST_P(Periodic, RefactorFollowsWhichRingsNeedPivots) {
  const PoisonedAllocations poisoned;
  Generator generate(scalar);
  const std::vector<Sizes> sizes = uniform_sizes(9, 7, 3);
  const auto device = upload(scalar, generate.batch(Kind::dominant, sizes, periodic));
  device->factor();
  for (const int every : {3, 1, 100, 2, 2, 4}) {
    Batch A;
    for (int s = 1; s <= 9; ++s)
      A.push_back(generate.system(s % every == 0 ? Kind::zero_first_entry : Kind::dominant, sizes[0], periodic));
    device->assign(A);
    const Vectors b = generate.vectors(count_unknowns(A), 2);
    const Solution solution{device->refactor(), device->solve(b, {.in_place = true, .with_workspace = true})};
    EXPECT_TRUE(solved(scalar, A, b, solution)) << "every " << every;
    EXPECT_EQ(count_pivoted(solution.outcomes), 9 / every);
  }
}

/// The largest entry of U from partial pivoting on the dense matrix, over the largest of A, which is about 1.
double growth_of_dense_pivoting(const System& ring) {
  const int n = ring.unknowns();
  std::vector<std::vector<double>> A(n, std::vector<double>(n));
  for (int r = 0; r < n; ++r) {
    for (int c = ring.first_column(r); c < ring.end_column(r); ++c) A[r][ring.wrapped(c)] += ring(r, c).real();
  }
  double growth = 0;
  for (int k = 0; k < n; ++k) {
    std::swap(A[k], *std::max_element(A.begin() + k, A.end(),
                                      [&](const auto& a, const auto& b) { return std::abs(a[k]) < std::abs(b[k]); }));
    for (int c = k; c < n; ++c) growth = std::max(growth, std::abs(A[k][c]));
    for (int r = k + 1; r < n; ++r) {
      const double l = A[r][k] / A[k][k];
      for (int c = k; c < n && l != 0; ++c) A[r][c] -= l * A[k][c];
    }
  }
  return growth;
}

// Multiple shooting for y' = M y with y(0) + y(T) given: S. J. Wright's example of exponential growth.
TEST_P(Periodic, BoundaryValueProblemThatDefeatsPartialPivotingIsSolved) {
  constexpr double h = 0.3;
  constexpr int steps = 200;
  System A(Sizes(steps + 1, 2), periodic);
  A.for_each([&](int r, int c, Number& a) {
    const int block = (c + 2) / 2 - 1 - r / 2;
    const bool same_component = (c - r) % 2 == 0;
    if (block == 0 || (block == -1 && r < 2)) {
      a = same_component ? 1 : 0;
    } else if (block == -1) {
      a = scalar.round(-std::exp(-h / 6) * (same_component ? std::cosh(h) : std::sinh(h)));
    }
  });
  ASSERT_GT(growth_of_dense_pivoting(A), 1e20);
  const Vectors x = Generator(scalar).vectors(A.unknowns());
  const Vectors b = product(scalar, {A}, x);
  for (const Path& path : ring_paths()) {
    const Solution solution = solve(scalar, {A}, b, path);
    EXPECT_TRUE(solved(scalar, {A}, b, solution)) << path;
    EXPECT_TRUE(close_to(solution.x, x, 100 * epsilon)) << path;
  }
}

}  // namespace
}  // namespace trellis::test
