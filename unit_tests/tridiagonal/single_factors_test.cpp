// Single-precision factors of a double-precision matrix.

#include <algorithm>
#include <cmath>

#include "support/dense.hpp"
#include "support/generators.hpp"
#include "support/oracle.hpp"
#include "support/paths.hpp"

namespace trellis::test {
namespace {

constexpr FactorOptions in_single{.precision = Precision::single};
constexpr double float_epsilon = std::numeric_limits<float>::epsilon();

class SingleFactors : public ScalarTest {
 protected:
  static double worst(const Batch& A, const Vectors& x, const Vectors& b, Transpose transpose = Transpose::none) {
    return std::ranges::max(dense_errors(A, transpose, x, b), {}, &BackwardError<double>::normwise).normwise;
  }

  void expect_solutions(const Batch& A, DeviceBatch& device, const VectorForm& form) {
    // Rows of over 40 entries round their residuals more.
    const bool has_long_rows = A[0].sizes()[0] >= 20;
    for (const Transpose transpose : {Transpose::none, Transpose::plain, Transpose::conjugate}) {
      for (const int columns : {1, 3}) {
        const Vectors b = generate.vectors(count_unknowns(A), columns);
        const Vectors x = device.solve(b, form, transpose);
        EXPECT_LE(worst(A, x, b, transpose), rounding_level * float_epsilon);
        EXPECT_GT(worst(A, x, b, transpose), 1e-10) << "the factors have double precision";
        EXPECT_LE(worst(A, device.refine(b, x, {}, transpose).x, b, transpose), (has_long_rows ? 8 : 4) * epsilon);
      }
    }
  }

