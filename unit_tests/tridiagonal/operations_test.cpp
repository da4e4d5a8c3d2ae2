// Transposed solves, determinants, condition estimates and backward errors, at the edges of sizes and of range.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "support/dense.hpp"
#include "support/generators.hpp"
#include "support/oracle.hpp"
#include "support/paths.hpp"

namespace trellis::test {
namespace {

/// Every other system needs pivots.
Batch half_pivoting(Generator& generate, const std::vector<Sizes>& sizes) {
  Batch batch;
  for (const Sizes& one : sizes) {
    batch.push_back(generate.system(batch.size() % 2 == 0 ? Kind::dominant : Kind::zero_first_entry, one));
  }
  return batch;
}

void expect_transposes_solved(Scalar scalar, const std::vector<Sizes>& sizes,
                              std::initializer_list<int> column_counts) {
  Generator generate(scalar);
  const Batch A = half_pivoting(generate, sizes);
  const PoisonedAllocations poisoned;
  const auto device = upload(scalar, A);
  const Outcomes outcomes = device->factor();
  for (std::size_t s = 0; s < A.size(); s += 2) EXPECT_FALSE(outcomes[s].pivoted);
  for (const int columns : column_counts) {
    const Vectors b = generate.vectors(count_unknowns(A), columns);
    const Vectors x = device->solve(b, {.in_place = columns % 2 == 0}, Transpose::plain);
    for (const auto& error : dense_errors(A, Transpose::plain, x, b)) {
      ASSERT_LE(error.normwise, rounding_level * scalar.epsilon())
          << columns << " columns, sizes " << testing::PrintToString(sizes[0]);
    }
  }
}

TRELLIS_SCALAR_SUITE(KernelTransposes);

TEST_P(KernelTransposes, EverySmallSize) {
  for (int n = 1; n <= 17; ++n) {
    std::vector<Sizes> sizes;
    for (const int rows : {4, 3, 0, 1, 2, 5, 1, 2, 3}) sizes.emplace_back(rows, n);
    if (n == 2) sizes.resize(70, Sizes(3, n));
    expect_transposes_solved(scalar, sizes, {1, n < 4 ? 18 : 2});
  }
}

TEST_P(KernelTransposes, RaggedAndLargeBlocks) {
  expect_transposes_solved(scalar, {{3, 5, 2}, {0, 3, 0, 2, 0}, {}, {16, 1, 9, 8}, {7, 0, 0, 15}, {2, 7}},
                           {0, 1, 49, 50});
  expect_transposes_solved(scalar, {{17, 33, 4}, {40, 2, 65, 20}, {130, 31}, {9, 131, 3}, {4, 4}}, {1, 6});
}

TRELLIS_SCALAR_SUITE(Operations);

TEST_P(Operations, FailedSystemsAnswerAsSuchAndSpareTheOthers) {
  for (const Sizes& sizes : {Sizes{2, 2, 2}, Sizes{3, 1, 2}}) {
    for (const bool equilibrate : {false, true}) {
      Generator generate(scalar);
      Batch A = generate.batch(Kind::dominant, {sizes, sizes, sizes, {}});
      A[0].for_each([](int r, int, Number& a) { a = r == 3 ? 0 : a; });
      A[2](4, 4) = std::numeric_limits<double>::infinity();
      const auto device = upload(scalar, A);
      const Outcomes outcomes = device->factor({.equilibrate = equilibrate});
      EXPECT_EQ(outcomes[0].status, Status::singular);
      EXPECT_EQ(outcomes[2].status, Status::not_finite);
      EXPECT_EQ(std::pair(outcomes[2].block_row, outcomes[2].row), std::pair(std::int64_t{2}, 0));

      const auto determinants = device->log_determinants();
      EXPECT_EQ(determinants[0].sign, 0.0);
      EXPECT_EQ(determinants[0].log_abs, -std::numeric_limits<double>::infinity());
      EXPECT_NEAR(determinants[1].log_abs, Dense(A[1]).invert().determinant.log_abs, 64 * epsilon);
      EXPECT_TRUE(std::isnan(determinants[2].sign.real()) && std::isnan(determinants[2].log_abs));
      EXPECT_TRUE(determinants[3].sign == 1.0 && determinants[3].log_abs == 0);

      const std::vector<double> estimates = device->reciprocal_conditions();
      EXPECT_TRUE(estimates[0] == 0 && estimates[1] > 0.1 && estimates[2] == 0 && estimates[3] == 1);

      const Vectors b = generate.vectors(18, 2);
      const Refined refined = device->refine(b, Vectors(18, 2), {}, Transpose::conjugate);
      for (const Vectors& x : {device->solve(b, {}, Transpose::conjugate), refined.x}) {
        for (int r = 0; r < 18; ++r) EXPECT_EQ(std::isnan(x(r, 1).real()), r / 6 != 1) << r;
        EXPECT_LE(dense_errors(A, Transpose::conjugate, x, b)[1].normwise, rounding_level * epsilon);
      }
      for (const Errors& errors : {refined.errors, device->backward_errors(b, refined.x, {}, Transpose::conjugate)}) {
        for (std::size_t s = 0; s < 4; ++s) {
          EXPECT_EQ(std::isnan(errors[s].normwise), s % 2 == 0);
          EXPECT_EQ(std::isnan(errors[s].componentwise), s % 2 == 0);
        }
      }
    }
  }
}

TEST_P(Operations, NothingToDoIsNoError) {
  for (const std::vector<Sizes>& sizes : {std::vector<Sizes>{}, {{}}, {{0, 0}}, {{2, 1}}}) {
    const Batch A = Generator(scalar).batch(Kind::dominant, sizes);
    const auto device = upload(scalar, A);
    device->factor({.equilibrate = true});
    EXPECT_EQ(device->log_determinants().size(), A.size());
    for (const double estimate : device->reciprocal_conditions()) EXPECT_GT(estimate, 0.1);
    const Vectors none(count_unknowns(A), count_unknowns(A) == 0 ? 2 : 0);
    device->solve(none, {}, Transpose::conjugate);
    for (const auto& error : device->refine(none, none).errors) EXPECT_EQ(error.componentwise, 0);
    for (const auto& error : device->backward_errors(none, none)) EXPECT_EQ(error.normwise, 0);
  }
}

TEST_P(Operations, AnswersHoldAtBothEndsOfTheRange) {
  Generator generate(scalar);
  const Batch plain = half_pivoting(generate, uniform_sizes(2, 3, 2));
  const Vectors x = generate.vectors(12);
  const int far = scalar.is_single ? 120 : 1016;
  for (const int exponent : {-far, far}) {
    Batch A = plain;
    scale(scalar, A, std::vector(12, std::ldexp(1.0, exponent)), std::vector(12, 1.0));
    const auto device = upload(scalar, A);
    for (const bool equilibrate : {false, true}) {
      device->factor({.equilibrate = equilibrate});
      const auto determinants = device->log_determinants();
      const std::vector<double> estimates = device->reciprocal_conditions();
      const Vectors b = product(scalar, A, x);
      const Errors errors = device->backward_errors(b, x, {}, Transpose::plain);
      for (std::size_t s = 0; s < 2; ++s) {
        const auto [determinant, condition] = Dense(A[s]).invert();
        EXPECT_NEAR(determinants[s].log_abs, determinant.log_abs, 24 * far * epsilon);
        EXPECT_LE(std::abs(determinants[s].sign - determinant.sign), 8 * condition * epsilon);
        EXPECT_TRUE(estimates[s] * condition > 0.99 && estimates[s] * condition < 4) << estimates[s];
        EXPECT_NEAR(errors[s].normwise, dense_errors(A, Transpose::plain, x, b)[s].normwise, 8 * epsilon);
      }
    }
  }
}

TEST_P(Operations, APivotWhoseReciprocalOverflows) {
  const Number tiny = scalar.round(scalar.is_single ? 1e-39 : 1e-310);
  System one({1});
  one(0, 0) = tiny;
  const auto device = upload(scalar, {one});
  for (const bool equilibrate : {false, true}) {
    device->factor({.equilibrate = equilibrate});
    for (const int columns : {1, 3}) {
      EXPECT_TRUE(close_to(device->solve({1, columns, tiny}, {}, Transpose::plain), {1, columns, 1}, 4 * epsilon));
    }
    EXPECT_NEAR(device->log_determinants()[0].log_abs, std::log(tiny.real()), 1000 * epsilon);
    EXPECT_NEAR(device->reciprocal_conditions()[0], 1, 4 * epsilon);
  }
}

TEST_P(Operations, BackwardErrorSurvivesABoundThatOverflows) {
  const double huge = std::ldexp(1.0, scalar.is_single ? 127 : 1023);
  const auto device = upload(scalar, {System({2}, {{huge, -huge}, {0, huge}})});
  const Errors errors = device->backward_errors(repeated({huge, huge}, 1), repeated({1, 1}, 1));
  EXPECT_NEAR(errors[0].componentwise, 1.0 / 3, epsilon);
  EXPECT_NEAR(errors[0].normwise, 1.0 / 3, epsilon);
}

TEST_P(Operations, LongSystemsAreReducedInParts) {
  // tridiag(-1, 4, -1) has known answers, and these lengths reach the third level of the reductions.
  const std::array lengths{5, 9000, 63, 4500, 129};
  Batch A;
  for (const int rows : lengths) A.push_back(model_system(1, rows));
  const auto device = upload(scalar, A);
  device->factor({.equilibrate = true});
  const auto determinants = device->log_determinants();
  const std::vector<double> estimates = device->reciprocal_conditions();
  for (std::size_t s = 1; s < A.size(); ++s) {
    const double expected = (lengths[s] + 1) * std::log(2 + std::numbers::sqrt3) - std::log(2 * std::numbers::sqrt3);
    EXPECT_NEAR(determinants[s].log_abs, expected, 8 * epsilon * expected);
    EXPECT_NEAR(estimates[s], 1.0 / 3, 64 * epsilon);
  }
  EXPECT_EQ(device->reciprocal_conditions(), estimates);

  // One wrong unknown is found wherever it lies, and blamed on its own system alone.
  const Vectors ones(count_unknowns(A), 2, 1);
  const Vectors b = product(scalar, A, ones);
  for (const auto& [unknown, system] :
       {std::pair(4, 0), {5, 1}, {64, 1}, {4095, 1}, {6000, 1}, {9004, 1}, {9005, 2}, {12288, 3}, {13696, 4}}) {
    Vectors x = ones;
    x(unknown, 1) = 2;
    const Errors errors = device->backward_errors(b, x);
    for (int s = 0; s < 5; ++s) EXPECT_EQ(errors[s].normwise > 0.1, s == system) << unknown;
  }
}

TEST_P(Operations, ConditionIsFoundOverManyDecades) {
  Generator generate(scalar);
  Batch A = generate.batch(Kind::random, generate.ragged_sizes(200, 5, 1, 5));
  const std::vector<double> rows = generate.scales(count_unknowns(A), 3);
  scale(scalar, A, rows, generate.scales(count_unknowns(A), 3));
  const auto device = upload(scalar, A);
  device->factor({.equilibrate = true});
  const std::vector<double> estimates = device->reciprocal_conditions();
  int exact = 0;
  for (std::size_t s = 0; s < A.size(); ++s) {
    const double ratio = estimates[s] * Dense(A[s]).invert().condition;
    EXPECT_TRUE(ratio > 0.9 && ratio < 10) << "system " << s << ": " << ratio;
    exact += ratio < 1.01 ? 1 : 0;
  }
  EXPECT_GT(exact, 160);
}

}  // namespace
}  // namespace trellis::test
