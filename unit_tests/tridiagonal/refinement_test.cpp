// Equilibration and iterative refinement.

#include <algorithm>
#include <cmath>

#include "support/dense.hpp"
#include "support/generators.hpp"
#include "support/oracle.hpp"
#include "support/paths.hpp"

namespace trellis::test {
namespace {

TRELLIS_SCALAR_SUITE(Equilibration);

TEST_P(Equilibration, WithRefinementGivesComponentwiseAccuracyToBadlyScaledSystems) {
  Generator generate(scalar);
  for (const auto& sizes : {generate.ragged_sizes(300, 5, 1, 4), uniform_sizes(300, 4, 3)}) {
    Batch A = generate.batch(Kind::random, sizes);
    for (System& system : A) {
      system.for_each([&](int r, int c, Number& a) { a = r != c && generate.integer(0, 1) == 0 ? 0 : a; });
    }
    const std::vector<double> rows = generate.scales(count_unknowns(A), scalar.is_single ? 12 : 24);
    const std::vector<double> columns = generate.scales(count_unknowns(A), scalar.is_single ? 4 : 10);
    scale(scalar, A, rows, columns);
    Vectors x = generate.vectors(count_unknowns(A));
    for (std::int64_t r = 0; r < x.rows; ++r) x(r, 0) /= columns[r];
    const Vectors b = product(scalar, A, x);
    const auto device = upload(scalar, A);
    const auto worst = [&](const Vectors& solution) { return std::ranges::max(componentwise_errors(A, solution, b)); };

    EXPECT_GT(worst(device->solve_once(b, {}).x), 12 * epsilon);
    device->factor({.equilibrate = true});
    EXPECT_LE(worst(device->refine(b, device->solve(b, {})).x), 3 * epsilon);
  }
}

TEST_P(Equilibration, MakesTheSolutionIndependentOfTheScalesOfRows) {
  Generator generate(scalar);
  const Batch plain = generate.batch(Kind::random, generate.ragged_sizes(20, 5, 0, 6));
  const Vectors b = generate.vectors(count_unknowns(plain));
  std::vector<double> rows(b.rows);
  for (double& factor : rows) factor = std::ldexp(1.0, generate.integer(-90, 90) * (scalar.is_single ? 1 : 10));
  Batch A = plain;
  scale(scalar, A, rows, std::vector(b.rows, 1.0));
  Vectors scaled_b = b;
  for (std::int64_t r = 0; r < b.rows; ++r) scaled_b(r, 0) *= rows[r];

  const Solution expected = upload(scalar, plain)->solve_once(b, {}, {.equilibrate = true});
  EXPECT_TRUE(solved(scalar, plain, b, expected));
  EXPECT_EQ(upload(scalar, A)->solve_once(scaled_b, {}, {.equilibrate = true}).x.values, expected.x.values);
}

TEST_P(Equilibration, NeitherOverflowsNorUnderflowsByItself) {
  const double big = std::ldexp(1.0, scalar.is_single ? 100 : 800);
  const auto expect_solution = [&](const System& A, Transpose transpose, const std::vector<double>& b,
                                   const std::vector<double>& x) {
    const auto device = upload(scalar, {A});
    ASSERT_EQ(device->factor({.equilibrate = true})[0].status, Status::ok);
    EXPECT_TRUE(close_to(device->solve(repeated(b, 1), {}, transpose), repeated(x, 1), 4 * epsilon));
  };
  // Scaling the first row to one would lose the entry that keeps it from being singular.
  expect_solution(System({2}, {{big, 1 / big}, {1, 0}}), Transpose::none, {1, 0}, {0, big});
  // R b would underflow, and C b overflow.
  const System lopsided({1, 1}, {{big, 1}, {big, -1}});
  expect_solution(lopsided, Transpose::none, {1 / big, -1 / big}, {0, 1 / big});
  expect_solution(lopsided, Transpose::plain, {0, 2 * big}, {big, -big});
  // No shift of this b could be undone.
  expect_solution(System({2}, {{1, 0}, {0, 1}}), Transpose::none, {big, 1 / big}, {big, 1 / big});
}

TEST_P(Equilibration, FollowsTheValuesOfARefactor) {
  Generator generate(scalar);
  Batch A = generate.batch(Kind::dominant, {{3, 5, 2}, {4, 4}});
  const PoisonedAllocations poisoned;
  const auto device = upload(scalar, A);
  device->factor({.equilibrate = true});
  scale(scalar, A, generate.scales(18, 12), std::vector(18, 1.0));
  device->assign(A);
  device->refactor();
  const Vectors x = generate.vectors(18);
  EXPECT_TRUE(close_to(device->solve(product(scalar, A, x), {}), x, 32 * epsilon));
}

class Refinement : public ScalarTest {
 protected:
  Refinement() { device->factor(); }

