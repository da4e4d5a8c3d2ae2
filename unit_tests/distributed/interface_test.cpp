// The public types, and what the calls promise when a rank misuses them. Also the program's main.

#include <gtest/gtest.h>

#include <cstdio>
#include <cstdlib>
#include <utility>

#include "distributed/ranks.hpp"
#include "in_kernel/hard_systems.hpp"
#include "support/messages.hpp"
#include "support/paths.hpp"
#include "support/runtime_flags.hpp"
#include "support/smaller_card.hpp"

namespace trellis::test {
namespace {

TEST_F(Ranks, TheEndBlocksHaveTheNeighboursWidths) {
  for (std::int64_t s = 0; s < 2; ++s) {
    const Sizes& sizes = batch[s].sizes();
    const int first = split[s][my_rank()];
    const int end = split[s][my_rank() + 1];
    EXPECT_EQ(structure.first_global_block_row(s), first);
    EXPECT_EQ(structure.num_global_block_rows(s), std::ssize(sizes));
    EXPECT_EQ(structure.num_block_rows(s), end - first);
    EXPECT_EQ(A.lower(s, 0).extent_int(1), first > 0 ? sizes[first - 1] : 0);
    EXPECT_EQ(A.upper(s, end - first - 1).extent_int(1), end < std::ssize(sizes) ? sizes[end] : 0);
  }
}

TEST_F(Ranks, AFactorizationDescribesBothPaths) {
  const auto lu = distributed::factor(exec, A);
  EXPECT_TRUE(mentions(lu.describe(), {"\"A\"", "without pivots", "with pivots"}));
}

TEST_F(Ranks, CallsWithoutAnInstanceSolve) {
  const Matrix copy("copy", distributed::make_structure(MPI_COMM_WORLD, structure.local()));
  trellis::deep_copy(copy, trellis::create_mirror_view_and_copy(Kokkos::HostSpace(), A));
  EXPECT_TRUE(has_solved(distributed::solve(copy, b, x)));

  trellis::deep_copy(copy, 0.0);
  distributed::multiply(copy, b, x);
  EXPECT_EQ(to_vectors(x).values, Vectors(std::ssize(unknowns), 1).values);
  auto lu = distributed::factor(copy);
  EXPECT_EQ(lu.report().num_failed(), 2);
  const Report report = lu.refactor(A);
  lu.solve(b, x, lu.make_workspace());
  EXPECT_TRUE(has_solved(report));
}

TEST_F(Ranks, InterleavedBlocksAndBlockVectorsWork) {
  constexpr int systems = 5;
  constexpr int rows = 20;
  constexpr int n = 3;
  Batch lines = generate.batch(Kind::dominant, uniform_sizes(systems, rows * num_ranks(), n));
  lines[3](0, 0) = 0;
  const distributed::BlockTridiagonal<double, LayoutInterleaved> interleaved(
      "interleaved", distributed::make_uniform_structure(exec, MPI_COMM_WORLD, systems, rows, n));
  assign_my_part(interleaved, lines);
  const std::vector<std::int64_t> mine = my_unknowns(lines, even_split(lines));
  const Vectors whole = generate.vectors(count_unknowns(lines));
  const Vector flat = to_view<double>("flat", my_part(whole, mine));
  const Kokkos::View<double***, Kokkos::LayoutLeft> grid("grid", systems, rows, n);

  const Report report = distributed::solve(exec, interleaved, flat, block_vector(grid));
  Kokkos::deep_copy(Kokkos::View<double***, Kokkos::LayoutRight>(flat.data(), systems, rows, n), grid);
  EXPECT_TRUE(solved({}, lines, whole, {to_outcomes(report), gathered(to_vectors(flat), mine, whole.rows)}));
  EXPECT_EQ(report.num_pivoted(), 1);
}

TEST_F(Ranks, TheCallersMessagesDoNotMeetTheLibrarys) {
  int received = -1;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
  const Report report = distributed::solve(exec, A, b, x);
  const int rank = my_rank();
  MPI_Send(&rank, 1, MPI_INT, (rank + 1) % num_ranks(), 0, MPI_COMM_WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  EXPECT_EQ(received, (rank + num_ranks() - 1) % num_ranks());
  EXPECT_TRUE(has_solved(report));
}

TEST_F(Ranks, ABadStructureOnOneRankThrowsOnAll) {
  const auto make = [&](const auto& sizes, const distributed::MessageOptions& options = {}) {
    return [&, sizes, options] { distributed::make_structure(exec, MPI_COMM_WORLD, sizes, options); };
  };
  EXPECT_TRUE(throws(make(Sizes{2, culprit ? -3 : 3}), {"distributed::make_structure", on_culprit, "size -3"}));
  EXPECT_TRUE(throws(make(Sizes{2}, {.largest_message = culprit ? 0 : 8}), {on_culprit, "largest_message is 0"}));
  EXPECT_TRUE(throws(make(Sizes{2}, {.largest_message = std::int64_t{1} << 31}), {"largest_message", "2147483648"}));
  EXPECT_TRUE(throws([&] { distributed::make_structure(exec, MPI_COMM_NULL, Sizes{2}); }, {"MPI_COMM_NULL"}));
  if (num_ranks() == 1) return;
  EXPECT_TRUE(throws(make(make_uniform_structure(exec, 1, 3, 2, culprit ? Boundary::periodic : Boundary::open)),
                     {on_culprit, "periodic, but not on rank 0"}));
  EXPECT_TRUE(throws(make(uniform_sizes(culprit ? 4 : 3, 1, 1)), {"number of systems is 3 on one rank and 4"}));
  EXPECT_TRUE(throws(make(Sizes{2}, {.largest_message = culprit ? 9 : 8}), {"largest_message is 8 on one rank and 9"}));
  EXPECT_TRUE(throws(make(make_uniform_structure(exec, 1, 1 << 30, 0)), {"block rows over all ranks"}));
}

TEST_F(Ranks, BadArgumentsOnOneRankThrowOnAllAndLoseNothing) {
  auto lu = distributed::factor(exec, A);
  const Vector wrong = culprit ? Vector("long", b.size() + 1) : x;
  EXPECT_TRUE(throws([&] { lu.solve(exec, b, wrong); }, {"Factorization::solve", on_culprit, "\"long\""}));
  EXPECT_TRUE(throws([&] { (void)distributed::solve(exec, A, b, wrong); }, {"distributed::solve", on_culprit}));
  EXPECT_TRUE(throws([&] { distributed::multiply(exec, A, b, culprit ? b : x); }, {"multiply", on_culprit, "overlap"}));
  EXPECT_TRUE(throws([&] { lu.make_workspace(exec, culprit ? -1 : 1); }, {on_culprit, "-1 columns"}));
  const auto work = lu.make_workspace(exec, culprit ? 0 : 1);
  EXPECT_TRUE(throws([&] { lu.solve(exec, b, x, work); }, {on_culprit, "made for 0"}));

  const Matrix other("other", distributed::make_uniform_structure(exec, MPI_COMM_WORLD, 2, 1, 1));
  EXPECT_TRUE(throws([&] { (void)lu.refactor(exec, culprit ? other : A); }, {on_culprit, "\"other\"", "differ"}));

  lu.solve(exec, b, x);
  EXPECT_TRUE(has_solved(lu.report()));
}

TEST_F(Ranks, AWorkspaceThatIsTooSmallThrows) {
  if (num_ranks() == 1) GTEST_SKIP() << "One rank needs no vectors of its own";
  const auto lu = distributed::factor(exec, A);
  const auto work = lu.make_workspace(exec);
  const auto small = distributed::factor(exec, A, {.pivoting = Pivoting::always}).make_workspace(exec);
  EXPECT_TRUE(throws([&] { lu.solve(exec, b, x, culprit ? small : work); }, {on_culprit, "values of workspace"}));
}

TEST_F(Ranks, ThatDisagreeAllThrow) {
  if (num_ranks() == 1) GTEST_SKIP() << "It takes two ranks";
  auto lu = distributed::factor(exec, A);
  const auto second = distributed::factor(exec, A);
  const Kokkos::View<double**> columns("columns", b.size(), culprit ? 3 : 2);
  EXPECT_TRUE(throws([&] { lu.solve(exec, columns, columns); }, {"number of columns is 2 on one rank and 3"}));
  EXPECT_TRUE(throws([&] { lu.solve(exec, b, x, {culprit ? Transpose::plain : Transpose::none}); }, {"transpose"}));
  EXPECT_TRUE(throws([&] { (culprit ? second : lu).solve(exec, b, x); }, {"different factorizations"}));
  EXPECT_TRUE(throws([&] { (void)distributed::factor(exec, A, {culprit ? Pivoting::always : Pivoting::when_needed}); },
                     {"pivoting"}));
  EXPECT_TRUE(throws([&] { culprit ? (void)lu.refactor(exec, A) : lu.solve(exec, b, x); }, {"different call"}));

  const Matrix alone("alone", distributed::make_structure(exec, MPI_COMM_SELF, structure.local()));
  EXPECT_TRUE(throws([&] { (void)lu.refactor(exec, alone); }, {"\"alone\"", "different ways"}));
  EXPECT_TRUE(throws([&] { trellis::deep_copy(exec, alone, A); }, {"\"alone\"", "next to this rank's"}));
}

TEST_F(Ranks, ThatDisagreeOnAnOptionOrTheColumnsAllThrow) {
  if (num_ranks() == 1) GTEST_SKIP() << "It takes two ranks";
  for (const auto& [odd, name] : {std::pair{FactorOptions{.pivoting = Pivoting::always}, "pivoting"},
                                  std::pair{FactorOptions{.equilibrate = true}, "equilibrate"},
                                  std::pair{FactorOptions{.partitioning = Partitioning::never}, "partitioning"}}) {
    const FactorOptions options = culprit ? odd : FactorOptions{};
    EXPECT_TRUE(throws([&] { (void)distributed::factor(exec, A, options); }, {name}));
    EXPECT_TRUE(throws([&] { (void)distributed::solve(exec, A, b, x, options); }, {name}));
  }
  const Kokkos::View<double**> in("in", b.size(), culprit ? 0 : 2), out("out", b.size(), in.extent(1));
  EXPECT_TRUE(throws([&] { (void)distributed::solve(exec, A, in, out); }, {"number of columns"}));
  EXPECT_TRUE(throws([&] { distributed::multiply(exec, A, in, out); }, {"number of columns"}));
}

TEST_F(Ranks, ThatUseDifferentStructuresAllThrowAndLoseNothing) {
  if (num_ranks() == 1) GTEST_SKIP() << "It takes two ranks";
  const auto lu = distributed::factor(exec, A);
  // A system fewer, another block size, and the same sizes.
  for (const auto& other : {distributed::make_uniform_structure(exec, MPI_COMM_WORLD, 1, 3, 2),
                            distributed::make_uniform_structure(exec, MPI_COMM_WORLD, 2, 3, 5),
                            distributed::make_structure(exec, MPI_COMM_WORLD, structure.local())}) {
    const Matrix B("B", other);
    const auto other_lu = distributed::factor(exec, B);
    const Matrix& mine = culprit ? B : A;
    const Vector u("u", mine.structure().num_unknowns()), v("v", u.size());
    EXPECT_TRUE(throws([&] { (void)distributed::factor(exec, mine); }, {"different structures"}));
    EXPECT_TRUE(throws([&] { (void)distributed::solve(exec, mine, u, v); }, {"different structures"}));
    EXPECT_TRUE(throws([&] { distributed::multiply(exec, mine, u, v); }, {"different structures"}));
    EXPECT_TRUE(throws([&] { (culprit ? other_lu : lu).solve(exec, u, v); }, {"different structures"}));
  }
  const auto make = [&] { distributed::make_structure(exec, MPI_COMM_WORLD, structure.local()); };
  EXPECT_TRUE(throws([&] { culprit ? make() : lu.solve(exec, b, x); }, {"different call"}));

  const auto again = distributed::factor(exec, A);
  again.solve(exec, b, x);
  EXPECT_TRUE(has_solved(again.report()));
}

TEST_F(Ranks, AStructureOutlivesTheCallersCommunicator) {
  MPI_Comm callers = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &callers);
  distributed::make_structure(exec, callers, structure.local());
  const Matrix copy("copy", distributed::make_structure(exec, callers, structure.local()));
  MPI_Comm_free(&callers);
  trellis::deep_copy(copy, A);
  EXPECT_TRUE(has_solved(distributed::solve(exec, copy, b, x)));
}

// NOLINTBEGIN(bugprone-use-after-move,performance-move-const-arg)
TEST_F(Ranks, ObjectsThatWereMovedFromAreUnchangedOrThrowOnAll) {
  auto own = distributed::make_structure(exec, MPI_COMM_WORLD, structure.local());
  const auto take = [](auto& object) { [[maybe_unused]] const auto taken = std::move(object); };
  take(own);
  Matrix copy("copy", own);
  take(copy);
  trellis::deep_copy(copy, A);
  auto lu = distributed::factor(exec, copy);
  auto work = lu.make_workspace(exec);
  take(work);
  lu.solve(exec, b, x, work);
  EXPECT_TRUE(has_solved(lu.report()));

  if (culprit) take(lu);
  EXPECT_TRUE(throws([&] { lu.solve(exec, b, x, work); }, {on_culprit, "empty"}));
  EXPECT_TRUE(throws([&] { (void)lu.refactor(exec, copy); }, {on_culprit, "empty"}));
  EXPECT_TRUE(throws([&] { lu.make_workspace(exec); }, {on_culprit, "empty"}));
  EXPECT_EQ(lu.structure().num_systems(), culprit ? 0 : 2);
}
// NOLINTEND(bugprone-use-after-move,performance-move-const-arg)

TEST_F(Ranks, SizesThatOverflowOnOneRankThrowOnAll) {
  constexpr std::int64_t huge = std::int64_t{1} << 61;
  EXPECT_TRUE(throws([&] { distributed::make_uniform_structure(exec, MPI_COMM_WORLD, 8, culprit ? huge : 1, 4); },
                     {on_culprit}));
  if (num_ranks() == 1) return;  // which needs no vectors of its own
  const auto lu = distributed::factor(exec, A);
  EXPECT_TRUE(throws([&] { lu.make_workspace(exec, culprit ? huge : 1); }, {on_culprit, "no memory holds"}));
}

TEST_F(Ranks, ASolveInPlaceFindsAnXNearOverflow) {
  Batch lines{System(Sizes(std::size_t{2} * num_ranks(), 1))};
  lines[0].for_each([](int r, int c, Number& a) { a = c > r ? 0 : c < r ? -1 : r > 0 ? 2 : 1; });
  const Matrix L("L", distributed::make_uniform_structure(exec, MPI_COMM_WORLD, 1, 2, 1));
  assign_my_part(L, lines);
  const Vectors huge(2, 1, 0x1p1023);
  const Vector u = to_view<double>("u", huge);
  EXPECT_TRUE(distributed::solve(exec, L, u, u).ok());
  EXPECT_EQ(to_vectors(u).values, huge.values);
}

TEST_F(Ranks, TheFloatingPointEnvironmentDoesNotMatter) {
  const Vector product("product", b.size());
  const auto results = [&] {
    const auto lu = distributed::factor(exec, A);
    lu.solve(exec, b, x, {Transpose::plain});
    distributed::multiply(exec, A, x, product);
    return distributed::solve(exec, A, product, x);
  };
  ASSERT_TRUE(results().ok());
  const Vectors expected = to_vectors(x);
  {
    const HostileEnvironment environment;
    EXPECT_TRUE(results().ok());
    EXPECT_TRUE(environment.is_intact(runtime_flags));
  }
  EXPECT_TRUE(same_bits(to_vectors(x).values, expected.values));
}

TEST_F(Ranks, EmptyObjectsThrow) {
  const distributed::Factorization<double> lu;
  EXPECT_TRUE(lu.report().ok());
  EXPECT_TRUE(throws([&] { lu.solve(exec, b, x); }, {"empty"}));
  EXPECT_TRUE(throws([&] { (void)distributed::factor(exec, Matrix()); }, {"no communicator"}));
}

}  // namespace
}  // namespace trellis::test

int main(int argc, char** argv) try {
  int threading = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  if (trellis::test::my_rank() != 0) GTEST_FLAG_SET(brief, true);
  testing::InitGoogleTest(&argc, argv);
  const Kokkos::ScopeGuard kokkos(argc, argv);
  trellis::test::take_limits_of_smaller_card();
  const int status = RUN_ALL_TESTS();

  // After MPI_Finalize a call must throw, and the destructors must leave MPI alone.
  const trellis::test::Ranks::Matrix A("A", trellis::distributed::make_uniform_structure(MPI_COMM_WORLD, 1, 1, 1));
  auto lu = trellis::distributed::factor(A);
  MPI_Finalize();
  return trellis::test::throws([&] { (void)lu.refactor(A); }, {"MPI_Finalize"}) ? status : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
