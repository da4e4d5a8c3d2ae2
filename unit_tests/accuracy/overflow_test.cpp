// Data and solutions near the largest number.

#include <algorithm>
#include <cmath>

#include "accuracy/routes.hpp"

namespace trellis::test {
namespace {

TRELLIS_SCALAR_SUITE(Overflow);

/// The largest power of two.
double top(Scalar scalar) { return scalar.is_single ? 0x1p127 : 0x1p1023; }

std::vector<Sizes> shapes() {
  return {Sizes(3, 1), Sizes(35, 1), Sizes(18, 2), Sizes(2, 16), Sizes(2, 17), {41}, {130}, {2, 3, 1}};
}

/// Calls check(solution) for a one-shot solve with each of the options, in place and not.
template <class Check>
void for_each_one_shot(Scalar scalar, const Batch& A, const Vectors& b, Check check) {
  const auto device = upload(scalar, A);
  for (const FactorOptions& options : all_options()) {
    for (const bool in_place : {false, true}) {
      const Route route{.options = options, .one_shot = true};
      SCOPED_TRACE(testing::Message() << route << (in_place ? ", in place" : "")
                                      << (boundary_of(A) == Boundary::open ? ", open" : ", periodic"));
      check(device->solve_once(b, {.in_place = in_place}, options));
    }
  }
}

// Without pivots, b is multiplied by 8 on the way. With them, nothing exceeds it.
TEST_P(Overflow, ASolutionThatPartialPivotingFindsIsFound) {
  for (const Boundary boundary : both_boundaries) {
    for (const Sizes& sizes : shapes()) {
      const int n = System(sizes).unknowns();
      Batch A;
      for (int first = 0; first + 1 < n; first += n < 40 ? 1 : n - 2)
        A.push_back(placed(scalar, System({2}, {{0.125, 1}, {1, 1}}), sizes, first, boundary));
      const Vectors b(count_unknowns(A), 1 + n % 2, top(scalar) / 2);
      for_each_one_shot(scalar, A, b, [&](const Solution& solution) { EXPECT_TRUE(solved(scalar, A, b, solution)); });
    }
  }
}

// As above, but the second equation is in such units that b is far from overflow, and only the products are near it.
TEST_P(Overflow, ASolutionIsFoundThoughBGivesNoWarning) {
  const double unit = scalar.is_single ? 0x1p40 : 0x1p200;
  const Vectors b = repeated({top(scalar) / 4 / unit, 0}, 1);
  for (const Sizes& sizes : {Sizes{2}, Sizes{1, 1}}) {
    const Batch A{System(sizes, {{0.125, 1}, {unit, unit}})};
    for_each_one_shot(scalar, A, b, [&](const Solution& solution) { EXPECT_TRUE(solved(scalar, A, b, solution)); });
  }
}

TEST_P(Overflow, HugeAndTinyMatricesAreSolved) {
  Generator generate(scalar);
  for (const Boundary boundary : both_boundaries) {
    for (const Sizes& sizes : shapes()) {
      const System regular = generate.system(Kind::dominant, sizes, boundary);
      const double diagonal = std::abs(regular(0, 0));
      // The solutions are near 1, near the largest number, and large from a tiny matrix.
      const Batch A{times(scalar, regular, top(scalar) / 2 / diagonal), times(scalar, regular, 1 / diagonal),
                    times(scalar, regular, 0x1p30 / top(scalar) / diagonal)};
      Vectors b = generate.vectors(count_unknowns(A));
      for (int r = 0; r < 2 * regular.unknowns(); ++r) b(r, 0) *= top(scalar) / 8;
      for_each_one_shot(scalar, A, b, [&](const Solution& solution) { EXPECT_TRUE(solved(scalar, A, b, solution)); });
    }
  }
}

TEST_P(Overflow, ASolutionThatOverflowsIsReportedButANanInBIsNot) {
  Generator generate(scalar);
  for (const Boundary boundary : both_boundaries) {
    for (const Sizes& sizes : shapes()) {
      Batch A(4, times(scalar, generate.system(Kind::dominant, sizes, boundary), 0x1p-20));
      const int n = A[0].unknowns();
      Vectors b = generate.vectors(count_unknowns(A), 1 + n % 2);
      b(n + n / 2, b.columns - 1) = top(scalar);
      b(3 * n + n / 2, 0) = std::nan("");
      for_each_one_shot(scalar, A, b, [&](const Solution& solution) {
        EXPECT_EQ(solution.outcomes[3].status, Status::ok);
        EXPECT_TRUE(std::isnan(solution.x(3 * n + n / 2, 0).real()));
        EXPECT_EQ(solution.outcomes[1].status, Status::not_finite) << testing::PrintToString(sizes);
        EXPECT_TRUE(
            std::ranges::all_of(rows_of(solution.x, n, n).values, [](Number x) { return std::isnan(x.real()); }));
        for (const std::int64_t s : {0, 2}) {
          const Solution own{{solution.outcomes[s]}, rows_of(solution.x, s * n, n)};
          EXPECT_TRUE(solved(scalar, {A[s]}, rows_of(b, s * n, n), own));
        }
      });
    }
  }
}

TEST_P(Overflow, EachColumnIsMendedOrReportedByItself) {
  const Batch A{System({2}, {{0.125, 1}, {1, 1}}), System({2}, {{0x1p-20, 0}, {0, 1}})};
  // A second solve, with its smaller b, would lose the digits of the first column.
  const double tiny = scalar.round((scalar.is_single ? 0x1p-122 : 0x1p-1018) / 3).real();
  Vectors b(4, 3, top(scalar) / 2);
  for (int r = 0; r < 4; ++r) {
    b(r, 0) = tiny;
    b(r, 2) = std::nan("");
  }
  for_each_one_shot(scalar, A, b, [&](const Solution& solution) {
    EXPECT_EQ(solution.outcomes[0].status, Status::ok);
    EXPECT_NEAR(solution.x(1, 0).real() / tiny, 1, rounding_level * epsilon);
    EXPECT_NEAR(solution.x(1, 1).real() / (top(scalar) / 2), 1, rounding_level * epsilon);
    EXPECT_EQ(solution.outcomes[1].status, Status::not_finite);
  });
}

// Partial pivoting in natural order stays in range.
TEST_P(Overflow, ARingIsSolvedThoughFoldingItOverflows) {
  System ring({1, 1, 1}, Boundary::periodic);
  constexpr double entries[3][3] = {{2, 7, -5}, {-6, -5, 0}, {8, 0, -4}};
  ring.for_each([&](int r, int c, Number& a) { a = entries[r][ring.wrapped(c)]; });
  const Batch A{times(scalar, ring, top(scalar) / 5)};
  const Vectors b(3, 1, top(scalar) / 16);
  for_each_one_shot(scalar, A, b, [&](const Solution& solution) { EXPECT_TRUE(solved(scalar, A, b, solution)); });
}

// Both A and its inverse have a first column of n entries that are as large as the diagonal.
TEST_P(Overflow, OfTheNormDoesNotSpoilTheConditionEstimate) {
  for (const Boundary boundary : both_boundaries) {
    for (const auto& [n, sizes] :
         {std::pair{20, Sizes{20}}, {16, Sizes(2, 8)}, {6, Sizes(18, 3)}, {41, Sizes{41, 2}}, {130, Sizes{130}}}) {
      System core(Sizes{n});
      core.for_each([](int r, int c, Number& a) { a = r == c || c == 0 ? 1 : 0; });
      const System A = times(scalar, placed(scalar, core, sizes, 0, boundary), scalar.is_single ? 1e38 : 1e308);
      const auto device = upload(scalar, {A});
      for (const FactorOptions& options : all_options()) {
        device->factor(options);
        EXPECT_NEAR(device->reciprocal_conditions()[0] * n * n, 1, 0.01) << Route{options} << ", size " << n;
      }
    }
  }
}

}  // namespace
}  // namespace trellis::test
