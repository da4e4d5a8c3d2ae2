// Systems with a border, also where their tridiagonal part cannot be solved by itself.

#include <cmath>
#include <limits>

#include "operations/checks.hpp"

namespace trellis::test {
namespace {

class Borders : public OperationTest {
 protected:
  void expect_solutions(DeviceArrows& device, const Arrows& A) {
    for (const Transpose transpose : all_transposes) {
      expect_solution(device, A, 1, {.in_place = true}, transpose);
      expect_solution(device, A, 3, {VectorLayout::right, VectorLayout::strided, false, true, true}, transpose);
    }
  }

  void expect_one_shot(const DeviceArrows& device, const Arrows& A, const VectorForm& form = {}) {
    const Vectors b = vectors_for(A, 2);
    const Solution solution = device.solve_once(b, form);
    EXPECT_TRUE(succeeded(solution.outcomes));
    EXPECT_TRUE(solves(scalar, A, b, solution.x));
  }

  static void expect_measures(const DeviceArrows& device, const Truth& truth) {
    EXPECT_TRUE(truth.has_inverse(device.selected_inverse()));
    EXPECT_TRUE(truth.has_determinants(device.log_determinants()));
    EXPECT_TRUE(truth.has_conditions(device.reciprocal_conditions()));
  }

  /// Solves, inverses and determinants, with each of the options, beside a system that is easy.
  void expect_accurate(Arrows A) {
    A.push_back(make.dense(Form::dominant, A[0].core().sizes(), 1));
    const Truth truth(scalar, A);
    ASSERT_LT(truth.largest_condition(), 2e4) << "the whole matrix is meant to be well conditioned";
    const auto device = upload(scalar, A);
    expect_one_shot(*device, A);
    for (const FactorOptions& options : {FactorOptions(), FactorOptions{Pivoting::always}, in_segments}) {
      EXPECT_TRUE(succeeded(device->factor(options)));
      expect_solutions(*device, A);
      EXPECT_TRUE(truth.has_inverse(device->selected_inverse()));
      EXPECT_TRUE(truth.has_determinants(device->log_determinants()));
    }
  }

  /// Sets each entry of the border's first row and column outside the corner.
  static Arrow with_constant_border(Arrow A, double value) {
    const int n = A.core().unknowns();
    for (int k = 0; k < n; ++k) A(k, n) = A(n, k) = value;
    return A;
  }

  /// Rates in sixteenths, so that the columns sum to zero exactly, and a row that conserves the total.
  Arrow rate_matrix(const Sizes& sizes) {
    Arrow A(System(sizes), 1);
    const int n = A.core().unknowns();
    A.for_each([&](int r, int c) {
      if (r == c || r == n || c == n) return;
      A(r, c) = make.generate.integer(4, 16) / 16.0;
      A(c, c) -= A(r, c);
    });
    return with_constant_border(A, 1);
  }

