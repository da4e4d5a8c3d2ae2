// Answers and reports, against the oracle and against the solver on one rank.

#include <algorithm>
#include <array>
#include <limits>

#include "distributed/spread.hpp"
#include "support/oracle.hpp"
#include "support/paths.hpp"

namespace trellis::test {
namespace {

constexpr FactorOptions always_pivot{.pivoting = Pivoting::always};

Solution on_one_rank(Scalar scalar, const Batch& A, const Vectors& b) { return solve(scalar, A, b, Path{}); }

/// In the maximum norm, relative to that of `expected`.
double distance(const Vectors& actual, const Vectors& expected) {
  double error = 0;
  double size = 0;
  for (std::size_t k = 0; k < expected.values.size(); ++k) {
    const double here = std::abs(actual.values[k] - expected.values[k]);
    error = here <= error ? error : std::isnan(here) ? std::numeric_limits<double>::infinity() : here;
    size = std::max(size, std::abs(expected.values[k]));
  }
  return size > 0 ? error / size : error;
}

testing::AssertionResult same_reports(const Outcomes& actual, const Outcomes& expected) {
  for (std::size_t s = 0; s < expected.size(); ++s) {
    const Outcome a = actual.at(s);
    const Outcome e = expected[s];
    if (a.status == e.status && a.block_row == e.block_row && a.row == e.row) continue;
    return testing::AssertionFailure() << "system " << s << " has " << a.status << " at (" << a.block_row << ", "
                                       << a.row << "), and on one rank " << e.status << " at (" << e.block_row << ", "
                                       << e.row << ")";
  }
  return testing::AssertionSuccess();
}

Batch transposes_of(Batch batch, Transpose transpose) {
  for (System& system : batch) {
    const System original = system;
    system.for_each([&](int r, int c, Number& a) {
      a = transpose == Transpose::conjugate ? std::conj(original(c, r)) : original(c, r);
    });
  }
  return batch;
}

/// Dominant systems, with one that must pivot after every two.
Batch mixed_batch(Generator& generate, const std::vector<Sizes>& sizes) {
  Batch batch;
  for (const Sizes& one : sizes) {
    batch.push_back(generate.system(batch.size() % 3 == 2 ? Kind::random : Kind::dominant, one));
  }
  return batch;
}

System scalar_band(int rows, double lower, double diagonal, double upper) {
  System system(Sizes(rows, 1));
  system.for_each([&](int r, int c, Number& a) { a = c < r ? lower : c == r ? diagonal : upper; });
  return system;
}

void expect_all_but_the_first_to_fail(Scalar scalar, const Batch& batch, Status status) {
  Generator generate(scalar);
  for (const Batch& A : for_both_pivoting_paths(batch)) {
    std::vector<bool> failing(batch.size(), true);
    failing.resize(A.size());
    failing[0] = false;
    const Vectors b = generate.vectors(count_unknowns(A), 2);
    for (const Split& split : {even_split(A), random_split(generate, A)}) {
      const auto ranks = spread(scalar, A, split);
      const Outcomes outcomes = ranks->factor();
      for (const Solution& solution : {ranks->solve_once(b), Solution{outcomes, ranks->solve(b)}}) {
        EXPECT_TRUE(solved_except(scalar, A, b, solution, failing, status));
        EXPECT_TRUE(same_reports(solution.outcomes, on_one_rank(scalar, A, b).outcomes));
      }
    }
  }
}

TRELLIS_SCALAR_SUITE(AcrossRanks);

TEST_P(AcrossRanks, DominantSystemsStayOnTheFastPathAndMatchOneRank) {
  Generator generate(scalar);
  const std::vector<std::vector<Sizes>> cases{uniform_sizes(9, 21, 3),
                                              uniform_sizes(3, 7, 1),
                                              uniform_sizes(2, 700, 2),
                                              generate.lines(20, 12, 4),
                                              generate.ragged_sizes(40, 15, 0, 5),
                                              generate.ragged_sizes(5, 300, 0, 3),
                                              generate.ragged_sizes(2, 9, 15, 40)};
  for (const std::vector<Sizes>& sizes : cases) {
    const Batch A = generate.batch(Kind::dominant, sizes);
    const Vectors b = generate.vectors(count_unknowns(A), 2);
    const Solution alone = on_one_rank(scalar, A, b);
    for (const Split& split : {even_split(A), random_split(generate, A)}) {
      const auto ranks = spread(scalar, A, split);
      for (const Partitioning partitioning : {Partitioning::automatic, Partitioning::always}) {
        const Solution solution = ranks->solve_once(b, {.partitioning = partitioning});
        EXPECT_TRUE(solved(scalar, A, b, solution));
        EXPECT_EQ(count_pivoted(solution.outcomes), 0);
        EXPECT_LE(distance(solution.x, alone.x), 100 * epsilon);
      }
    }
  }
}

TEST_P(AcrossRanks, SolvesSystemsThatNeedPivotsAmongOthers) {
  Generator generate(scalar);
  const PoisonedAllocations poison;
  for (const auto& sizes : {generate.ragged_sizes(60, 14, 0, 4), generate.ragged_sizes(3, 8, 7, 20)}) {
    const Batch A = mixed_batch(generate, sizes);
    const Vectors b = generate.vectors(count_unknowns(A), 3);
    const auto ranks = spread(scalar, A, random_split(generate, A));
    const Solution solution = ranks->solve_once(b);
    EXPECT_TRUE(solved(scalar, A, b, solution));
    EXPECT_GT(count_pivoted(solution.outcomes), 0);
    EXPECT_LE(count_pivoted(solution.outcomes), std::ssize(A) / 3);

    const Solution pivoted = ranks->solve_once(b, always_pivot);
    EXPECT_TRUE(solved(scalar, A, b, pivoted));
    EXPECT_EQ(count_pivoted(pivoted.outcomes), std::ssize(A));
  }
}

TEST_P(AcrossRanks, PivotingGivesTheSameBitsHoweverTheRowsAreSpread) {
  Generator generate(scalar);
  const Batch A = generate.batch(Kind::random, generate.ragged_sizes(1200, 7, 0, 3));  // Enough for several waves.
  const Vectors b = generate.vectors(count_unknowns(A), 2);
  Split all_on_rank_0 = even_split(A);
  for (std::vector<int>& firsts : all_on_rank_0) std::fill(firsts.begin() + 1, firsts.end(), firsts.back());
  const Solution solution = spread(scalar, A, random_split(generate, A))->solve_once(b, always_pivot);
  EXPECT_TRUE(solved(scalar, A, b, solution));
  EXPECT_TRUE(same_bits(solution.x.values, spread(scalar, A, all_on_rank_0)->solve_once(b, always_pivot).x.values));
}

TEST_P(AcrossRanks, BadlyScaledSystemsAreSolvedOrPivoted) {
  Generator generate(scalar);
  for (const Kind kind : {Kind::random, Kind::tiny_first_entry, Kind::stiff_rates}) {
    Batch A = generate.batch(kind, generate.ragged_sizes(300, 9, 1, 2));
    const std::int64_t unknowns = count_unknowns(A);
    const double decades = kind == Kind::stiff_rates ? 0 : scalar.is_single ? 12 : 24;
    scale(scalar, A, generate.scales(unknowns, 0), generate.scales(unknowns, decades));
    const Vectors b = generate.vectors(unknowns);
    EXPECT_TRUE(solved(scalar, A, b, spread(scalar, A, random_split(generate, A))->solve_once(b))) << kind;
  }
}

TEST_P(AcrossRanks, SolvesWithBothTransposesOnBothPaths) {
  Generator generate(scalar);
  std::vector<Sizes> sizes = generate.ragged_sizes(30, 14, 0, 4);
  sizes.insert(sizes.end(), {Sizes(150, 2), Sizes(5, 11), Sizes(9, 11)});
  const Batch A = mixed_batch(generate, sizes);
  const Vectors b = generate.vectors(count_unknowns(A), 2);
  const auto ranks = spread(scalar, A, random_split(generate, A));
  const Outcomes outcomes = ranks->factor();
  for (const Transpose transpose : {Transpose::plain, Transpose::conjugate}) {
    EXPECT_TRUE(solved(scalar, transposes_of(A, transpose), b, {outcomes, ranks->solve(b, transpose)}));
  }
}

TEST_P(AcrossRanks, UniformRangesAtTheEndsNeedNoSpikes) {
  Generator generate(scalar);
  const PoisonedAllocations poison;
  for (const auto& [systems, rows, n] : {std::array{37, 6, 1}, {35, 1, 3}, {9, 2, 5}, {4, 3, 19}}) {
    const Batch A = mixed_batch(generate, uniform_sizes(systems, rows * num_ranks(), n));
    const Vectors b = generate.vectors(count_unknowns(A), 3);
    const auto ranks = spread(scalar, A, even_split(A));
    const Outcomes outcomes = ranks->factor(by_the_tree);
    EXPECT_LE(count_pivoted(outcomes), systems / 3);
    const bool is_at_an_end = (my_rank() == 0) != (my_rank() + 1 == num_ranks());
    EXPECT_EQ(ranks->describe().find("from the end") != std::string::npos, is_at_an_end && runs_on_the_host());
    EXPECT_TRUE(solved(scalar, A, b, {outcomes, ranks->solve(b)}));
    EXPECT_TRUE(solved(scalar, transposes_of(A, Transpose::plain), b, {outcomes, ranks->solve(b, Transpose::plain)}));
  }
}

TEST_P(AcrossRanks, SmallBatchesOfLinesAreSolvedInSlices) {
  Generator generate(scalar);
  const PoisonedAllocations poison;
  const int few = 4 * num_ranks();
  for (const auto& [systems, rows, n] :
       {std::array{few, 1, 3}, {few - 1, 1, 3}, {5 * few + 3, 6, 1}, {few + 1, 2, 17}}) {
    const Batch A = mixed_batch(generate, uniform_sizes(systems, rows * num_ranks() + 1, n));
    const Vectors b = generate.vectors(count_unknowns(A), 3);
    const auto ranks = spread(scalar, A, even_split(A));
    const Outcomes outcomes = ranks->factor();
    const double bytes = 3.0 * n * n * (rows + 1) * systems * (scalar.is_single ? 4 : 8) * (scalar.is_complex ? 2 : 1);
    EXPECT_EQ(ranks->describe().find("slice") != std::string::npos,
              num_ranks() > 1 && systems >= few && bytes <= 1 << 20);
    EXPECT_LE(count_pivoted(outcomes), systems / 3);
    EXPECT_TRUE(solved(scalar, A, b, {outcomes, ranks->solve(b)}));
    EXPECT_TRUE(solved(scalar, transposes_of(A, Transpose::plain), b, {outcomes, ranks->solve(b, Transpose::plain)}));
  }
}

TEST(Slices, AOneShotSolveOfManyLinesGoesInGroups) {
  Generator generate(Scalar{});
  Batch A = generate.batch(Kind::dominant, uniform_sizes(1501, 2 * num_ranks(), 5));
  std::vector<bool> failing(A.size());
  for (const int s : {0, 749, 1100}) A[s](0, 0) = 0;
  A[760](7, 7) = std::numeric_limits<double>::infinity();
  failing[760] = true;
  const Vectors b = generate.vectors(count_unknowns(A), 6);
  const auto ranks = spread({}, A, even_split(A));
  const distributed::Counts before = ranks->counts();
  const Solution solution = ranks->solve_once(b);
  EXPECT_TRUE(solved_except({}, A, b, solution, failing, Status::not_finite));
  EXPECT_EQ(count_pivoted(solution.outcomes), 4);
  if (!runs_on_the_host()) return;
  EXPECT_EQ((ranks->counts() - before).messages, 2 * 3 * (num_ranks() - 1));  // A, b and x, for two groups.
}

TEST_P(AcrossRanks, OneShotSolvesDoNotDependOnEarlierOnes) {
  Generator generate(scalar);
  const std::vector<Sizes> sizes = uniform_sizes(30, 3 * num_ranks(), 2);
  const Batch first = generate.batch(Kind::random, sizes);
  const auto ranks = spread(scalar, first, even_split(first));
  for (int turn = 0; turn < 12; ++turn) {
    const Batch A = turn % 2 == 0 ? mixed_batch(generate, sizes) : generate.batch(Kind::dominant, sizes);
    const Vectors b = generate.vectors(count_unknowns(A), turn % 6 < 4 ? 1 : 3);
    FactorOptions options = turn < 6 ? by_the_tree : FactorOptions{};
    if (turn % 6 == 3) options.pivoting = Pivoting::always;
    ranks->assign(A);
    const Solution again = ranks->solve_once(b, options);
    const Solution fresh = spread(scalar, A, even_split(A))->solve_once(b, options);
    EXPECT_TRUE(solved(scalar, A, b, again));
    EXPECT_TRUE(same_bits(again.x.values, fresh.x.values));
    EXPECT_EQ(count_pivoted(again.outcomes), count_pivoted(fresh.outcomes));
  }
}

TEST_P(AcrossRanks, RefactorsOntoThePivotingPathAndBack) {
  Generator generate(scalar);
  const PoisonedAllocations poison;
  const std::vector<Sizes> sizes = generate.ragged_sizes(12, 20, 2, 4);
  Batch A = generate.batch(Kind::dominant, sizes);
  const auto ranks = spread(scalar, A, random_split(generate, A));
  ranks->factor();
  int columns = 4;
  for (const std::size_t pivoting : {3, 12, 0, 1}) {
    for (std::size_t s = 0; s < A.size(); ++s) {
      A[s] = generate.system(Kind::dominant, sizes[s]);
      if (s < pivoting) A[s](0, 0) = 0;
    }
    ranks->assign(A);
    const Outcomes outcomes = ranks->refactor();
    ranks->assign(generate.batch(Kind::random, sizes));  // The factorization owns all it needs.
    const Vectors b = generate.vectors(count_unknowns(A), columns--);
    EXPECT_TRUE(solved(scalar, A, b, {outcomes, ranks->solve(b)}));
    EXPECT_EQ(count_pivoted(outcomes), pivoting);
  }
}

TEST_P(AcrossRanks, ReportsEachEntryThatIsNotFiniteAsOneRankDoes) {
  Generator generate(scalar);
  const System sound = generate.system(Kind::dominant, {2, 1, 0, 2, 3, 1, 2, 2});
  Batch A{sound};
  for (std::size_t k = 0; k < sound.values().size(); ++k) {
    System& system = A.emplace_back(sound);
    // A singular first column comes earlier, and must not be what is reported.
    for (int r = 0; r < 3 && k % 3 == 0; ++r) system(r, 0) = 0;
    system.values()[k] =
        k % 2 == 0 ? std::numeric_limits<double>::quiet_NaN() : std::numeric_limits<double>::infinity();
  }
  expect_all_but_the_first_to_fail(scalar, A, Status::not_finite);
}

TEST_P(AcrossRanks, ReportsEachZeroColumnAndRowAsOneRankDoes) {
  Generator generate(scalar);
  const System sound = generate.system(Kind::dominant, {0, 3, 2, 1, 2, 0, 2, 1, 3});
  Batch A{sound};
  for (int k = 0; k < 2 * sound.unknowns(); ++k) {
    A.emplace_back(sound).for_each([&](int r, int c, Number& a) {
      if ((k % 2 == 0 ? c : r) == k / 2) a = 0;
    });
  }
  expect_all_but_the_first_to_fail(scalar, A, Status::singular);
}

TEST_P(AcrossRanks, MultipliesAsTheOracleDoes) {
  Generator generate(scalar);
  const Batch A = generate.batch(Kind::random, generate.ragged_sizes(50, 10, 0, 20));
  const Vectors x = generate.vectors(count_unknowns(A), 3);
  EXPECT_LE(distance(spread(scalar, A, random_split(generate, A))->multiply(x), product(scalar, A, x)), 10 * epsilon);
}

TEST(Ranges, ThereMayBeNothingToDo) {
  Generator generate(Scalar{});
  for (const auto& sizes : std::vector<std::vector<Sizes>>{{}, {{}, {}}, {{0, 0, 0}}, {{2}}, {{0, 3, 0, 2, 0}}}) {
    const Batch A = generate.batch(Kind::dominant, sizes);
    const auto ranks = spread({}, A, even_split(A));
    for (const int columns : {0, 1}) {
      const Vectors b = generate.vectors(count_unknowns(A), columns);
      EXPECT_TRUE(solved({}, A, b, ranks->solve_once(b)));
      EXPECT_TRUE(solved({}, A, b, ranks->solve_once(b, always_pivot)));
      EXPECT_LE(distance(ranks->multiply(b), product({}, A, b)), 1e-15);
    }
  }
}

TEST(Ranges, AZeroDiagonalIsSolvedThoughEveryOddRangeIsSingular) {
  Generator generate(Scalar{});
  for (const Batch& A : for_both_pivoting_paths(Batch(28, scalar_band(42, 1, 0, 1)))) {
    const Vectors b = generate.vectors(count_unknowns(A));
    EXPECT_TRUE(solved({}, A, b, spread({}, A, random_split(generate, A))->solve_once(b)));
  }
}

TEST(Ranges, LongAdvectionAndDiffusionLinesStayOnTheFastPath) {
  Generator generate(Scalar{});
  constexpr int rows = 1 << 15;
  const Batch A{scalar_band(rows, -1, 3, -2), scalar_band(rows, 0, 1, -1), scalar_band(rows, -1, 1, 0),
                scalar_band(rows, -1, 2, -1)};
  const Vectors b = generate.vectors(count_unknowns(A));
  const Solution solution = spread({}, A, even_split(A))->solve_once(b);
  EXPECT_TRUE(solved({}, A, b, solution));
  EXPECT_EQ(count_pivoted(solution.outcomes), 0);
}

TEST(Ranges, LongAdvectionLinesAreSolvedTransposedToRoundingLevel) {
  const Batch A(4, scalar_band(6000, 0, 1, -1));
  const Vectors b(count_unknowns(A), 1, 0.1);
  const auto ranks = spread({}, A, even_split(A));
  const Outcomes outcomes = ranks->factor();
  EXPECT_EQ(count_pivoted(outcomes), 0);
  EXPECT_TRUE(solved({}, transposes_of(A, Transpose::plain), b, {outcomes, ranks->solve(b, Transpose::plain)}));
}

TEST(Messages, StagingAndSplittingChangeNoBit) {
  const Scalar scalar{.is_complex = true};
  Generator generate(scalar);
  const Batch A = mixed_batch(generate, generate.ragged_sizes(9, 16, 1, 3));
  const Split split = random_split(generate, A);
  const Vectors b = generate.vectors(count_unknowns(A), 2);
  const auto plain = spread(scalar, A, split);
  const Vectors x = plain->solve_once(b).x;
  const Vectors y = plain->multiply(b);

  constexpr int limit = 13;  // It cuts scalars in two.
  for (const distributed::Staging staging : {distributed::Staging::when_needed, distributed::Staging::always}) {
    const auto ranks = spread(scalar, A, split, {.staging = staging, .largest_message = limit});
    EXPECT_TRUE(same_bits(ranks->solve_once(b).x.values, x.values));
    EXPECT_TRUE(same_bits(ranks->multiply(b).values, y.values));
    EXPECT_EQ(ranks->counts().bytes, plain->counts().bytes);
    EXPECT_GE(ranks->counts().messages * limit, ranks->counts().bytes);
  }
}

}  // namespace
}  // namespace trellis::test