  double worst(const Batch& matrix, const Vectors& x) const {
    return std::ranges::max(componentwise_errors(matrix, x, b));
  }

  Generator generate{scalar};
  const Batch A = generate.batch(Kind::dominant, {{3, 5, 2}, {4, 4}, {1}});
  const Vectors b = generate.vectors(19, 3);
  const std::unique_ptr<DeviceBatch> device = upload(scalar, A);
};

INSTANTIATE_TEST_SUITE_P(, Refinement, testing::ValuesIn(all_scalars), testing::PrintToStringParamName());

TEST_P(Refinement, ConvergesFromAnyStart) {
  for (const double start : {0.0, 1.0, 1e30, std::numeric_limits<double>::infinity(), std::nan("")}) {
    EXPECT_LE(worst(A, device->refine(b, {19, 3, start}).x), 2 * epsilon) << start;
  }
}

TEST_P(Refinement, LeavesAnExactColumnAlone) {
  const Vectors solution = repeated({1, -2, 3}, 1);
  const Batch whole{System({1, 2}, {{3, 1, 0}, {1, 7, 2}, {0, 1, 11}})};
  const auto small = upload(scalar, whole);
  small->factor();
  const Refined refined = small->refine(product(scalar, whole, solution), solution);
  EXPECT_EQ(refined.x.values, solution.values);
  EXPECT_EQ(refined.errors[0].componentwise, 0);
}

TEST_P(Refinement, SolvesANearbyMatrixWithOldFactors) {
  Batch nearby = A;
  scale(scalar, nearby, generate.scales(19, 0.01), std::vector(19, 1.0));
  device->assign(nearby);
  const Vectors first = device->solve(b, {});
  EXPECT_GT(worst(nearby, first), 1e-3);
  EXPECT_LE(worst(nearby, device->refine(b, first).x), 2 * epsilon);
}

TEST_P(Refinement, NeverMakesAColumnWorse) {
  // The factors are of no use for the second system, where each step would triple the error.
  Batch other = A;
  for (Number& a : other[1].values()) a *= -2;
  Vectors start = upload(scalar, other)->solve_once(b, {}).x;
  for (Number& value : start.values) value = scalar.round(value * generate.uniform(0.99, 1.01));
  device->assign(other);
  const Refined refined = device->refine(b, start);
  for (int r = 10; r < 18; ++r) EXPECT_EQ(refined.x(r, 2), start(r, 2));
  EXPECT_GT(refined.errors[1].componentwise, 1e-4);
  EXPECT_LE(componentwise_errors(other, refined.x, b)[0], 2 * epsilon);
}

TEST_P(Refinement, PassesOnANanInBToItsOwnSystemAndColumn) {
  Vectors spoiled = b;
  spoiled(12, 1) = std::nan("");
  const Refined refined = device->refine(spoiled, {19, 3});
  for (int r = 0; r < 19; ++r) {
    for (int c = 0; c < 3; ++c) EXPECT_EQ(std::isnan(refined.x(r, c).real()), c == 1 && r >= 10 && r < 18);
  }
  EXPECT_TRUE(std::isnan(refined.errors[1].normwise));
  EXPECT_LE(refined.errors[0].componentwise, 2 * epsilon);
}

}  // namespace
}  // namespace trellis::test