  /// `diagonal` I - 2 P for the cyclic shift P by one block row, up or down. Its last block row is the border.
  static Arrow cycle(int rows, int n, double diagonal, bool is_upward) {
    Arrow A(System(Sizes(rows, n)), n);
    for (int r = 0; r < A.unknowns(); ++r) {
      const int next = (r + n) % A.unknowns();
      A(r, r) = diagonal;
      (is_upward ? A(r, next) : A(next, r)) = -2;
    }
    return A;
  }
};

INSTANTIATE_TEST_SUITE_P(, Borders, testing::ValuesIn(all_scalars), testing::PrintToStringParamName());

TEST_P(Borders, OfUnlikeWidthsAreSolvedAtEveryBlockSize) {
  for (const int n : block_sizes) {
    for (const auto& sizes : make.shapes(n)) {
      for (const Form form : {Form::dominant, Form::shuffled, Form::definite}) {
        SCOPED_TRACE(testing::Message() << "blocks up to " << n << ", form " << static_cast<int>(form));
        const Arrows A = make.batch(form, sizes, n % 2 == 0 ? std::vector{1} : std::vector{3, 0, 11, 1});
        const auto device = upload(scalar, A, form == Form::definite ? Storage::half_left : Storage::left);
        const Outcomes outcomes = form == Form::definite ? device->cholesky() : device->factor();
        EXPECT_TRUE(succeeded(outcomes));
        EXPECT_EQ(count_pivoted(outcomes) > 0, form == Form::shuffled);
        expect_solution(*device, A);
        expect_solution(*device, A, 2, {}, Transpose::plain);
      }
    }
  }
}

TEST_P(Borders, HaveEveryCallOfAFactorization) {
  for (const auto& sizes : {uniform_sizes(9, 4, 3), {{4, 0, 9, 1}, {}, {43, 6}, {2, 2}, {130}}}) {
    for (const Form form : {Form::dominant, Form::shuffled}) {
      const Arrows A = make.batch(form, sizes, {2, 3, 0, 45, 1});
      const Truth truth(scalar, A);
      for (const Storage storage : {Storage::left, Storage::wrapped}) {
        const auto device = upload(scalar, A, storage);
        expect_one_shot(*device, A, {.input = VectorLayout::strided, .in_place = storage == Storage::left});
        EXPECT_TRUE(succeeded(device->factor()));
        expect_solutions(*device, A);
        expect_solution(*device, A, 40);
        expect_measures(*device, truth);
        EXPECT_TRUE(same_bits(device->download(), A));
        EXPECT_TRUE(truth.has_inverse(device->selected_inverse_in_place()));
      }
    }
  }
}

TEST_P(Borders, HaveEveryCallOfCholeskyFromEitherKindOfMatrix) {
  for (const auto& sizes : {uniform_sizes(9, 4, 3), {{4, 0, 9, 1}, {}, {43, 6}, {2, 2}}, uniform_sizes(2, 40, 2)}) {
    const Arrows A = make.batch(Form::definite, sizes, {2, 3, 0, 45, 1});
    const Truth truth(scalar, A);
    for (const Storage storage : {Storage::half_left, Storage::left, Storage::wrapped}) {
      SCOPED_TRACE(testing::Message() << "storage " << static_cast<int>(storage));
      const auto device = upload(scalar, with_nan_where_cholesky_does_not_read(A), storage);
      if (storage == Storage::half_left) expect_one_shot(*device, A);
      EXPECT_TRUE(succeeded(device->cholesky(storage == Storage::left ? in_natural_order : in_segments)));
      expect_solutions(*device, A);
      expect_measures(*device, truth);
      EXPECT_TRUE(is_exactly_hermitian(device->selected_inverse()));

      const Vectors z = vectors_for(A, 2);
      EXPECT_TRUE(solves(scalar, A, z, device->refine(z, Vectors(z.rows, 2)).x));
      if (device->is_partitioned()) continue;
      const Vectors x = device->solve_factor(z, {.in_place = storage == Storage::left});
      for (std::size_t s = 0; s < A.size(); ++s)
        EXPECT_TRUE(near(part_of(A, x, s), dense_solve_factor(A[s], part_of(A, z, s)), 128 * epsilon)) << s;
    }
  }
}

TEST_P(Borders, TakeEmptyBlocksAndSystems) {
  for (const auto& sizes : degenerate_shapes()) {
    for (const std::vector<int>& widths : {std::vector{0}, {2, 0, 1}}) {
      for (const Form form : {Form::dominant, Form::shuffled, Form::definite}) {
        SCOPED_TRACE(testing::Message() << testing::PrintToString(sizes) << ", form " << static_cast<int>(form));
        const Arrows A = make.batch(form, sizes, widths);
        const auto device = upload(scalar, A, form == Form::definite ? Storage::half_left : Storage::left);
        expect_one_shot(*device, A);
        EXPECT_TRUE(succeeded(form == Form::definite ? device->cholesky() : device->factor()));
        expect_solution(*device, A);
        const Truth truth(scalar, A);
        EXPECT_TRUE(truth.has_inverse(device->selected_inverse()));
        EXPECT_TRUE(truth.has_determinants(device->log_determinants()));
      }
    }
  }
}

TEST_P(Borders, AreMultipliedAndMeasured) {
  for (const Storage storage : {Storage::left, Storage::wrapped, Storage::half_left}) {
    const bool is_half = storage == Storage::half_left;
    const Arrows A =
        make.batch(is_half ? Form::definite : Form::shuffled, {{4, 0, 9, 1}, {}, {43, 6}, {2, 2}}, {2, 3, 0, 20});
    const auto device = upload(scalar, is_half ? with_nan_where_cholesky_does_not_read(A) : A, storage);
    for (const int columns : {1, 3, 40}) {
      const Vectors b = vectors_for(A, columns);
      const Vectors x = vectors_for(A, columns);
      EXPECT_TRUE(solves(scalar, A, device->multiply(x, {VectorLayout::right, VectorLayout::strided}), x));
      for (const Transpose transpose : all_transposes) {
        const Errors errors = device->backward_errors(b, x, transpose);
        for (std::size_t s = 0; s < A.size(); ++s) {
          const auto expected = dense_backward_error(A[s], part_of(A, b, s), part_of(A, x, s), transpose);
          EXPECT_NEAR(errors[s].normwise, expected.normwise, 32 * epsilon);
          EXPECT_NEAR(errors[s].componentwise, expected.componentwise, 32 * epsilon);
        }
      }
    }
  }
}

TEST_P(Borders, AreRefinedAgainstANearbyBorder) {
  Arrows A = make.batch(Form::shuffled, {{4, 0, 9, 1}, {}, {20, 6}, {2, 2}}, {2, 3, 0, 7});
  const auto device = upload(scalar, A);
  device->factor();
  for (Arrow& system : A) {
    system.for_each([&](int r, int c) {
      if (std::max(r, c) >= system.core().unknowns()) system(r, c) = scalar.round(system(r, c) * (1 + 0x1p-15));
    });
  }
  device->assign(A);
  const Vectors b = vectors_for(A, 2);
  for (const Transpose transpose : all_transposes) {
    const Refined refined = device->refine(b, Vectors(b.rows, 2), transpose);
    EXPECT_TRUE(solves(scalar, A, b, refined.x, transpose));
    for (const auto& error : refined.errors) EXPECT_LE(error.componentwise, 8 * epsilon);
  }
}

TEST_P(Borders, AreRefactoredAndRebuilt) {
  const auto device = upload(scalar, make.batch(Form::dominant, {{2}}, {1}));
  device->factor();
  for (const int rows : {3, 6, 2}) {
    const std::vector<int> widths{1, rows, 0};
    Arrows A = make.batch(Form::dominant, uniform_sizes(9, rows, 3), widths);
    EXPECT_TRUE(succeeded(device->rebuild(A)));
    expect_solution(*device, A);
    for (const Form form : {Form::shuffled, Form::dominant}) {
      A = make.batch(form, uniform_sizes(9, rows, 3), widths);
      if (form == Form::shuffled) A[3] = with_constant_border(neumann(rows, 3, 1), 0.5);
      device->assign(A);
      EXPECT_TRUE(succeeded(device->refactor()));
      expect_solutions(*device, A);
    }
  }
}

TEST_P(Borders, OfOneLongSystemAreSolvedInEveryOrder) {
  for (const Sizes& sizes : {Sizes(600, 7), make.long_ragged(700, 0, 4)}) {
    for (const Form form : {Form::dominant, Form::shuffled, Form::definite}) {
      const Arrows A{make.chain(form, sizes, 2)};
      const auto device = upload(scalar, A);
      for (const FactorOptions& options : {FactorOptions(), in_segments}) {
        EXPECT_TRUE(succeeded(form == Form::definite ? device->cholesky(options) : device->factor(options)));
        expect_solution(*device, A, 2);
        expect_solution(*device, A, 1, {.in_place = true}, Transpose::plain);
      }
    }
  }
}

TEST_P(Borders, AConservationRowMendsARateMatrix) {
  expect_accurate({rate_matrix({3, 5, 2, 4}), rate_matrix(Sizes(20, 2)), rate_matrix({1, 1}), rate_matrix({35, 12})});
}

TEST_P(Borders, AMeanMendsANeumannProblem) {
  for (const auto& [rows, n] : {std::pair{1, 1}, {40, 1}, {18, 4}, {5, 9}, {2, 41}}) {
    SCOPED_TRACE(testing::Message() << rows << " blocks of " << n);
    expect_accurate({with_constant_border(neumann(rows, n, 1), 0.25)});
  }
}

// The inverse takes a constant vector to a unit vector here, which tells nothing of its norm.
TEST_P(Borders, TheConditionOfAMendedMatrixIsEstimated) {
  const Arrows A{rate_matrix({3, 5, 2, 4}),
                 rate_matrix(Sizes(20, 2)),
                 with_constant_border(neumann(40, 1, 1), 0.25),
                 with_constant_border(neumann(18, 4, 1), 0.25),
                 cycle(150, 1, 1, true),
                 cycle(30, 3, 1, false)};
  const auto device = upload(scalar, A);
  EXPECT_TRUE(succeeded(device->factor()));
  EXPECT_TRUE(Truth(scalar, A).has_conditions(device->reciprocal_conditions()));
}

TEST_P(Borders, MendATridiagonalPartAtAnyDistanceFromSingular) {
  Arrows A;
  for (double shift = 0.1; shift > epsilon; shift /= 10) {
    A.push_back(with_constant_border(neumann(7, 3, 1), 0.25));
    for (int r = 0; r < 21; ++r) A.back()(r, r) = scalar.round(A.back()(r, r) + shift);
  }
  expect_accurate(A);
}

TEST_P(Borders, MendSeveralNullVectorsOrATridiagonalPartOfZeros) {
  Arrow apart(System(Sizes(8, 2)), 2);
  const Arrow line = neumann(8, 1);
  for (int k = 0; k < 2; ++k) {
    line.for_each([&](int r, int c) { apart(2 * r + k, 2 * c + k) = line(r, c); });
    for (int r = 0; r < 8; ++r) apart(2 * r + k, 16 + k) = apart(17 - k, 2 * r + k) = 1;
  }
  Arrow zeros(System({2, 1, 2}), 6);
  for (int r = 0; r < 11; ++r) zeros(r, 10 - r) = 1 + r % 3;
  expect_accurate({apart, zeros, cycle(9, 2, 0, true), cycle(9, 2, 0, false)});
}

// The condition number of the whole is 3, and that of the tridiagonal part doubles with each block row.
TEST_P(Borders, MendAnExponentiallyIllConditionedTridiagonalPart) {
  for (const bool is_upward : {false, true}) {
    expect_accurate({cycle(10, 1, 1, is_upward), cycle(30, 3, 1, is_upward), cycle(150, 1, 1, is_upward)});
    const Arrows overflowing{cycle(1200, 1, 1, is_upward)};
    const auto device = upload(scalar, overflowing);
    EXPECT_TRUE(succeeded(device->factor()));
    expect_solutions(*device, overflowing);
  }
}

TEST_P(Borders, ASmallColumnDoesNotHideAnIllConditionedTridiagonalPart) {
  Arrow A(System(Sizes(20, 1)), 1);
  for (int r = 0; r < 20; ++r) {
    A(r, r) = 1;
    if (r > 0) A(r, r - 1) = scalar.round(-2.1);
  }
  A(0, 20) = scalar.round(1e-6);
  A(20, 19) = 1;
  const auto device = upload(scalar, {A});
  Vectors expected(21, 1);
  for (int r = 0; r < 21; ++r) expected(r, 0) = scalar.round(r < 20 ? 1 + r / 37.0 : 1e6);
  ASSERT_EQ(device->factor()[0].status, Status::ok);
  const Vectors x = device->solve(device->multiply(expected));
  for (int r = 0; r < 21; ++r) EXPECT_LE(std::abs(x(r, 0) / expected(r, 0) - Number(1)), 256 * epsilon) << r;
}

// Multiple shooting with ends that are tied together, on which partial pivoting grows exponentially (S. J. Wright,
// 1993).
TEST_P(Borders, DoNotGrowOnABoundaryValueProblem) {
  constexpr double h = 0.3;
  Arrows A;
  for (const int points : {30, 100}) {
    Arrow& shooting = A.emplace_back(System(Sizes(points, 2)), 2);
    for (int r = 0; r < shooting.unknowns(); ++r) {
      shooting(r, r) = 1;
      if (r < 2) {
        shooting(r, 2 * points + r) = 1;
      } else {
        shooting(r, r - 2) = scalar.round(-std::exp(-h / 6) * std::cosh(h));
        shooting(r, (r - 2) ^ 1) = scalar.round(-std::exp(-h / 6) * std::sinh(h));
      }
    }
  }
  expect_accurate(A);
}

TEST_P(Borders, ASingularWholeIsReportedOrFlagged) {
  Arrow blind = neumann(6, 3, 1);  // The border is orthogonal to the null vector.
  for (int k = 0; k < 18; ++k) blind(k, 18) = blind(18, k) = k % 2 == 0 ? 1 : -1;
  Arrow repeated = make.dense(Form::dominant, {3, 4, 2}, 2);
  for (int c = 0; c < 11; ++c) repeated(10, c) = repeated(9, c);
  Arrow copied = make.dense(Form::dominant, {3, 4, 2}, 1);
  for (int c = 0; c < 10; ++c) copied(9, c) = copied(4, c);
  const Arrows A{blind, repeated, copied, make.dense(Form::dominant, {3, 4}, 2)};
  const auto device = upload(scalar, A);
  for (const Outcomes& outcomes : {device->factor(), device->solve_once(vectors_for(A)).outcomes}) {
    for (int s = 0; s < 3; ++s) EXPECT_TRUE(outcomes[s].status == Status::singular || outcomes[s].nearly_singular) << s;
    EXPECT_TRUE(succeeded({outcomes[3]}));
  }
}

TEST_P(Borders, AFailureInTheBorderNamesItsRowAndHarmsNoOtherSystem) {
  Arrows A = make.batch(Form::definite, uniform_sizes(9, 3, 2), {3});
  for (int k = 0; k < 9; ++k) A[1](k, 7) = A[1](7, k) = 0;
  A[6].for_each([&](int r, int c) { A[6](r, c) *= r == 3 || c == 3 ? 0 : 1; });
  A[3](7, 2) = std::numeric_limits<double>::quiet_NaN();
  A[4](8, 8) = std::numeric_limits<double>::infinity();
  const Failed failed{1, 3, 4, 6};
  const Truth truth(scalar, A, failed);
  const auto device = upload(scalar, A);
  const Vectors b = vectors_for(A, 2);
  EXPECT_TRUE(solves(scalar, A, b, device->solve_once(b).x, Transpose::none, failed));
  for (const Status status : {Status::singular, Status::not_positive_definite}) {
    const Outcomes outcomes = status == Status::singular ? device->factor() : device->cholesky();
    EXPECT_TRUE(succeeded(outcomes, failed));
    for (const auto& [s, block_row] : {std::pair{1, 3}, {6, 1}}) {
      EXPECT_EQ(outcomes[s].status, status) << s;
      EXPECT_EQ(outcomes[s].block_row, block_row) << s;
      EXPECT_EQ(outcomes[s].row, 1) << s;
    }
    EXPECT_EQ(outcomes[3].status, Status::not_finite);
    EXPECT_EQ(outcomes[4].status, Status::not_finite);
    for (const Transpose transpose : all_transposes)
      EXPECT_TRUE(solves(scalar, A, b, device->solve(b, {}, transpose), transpose, failed));
    expect_measures(*device, truth);
  }
}

}  // namespace
}  // namespace trellis::test
