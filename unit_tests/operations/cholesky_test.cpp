// Factors A = L L^H, and the calls that use them.

#include <algorithm>
#include <cmath>
#include <limits>

#include "operations/checks.hpp"

namespace trellis::test {
namespace {

class CholeskyTest : public OperationTest {
 protected:
  /// With NaN wherever Cholesky must not read.
  std::unique_ptr<DeviceArrows> upload_lower(const Arrows& A, Storage storage = Storage::half_left) const {
    return upload(scalar, with_nan_where_cholesky_does_not_read(A), storage);
  }

  /// In any order of elimination X^H A X = Z^H Z, and in the natural one X is that of the dense factor.
  void expect_sample(const DeviceArrows& device, const Arrows& A, int columns = 1, const VectorForm& form = {}) {
    const Vectors z = vectors_for(A, columns);
    const Vectors x = device.solve_factor(z, form);
    for (std::size_t s = 0; s < A.size(); ++s) {
      SCOPED_TRACE(testing::Message() << "solve_factor of system " << s << " with " << columns << " columns");
      const Vectors own_z = part_of(A, z, s);
      const Vectors own_x = part_of(A, x, s);
      EXPECT_TRUE(near(inner_products(own_x, dense_product(A[s], own_x)), inner_products(own_z, own_z), 128 * epsilon));
      if (device.is_partitioned()) continue;
      EXPECT_TRUE(near(own_x, dense_solve_factor(A[s], own_z), 128 * epsilon));
    }
  }

  void expect_solutions_and_samples(DeviceArrows& device, const Arrows& A) {
    for (const int columns : {1, 3}) {
      expect_solution(device, A, columns, {.in_place = columns == 1, .with_workspace = true});
      expect_sample(device, A, columns, {.in_place = columns > 1});
    }
  }

  /// Gives system s a negative diagonal entry, at which elimination in any order must stop.
  static void spoil(Arrows& A, std::size_t s, int block_row, int row) {
    for (int i = 0; i < block_row; ++i) row += A[s].core().sizes()[i];
    A[s](row, row) = -1;
  }

  static void expect_failure_at(const Outcome& outcome, int block_row, int row) {
    EXPECT_EQ(outcome.status, Status::not_positive_definite);
    EXPECT_EQ(outcome.block_row, block_row);
    EXPECT_EQ(outcome.row, row);
  }

  void expect_harmless(DeviceArrows& device, const Arrows& A, const Failed& failed) {
    const Vectors b = vectors_for(A, 2);
    EXPECT_TRUE(solves(scalar, A, b, device.solve(b), Transpose::none, failed));
    const Vectors x = device.solve_factor(b);
    for (std::size_t s = 0; s < A.size(); ++s) {
      const Vectors own = part_of(A, x, s);
      const auto nans = std::ranges::count_if(own.values, [](Number a) { return std::isnan(a.real()); });
      EXPECT_EQ(nans, failed.contains(s) ? std::ssize(own.values) : 0) << "system " << s;
    }
  }

