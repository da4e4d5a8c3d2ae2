// One-shot solves of small blocks, which go through their passes with no factors stored, in place as well.

#include <algorithm>
#include <cmath>

#include "grids/euler.hpp"
#include "support/generators.hpp"
#include "support/paths.hpp"

namespace trellis::test {
namespace {

TRELLIS_SCALAR_SUITE(Fused);

/// Returns the outcomes.
Outcomes expect_solved(Scalar scalar, const Batch& A, const std::vector<bool>& failing = {}) {
  SCOPED_TRACE(testing::Message() << A.size() << " systems like " << testing::PrintToString(A[0].sizes()));
  const Vectors b = Generator(scalar).vectors(count_unknowns(A));
  const bool is_uniform = std::ranges::all_of(A, [&](const System& one) { return one.sizes() == A[0].sizes(); });
  const Solution apart = upload(scalar, A)->solve_once(b, {});
  const VectorLayout layout = is_uniform ? VectorLayout::blocks : VectorLayout::strided;
  const Solution in_place = upload(scalar, A, BlockLayout::wrapped_arrays)->solve_once(b, {layout, layout, true});
  for (const Solution& solution : {apart, in_place}) {
    EXPECT_TRUE(failing.empty() ? solved(scalar, A, b, solution)
                                : solved_except(scalar, A, b, solution, failing, Status::singular));
  }
  return in_place.outcomes;
}

TEST_P(Fused, ScalarLinesOfAnyLengthAndNumber) {
  Generator generate(scalar);
  for (const Boundary boundary : {Boundary::open, Boundary::periodic}) {
    for (const int systems : {1, 3, 4, 5, 16, 33, 65}) {
      for (const int rows : {1, 2, 3, 8, 9, 10, 17, 18, 34}) {
        const Batch A = generate.batch(Kind::dominant, uniform_sizes(systems, rows, 1), boundary);
        EXPECT_EQ(count_pivoted(expect_solved(scalar, A)), 0);
      }
    }
  }
}

TEST_P(Fused, RingsOfBlocksInAnyUnitsNeedNoPivots) {
  Generator generate(scalar);
  for (const int n : {2, 3, 5, 8, 16}) {
    for (const auto& [systems, rows] : {std::pair{1, 3}, {19, 4}, {5, 11}}) {
      Batch A = generate.batch(Kind::dominant, uniform_sizes(systems, rows, n), Boundary::periodic);
      EXPECT_EQ(count_pivoted(expect_solved(scalar, A)), 0);
      std::vector<double> units(count_unknowns(A), 1);
      const std::vector<double> ones = units;
      for (std::size_t k = 1; k < units.size(); k += n) units[k] = 64;
      for (const bool of_rows : {true, false}) {
        Batch scaled = A;
        scale(scalar, scaled, of_rows ? units : ones, of_rows ? ones : units);
        const Outcomes stored = upload(scalar, scaled)->factor();
        EXPECT_LE(count_pivoted(expect_solved(scalar, scaled)), count_pivoted(stored));
      }
    }
  }
}

TEST_P(Fused, ARingsBitsDoNotDependOnWhetherItsNeighboursPass) {
  Generator generate(scalar);
  for (const int n : {1, 3}) {
    Batch A = generate.batch(Kind::zero_first_entry, uniform_sizes(3, 6, n), Boundary::periodic);
    const Vectors b = generate.vectors(count_unknowns(A));
    const Vectors among_hard = upload(scalar, A)->solve_once(b, {}).x.with_rows(std::int64_t{6} * n);
    A[2] = generate.system(Kind::dominant, A[2].sizes(), Boundary::periodic);
    EXPECT_TRUE(
        same_bits(upload(scalar, A)->solve_once(b, {}).x.with_rows(std::int64_t{6} * n).values, among_hard.values))
        << n;
  }
}

TEST_P(Fused, EachSystemGoesAsFarThroughThePassesAsItNeeds) {
  Generator generate(scalar);
  for (const Boundary boundary : {Boundary::open, Boundary::periodic}) {
    for (const int n : {1, 2, 3, 4, 5, 6, 7, 8, 9}) {
      for (const int longest : {0, 20}) {
        Batch A;
        std::vector<bool> failing;
        for (int s = 0; s < 41; ++s) {
          const Sizes sizes(longest > 0 ? generate.integer(3, longest) : 6, n);
          failing.push_back(s % 7 == 5);
          const Kind kind = s % 3 == 0 ? Kind::zero_first_entry : s % 3 == 1 ? Kind::random : Kind::dominant;
          A.push_back(failing.back() ? System(sizes, boundary) : generate.system(kind, sizes, boundary));
        }
        const Outcomes outcomes = expect_solved(scalar, A, failing);
        for (int s = 0; s < 41; ++s) EXPECT_TRUE(s % 3 == 1 || outcomes[s].pivoted == (s % 3 == 0 || failing[s])) << s;
      }
    }
  }
}

TEST_P(Fused, DirichletRowsAndLargeTimeStepsNeedNoPivots) {
  for (const double rate : {0.5, 100.0}) {
    System line(Sizes(30, 1));
    line.for_each([&](int r, int c, Number& a) { a = r % 29 == 0 ? (r == c ? 1 : 0) : r == c ? 1 + 2 * rate : -rate; });
    EXPECT_EQ(count_pivoted(expect_solved(scalar, Batch(20, line))), 0);
  }
}

TEST_P(Fused, CharacteristicLinesOfTheEulerEquations) {
  constexpr int lines = 20;
  constexpr int rows = 31;
  for (const int n : {3, 4, 5}) {
    Batch A(lines, System(Sizes(rows, n)));
    for (int s = 0; s < lines; ++s) {
      A[s].for_each([&](int r, int c, Number& a) {
        a = scalar.round(bench::euler_entry(n, c / n - r / n, r % n, c % n, r / n, rows, (s + 0.5) / lines));
      });
    }
    const Outcomes outcomes = expect_solved(scalar, A);
    EXPECT_TRUE(n == 3 || count_pivoted(outcomes) == lines);
    const Vectors b = Generator(scalar).vectors(count_unknowns(A));
    EXPECT_TRUE(solved(scalar, A, b, solve(scalar, A, b, {Call::factor})));
  }
}

TEST_P(Fused, TheSignOfAZeroDoesNotDependOnALongerNeighbour) {
  Batch A(101, System(Sizes(3, 1)));
  A[0] = System(Sizes(5, 1));
  for (System& line : A) line.for_each([](int r, int c, Number& a) { a = r == c ? -2 : 0.5; });
  const Vectors x = upload(scalar, A)->solve_once(Vectors(count_unknowns(A), 1), {}).x;
  for (int s = 1; s < 100; ++s) EXPECT_TRUE(same_bits({&x(5, 0), 3}, {&x(5 + 3 * s, 0), 3})) << s;
}

TEST_P(Fused, ASystemThatOverflowsOnTheWayBackKeepsItsRightHandSide) {
  constexpr int rows = 11;
  const double huge = std::ldexp(1.0, scalar.is_single ? 127 : 1023);
  for (const int n : {1, 2, 4}) {
    Batch A = Generator(scalar).batch(Kind::dominant, uniform_sizes(40, rows, n));
    Vectors b = Generator(scalar).vectors(count_unknowns(A));
    // x_i = -(above / 4) x_i+1, which stays in range in system 4 and leaves it in system 16.
    for (const int above : {4, 16}) {
      const int last = (rows - 1) * n;
      A[above].for_each([&](int r, int c, Number& a) { a = c == r + n ? above : c != r ? 0 : r < last ? 4 : 1; });
      for (int r = 0; r < rows * n; ++r) b(above * rows * n + r, 0) = r < last ? 0 : huge;
    }
    const Solution solution = upload(scalar, A)->solve_once(b, {.in_place = true});
    for (int s = 0; s < 40; ++s) EXPECT_EQ(solution.outcomes[s].status, s == 16 ? Status::not_finite : Status::ok) << s;
    for (int r = 0; r < rows * n; ++r) EXPECT_EQ(solution.x(4 * rows * n + r, 0), r / n % 2 == 0 ? huge : -huge) << r;
  }
}

TEST_P(Fused, ARightHandSideThatIsNotFiniteSpoilsOnlyItsOwnSystem) {
  Generator generate(scalar);
  for (const Boundary boundary : {Boundary::open, Boundary::periodic}) {
    for (const int n : {1, 3}) {
      const Batch A = generate.batch(Kind::dominant, uniform_sizes(20, 5, n), boundary);
      const auto device = upload(scalar, A);
      Vectors b = generate.vectors(count_unknowns(A));
      const Vectors clean = device->solve_once(b, {}).x;
      b(7 * 5 * n + 2, 0) = std::nan("");
      const Solution solution = device->solve_once(b, {.in_place = true});
      for (int r = 0; r < b.rows; ++r) {
        EXPECT_EQ(solution.outcomes[r / (5 * n)].status, Status::ok);
        EXPECT_TRUE(r / (5 * n) == 7 ? std::isnan(solution.x(r, 0).real()) : solution.x(r, 0) == clean(r, 0)) << r;
      }
    }
  }
}

}  // namespace
}  // namespace trellis::test