  Generator generate{scalar};
};

INSTANTIATE_TEST_SUITE_P(, SingleFactors, testing::Values(Scalar{false, false}, Scalar{false, true}),
                         testing::PrintToStringParamName());

TEST_P(SingleFactors, SolveToSinglePrecisionAndRefineToDouble) {
  const PoisonedAllocations poisoned;
  for (const Boundary boundary : {Boundary::open, Boundary::periodic}) {
    const int least = boundary == Boundary::open ? 0 : 1;
    for (const auto& sizes : {generate.ragged_sizes(30, 5, least, 6), generate.ragged_sizes(3, 3, 20, 70),
                              uniform_sizes(1, 40, 2), uniform_sizes(35, 4, 3), uniform_sizes(3, 1, 1)}) {
      for (const Kind kind : {Kind::dominant, Kind::random}) {
        const Batch A = generate.batch(kind, sizes, boundary);
        const auto device = upload(scalar, A, kind == Kind::random ? BlockLayout::right : BlockLayout::left);
        device->factor(in_single);
        expect_solutions(A, *device, {.input = VectorLayout::strided, .in_place = true});
        device->factor({Pivoting::when_needed, true, Partitioning::always, Precision::single});
        EXPECT_NE(device->describe().find("in single precision, with equilibration"), std::string::npos);
        expect_solutions(A, *device, {.with_workspace = true});
      }
    }
  }
}

/// The host narrows a vector of up to 16384 unknowns in one pass.
TEST_P(SingleFactors, TakeHugeRightHandSidesInShortAndLongSystems) {
  for (const int rows : {8192, 8193}) {
    const Batch A = generate.batch(Kind::dominant, uniform_sizes(2, rows, 2));
    const auto device = upload(scalar, A);
    device->factor(in_single);
    Vectors b = generate.vectors(count_unknowns(A), 2);
    b(2 * rows - 1, 1) *= 1e200;
    for (const double error : normwise_errors(A, device->solve(b, {}), b))
      EXPECT_LE(error, rounding_level * float_epsilon);
  }
}

TEST_P(SingleFactors, TakeWrappedArraysAndBlockVectors) {
  const Batch A = generate.batch(Kind::dominant, uniform_sizes(19, 7, 4));
  const auto device = upload(scalar, A, BlockLayout::wrapped_arrays);
  device->factor(in_single);
  expect_solutions(A, *device, {.input = VectorLayout::blocks, .output = VectorLayout::right});
  expect_solutions(A, *device, {.output = VectorLayout::blocks});
}

TEST_P(SingleFactors, ScaleWhatLiesOutsideTheRangeOfFloat) {
  const Batch plain = generate.batch(Kind::dominant, {{3, 5, 2}});
  const Vectors x = generate.vectors(10);
  // Both sides of the limit for scaling, and both ends of the range of double.
  for (const int of_matrix : {-1000, -140, -45, -25, 0, 30, 45, 140, 1000}) {
    for (const int of_x : {-900, 0, 900}) {
      if (std::abs(of_matrix + of_x) > 1000) continue;
      SCOPED_TRACE(testing::Message() << "A times 2^" << of_matrix << ", x times 2^" << of_x);
      Batch A = plain;
      scale(scalar, A, std::vector(10, std::ldexp(1.0, of_matrix)), std::vector(10, 1.0));
      Vectors expected = x;
      for (Number& value : expected.values) value *= std::ldexp(1.0, of_x);
      const auto device = upload(scalar, A);
      ASSERT_EQ(device->factor(in_single)[0].status, Status::ok);
      EXPECT_EQ(device->describe().find("equilibration") != std::string::npos, std::abs(of_matrix) > 40);
      EXPECT_TRUE(close_to(device->solve(product(scalar, A, expected), {}), expected, 32 * float_epsilon));
      const Dense::Inverse truth = Dense(plain[0]).invert();
      const LogDeterminant<Number> determinant = device->log_determinants()[0];
      EXPECT_NEAR(determinant.log_abs, truth.determinant.log_abs + 10 * of_matrix * std::log(2.0), 1e-5);
      EXPECT_LE(std::abs(determinant.sign - truth.determinant.sign), 1e-5);
      EXPECT_NEAR(device->reciprocal_conditions()[0] * truth.condition, 1.5, 0.51);
    }
  }
}

TEST_P(SingleFactors, ASubsetMayChangeWhichSystemsAreScaled) {
  const PoisonedAllocations poisoned;
  Batch A = generate.batch(Kind::dominant, uniform_sizes(3, 2, 2));
  const auto device = upload(scalar, A);
  device->factor(in_single);
  const Vectors x = generate.vectors(12);
  const Vectors first = device->solve(product(scalar, A, x), {});
  for (const auto& [s, factor] : {std::pair{1, 1e200}, {2, 1e-90}, {1, 1e-200}}) {
    for (Number& a : A[s].values()) a *= factor;
    device->assign(A);
    device->refactor({0, s == 1, s == 2});
    const Vectors b = product(scalar, A, x);
    const Vectors found = device->solve(b, {});
    EXPECT_TRUE(close_to(found, x, 32 * float_epsilon));
    EXPECT_EQ(found.with_rows(4).values, first.with_rows(4).values);
    const Vectors some = device->solve(b, {12, 1, 7}, {0, 1, 0}, Transpose::none);
    for (int r = 0; r < 12; ++r) EXPECT_EQ(some(r, 0), r / 4 == 1 ? found(r, 0) : Number(7));
  }
}

TEST_P(SingleFactors, WhatSinglePrecisionCannotDoIsToldAndHarmsNoOther) {
  const double infinity = std::numeric_limits<double>::infinity();
  Batch A{System({2}, {{1, 1}, {1, 1 + 1e-10}}), System({1, 1}, {{2, infinity}, {0, 1}}), System({1}, {{3}}),
          System({6})};
  A[3].for_each([](int r, int c, Number& a) { a = 1 / (r + c + 9.0); });  // Its condition number is over 1e12.
  const auto device = upload(scalar, A);
  const Outcomes outcomes = device->factor(in_single);
  EXPECT_EQ(outcomes[0].status, Status::singular);
  EXPECT_EQ(outcomes[1].status, Status::not_finite);
  const Vectors b = generate.vectors(11);
  const Refined refined = device->refine(b, device->solve(b, {}));
  for (int r = 0; r < 4; ++r) EXPECT_TRUE(std::isnan(refined.x(r, 0).real()));
  EXPECT_LE(std::abs(3.0 * refined.x(4, 0) - b(4, 0)), 2 * epsilon);
  EXPECT_FALSE(refined.errors[3].componentwise < 1e-13);
}

TEST_P(SingleFactors, UnderflowIsFlaggedWhereItMatters) {
  Batch A{model_system(1, 4), System({2}, {{1e50, 1e-300}, {1e-300, 1e50}})};
  scale(scalar, A, std::vector(6, 1.0), {1, 1e25, 1e50, 1e75, 1, 1});
  const auto device = upload(scalar, A);
  for (const Outcomes& outcomes : {device->factor(in_single), device->refactor({0, 1})}) {
    EXPECT_TRUE(outcomes[0].nearly_singular);
    EXPECT_EQ(outcomes[1].status, Status::ok);
    EXPECT_FALSE(outcomes[1].nearly_singular);
  }
  EXPECT_NEAR(device->log_determinants()[1].log_abs, 2 * std::log(1e50), 1e-6);
  A[0] = model_system(1, 4);
  device->assign(A);
  EXPECT_FALSE(device->refactor({1, 0})[0].nearly_singular);
}

TEST_P(SingleFactors, RefineASolutionWhoseTailUnderflows) {
  Batch A{model_system(1, 5000)};
  for (int r = 0; r < 5000; ++r) A[0](r, r) = 2.001;
  Vectors b(5000, 1);
  b(0, 0) = 1;
  const auto device = upload(scalar, A);
  device->factor(in_single);
  EXPECT_LE(normwise_errors(A, device->refine(b, device->solve(b, {})).x, b)[0], 4 * epsilon);
}

TEST_P(SingleFactors, TakeEmptySystemsAndStayThroughARebuild) {
  for (const auto& sizes : {std::vector<Sizes>(), uniform_sizes(2, 3, 0), {{}, {0}, {2}}}) {
    const Batch A = generate.batch(Kind::dominant, sizes);
    const auto device = upload(scalar, A);
    device->factor(in_single);
    EXPECT_EQ(device->rebuild().size(), sizes.size());
    EXPECT_TRUE(device->describe().find("in single precision") != std::string::npos);
    const Vectors x = generate.vectors(count_unknowns(A));
    EXPECT_TRUE(close_to(device->solve(product(scalar, A, x), {}), x, 32 * float_epsilon));
    EXPECT_EQ(device->log_determinants().size(), sizes.size());
  }
}

TEST_P(SingleFactors, ChangeNothingForASinglePrecisionMatrix) {
  const Scalar single{true, scalar.is_complex};
  const auto device = upload(single, Generator(single).batch(Kind::random, {{3, 5, 2}}));
  const Vectors b = Generator(single).vectors(10);
  device->factor();
  const Vectors expected = device->solve(b, {});
  device->factor(in_single);
  EXPECT_EQ(device->solve(b, {}).values, expected.values);
}

TEST_P(SingleFactors, AreRefusedByAOneShotSolve) {
  const auto device = upload(scalar, generate.batch(Kind::dominant, {{2}}));
  EXPECT_THROW(device->solve_once(generate.vectors(2), {}, in_single), std::invalid_argument);
}

}  // namespace
}  // namespace trellis::test