 private:
  /// Of the first few columns of u with all of v.
  static Vectors inner_products(const Vectors& u, const Vectors& v) {
    Vectors products(std::min<std::int64_t>(u.columns, 3), v.columns);
    for (std::int64_t i = 0; i < products.rows; ++i) {
      for (std::int64_t j = 0; j < v.columns; ++j) {
        std::complex<long double> sum = 0;
        for (std::int64_t r = 0; r < u.rows; ++r) sum += std::conj(u(r, i)) * v(r, j);
        products(i, j) = Number(sum);
      }
    }
    return products;
  }
};

INSTANTIATE_TEST_SUITE_P(, CholeskyTest, testing::ValuesIn(all_scalars), testing::PrintToStringParamName());

TEST_P(CholeskyTest, SolvesAndSamplesAtEveryBlockSize) {
  for (const int n : block_sizes) {
    for (const auto& sizes : make.shapes(n)) {
      SCOPED_TRACE(testing::Message() << "blocks up to " << n);
      const Arrows A = make.batch(Form::definite, sizes);
      const auto device = upload_lower(A);
      const Outcomes outcomes = device->cholesky();
      EXPECT_TRUE(succeeded(outcomes));
      EXPECT_EQ(count_pivoted(outcomes), 0);
      for (const int columns : {1, 3}) expect_solution(*device, A, columns);
      expect_sample(*device, A, 1 + n % 2);
    }
  }
}

TEST_P(CholeskyTest, TakesManyColumnsAndTransposes) {
  for (const auto& sizes : {uniform_sizes(9, 3, 3), uniform_sizes(2, 2, 17), {{5, 2, 7}, {45, 9}}, {{130, 4}}}) {
    const Arrows A = make.batch(Form::definite, sizes);
    const auto device = upload_lower(A);
    device->cholesky();
    expect_solution(*device, A, 40, {VectorLayout::right, VectorLayout::strided});
    expect_sample(*device, A, 40, {.input = VectorLayout::strided, .with_workspace = true});
    for (const Transpose transpose : all_transposes) {
      expect_solution(*device, A, 1, {.in_place = true}, transpose);
      expect_solution(*device, A, 3, {.output = VectorLayout::right, .with_workspace = true}, transpose);
    }
  }
}

TEST_P(CholeskyTest, ReadsOnlyTheLowerTriangleOfAnyStorageAndLeavesItUnchanged) {
  for (const auto& sizes :
       {uniform_sizes(35, 3, 2), uniform_sizes(9, 3, 7), uniform_sizes(2, 2, 35), {{4, 9, 1}, {43, 6}}}) {
    const Arrows A = make.batch(Form::definite, sizes);
    const bool is_uniform = sizes[0] == sizes[1];
    for (const Storage storage :
         {Storage::left, Storage::right, Storage::wrapped, Storage::interleaved, Storage::half_right}) {
      if (storage == Storage::interleaved && !is_uniform) continue;
      SCOPED_TRACE(testing::Message() << "storage " << static_cast<int>(storage));
      const auto device = upload_lower(A, storage);
      const Arrows before = device->download();
      EXPECT_TRUE(succeeded(device->cholesky()));
      const VectorLayout layout = is_uniform ? VectorLayout::blocks : VectorLayout::strided;
      expect_solution(*device, A, 2, {layout, layout});
      expect_sample(*device, A, 1, {.input = layout, .in_place = true});
      EXPECT_TRUE(same_bits(device->download(), before));
    }
  }
}

TEST_P(CholeskyTest, TakesEmptyBlocksAndSystems) {
  for (const auto& sizes : degenerate_shapes()) {
    SCOPED_TRACE(testing::PrintToString(sizes));
    const Arrows A = make.batch(Form::definite, sizes);
    const auto device = upload_lower(A);
    const Outcomes outcomes = device->cholesky();
    EXPECT_EQ(outcomes.size(), A.size());
    EXPECT_TRUE(succeeded(outcomes));
    expect_solutions_and_samples(*device, A);
    EXPECT_TRUE(Truth(scalar, A).has_determinants(device->log_determinants()));
  }
}

TEST_P(CholeskyTest, AHermitianMatrixIsMultipliedMeasuredAndSolvedOnce) {
  for (const Storage storage : {Storage::half_left, Storage::half_right}) {
    for (const auto& sizes : {uniform_sizes(19, 4, 3), {{4, 0, 9, 1}, {}, {43, 6}}}) {
      const Arrows A = make.batch(Form::definite, sizes);
      const auto device = upload_lower(A, storage);
      const Vectors b = vectors_for(A, 3);
      const Vectors x = vectors_for(A, 3);
      EXPECT_TRUE(solves(scalar, A, device->multiply(x, {.input = VectorLayout::right}), x));
      for (const Transpose transpose : all_transposes) {
        const Errors errors = device->backward_errors(b, x, transpose);
        for (std::size_t s = 0; s < A.size(); ++s) {
          const auto expected = dense_backward_error(A[s], part_of(A, b, s), part_of(A, x, s), transpose);
          EXPECT_NEAR(errors[s].normwise, expected.normwise, 32 * epsilon);
          EXPECT_NEAR(errors[s].componentwise, expected.componentwise, 32 * epsilon);
        }
      }
      const Solution solution = device->solve_once(b, {.in_place = storage == Storage::half_left});
      EXPECT_TRUE(succeeded(solution.outcomes));
      EXPECT_TRUE(solves(scalar, A, b, solution.x));
    }
  }
}

TEST_P(CholeskyTest, RefinesAndGivesConditionsAndDeterminants) {
  for (const auto& sizes : {uniform_sizes(19, 4, 3), {{4, 0, 9, 1}, {}, {43, 6}, {130}}}) {
    const Arrows A = make.batch(Form::definite, sizes);
    const Truth truth(scalar, A);
    Arrows nearby = A;
    for (Arrow& system : nearby) {
      for (int r = 0; r < system.unknowns(); ++r) system(r, r) = scalar.round(system(r, r) * (1 + 0x1p-18));
    }
    for (const Storage storage : {Storage::half_right, Storage::left}) {
      const auto device = upload_lower(A, storage);
      device->cholesky();
      EXPECT_TRUE(truth.has_conditions(device->reciprocal_conditions()));
      EXPECT_TRUE(truth.has_determinants(device->log_determinants()));
      device->assign(with_nan_where_cholesky_does_not_read(nearby));
      const Vectors b = vectors_for(A, 2);
      for (const Transpose transpose : all_transposes) {
        const Refined refined = device->refine(b, Vectors(b.rows, b.columns), transpose);
        EXPECT_TRUE(solves(scalar, nearby, b, refined.x, transpose));
        for (const auto& error : refined.errors) EXPECT_LE(error.componentwise, 8 * epsilon);
      }
    }
  }
}

TEST_P(CholeskyTest, IgnoresTheOptionsForPivotsAndEquilibration) {
  const Arrows A = make.batch(Form::definite, {{3, 5, 2}, {20, 4}});
  const auto device = upload_lower(A);
  const Vectors b = vectors_for(A);
  device->cholesky();
  const Vectors expected = device->solve_factor(b);
  EXPECT_EQ(count_pivoted(device->cholesky({Pivoting::always, true})), 0);
  EXPECT_EQ(device->solve_factor(b).values, expected.values);
}

TEST_P(CholeskyTest, RefactorsAllOrASubsetAndRebuilds) {
  const auto device = upload_lower(make.batch(Form::definite, {{2}}));
  device->cholesky();
  for (const auto& sizes :
       {uniform_sizes(19, 3, 4), {{3, 40, 2}, {}, {7, 1}, {50, 50}, {2}}, uniform_sizes(4, 40, 2)}) {
    Arrows A = make.batch(Form::definite, sizes);
    EXPECT_TRUE(succeeded(device->rebuild(A)));
    expect_solutions_and_samples(*device, A);

    A = make.batch(Form::definite, sizes);
    device->assign(A);
    EXPECT_TRUE(succeeded(device->refactor()));
    expect_solution(*device, A);

    Arrows others = make.batch(Form::definite, sizes);
    std::vector<int> active(A.size());
    for (std::size_t s = 0; s < A.size(); s += 3) {
      active[s] = 1;
      A[s] = others[s];
    }
    spoil(others, 2, 0, 0);
    device->assign(others);
    EXPECT_TRUE(succeeded(device->refactor(active)));
    expect_solutions_and_samples(*device, A);

    const Vectors b = vectors_for(A);
    const Vectors start(b.rows, 1, 7);
    const Vectors all = device->solve(b);
    const Vectors some = device->solve_some(b, start, active);
    for (std::size_t s = 0; s < A.size(); ++s)
      EXPECT_TRUE(near(part_of(A, some, s), part_of(A, active[s] != 0 ? all : start, s), 8 * epsilon)) << s;
  }
}

TEST_P(CholeskyTest, AFailureNamesItsRowAndHarmsNoOtherSystem) {
  for (const int n : {1, 2, 5, 8, 16, 17, 33, 41, 130}) {
    for (const bool is_ragged : {false, true}) {
      SCOPED_TRACE(testing::Message() << "blocks of " << n << (is_ragged ? ", ragged" : ""));
      const int rows = n > 64 ? 2 : 3;
      std::vector<Sizes> sizes = uniform_sizes(n <= 16 ? 19 : 3, rows, n);
      if (is_ragged) sizes[1] = {2, 3};
      const Arrows sound = make.batch(Form::definite, sizes);
      Arrows A = sound;
      spoil(A, 0, 1, n / 2);
      spoil(A, 0, rows - 1, n - 1);
      spoil(A, 2, rows - 1, n - 1);
      const auto device = upload_lower(A);
      const Outcomes outcomes = device->cholesky();
      EXPECT_TRUE(succeeded(outcomes, {0, 2}));
      expect_failure_at(outcomes[0], 1, n / 2);
      expect_failure_at(outcomes[2], rows - 1, n - 1);
      expect_harmless(*device, A, {0, 2});

      device->assign(sound);
      std::vector<int> active(A.size());
      active[0] = 1;
      const Outcomes later = device->refactor(active);
      EXPECT_TRUE(succeeded(later, {2}));
      expect_failure_at(later[2], rows - 1, n - 1);
    }
  }
}

// The last pivot is all rounding error, of the size of the first row's entries and not of its own.
TEST_P(CholeskyTest, ReportsOrFlagsASingularLaplacianWithUnlikeWeights) {
  for (const Sizes& sizes : {Sizes{1, 1, 1}, Sizes{2, 1}, Sizes{3}}) {
    const Arrows A{Arrow(System(sizes, {{3000, -3000, 0}, {-3000, 3001, -1}, {0, -1, 1}}))};
    const auto outcome = upload_lower(A)->cholesky()[0];
    EXPECT_TRUE(outcome.status == Status::not_positive_definite || outcome.nearly_singular) << sizes.size();
  }
}

TEST_P(CholeskyTest, FindsIndefiniteAndNonFiniteMatricesWithAPositiveDiagonal) {
  Arrows A{Arrow(System({1, 2}, {{1, 0, 2}, {0, 1, 0}, {2, 0, 1}})), make.dense(Form::definite, {3, 2}),
           make.dense(Form::definite, {3, 2}), make.dense(Form::definite, {3, 2}), Arrow(System({2}))};
  A[2](4, 1) = std::numeric_limits<double>::quiet_NaN();
  A[3](2, 2) = std::numeric_limits<double>::infinity();
  const Failed failed{0, 2, 3, 4};
  const auto device = upload_lower(A);
  const Vectors b = vectors_for(A);
  const Solution once = device->solve_once(b);
  EXPECT_TRUE(solves(scalar, A, b, once.x, Transpose::none, failed));
  for (const Outcomes& outcomes : {once.outcomes, device->cholesky()}) {
    EXPECT_TRUE(succeeded(outcomes, failed));
    expect_failure_at(outcomes[0], 1, 1);
    EXPECT_EQ(outcomes[2].status, Status::not_finite);
    EXPECT_EQ(outcomes[3].status, Status::not_finite);
    expect_failure_at(outcomes[4], 0, 0);
  }
  expect_harmless(*device, A, failed);
  const Truth truth(scalar, A, failed);
  EXPECT_TRUE(truth.has_conditions(device->reciprocal_conditions()));
  EXPECT_TRUE(truth.has_determinants(device->log_determinants()));
}

TEST_P(CholeskyTest, APivotAtRoundingLevelIsFlagged) {
  Arrow A = neumann(12, 1);
  A(11, 11) += 4 * epsilon;  // All other pivots are 1.
  const Outcomes outcomes = upload_lower({A, make.dense(Form::definite, Sizes(12, 1))})->cholesky();
  EXPECT_EQ(outcomes[0].status, Status::ok);
  EXPECT_TRUE(outcomes[0].nearly_singular);
  EXPECT_TRUE(succeeded({outcomes[1]}));
}

TEST_P(CholeskyTest, ASemidefiniteMatrixIsReportedOrFlagged) {
  for (const int n : {1, 2, 5, 9, 17, 41}) {
    for (const int rows : {3, 35}) {
      const Arrows A{neumann(rows, n), make.chain(Form::definite, Sizes(rows, n))};
      const Outcomes outcomes = upload_lower(A)->cholesky(in_segments);
      EXPECT_TRUE(outcomes[0].status == Status::not_positive_definite || outcomes[0].nearly_singular)
          << rows << " blocks of " << n;
      EXPECT_TRUE(succeeded({outcomes[1]}));
    }
  }
}

TEST_P(CholeskyTest, PartitionsOnRequestWithAnyNumberOfLevels) {
  const std::vector<std::vector<Sizes>> shapes{
      uniform_sizes(2, 17, 2),   uniform_sizes(3, 48, 5),
      uniform_sizes(1, 35, 18),  uniform_sizes(1, 600, 3),
      uniform_sizes(1, 9000, 1), {make.long_ragged(700, 0, 4), {}, {3}, make.long_ragged(50, 1, 9)}};
  for (const auto& sizes : shapes) {
    SCOPED_TRACE(testing::Message() << sizes[0].size() << " block rows");
    Arrows A;
    for (const Sizes& one : sizes) A.push_back(make.chain(Form::definite, one));
    const auto device = upload_lower(A, sizes.size() == 1 ? Storage::half_left : Storage::right);
    device->cholesky(in_natural_order);
    EXPECT_FALSE(device->is_partitioned());
    const auto expected = device->log_determinants();

    EXPECT_TRUE(succeeded(device->cholesky(in_segments)));
    EXPECT_TRUE(device->is_partitioned());
    expect_solutions_and_samples(*device, A);
    expect_solution(*device, A, 2, {.input = VectorLayout::strided}, Transpose::plain);
    const auto found = device->log_determinants();
    for (std::size_t s = 0; s < A.size(); ++s) {
      EXPECT_NEAR(found[s].log_abs, expected[s].log_abs, 32 * epsilon * A[s].unknowns());
      EXPECT_EQ(found[s].sign, Number(1));
    }
  }
}

TEST_P(CholeskyTest, OneLongSystemIsPartitionedWhereThereAreThreadsForIt) {
  for (const Sizes& sizes : {Sizes(500, 8), Sizes(101, 20), make.long_ragged(1501, 0, 9)}) {
    const Arrows A{make.chain(Form::definite, sizes)};
    const auto device = upload_lower(A);
    EXPECT_TRUE(succeeded(device->cholesky()));
    EXPECT_EQ(device->is_partitioned(), host_threads() != 1);
    EXPECT_TRUE(host_threads() != 2 || says(*device, "in 2 segments")) << device->describe();
    expect_solutions_and_samples(*device, A);
    expect_solution(*device, A, 2, {}, Transpose::plain);
  }
}

TEST_P(CholeskyTest, AFailureInAnyPartOfALongSystemNamesItsRow) {
  constexpr int rows = 600;
  const Arrow sound = make.chain(Form::definite, Sizes(rows, 7));
  for (const int block_row : {0, 7, 15, 16, 17, 255, 299, 300, 590, rows - 1}) {
    SCOPED_TRACE(testing::Message() << "block row " << block_row);
    Arrows A{sound, make.chain(Form::definite, Sizes(20, 7))};
    spoil(A, 0, block_row, 4);
    const auto device = upload_lower(A);
    const Outcomes outcomes = device->cholesky(in_segments);
    EXPECT_TRUE(succeeded(outcomes, {0}));
    expect_failure_at(outcomes[0], block_row, 4);
    expect_harmless(*device, A, {0});
    expect_failure_at(upload_lower({A[0]})->cholesky()[0], block_row, 4);
  }
}

TEST_P(CholeskyTest, APartitionedSubsetMayFailAndRecover) {
  Arrows A{make.chain(Form::definite, Sizes(70, 3)), make.chain(Form::definite, Sizes(70, 3))};
  const auto device = upload_lower(A);
  device->cholesky(in_segments);
  spoil(A, 1, 40, 1);
  device->assign(A);
  expect_failure_at(device->refactor({0, 1})[1], 40, 1);
  expect_harmless(*device, A, {1});
  A[1] = make.chain(Form::definite, Sizes(70, 3));
  device->assign(A);
  EXPECT_TRUE(succeeded(device->refactor({0, 1})));
  expect_solutions_and_samples(*device, A);
}

}  // namespace
}  // namespace trellis::test
