// Long systems that need pivots.

#include <algorithm>
#include <cmath>

#include "reordered/concurrency.hpp"
#include "support/generators.hpp"
#include "support/paths.hpp"

namespace trellis::test {
namespace {

TRELLIS_SCALAR_SUITE(KernelReflected);
TRELLIS_SCALAR_SUITE(Reflected);
TRELLIS_SCALAR_SUITE(AutomaticReflections);

constexpr FactorOptions cut_up{.partitioning = Partitioning::always};

bool says(const DeviceBatch& device, const std::string& words) {
  return device.describe().find(words) != std::string::npos;
}

Batch transpose_of(const Batch& A) {
  Batch transposed = A;
  for (std::size_t s = 0; s < A.size(); ++s) transposed[s].for_each([&](int r, int c, Number& a) { a = A[s](c, r); });
  return transposed;
}

/// With solves of both kinds, and the determinants of natural order.
void expect_reflected(Scalar scalar, const Batch& A, int in_trees, const VectorForm& form = {},
                      BlockLayout layout = BlockLayout::left) {
  const Vectors b = Generator(scalar, 5).vectors(count_unknowns(A), 2);
  const auto device = upload(scalar, A, layout);
  EXPECT_TRUE(solved(scalar, A, b, device->solve_once(b, form, cut_up)));
  device->factor({.partitioning = Partitioning::never});
  const auto expected = device->log_determinants();

  const Outcomes outcomes = device->factor(cut_up);
  EXPECT_TRUE(says(*device, "\n" + std::to_string(in_trees) + " again in parallel")) << device->describe();
  EXPECT_TRUE(solved(scalar, A, b, {outcomes, device->solve(b, form)}));
  EXPECT_TRUE(solved(scalar, transpose_of(A), b, {outcomes, device->solve(b, form, Transpose::plain)}));
  const auto found = device->log_determinants();
  for (std::size_t s = 0; s < A.size(); ++s) {
    EXPECT_NEAR(found[s].log_abs, expected[s].log_abs, 100 * std::sqrt(scalar.epsilon())) << s;
    EXPECT_LT(std::abs(found[s].sign - expected[s].sign), 100 * std::sqrt(scalar.epsilon())) << s;
  }
}

/// Well conditioned, but with a zero on the diagonal of every row: a dominant matrix with pairs of rows exchanged.
System shuffled(Generator& generate, const Sizes& sizes) {
  System A = generate.system(Kind::dominant, sizes);
  std::vector<int> block_row;
  for (std::size_t i = 0; i < sizes.size(); ++i) block_row.insert(block_row.end(), sizes[i], static_cast<int>(i));
  for (int r = 0; r + 1 < A.unknowns(); r += 2) {
    if (block_row[r + 1] - block_row[r] > 1) continue;
    for (const auto& [row, other] : {std::pair(r, r + 1), {r + 1, r}}) A(row, other) = std::exchange(A(row, row), 0);
  }
  return A;
}

TEST_P(KernelReflected, EveryLengthIsSolved) {
  const PoisonedAllocations poisoned;
  Generator generate(scalar);
  for (int rows = 17; rows <= 67; ++rows) {
    SCOPED_TRACE(testing::Message() << rows << " block rows");
    expect_reflected(scalar, {shuffled(generate, Sizes(rows, 1 + rows % 3))}, 1, {.in_place = rows % 2 == 0});
  }
}

TEST_P(KernelReflected, EachWidthOfFrontIsSolvedInAnyLayout) {
  const PoisonedAllocations poisoned;
  Generator generate(scalar);
  for (const int n : {2, 3, 4, 9, 23}) {
    SCOPED_TRACE(testing::Message() << "blocks of " << n);
    const Batch A{shuffled(generate, Sizes(21, n)), shuffled(generate, Sizes(21, n))};
    expect_reflected(scalar, A, 2, {.input = VectorLayout::strided, .output = VectorLayout::right}, BlockLayout::right);
    expect_reflected(scalar, A, 2, {.input = VectorLayout::blocks, .in_place = true}, BlockLayout::wrapped_arrays);
  }
}

/// A GPU's team keeps a panel in its fast scratch up to blocks of 64 and a little beyond.
TEST_P(Reflected, WideFrontsAreSolved) {
  Generator generate(scalar);
  for (const int n : {64, 90}) {
    Sizes sizes(17, 2);
    std::fill_n(sizes.begin() + 1, 4, n);
    expect_reflected(scalar, {shuffled(generate, sizes)}, 1);
  }
}

TEST_P(KernelReflected, RaggedSystemsShareABatchWithShortAndSafeOnes) {
  const PoisonedAllocations poisoned;
  Generator generate(scalar);
  for (int trial = 0; trial < 12; ++trial) {
    Batch A{generate.system(Kind::dominant, Sizes(40, 2)), System(Sizes{}), shuffled(generate, Sizes(16, 2))};
    for (const int rows : {17 + trial, 130, 33}) {
      Sizes sizes(rows);
      for (int& n : sizes) n = generate.integer(0, 1 + trial / 2);
      sizes[0] = 2;
      A.push_back(shuffled(generate, sizes));
    }
    SCOPED_TRACE(testing::Message() << "trial " << trial);
    expect_reflected(scalar, A, 3);
  }
}

// Multiple shooting for y' = [-1/6 1; 1 -1/6] y, with one condition at each end (after S. J. Wright, 1993). One
// solution grows and the other decays, so elimination along a segment from either end grows with the first.
TEST_P(Reflected, ABoundaryValueProblemWithGrowingSolutionsIsSolvedToRoundingLevel) {
  constexpr int points = 1500;
  constexpr double h = 0.3;
  const double same = scalar.round(std::exp(-h / 6) * std::cosh(h)).real();
  const double other = scalar.round(std::exp(-h / 6) * std::sinh(h)).real();
  System A(Sizes(points, 2));
  A(0, 1) = A(2 * points - 1, 2 * points - 2) = 1;
  for (int p = 0; p + 1 < points; ++p) {
    for (int k = 0; k < 2; ++k) {
      A(2 * p + 1 + k, 2 * p + k) = -same;
      A(2 * p + 1 + k, 2 * p + 1 - k) = -other;
      A(2 * p + 1 + k, 2 * p + 2 + k) = 1;
    }
  }
  expect_reflected(scalar, {A}, 1);
}

TEST_P(Reflected, TheOtherSystemsKeepTheirOrderAndTheirBits) {
  Generator generate(scalar);
  Batch A = generate.batch(Kind::dominant, uniform_sizes(3, 200, 3));
  const Vectors b = generate.vectors(count_unknowns(A));
  const auto device = upload(scalar, A);
  device->factor(cut_up);
  const Vectors first = device->solve(b, {}).with_rows(600);

  A[1] = shuffled(generate, Sizes(200, 3));
  A[2].for_each([](int, int c, Number& a) { a = c == 301 ? 0 : a; });
  device->assign(A);
  const Solution solution{device->refactor(), device->solve(b, {})};
  EXPECT_TRUE(solved_except(scalar, A, b, solution, {false, false, true}, Status::singular));
  EXPECT_EQ(count_pivoted(solution.outcomes), 2);
  EXPECT_TRUE(same_bits(solution.x.with_rows(600).values, first.values));
  EXPECT_TRUE(says(*device, "\n1 again in parallel") && says(*device, "natural order")) << device->describe();
}

TEST_P(Reflected, NaturalOrderJudgesWhatIsSingularOrNearlySo) {
  Generator generate(scalar);
  for (int r = 0; r < 120; r += 6) {
    for (const bool whole_row : {false, true}) {
      Batch A{shuffled(generate, Sizes(40, 3))};
      A[0].for_each([&](int row, int c, Number& a) { a = row != r + 1 ? a : whole_row ? 0 : A[0](r, c); });
      const auto device = upload(scalar, A);
      const Outcome expected = device->factor({.partitioning = Partitioning::never})[0];
      const Outcome found = device->factor(cut_up)[0];
      EXPECT_FALSE(says(*device, "again in parallel")) << r;
      EXPECT_TRUE(!whole_row || found.status == Status::singular) << r;
      EXPECT_EQ(std::tuple(found.status, found.block_row, found.row, found.nearly_singular),
                std::tuple(expected.status, expected.block_row, expected.row, expected.nearly_singular));
    }
  }
}

TEST_P(Reflected, SingularMatricesWithRowsInOtherUnitsAreNotTaken) {
  Generator generate(scalar);
  for (int trial = 0; trial < 60; ++trial) {
    // A Laplacian with free ends, which is exactly singular, with pairs of rows exchanged.
    System A(Sizes(generate.integer(20, 90), 2));
    for (int r = 0; r + 1 < A.unknowns(); ++r) {
      const double weight = generate.integer(1, 8);
      for (const auto& [row, other] : {std::pair(r, r + 1), {r + 1, r}}) {
        A(row ^ 1, row) += weight;
        A(row ^ 1, other) -= weight;
      }
    }
    const int reach = scalar.is_single ? 10 : 40;
    std::vector<double> rows(A.unknowns());
    for (double& factor : rows) factor = std::ldexp(1, generate.integer(-reach, reach));
    Batch batch{A};
    scale(scalar, batch, rows, std::vector<double>(rows.size(), 1));
    const auto device = upload(scalar, batch);
    device->factor(cut_up);
    EXPECT_FALSE(says(*device, "again in parallel")) << trial;
  }
}

TEST_P(Reflected, StiffRatesKeepTheirPopulationsPositive) {
  Generator generate(scalar);
  int rejected = 0;
  for (int trial = 0; trial < 10; ++trial) {
    const Batch A{generate.system(Kind::stiff_rates, Sizes(300, 3))};
    Vectors b(900, 1, 0);
    b(0, 0) = 1;
    const auto device = upload(scalar, A);
    if (device->factor({.partitioning = Partitioning::never})[0].pivoted) continue;
    EXPECT_FALSE(device->factor(cut_up)[0].pivoted) << trial;
    rejected += device->is_partitioned() ? 0 : 1;
    EXPECT_TRUE(std::ranges::all_of(device->solve(b, {}).values, [](Number x) { return x.real() >= 0; })) << trial;
  }
  EXPECT_GT(rejected, 0);
}

TEST_P(Reflected, AOneShotSolveOfScalarsGivesTheBitsOfItsFactors) {
  Generator generate(scalar);
  const Batch A{shuffled(generate, Sizes(200, 1))};
  const Vectors b = generate.vectors(200);
  const auto device = upload(scalar, A);
  device->factor(cut_up);
  ASSERT_TRUE(says(*device, "again in parallel"));
  EXPECT_TRUE(same_bits(device->solve_once(b, {}, cut_up).x.values, device->solve(b, {}).values));
}

TEST_P(Reflected, AMuchShorterSystemTakesNaturalOrder) {
  Generator generate(scalar);
  for (const auto& [rows, in_trees] : {std::pair(20, 1), {21, 2}})
    expect_reflected(scalar, {shuffled(generate, Sizes(1280, 1)), shuffled(generate, Sizes(rows, 1))}, in_trees);
}

TEST_P(AutomaticReflections, NeedAGpuOrManyThreads) {
  Generator generate(scalar);
  for (const auto& [n, rows, threads] : {std::tuple(8, 600, 16), {9, 1024, 64}, {9, 1023, 1 << 20}}) {
    const Batch A{shuffled(generate, Sizes(rows, n))};
    const Vectors b = generate.vectors(count_unknowns(A));
    const auto device = upload(scalar, A);
    EXPECT_TRUE(solved(scalar, A, b, {device->factor(), device->solve(b, {})}));
    const bool is_device = says(*device, "gpu") || !says(*device, "in Host memory");
    EXPECT_EQ(says(*device, "again in parallel"), is_device || concurrency() >= threads) << rows;
  }
}

}  // namespace
}  // namespace trellis::test
