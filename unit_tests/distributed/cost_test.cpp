// The formulas of docs/distributed.md against the counters, and the counters against what reaches MPI.

#include <mpi.h>

#include <functional>

#include "distributed/spread.hpp"
#include "support/paths.hpp"

namespace {
trellis::distributed::Counts seen_by_mpi;
}

// MPI's profiling interface lets a program stand between a library and MPI.
extern "C" int MPI_Isend(const void* buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
                         MPI_Request* request) {
  int size = 0;
  MPI_Type_size(type, &size);
  ++seen_by_mpi.messages;
  seen_by_mpi.bytes += std::int64_t{count} * size;
  return PMPI_Isend(buffer, count, type, to, tag, comm, request);
}

extern "C" int MPI_Allreduce(const void* from, void* to, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  if (comm != MPI_COMM_WORLD) ++seen_by_mpi.collectives;  // The library has a duplicate; the rest are the test's.
  return PMPI_Allreduce(from, to, count, type, op, comm);
}

namespace trellis::test {
namespace {

/// S systems with m block rows of size n on each rank, and k columns, in double precision.
class Cost : public testing::Test {
 protected:
  static constexpr std::int64_t S = 3;
  static constexpr std::int64_t m = 128;
  static constexpr std::int64_t n = 6;
  static constexpr std::int64_t k = 2;
  static constexpr std::int64_t word = sizeof(double);

  void SetUp() override {
    if (P == 1) GTEST_SKIP() << "One rank sends nothing";
  }

  static distributed::Counts counted(const Spread& on, const std::function<void()>& call) {
    seen_by_mpi = {};
    const distributed::Counts before = on.counts();
    call();
    const distributed::Counts counts = on.counts() - before;
    EXPECT_EQ(counts.messages, seen_by_mpi.messages);
    EXPECT_EQ(counts.bytes, seen_by_mpi.bytes);
    EXPECT_EQ(counts.collectives, seen_by_mpi.collectives);
    return counts;
  }

  /// The formulas for flops count whole steps at the ends of segments, and two block rows for each join even at the
  /// ends of a system. They are therefore a little high.
  static testing::AssertionResult just_under(std::int64_t flops, std::int64_t formula, int percent) {
    if (flops <= formula && 100 * flops >= (100 - percent) * formula) return testing::AssertionSuccess();
    return testing::AssertionFailure() << flops << " flops were counted, and the formula gives " << formula;
  }

