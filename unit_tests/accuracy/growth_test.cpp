// Matrices whose factors grow, or whose multipliers are huge, in some order of elimination.

#include <algorithm>
#include <cmath>

#include "accuracy/routes.hpp"
#include "support/dense.hpp"
#include "support/oracle.hpp"

namespace trellis::test {
namespace {

TRELLIS_SCALAR_SUITE(Growing);

/// Rows and columns in the opposite order.
System reversed(const System& A) {
  System B = A;
  B.for_each([&](int r, int c, Number& b) { b = A(A.unknowns() - 1 - r, A.unknowns() - 1 - c); });
  return B;
}

/// Wilkinson's block; with multipliers that only round to 1; with a row that equilibration halves; and turned about.
Batch growing_cores(Scalar scalar, int n) {
  System doubled = wilkinson(n);
  for (int c = 0; c < n; ++c) doubled(n - 1, c) *= 2;
  const System turned = times(scalar, wilkinson(n, 1, -0.9), scalar.is_complex ? Number(0.6, 0.8) : 0.7);
  return {wilkinson(n), wilkinson(n, 3, -3 - 2 * scalar.epsilon()), doubled, reversed(turned), transposed(turned)};
}

/// Nothing grows by rows, but the sum of column 2 of |L||U| is 15 n times that of any column of A.
System growing_by_columns(int n) {
  System A(Sizes{n});
  A.for_each([&](int r, int c, Number& a) { a = r == c || r == 1 ? 1 : 0; });
  A(0, 0) = 1.0 / (15 * n);
  A(0, 2) = 1;
  return A;
}

void expect_accurate(Scalar scalar, const Batch& cores, const Sizes& sizes, const std::vector<int>& firsts,
                     int columns = 1) {
  for (const Boundary boundary : both_boundaries) {
    Batch A;
    for (const int first : firsts) {
      for (const System& core : cores) A.push_back(placed(scalar, core, sizes, first, boundary));
    }
    // A random b can give so large an x that it hides errors, so the later columns are products with the transpose.
    Batch T;
    for (const System& system : A) T.push_back(transposed(system));
    const Vectors random = Generator(scalar).vectors(count_unknowns(A), columns);
    Vectors b = product(scalar, T, random);
    std::copy_n(random.values.begin(), b.rows, b.values.begin());
    EXPECT_TRUE(accurate_on_every_route(scalar, A, b));
  }
}

TEST_P(Growing, OneBlockIsAccurate) {
  for (const int n : {10, 16, 17, 40, 41, 56}) expect_accurate(scalar, growing_cores(scalar, n), {n}, {0}, 1 + n % 2);
}

// In single precision, the last of these overflows under partial pivoting.
TEST_P(Growing, OneLargeBlockIsAccurate) {
  for (const int n : {112, 113, 128, 130}) expect_accurate(scalar, {growing_cores(scalar, n)[n % 3]}, {n}, {0});
}

TEST_P(Growing, GrowthInAnyBlockRowOrAcrossTwoIsAccurate) {
  expect_accurate(scalar, growing_cores(scalar, 16), Sizes(4, 8), {0, 8, 16});
  expect_accurate(scalar, growing_cores(scalar, 24), {3, 24, 0, 2}, {3}, 5);
  expect_accurate(scalar, growing_cores(scalar, 20), {2, 7, 13}, {2});
}

TEST_P(Growing, GrowthInASegmentOrASeparatorIsAccurate) {
  expect_accurate(scalar, growing_cores(scalar, 14), Sizes(18, 7), {0, 7 * 7, 8 * 7, 16 * 7});
}

TEST_P(Growing, GrowthByColumnsIsAccurate) {
  for (const int n : {16, 41, 64, 129}) {
    const System core = growing_by_columns(n);
    expect_accurate(scalar, {core}, {n}, {0}, 6);
  }
  const System core = growing_by_columns(32);
  expect_accurate(scalar, {core, reversed(core)}, Sizes(3, 16), {0, 16}, 6);
}

// No row grows, and no spike is large, but the last row sums a whole column of them.
TEST_P(Growing, ARingWhoseSpikesAddUpInOneRowIsAccurate) {
  System core(Sizes{40});
  core.for_each([](int r, int c, Number& a) { a = c == 38 ? -1.8 : r == 39 ? -94 : r == c ? 0.22 : 0; });
  const Batch A{placed(scalar, core, {20, 20}, 0, Boundary::periodic)};
  EXPECT_TRUE(
      accurate_on_every_route(scalar, A, product(scalar, {transposed(A[0])}, Generator(scalar).vectors(40, 6))));
}

TEST_P(Growing, AnIllConditionedPartDoesNotMaskGrowthInAnother) {
  constexpr int n = 56;
  const int others = scalar.is_single ? 40 : 100;
  Sizes sizes(1 + others, 1);
  sizes[0] = n;
  for (const Boundary boundary : both_boundaries) {
    Batch A{placed(scalar, wilkinson(n), sizes, 0, boundary)};
    for (int r = n; r + 1 < n + others; ++r) A[0](r, r + 1) = -3;
    const Vectors b = Generator(scalar).vectors(n + others);
    const auto device = upload(scalar, A);
    for (const Route& route : all_routes()) {
      const Solution solution = route.solve(*device, b);
      EXPECT_TRUE(solved(scalar, {route.transpose == Transpose::none ? wilkinson(n) : transposed(wilkinson(n))},
                         b.with_rows(n), {solution.outcomes, solution.x.with_rows(n)}))
          << route << (boundary == Boundary::open ? ", open" : ", periodic");
    }
  }
}

TEST_P(Growing, FactorsThatGrewGiveTheDeterminantAndTheCondition) {
  for (const Boundary boundary : both_boundaries) {
    Batch A;
    for (const System& core : growing_cores(scalar, 30)) A.push_back(placed(scalar, core, {2, 30, 3}, 2, boundary));
    const auto device = upload(scalar, A);
    for (const FactorOptions& options : all_options()) {
      device->factor(options);
      const auto determinants = device->log_determinants();
      const std::vector<double> estimates = device->reciprocal_conditions();
      for (std::size_t s = 0; s < A.size(); ++s) {
        SCOPED_TRACE(testing::Message() << Route{options} << ", system " << s);
        const auto [determinant, condition] = Dense(A[s]).invert();
        EXPECT_NEAR(determinants[s].log_abs, determinant.log_abs, 1000 * epsilon);
        EXPECT_LE(std::abs(determinants[s].sign - determinant.sign), 1000 * epsilon);
        EXPECT_GE(estimates[s] * condition, 0.99);
        EXPECT_LE(estimates[s] * condition, 10);
      }
    }
  }
}

TEST_P(Growing, ARefactorMayGrowOrStopGrowing) {
  for (const Boundary boundary : both_boundaries) {
    Batch A = Generator(scalar).batch(Kind::dominant, uniform_sizes(3, 2, 15), boundary);
    const Vectors b = Generator(scalar).vectors(count_unknowns(A));
    const auto device = upload(scalar, A);
    device->factor();
    for (int turn = 0; turn < 6; ++turn) {
      A[turn % 3] = turn < 3 ? placed(scalar, wilkinson(30), {15, 15}, 0, boundary)
                             : Generator(scalar).system(Kind::random, {15, 15}, boundary);
      device->assign(A);
      EXPECT_TRUE(solved(scalar, A, b, {device->refactor(), device->solve(b, {.with_workspace = true})})) << turn;
    }
  }
}

TEST(TinyColumn, OfARingKeepsItsUnknownInATransposedSolve) {
  System A(Sizes(3, 1), Boundary::periodic);
  A.for_each([&](int r, int c, Number& a) { a = (r == c ? 4 : -1) * (A.wrapped(c) == 0 ? 1e-200 : 1); });
  const auto device = upload({}, {A});
  for (const FactorOptions& options : all_options()) {
    const Solution solution = Route{options, Transpose::plain}.solve(*device, repeated({0, 1e-130, 1e-130}, 1));
    EXPECT_TRUE(close_to(solution.x, repeated({2e-131, 4e-131, 4e-131}, 1), 1e-14)) << Route{options};
  }
}

// A product of the tiny line and the solution underflows, which a huge multiplier or spike would amplify.
TEST_P(Growing, ATinyRowOrColumnAnywhereIsAccurate) {
  Generator generate(scalar);
  for (const Boundary boundary : both_boundaries) {
    for (const Sizes& sizes : {Sizes(3, 1), Sizes(35, 1), Sizes(18, 2), Sizes{2, 3, 1, 4}, Sizes{17, 2}}) {
      const System regular = generate.system(Kind::dominant, sizes, boundary);
      Batch A;
      Vectors b = times(scalar, generate.vectors(std::int64_t{regular.unknowns()} * regular.unknowns()),
                        scalar.is_single ? 1e-20 : 1e-130);
      for (int k = 0; k < regular.unknowns(); ++k) {
        A.push_back(regular);
        A.back().for_each([&](int, int c, Number& a) {
          if (regular.wrapped(c) == k) a = scalar.round(a * (scalar.is_single ? 1e-27 : 1e-200));
        });
        b.values[k * regular.unknowns() + k] = 0;
      }
      EXPECT_TRUE(accurate_on_every_route(scalar, A, b));
      for (System& system : A) system = transposed(system);
      EXPECT_TRUE(accurate_on_every_route(scalar, A, b));
    }
  }
}

}  // namespace
}  // namespace trellis::test
