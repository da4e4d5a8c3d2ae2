#include <algorithm>
#include <cmath>
#include <utility>

#include "methods/partitioned/segments.hpp"
#include "methods/partitioned/separator_rows.hpp"
#include "reordered/concurrency.hpp"
#include "support/generators.hpp"
#include "support/oracle.hpp"
#include "support/paths.hpp"

namespace trellis::test {
namespace {

TRELLIS_SCALAR_SUITE(KernelPartitioned);
TRELLIS_SCALAR_SUITE(Partitioned);
TRELLIS_SCALAR_SUITE(AutomaticOrder);

constexpr FactorOptions in_segments{.partitioning = Partitioning::always};

/// Expects a solution at rounding level, and tells whether the factorization stayed partitioned.
bool solves_partitioned(Scalar scalar, const Batch& A, const FactorOptions& options, std::int64_t columns = 1,
                        const VectorForm& form = {}) {
  const Vectors b = Generator(scalar, 5).vectors(count_unknowns(A), columns);
  const auto device = upload(scalar, A, columns == 1 ? BlockLayout::left : BlockLayout::right);
  EXPECT_TRUE(solved(scalar, A, b, device->solve_once(b, form, options)));
  const Outcomes outcomes = device->factor(options);
  EXPECT_TRUE(solved(scalar, A, b, {outcomes, device->solve(b, form)}));
  return device->is_partitioned();
}

System constant_tridiagonal(int rows, double lower, double diagonal, double upper, Boundary boundary = Boundary::open) {
  System A(Sizes(rows, 1), boundary);
  A.for_each([&](int r, int c, Number& a) { a = c < r ? lower : c == r ? diagonal : upper; });
  return A;
}

TEST_P(KernelPartitioned, EveryNumberOfLevelsAndSeparatorsIsSolved) {
  const PoisonedAllocations poisoned;
  Generator generate(scalar);
  for (const Boundary boundary : {Boundary::open, Boundary::periodic}) {
    for (const auto& [rows, n] :
         {std::pair{17, 3}, {18, 1}, {33, 16}, {34, 17}, {35, 45}, {560, 2}, {561, 5}, {10000, 1}}) {
      SCOPED_TRACE(testing::Message() << rows << " block rows of " << n);
      const Batch A = generate.batch(Kind::dominant, uniform_sizes(2, rows, n), boundary);
      EXPECT_TRUE(solves_partitioned(scalar, A, in_segments));
      EXPECT_TRUE(solves_partitioned(scalar, A, in_segments, 5, {.input = VectorLayout::strided, .in_place = true}));
    }
  }
}

TEST_P(KernelPartitioned, RaggedSystemsOfAnyLengthShareABatch) {
  const PoisonedAllocations poisoned;
  Generator generate(scalar);
  for (const Boundary boundary : {Boundary::open, Boundary::periodic}) {
    for (std::vector<Sizes> sizes :
         {generate.ragged_sizes(4, 900, 0, 5), generate.ragged_sizes(4, 70, 1, 20), generate.lines(9, 200, 3)}) {
      sizes.insert(sizes.end(), {{}, {3}, Sizes(40, 3)});
      const Batch A = generate.batch(Kind::dominant, sizes, boundary);
      EXPECT_TRUE(solves_partitioned(scalar, A, in_segments, 2, {.with_workspace = true}));
    }
  }
}

/// Whether a one-shot solve of scalar systems stayed partitioned, which shows in its needing no room for factors.
bool solves_once_without_factors(Scalar scalar, const Batch& A, const VectorForm& form = {}) {
  const Vectors b = Generator(scalar, 5).vectors(count_unknowns(A));
  const auto device = upload(scalar, A);
  const PoisonedAllocations allocations;
  EXPECT_TRUE(solved(scalar, A, b, device->solve_once(b, form, in_segments)));
  const std::int64_t value_bytes = std::int64_t{scalar.is_single ? 4 : 8} * (scalar.is_complex ? 2 : 1);
  return std::cmp_less(allocations.bytes(), b.rows * value_bytes + 2048);
}

TEST_P(KernelPartitioned, ScalarSystemsAreSolvedOnceWithoutFactors) {
  Generator generate(scalar);
  for (const int rows : {17, 31, 32, 33, 255, 256, 257, 4111}) {
    const Batch A = generate.batch(Kind::dominant, uniform_sizes(3, rows, 1));
    EXPECT_TRUE(solves_once_without_factors(scalar, A)) << rows;
    EXPECT_TRUE(solves_once_without_factors(scalar, A, {.input = VectorLayout::strided, .in_place = true})) << rows;
  }
}

TEST_P(Partitioned, ScalarSystemsThatFailOrNeedPivotsKeepTheirRightHandSide) {
  Generator generate(scalar);
  const Batch regular = generate.batch(Kind::dominant, uniform_sizes(2, 40, 1));
  const Vectors b = generate.vectors(80);
  for (std::size_t entry = 0; entry < regular[1].values().size(); ++entry) {
    for (const double value : {0.0, std::nan(""), HUGE_VAL}) {
      Batch A = regular;
      A[1].values()[entry] = value;
      const Solution solution = upload(scalar, A)->solve_once(b, {.in_place = true}, in_segments);
      EXPECT_TRUE(solved_except(scalar, A, b, solution, {false, value != 0}, Status::not_finite)) << entry;
    }
  }
}

TEST_P(Partitioned, AdvectionStaysPartitionedAtAQuarterOfAMillionRows) {
  for (const Batch& A :
       {Batch{constant_tridiagonal(1 << 18, -1, 3, -2)}, Batch{constant_tridiagonal(1 << 18, 0, 1, -1)}}) {
    EXPECT_TRUE(solves_partitioned(scalar, A, in_segments));
    EXPECT_TRUE(solves_once_without_factors(scalar, A));
  }
}

TEST_P(Partitioned, SingularSegmentsOfARegularMatrixAreRetriedInNaturalOrder) {
  for (const int rows : {18, 100, 4096}) {
    EXPECT_FALSE(solves_partitioned(scalar, {constant_tridiagonal(rows, 1, 0, 1)}, in_segments)) << rows;
  }
}

TEST_P(Partitioned, TheOptionsTurnItOff) {
  const Batch A{model_system(2, 5000)};
  EXPECT_FALSE(solves_partitioned(scalar, A, {.partitioning = Partitioning::never}));
  EXPECT_FALSE(solves_partitioned(scalar, A, {.pivoting = Pivoting::always, .partitioning = Partitioning::always}));
}

/// Puts a core of three scalar rows in every place around the separators of the first level and of the second.
void expect_rejected_wherever_it_is(Scalar scalar, const System& core, const std::vector<double>& core_x) {
  for (int first = 0; first < 600; first += first < 40 || (first > 235 && first < 320) ? 1 : 20) {
    const Batch A{embedded(scalar, core, Sizes(610, 1), first)};
    Vectors x(610, 1, 1);
    for (int k = 0; k < 3; ++k) x(first + k, 0) = core_x[k];
    const Vectors b = product(scalar, A, x);
    for (const Call call : {Call::one_shot, Call::factor}) {
      const Solution solution = solve(scalar, A, b, {.call = call, .partitioning = Partitioning::always});
      EXPECT_TRUE(solved(scalar, A, b, solution)) << "from row " << first;
      EXPECT_LE(componentwise_errors(A, solution.x, b)[0], 8 * scalar.epsilon()) << "from row " << first;
    }
  }
}

TEST_P(Partitioned, TinyPivotsBesideASeparatorAreFound) {
  expect_rejected_wherever_it_is(scalar, System({3}, {{1e-20, 1, 0}, {1, 1, 1e30}, {0, 0, 1e30}}), {1, 1, 1e-30});
  expect_rejected_wherever_it_is(scalar, System({3}, {{1e30, 0, 0}, {1e30, 1, 1}, {0, 1, 1e-20}}), {1e-30, 1, 1});
}

TEST_P(Partitioned, GrowthOfTheSpikesAloneIsRejected) {
  // Every segment is triangular and needs no pivots, but its inverse grows by half from row to row.
  EXPECT_FALSE(solves_partitioned(scalar, {constant_tridiagonal(17 * 4, 0, 1, -1.5)}, in_segments));
  // This grows too slowly for the first level to notice.
  EXPECT_TRUE(solves_partitioned(scalar, {constant_tridiagonal(17 * 30, 0, 1, -1.03125)}, in_segments));
  EXPECT_FALSE(solves_partitioned(scalar, {constant_tridiagonal(17 * 40, 0, 1, -1.03125)}, in_segments));
}

// Wilkinson's block, which is harmless in natural order, where the block row before it has been eliminated first.
TEST_P(KernelPartitioned, GrowthInsideASegmentIsRejectedThoughNoMultiplierExceedsOne) {
  for (const int n : {14, 24, 50}) {
    const int first = 17 * n;
    System A = embedded(scalar, System(Sizes{}), Sizes(33, n), 0);
    for (int r = 0; r < n; ++r) {
      for (int c = 0; c < r; ++c) A(first + r, first + c) = -1;
      A(first + r, first + n - 1) = A(first + r, first - n + r) = 1;
      A(first - n + r, first + r) = 0.25;
    }
    EXPECT_FALSE(solves_partitioned(scalar, {A}, in_segments)) << n;
  }
}

// On a GPU the spikes' kernels then give each thread several items.
TEST(LongSystem, WithMillionsOfUnknownsIsSolved) {
  const Batch A{constant_tridiagonal(2'400'000, -1, 3, -1.5)};
  EXPECT_TRUE(solves_partitioned(Scalar{}, A, in_segments));
}

TEST(LongSystem, IsCutAtItsSmallBlocks) {
  std::vector<std::int64_t> first_unknown{0};
  for (int i = 0; i < 67; ++i) first_unknown.push_back(first_unknown.back() + (i == 13 || i == 38 ? 2 : 9));
  const detail::Geometry geometry{1, {nullptr, 67}, {first_unknown.data(), 0}};
  ASSERT_EQ(detail::SeparatorRows::needed(geometry, 0, detail::segment_length), 3);
  const detail::SeparatorRows rows{geometry, {nullptr, 3}};
  EXPECT_EQ(std::tuple(rows.row(0, 0), rows.row(0, 1), rows.row(0, 2)), std::tuple(13, 38, 50));
}

TEST_P(Partitioned, ColumnsInOtherUnitsStayPartitioned) {
  Generator generate(scalar);
  Batch A = generate.batch(Kind::dominant, uniform_sizes(1, 700, 3));
  std::vector<double> columns;
  for (int i = 0; i < 700; ++i) columns.insert(columns.end(), {1, 300, 1e5});
  scale(scalar, A, std::vector<double>(columns.size(), 1), columns);
  EXPECT_TRUE(solves_partitioned(scalar, A, in_segments));
}

TEST_P(Partitioned, BorderlineAndScaledSystemsAreSolvedToRoundingLevel) {
  Generator generate(scalar);
  constexpr int trials = 600;
  int partitioned = 0;
  for (int trial = 0; trial < trials; ++trial) {
    const int n = generate.integer(1, 4);
    Sizes sizes(generate.integer(17, trial % 20 == 0 ? 900 : 60), n);
    for (int& size : sizes) size = trial % 2 == 0 ? n : generate.integer(1, n);
    Batch A{generate.system(Kind::random, sizes, trial % 3 == 0 ? Boundary::periodic : Boundary::open)};
    const double shift = generate.uniform(0.5, 2.5) * std::sqrt(n);
    for (int r = 0; r < A[0].unknowns(); ++r) A[0](r, r) += shift;
    const auto scales = [&] {
      return generate.scales(A[0].unknowns(), generate.integer(0, 2) == 0 ? generate.uniform(0, 12) : 0);
    };
    const std::vector<double> rows = scales();
    scale(scalar, A, rows, scales());
    SCOPED_TRACE(testing::Message() << "trial " << trial);
    partitioned += solves_partitioned(scalar, A, in_segments) ? 1 : 0;
  }
  EXPECT_GT(partitioned, trials / 5);
  EXPECT_LT(partitioned, trials * 4 / 5);
}

/// Tries each row near the middle.
void expect_failures_reported_as_in_natural_order(Scalar scalar, int rows, const FactorOptions& options) {
  constexpr int reach = 28;
  Generator generate(scalar);
  const Batch regular = generate.batch(Kind::dominant, uniform_sizes(1, rows, 3));
  const Vectors b = generate.vectors(count_unknowns(regular));
  const auto device = upload(scalar, regular);
  device->factor(options);
  const bool partitioned = device->is_partitioned();
  for (int r = rows * 3 / 2 - reach; r < rows * 3 / 2 + reach; ++r) {
    for (const Status status : {Status::singular, Status::not_finite}) {
      Batch A = regular;
      A[0].for_each([&](int, int c, Number& a) { a = status == Status::singular && c == r ? 0 : a; });
      if (status == Status::not_finite) A[0](r, r + r % 5 - 2) = r % 2 == 0 ? std::nan("") : HUGE_VAL;
      device->assign(A);
      const Solution solution{device->refactor(), device->solve(b, {.with_workspace = true})};
      EXPECT_TRUE(solved_except(scalar, A, b, solution, {true}, status)) << "row " << r;
      EXPECT_EQ(3 * solution.outcomes[0].block_row + solution.outcomes[0].row, r);
    }
  }
  device->assign(regular);
  EXPECT_TRUE(solved(scalar, regular, b, {device->refactor(), device->solve(b, {.with_workspace = true})}));
  EXPECT_EQ(device->is_partitioned(), partitioned);
}

TEST_P(Partitioned, FailuresAreReportedAsInNaturalOrder) {
  expect_failures_reported_as_in_natural_order(scalar, 100, in_segments);
}

TEST_P(AutomaticOrder, FailuresAreReportedAsInNaturalOrder) {
  expect_failures_reported_as_in_natural_order(scalar, 2500, {});
}

TEST_P(AutomaticOrder, OneLongSystemIsPartitionedWhereThereAreThreadsForIt) {
  const PoisonedAllocations poisoned;
  Generator generate(scalar);
  Sizes ragged(3001);
  for (int& n : ragged) n = generate.integer(0, 9);
  for (const Sizes& sizes : {Sizes(3000, 8), Sizes(301, 20), ragged}) {
    const Batch A{generate.system(Kind::dominant, sizes)};
    EXPECT_EQ(solves_partitioned(scalar, A, {}), concurrency() > 1);
    EXPECT_EQ(solves_partitioned(scalar, A, {}, 3, {.input = VectorLayout::right, .in_place = true}),
              concurrency() > 1);
  }
  EXPECT_FALSE(solves_partitioned(scalar, {generate.system(Kind::random, Sizes(3000, 8))}, {}));
}

TEST_P(AutomaticOrder, LongRingsArePartitionedHoweverManyThereAre) {
  const Batch A(40, constant_tridiagonal(5000, 0, 1 + 0x1p-20, -1, Boundary::periodic));
  const Batch transposed(40, constant_tridiagonal(5000, -1, 1 + 0x1p-20, 0, Boundary::periodic));
  const Vectors b(count_unknowns(A), 1, scalar.round(0.1));
  const auto device = upload(scalar, A);
  const Outcomes outcomes = device->factor();
  EXPECT_TRUE(device->is_partitioned());
  EXPECT_TRUE(solved(scalar, transposed, b, {outcomes, device->solve(b, {}, Transpose::plain)}));
}

TEST_P(AutomaticOrder, GrowthFromTheFarEndIsRejectedThoughNoMultiplierExceedsOne) {
  constexpr int n = 40;
  constexpr int first = 28 * n;
  System A = embedded(scalar, System(Sizes{}), Sizes(30, n), 0);
  for (int r = 0; r < n; ++r) {
    for (int c = 0; c < r; ++c) A(first + r, first + c) = -1;
    A(first + r, first - n) = 1;
    A(first - n, first + r) = -1;
  }
  EXPECT_FALSE(solves_partitioned(scalar, {A}, {}));
}

TEST_P(AutomaticOrder, ShortSystemsAreNot) {
  EXPECT_FALSE(solves_partitioned(scalar, Generator(scalar).batch(Kind::dominant, uniform_sizes(2, 100, 4)), {}));
}

}  // namespace
}  // namespace trellis::test