  const int P = num_ranks();
  const int rank = my_rank();
  const int neighbours = (rank > 0 ? 1 : 0) + (rank + 1 < P ? 1 : 0);
  Generator generate{Scalar{}};
  const Batch A = generate.batch(Kind::dominant, uniform_sizes(S, static_cast<int>(m) * P, n));
  const Vectors b = generate.vectors(count_unknowns(A), k);
  const std::unique_ptr<Spread> ranks = spread({}, A, even_split(A));
};

TEST_F(Cost, OfTheFastPath) {
  // The ranks from `first` on, in a node of that span, leave one block row if they include the last rank.
  const auto rows_left = [&](int first, int span) { return first + span >= P ? 1 : 2; };
  const int span = rank & -rank;
  const int rows_up = rank > 0 ? rows_left(rank, span) : 0;
  std::int64_t joins = 0;
  int rows_down = 0;
  for (int stride = 1; (rank == 0 || stride < span) && rank + stride < P; stride *= 2) {
    ++joins;
    rows_down += rows_left(rank + stride, stride);
  }
  EXPECT_LT(1 << joins, 2 * P);

  const bool has_spikes = neighbours == 2 || !runs_on_the_host();
  ranks->factor({.partitioning = Partitioning::never});
  const distributed::Counts factor = counted(*ranks, [&] { ranks->refactor(); });
  EXPECT_TRUE(
      just_under(factor.flops, S * n * n * n * ((has_spikes ? 50 : 14) * m + 100 * joins) / 3, has_spikes ? 8 : 12));
  EXPECT_EQ(factor.messages, rank > 0 ? 1 : 0);
  EXPECT_EQ(factor.bytes, word * S * (rows_up == 2 ? 6 * n * n + 4 * n : rows_up * (2 * n * n + 2 * n)));
  EXPECT_EQ(factor.collectives, 2);

  ranks->solve(b);  // This one makes the workspace.
  const distributed::Counts solve = counted(*ranks, [&] { ranks->solve(b); });
  EXPECT_TRUE(just_under(solve.flops, S * k * n * n * ((has_spikes ? 6 + 2 * neighbours : 6) * m + 20 * joins), 8));
  EXPECT_EQ(solve.messages, (rank > 0 ? 1 : 0) + joins);
  EXPECT_EQ(solve.bytes, word * S * k * n * (rows_up + rows_down));
  EXPECT_EQ(solve.collectives, 1);
}

TEST_F(Cost, OfThePivotingPath) {
  const int down = rank + 1 < P ? 1 : 0;
  const int up = rank > 0 ? 1 : 0;
  ranks->factor({.pivoting = Pivoting::always});
  const distributed::Counts factor = counted(*ranks, [&] { ranks->refactor(); });
  EXPECT_TRUE(just_under(factor.flops, 23 * S * n * n * n * m / 3, 2));
  EXPECT_EQ(factor.messages, down);
  EXPECT_EQ(factor.bytes, word * 2 * S * n * n * down);
  EXPECT_EQ(factor.collectives, 6);

  ranks->solve(b);
  const distributed::Counts solve = counted(*ranks, [&] { ranks->solve(b); });
  EXPECT_TRUE(just_under(solve.flops, 8 * S * k * n * n * m, 2));
  EXPECT_EQ(solve.messages, down + up);
  EXPECT_EQ(solve.bytes, word * S * k * n * (down + 2 * up));
  EXPECT_EQ(solve.collectives, 1);
}

TEST_F(Cost, OfJudgingFactorsThatHaveASmallDiagonalEntry) {
  const int down = rank + 1 < P ? 1 : 0;
  ranks->factor({.pivoting = Pivoting::always});
  const distributed::Counts plain = counted(*ranks, [&] { ranks->refactor(); });
  Batch doubtful = A;
  doubtful[1](0, 0) = 0;
  ranks->assign(doubtful);
  const distributed::Counts more = counted(*ranks, [&] { ranks->refactor(); }) - plain;
  EXPECT_EQ(more.messages, down);
  EXPECT_EQ(more.bytes, word * 2 * S * n * (n + 2) * down);
  EXPECT_EQ(more.collectives, 1);
}

TEST_F(Cost, OfManySystemsInWaves) {
  constexpr std::int64_t many = 1 << 15;  // Enough for the most waves, on up to 300 threads or multiprocessors.
  const Batch scalars = for_both_pivoting_paths(generate.batch(Kind::dominant, uniform_sizes(many, P, 1)))[1];
  const auto waved = spread({}, scalars, even_split(scalars));
  const int down = rank + 1 < P ? 1 : 0;
  waved->factor({.pivoting = Pivoting::always});
  const distributed::Counts factor = counted(*waved, [&] { waved->refactor(); });
  EXPECT_EQ(factor.messages, (4 * P - 3) * down);
  EXPECT_EQ(factor.bytes, word * 2 * many * down);

  const Vectors column = generate.vectors(count_unknowns(scalars));
  waved->solve(column);
  EXPECT_EQ(counted(*waved, [&] { waved->solve(column); }).messages, (4 * P - 3) * neighbours);
}

TEST_F(Cost, OfCollectingLines) {
  const std::int64_t lines = std::int64_t{4} * P;
  const Batch grid = generate.batch(Kind::dominant, uniform_sizes(4 * P, 5 * P, n));
  const auto collected = spread({}, grid, even_split(grid));
  collected->factor({.pivoting = Pivoting::always, .partitioning = Partitioning::always});
  const distributed::Counts factor = counted(*collected, [&] { collected->refactor(); });
  EXPECT_EQ(factor.messages, P);
  EXPECT_EQ(factor.bytes, word * lines * n * n * (3 * 5 - 2 + neighbours));
  EXPECT_EQ(factor.collectives, 7);

  const Vectors columns = generate.vectors(count_unknowns(grid), k);
  collected->solve(columns);
  const distributed::Counts solve = counted(*collected, [&] { collected->solve(columns); });
  EXPECT_EQ(solve.messages, 2 * P);
  EXPECT_EQ(solve.bytes, word * 2 * lines * k * n * 5);
  EXPECT_EQ(solve.collectives, 1);
}

TEST_F(Cost, OfSlices) {
  const Batch grid = generate.batch(Kind::dominant, uniform_sizes(4 * P, 5 * P, n));
  const auto sliced = spread({}, grid, even_split(grid));
  sliced->factor();
  const distributed::Counts factor = counted(*sliced, [&] { sliced->refactor(); });
  EXPECT_EQ(factor.messages, P - 1);
  EXPECT_EQ(factor.bytes, word * 4 * (P - 1) * 3 * n * n * 5);
  EXPECT_EQ(factor.collectives, 3);

  const Vectors columns = generate.vectors(count_unknowns(grid), k);
  sliced->solve(columns);
  const distributed::Counts solve = counted(*sliced, [&] { sliced->solve(columns); });
  EXPECT_EQ(solve.messages, 2 * (P - 1));
  EXPECT_EQ(solve.bytes, word * 2 * 4 * (P - 1) * k * n * 5);
  EXPECT_EQ(solve.collectives, 1);
}

TEST_F(Cost, OfAProduct) {
  const distributed::Counts product = counted(*ranks, [&] { ranks->multiply(b); });
  EXPECT_EQ(product.messages, neighbours);
  EXPECT_EQ(product.bytes, word * S * k * n * neighbours);
  EXPECT_EQ(product.collectives, 1);
}

}  // namespace
}  // namespace trellis::test
