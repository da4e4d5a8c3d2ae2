// Periodic systems that span the ranks.

#include <algorithm>
#include <limits>

#include "distributed/spread.hpp"
#include "support/dense.hpp"
#include "support/oracle.hpp"
#include "support/paths.hpp"

namespace trellis::test {
namespace {

void expect_all_transposes_solved(Scalar scalar, const Batch& A, Spread& ranks, const Vectors& b) {
  for (const Transpose transpose : {Transpose::none, Transpose::plain, Transpose::conjugate}) {
    for (const auto& error : dense_errors(A, transpose, ranks.solve(b, transpose), b))
      ASSERT_LE(error.normwise, rounding_level * scalar.epsilon()) << "transpose " << static_cast<int>(transpose);
  }
}

TRELLIS_SCALAR_SUITE(RingsAcrossRanks);

TEST_P(RingsAcrossRanks, DominantRingsStayOnTheFastPath) {
  Generator generate(scalar);
  const PoisonedAllocations poison;
  for (const auto& sizes : {uniform_sizes(9, 21, 3), uniform_sizes(20, 3, 1), uniform_sizes(1, 600, 1),
                            generate.ragged_sizes(40, 15, 0, 5), generate.ragged_sizes(2, 9, 15, 20)}) {
    const Batch A = generate.batch(Kind::dominant, sizes, Boundary::periodic);
    const Vectors b = generate.vectors(count_unknowns(A), 2);
    for (const Split& split : {even_split(A), random_split(generate, A)}) {
      const auto ranks = spread(scalar, A, split);
      EXPECT_TRUE(solved(scalar, A, b, ranks->solve_once(b, by_the_tree)));
      EXPECT_TRUE(solved(scalar, A, b, ranks->solve_once(b)));
      const Outcomes outcomes = ranks->factor();
      for (std::size_t s = 0; s < A.size(); ++s) EXPECT_TRUE(sizes[s].size() <= 2 || !outcomes[s].pivoted) << s;
      expect_all_transposes_solved(scalar, A, *ranks, b);
    }
  }
}

TEST_P(RingsAcrossRanks, RefactorOntoThePivotingPathAndBack) {
  Generator generate(scalar);
  const PoisonedAllocations poison;
  std::vector<Sizes> sizes = generate.ragged_sizes(20, 12, 1, 4);
  for (Sizes& one : sizes) one.insert(one.end(), {2, 1});
  Batch A = generate.batch(Kind::dominant, sizes, Boundary::periodic);
  const auto ranks = spread(scalar, A, random_split(generate, A));
  ranks->factor();
  for (const std::size_t pivoting : {3, 20, 0, 1}) {
    for (std::size_t s = 0; s < A.size(); ++s) {
      A[s] = generate.system(Kind::dominant, sizes[s], Boundary::periodic);
      if (s < pivoting) A[s](0, 0) = 0;
    }
    ranks->assign(A);
    EXPECT_EQ(count_pivoted(ranks->refactor()), pivoting);
    ranks->assign(generate.batch(Kind::random, sizes, Boundary::periodic));  // The factorization owns all it needs.
    expect_all_transposes_solved(scalar, A, *ranks, generate.vectors(count_unknowns(A), 3));
  }
}

TEST_P(RingsAcrossRanks, PivotingGivesTheBitsAndTheReportsOfOneNode) {
  Generator generate(scalar);
  Batch A = generate.batch(Kind::random, uniform_sizes(30, 8, 2), Boundary::periodic);
  A[4].for_each([](int r, int, Number& a) { a = r == 11 ? 0 : a; });
  A[9](0, -1) = std::numeric_limits<double>::infinity();
  const Vectors b = generate.vectors(count_unknowns(A), 2);
  const auto alone = upload(scalar, A);
  const Outcomes expected = alone->factor({.pivoting = Pivoting::always});
  ASSERT_TRUE(expected[4].status == Status::singular && expected[9].status == Status::not_finite);
  const auto ranks = spread(scalar, A, random_split(generate, A));
  const Outcomes outcomes = ranks->factor({.pivoting = Pivoting::always});
  for (std::size_t s = 0; s < A.size(); ++s) {
    EXPECT_EQ(std::tuple(outcomes[s].status, outcomes[s].block_row, outcomes[s].row),
              std::tuple(expected[s].status, expected[s].block_row, expected[s].row));
  }
  EXPECT_TRUE(same_bits(ranks->solve(b).values, alone->solve(b, {}).values));
}

TEST_P(RingsAcrossRanks, ALaplacianRingIsNotSolvedSilently) {
  Batch A;
  for (const int rows : {3, 8, 33}) {
    A.emplace_back(Sizes(rows, 1), Boundary::periodic).for_each([](int r, int c, Number& a) { a = r == c ? 2 : -1; });
  }
  for (const Outcome& outcome : spread(scalar, A, even_split(A))->factor())
    EXPECT_TRUE(outcome.nearly_singular || outcome.status == Status::singular);
}

TEST_P(RingsAcrossRanks, BlocksThatFallOnEachOtherAndCancelDoNoHarm) {
  Generator generate(scalar);
  Batch A = generate.batch(Kind::dominant, {{1}, {1, 1}}, Boundary::periodic);
  for (System& ring : A) {
    ring(0, -1) = 1024;
    ring(0, 1) = -1024;
  }
  const auto ranks = spread(scalar, A, even_split(A));
  ranks->factor();
  expect_all_transposes_solved(scalar, A, *ranks, generate.vectors(3));
}

TEST_P(RingsAcrossRanks, MultiplyAsTheOracleDoes) {
  Generator generate(scalar);
  const Batch A = generate.batch(Kind::random, generate.ragged_sizes(60, 6, 0, 4), Boundary::periodic);
  const Vectors x = generate.vectors(count_unknowns(A), 2);
  const Vectors actual = spread(scalar, A, random_split(generate, A))->multiply(x);
  const Vectors expected = product(scalar, A, x);
  for (std::size_t k = 0; k < x.values.size(); ++k)
    ASSERT_LE(std::abs(actual.values[k] - expected.values[k]), 32 * epsilon);
}

}  // namespace
}  // namespace trellis::test
