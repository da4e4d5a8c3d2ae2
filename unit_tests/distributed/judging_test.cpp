// Growth, pivots that cancel and solutions that overflow, wherever the ranges are cut.

#include <algorithm>
#include <cmath>
#include <limits>

#include "distributed/spread.hpp"
#include "in_kernel/hard_systems.hpp"
#include "in_kernel/reference.hpp"
#include "support/oracle.hpp"
#include "support/paths.hpp"

namespace trellis::test {
namespace {

constexpr FactorOptions both_paths[] = {{}, {.pivoting = Pivoting::always}};

std::vector<Split> some_splits(Generator& generate, const Batch& A) {
  std::vector<Split> splits{even_split(A)};
  for (int k = 0; k < 4; ++k) splits.push_back(random_split(generate, A));
  return splits;
}

bool is_doubtful(const Outcome& outcome) { return outcome.nearly_singular || outcome.status == Status::singular; }

TRELLIS_SCALAR_SUITE(JudgedAcrossRanks);

TEST_P(JudgedAcrossRanks, FactorsThatGrowAreUnstableOrAvoided) {
  Generator generate(scalar);
  // Also where growth spans block rows, overflows in single precision, leaves a zero pivot, or is dwarfed.
  Batch A{growing({56}, 0, 56),
          growing({3, 28, 28, 2}, 3, 56),
          growing({2, 0, 7, 7, 1}, 2, 14),
          growing({1, 70, 70}, 1, 140),
          growing({35, 35, 1}, 0, 70, 2),
          growing({28, 28, 1}, 0, 56),
          model_system(2, 9)};
  A[5](56, 56) = scalar.round(1e30);
  const Vectors b = generate.vectors(count_unknowns(A));
  for (const Split& split : some_splits(generate, A)) {
    const auto ranks = spread(scalar, A, split);
    for (const FactorOptions& options : both_paths) {
      const Solution solution = ranks->solve_once(b, options);
      std::vector<bool> failing(A.size(), false);
      // One rank has the solver of one node, and its reflections.
      for (std::size_t s = 0; s + 1 < A.size(); ++s) failing[s] = num_ranks() > 1 && solution.outcomes[s].pivoted;
      EXPECT_TRUE(solved_except(scalar, A, b, solution, failing, Status::unstable));
    }
  }
}

TEST_P(JudgedAcrossRanks, TheLimitsOnGrowthDoNotDependOnTheCuts) {
  if (num_ranks() == 1) GTEST_SKIP() << "One rank has a remedy for growth";
  Generator generate(scalar);
  // The last columns of U reach 256 and 512, and those of A sum to 9, 10 and 22. No row sums to more than 10.
  Batch A{growing({1, 7, 2, 1}, 1, 9), growing({1, 9, 1, 1}, 1, 10), growing({1, 9, 1, 12}, 1, 10),
          growing({1, 9, 1, 12}, 1, 10)};
  for (int r = 11; r < 23; ++r) A[2](r, 10) = A[3](r, 10) = 1;
  A[3](22, 22) = 20;  // But this one does.
  for (const Split& split : some_splits(generate, A)) {
    const Outcomes outcomes = spread(scalar, A, split)->factor({.pivoting = Pivoting::always});
    EXPECT_EQ(outcomes[0].status, Status::ok);
    EXPECT_EQ(outcomes[1].status, Status::unstable);
    EXPECT_EQ(outcomes[2].status, Status::unstable);
    EXPECT_EQ(outcomes[3].status, Status::ok);
  }
}

TEST_P(JudgedAcrossRanks, PivotsThatCancelAreFlagged) {
  Generator generate(scalar);
  Batch A;
  for (const Sizes& sizes : {Sizes(9, 1), Sizes(17, 1), Sizes{3, 2, 1, 1, 4}, Sizes{1, 40}, Sizes(600, 1)}) {
    for (int gap = 2; gap <= 9; ++gap) A.push_back(neumann(scalar, sizes, gap < 9 ? gap : -1));
  }
  A.emplace_back(Sizes(9, 1)).for_each([](int r, int c, Number& a) { a = r != c ? -1 : r % 8 == 0 ? 1 : 2; });
  const std::size_t singular = A.size();
  A.push_back(System({1, 1}, {{1, 0}, {0, scalar.round(1e-20).real()}}));
  for (const Sizes& sizes : generate.ragged_sizes(9, 9, 0, 4)) A.push_back(generate.system(Kind::dominant, sizes));
  for (const Split& split : some_splits(generate, A)) {
    const auto ranks = spread(scalar, A, split);
    for (const FactorOptions& options : both_paths) {
      const Outcomes outcomes = ranks->factor(options);
      for (std::size_t s = 0; s < A.size(); ++s) {
        EXPECT_EQ(is_doubtful(outcomes[s]), s < singular) << "system " << s;
      }
    }
  }
}

TEST_P(JudgedAcrossRanks, APivotThatCancelledOnAnEarlierRankIsFlagged) {
  // The third row loses all but 4 epsilon to the first, and is then passed over by the second pivot.
  const double close = 1 + 4 * epsilon;
  const System cancels({1, 2, 1, 1},
                       {{1, 0, 1, 0, 0}, {0, 1, 0, 0, 0}, {1, 0, close, 0, 0}, {0, 0, 0, 1, 0}, {0, 0, 0, 0, 1}});
  // Here an exchange moves the row that cancels into the next block row.
  const System moves({2, 1, 1}, {{1, 0, 1, 0}, {1, 0, close, 0}, {0, 1, 0, 0}, {0, 0, 0, 1}});
  Generator generate(scalar);
  Batch A(6, cancels);
  A.resize(12, moves);
  for (const Split& split : some_splits(generate, A)) {
    const auto ranks = spread(scalar, A, split);
    for (const FactorOptions& options : both_paths) {
      EXPECT_EQ(std::ranges::count(ranks->factor(options), true, &Outcome::nearly_singular), std::ssize(A));
    }
  }
}

TEST_P(JudgedAcrossRanks, LinesThatAreSoundFromEachEndAreJudgedWhereTheyMeet) {
  // Insulated lines, which are singular only as a whole; then the same with a tiny diagonal at a cut; and sound ones.
  const int rows = 4 * num_ranks();
  Batch A;
  for (int gap = 2; gap <= 9; ++gap) A.push_back(neumann(scalar, Sizes(rows, 1), gap < 9 ? gap : -1));
  const std::size_t singular = A.size();
  for (int r = 0; r < rows; ++r) A.emplace_back(model_system(1, rows))(r, r) = scalar.round(1e-7);
  A.push_back(model_system(1, rows));
  const Vectors b = Generator(scalar).vectors(count_unknowns(A));
  const auto ranks = spread(scalar, A, even_split(A));
  const Outcomes outcomes = ranks->factor(by_the_tree);
  const std::vector<double> errors = normwise_errors(A, ranks->solve(b), b);
  for (std::size_t s = 0; s < A.size(); ++s) {
    EXPECT_EQ(is_doubtful(outcomes[s]), s < singular) << "system " << s;
    EXPECT_TRUE(s < singular || errors[s] <= rounding_level * epsilon) << "system " << s;
  }
  EXPECT_FALSE(outcomes.back().pivoted);
}

TEST_P(JudgedAcrossRanks, VerdictsOnDependentColumnsAreThoseOfOneNode) {
  Generator generate(scalar);
  Batch A = generate.batch(Kind::random, uniform_sizes(300, 6, 2));
  for (System& system : A) {
    // Two columns of neighbouring blocks become multiples of each other, or nearly so.
    const int c = 2 * generate.integer(1, 5);
    const double change = std::pow(epsilon, generate.uniform(0.3, 1.2));
    system.for_each([&](int r, int column, Number& a) {
      if (column == c - 1 && r < c - 2) a = 0;
      if (column == c) a = r < c + 2 ? scalar.round(system(r, c - 1) * (0.3 + r * change)) : 0;
    });
  }
  const Outcomes expected = upload(scalar, A)->factor({.pivoting = Pivoting::always});
  const auto flagged = std::ranges::count(expected, true, &Outcome::nearly_singular);
  EXPECT_TRUE(flagged > 30 && flagged < 270) << flagged;
  for (const Batch& batch : for_both_pivoting_paths(A)) {
    for (const Split& split : some_splits(generate, batch)) {
      const Outcomes outcomes = spread(scalar, batch, split)->factor({.pivoting = Pivoting::always});
      int different = 0;  // The kernels of one node round in another way, which tells near the limit.
      for (std::size_t s = 0; s < A.size(); ++s)
        different += is_doubtful(outcomes[s]) != is_doubtful(expected[s]) ? 1 : 0;
      EXPECT_LE(different, 3);
    }
  }
}

TEST_P(JudgedAcrossRanks, TransposedSolvesWithOneTinyOrHeavyColumnAreAccurate) {
  Generator generate(scalar);
  const double tiny = scalar.is_single ? 1e-25 : 1e-200;
  Batch A;
  for (int column = 0; column < 9; ++column) {
    A.emplace_back(model_system(1, 9)).for_each([&](int, int c, Number& a) {
      a = scalar.round(c == column ? a * tiny : a);
    });
  }
  for (const Sizes& sizes : {Sizes{1, 64, 1}, Sizes{2, 62, 2}}) {
    System& heavy = A.emplace_back(sizes);
    heavy.for_each([](int r, int c, Number& a) { a = r == c || r == 2 ? 1 : 0; });
    heavy(1, 1) = scalar.round(1.0 / 960);
    heavy(1, 3) = 1;
  }
  Vectors b(count_unknowns(A), 1, scalar.round(scalar.is_single ? 1e-17 : 1e-130));
  for (std::int64_t column = 0; column < 9; ++column) b(10 * column, 0) = 0;
  for (const Split& split : some_splits(generate, A)) {
    const auto ranks = spread(scalar, A, split);
    const Outcomes outcomes = ranks->factor();
    EXPECT_TRUE(solved(scalar, applied(Transpose::plain, A), b, {outcomes, ranks->solve(b, Transpose::plain)}));
  }
}

TEST_P(JudgedAcrossRanks, ASolveSaysWhenXOverflowsAndFindsItOtherwise) {
  Generator generate(scalar);
  const double huge = std::ldexp(1.0, scalar.is_single ? 127 : 1023);
  const double infinity = std::numeric_limits<double>::infinity();
  // x is huge, though 2 x is not in range; x overflows in one row; b is infinite; and nothing is amiss.
  Batch A(4, System({1, 1, 1, 1}, {{1, 0, 0, 0}, {-1, 2, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}));
  A[1](3, 3) = 0.25;
  const Vectors b = repeated({huge, huge, 1, 1, 1, 1, 1, huge, 1, 1, 1, infinity, 1, 1, 1, 1}, 1);
  for (const Split& split : some_splits(generate, A)) {
    const Solution solution = spread(scalar, A, split)->solve_once(b);
    for (const std::size_t s : {0, 2, 3}) EXPECT_EQ(solution.outcomes[s].status, Status::ok);
    EXPECT_EQ(solution.outcomes[1].status, Status::not_finite);
    EXPECT_TRUE(close_to(solution.x.with_rows(4), repeated({huge, huge, 1, 1}, 1), epsilon));
    for (int r = 4; r < 8; ++r) EXPECT_TRUE(std::isnan(solution.x(r, 0).real()));
    for (int r = 12; r < 16; ++r) EXPECT_EQ(solution.x(r, 0), Number(1));
  }
}

}  // namespace
}  // namespace trellis::test
