// The solver's types and calls, used as an application uses them.

#include <thread>
#include <type_traits>

#include "support/generators.hpp"
#include "support/host_space.hpp"
#include "support/messages.hpp"
#include "support/oracle.hpp"
#include "support/paths.hpp"
#include "support/transfer.hpp"

namespace trellis::test {
namespace {

using Device = Kokkos::DefaultExecutionSpace;
constexpr Scalar real_double{};
const std::vector<Sizes> some_sizes{{3, 5, 2}, {4, 4}, {}, {0, 2, 0, 1}};

static_assert(std::is_nothrow_move_constructible_v<Factorization<double>>);
static_assert(std::is_nothrow_move_assignable_v<Factorization<double>>);
static_assert(!std::is_copy_constructible_v<Factorization<double>> &&
              !std::is_copy_assignable_v<Factorization<double>>);
static_assert(std::is_aggregate_v<FactorOptions> && std::is_aggregate_v<SolveOptions>);
static_assert(std::is_base_of_v<std::runtime_error, SolveError>);

KOKKOS_FUNCTION double known_x(std::int64_t s, std::int64_t i, int r) {
  return static_cast<double>(1 + s + 2 * i + 3 * std::int64_t{r});
}

/// Fills A with small whole numbers and b with A times known_x, which is exact.
template <class Matrix, class Vector>
void assemble_in_kernel(const Device& exec, const Matrix& A, const Vector& b) {
  const Structure<>& structure = A.structure();  // the kernel captures a copy
  Kokkos::parallel_for(
      Kokkos::RangePolicy(exec, 0, structure.num_systems()), KOKKOS_LAMBDA(std::int64_t s) {
        for (std::int64_t i = 0; i < structure.num_block_rows(s); ++i) {
          const auto rhs = Kokkos::subview(b, structure.unknowns(s, i));
          for (int r = 0; r < structure.block_size(s, i); ++r) {
            rhs(r) = 0;
            for (int j = -1; j <= 1; ++j) {
              const auto block = j < 0 ? A.lower(s, i) : j == 0 ? A.diagonal(s, i) : A.upper(s, i);
              for (int c = 0; c < block.extent_int(1); ++c) {
                block(r, c) = j == 0 && r == c ? 100 : j + r - 2 * c;
                rhs(r) += block(r, c) * known_x(s, i + j, c);
              }
            }
          }
        }
      });
}

Vectors known_solution(const std::vector<Sizes>& sizes) {
  std::vector<double> x;
  for (std::int64_t s = 0; s < std::ssize(sizes); ++s) {
    for (std::int64_t i = 0; i < std::ssize(sizes[s]); ++i) {
      for (int r = 0; r < sizes[s][i]; ++r) x.push_back(known_x(s, i, r));
    }
  }
  return repeated(x, 1);
}

/// System s gets s + 1 block rows, of sizes 2, 3 and so on.
RaggedView<int*> sizes_from_kernel(const Device& exec, int systems) {
  const Kokkos::View<int*> rows("rows", systems);
  Kokkos::parallel_for(Kokkos::RangePolicy(exec, 0, systems), KOKKOS_LAMBDA(int s) { rows(s) = s + 1; });
  const RaggedView<int*> sizes("sizes", rows);
  Kokkos::parallel_for(
      Kokkos::RangePolicy(exec, 0, systems), KOKKOS_LAMBDA(int s) {
        for (int i = 0; i <= s; ++i) sizes(s, i) = i + 2;
      });
  return sizes;
}

/// Each outcome as the digits of one number: status, pivoted, block row + 1 and row + 1.
Vectors digits_from_kernel(const Device& exec, const Factorization<double>& lu) {
  const auto outcomes = lu.outcomes();
  const Kokkos::View<double*> digits("digits", outcomes.extent(0));
  Kokkos::parallel_for(
      Kokkos::RangePolicy(exec, 0, digits.extent(0)), KOKKOS_LAMBDA(std::int64_t s) {
        const Outcome outcome = outcomes(s);
        digits(s) = (outcome.status == Status::singular ? 1000 : 0) + (outcome.pivoted ? 100 : 0) +
                    10 * (static_cast<int>(outcome.block_row) + 1) + outcome.row + 1;
      });
  return to_vectors(digits);
}

void expect_sizes(const Structure<>& structure, const std::vector<Sizes>& sizes) {
  ASSERT_EQ(structure.num_systems(), std::ssize(sizes));
  std::int64_t first = 0;
  for (std::int64_t s = 0; s < structure.num_systems(); ++s) {
    ASSERT_EQ(structure.num_block_rows(s), std::ssize(sizes[s]));
    for (std::int64_t i = 0; i < structure.num_block_rows(s); ++i) {
      EXPECT_EQ(structure.block_size(s, i), sizes[s][i]);
      EXPECT_EQ(structure.unknowns(s, i).first, first);
      first += sizes[s][i];
      EXPECT_EQ(structure.unknowns(s, i).second, first);
    }
  }
  ASSERT_EQ(structure.num_unknowns(), first);

  const Device exec;
  const BlockTridiagonal<double, Kokkos::LayoutRight> A(Kokkos::view_alloc(exec, "A"), structure);
  const Kokkos::View<double*> x("x", first);
  assemble_in_kernel(exec, A, x);
  EXPECT_TRUE(trellis::solve(exec, A, x, x).ok());
  EXPECT_TRUE(close_to(to_vectors(x), known_solution(sizes), 1e-14));
}

BlockTridiagonal<double> matrix_of(const Batch& batch) {
  const BlockTridiagonal<double> A("A", make_structure(Device(), sizes_of(batch)));
  assign(A, batch);
  return A;
}

TEST(Interface, TheTourOfAllCallsGivesTheKnownAnswer) {
  Kokkos::DefaultExecutionSpace exec;
  std::vector<std::vector<int>> sizes{{3, 5, 2}, {4, 4}};
  trellis::Structure<> structure = trellis::make_structure(exec, sizes);
  auto lines = trellis::make_uniform_structure(exec, /*systems*/ 16384, /*block rows*/ 128, /*block size*/ 5);
  EXPECT_EQ(lines.num_unknowns(), 16384 * 128 * 5);

  trellis::BlockTridiagonal<double> A("A", structure);
  Kokkos::View<double*> b("b", structure.num_unknowns()), x("x", structure.num_unknowns());
  assemble_in_kernel(exec, A, b);
  const Vectors given_b = to_vectors(b);
  const auto expect_and_clear_x = [&] {
    EXPECT_TRUE(close_to(to_vectors(x), known_solution(sizes), 1e-14));
    Kokkos::deep_copy(x, 0.0);
  };

  trellis::Report report = trellis::solve(exec, A, b, x);
  report.throw_if_failed();
  expect_and_clear_x();

  trellis::Factorization<double> lu = trellis::factor(exec, A);
  EXPECT_TRUE(lu.report().ok());
  trellis::Outcome outcome = lu.report()[0];
  EXPECT_TRUE(outcome.status == trellis::Status::ok && !outcome.pivoted);
  auto outcomes = lu.outcomes();
  EXPECT_EQ(outcomes.extent(0), 2U);
  lu.solve(exec, b, x);
  expect_and_clear_x();
  auto work = lu.make_workspace(exec, /*columns*/ 1);
  lu.solve(exec, b, x, work);
  expect_and_clear_x();
  lu.refactor(exec, A).throw_if_failed();

  lu = trellis::factor(exec, A, {.pivoting = trellis::Pivoting::always});
  EXPECT_EQ(lu.report().num_pivoted(), 2);
  lu.solve(exec, Kokkos::View<const double*>(b), x);
  Kokkos::deep_copy(exec, b, 0.0);
  trellis::multiply(exec, A, x, b);
  // The terms of one row cancel to a seventieth of their size, so its rounding error is that much larger than its own.
  EXPECT_TRUE(close_to(to_vectors(b), given_b, 70 * 8 * std::numeric_limits<double>::epsilon()));
}

TEST(Interface, StructuresComeFromEverySource) {
  const Device exec;
  expect_sizes(make_structure(exec, some_sizes), some_sizes);
  expect_sizes(make_structure(exec, Sizes{3, 0, 5, 2}), {{3, 0, 5, 2}});
  expect_sizes(make_structure(exec, uniform_sizes(3, 4, 2)), uniform_sizes(3, 4, 2));
  expect_sizes(make_uniform_structure(exec, 3, 4, 2), uniform_sizes(3, 4, 2));
  expect_sizes(make_uniform_structure(exec, 3, 0, 2), uniform_sizes(3, 0, 2));
  expect_sizes(make_uniform_structure(exec, 3, 4, 0), uniform_sizes(3, 4, 0));
  expect_sizes(make_uniform_structure(exec, 0, 4, 2), {});
  expect_sizes(make_structure(exec, sizes_from_kernel(exec, 3)), {{2}, {2, 3}, {2, 3, 4}});
}

TEST(Interface, TotalsBeyond32BitsAreExact) {
  const Device exec;
  EXPECT_EQ(make_structure(exec, Sizes{30000, 30000, 30000}).num_entries(), 6'300'000'000);
  EXPECT_EQ(make_structure(exec, Sizes{30000, 30001, 30000}).num_entries(), 6'300'180'001);
  EXPECT_EQ(make_structure(exec, Sizes{46341}).num_entries(), 2'147'488'281);
  const Structure<> lines = make_uniform_structure(exec, 100'000, 50'000, 3);
  EXPECT_EQ(lines.num_unknowns(), 15'000'000'000);
  EXPECT_EQ(lines.unknowns(99'999, 49'999).first, 14'999'999'997);
}

TEST(Interface, BlocksStartAsZerosOfTheRightExtents) {
  const auto A = create_mirror_view_and_copy(Kokkos::HostSpace(),
                                             BlockTridiagonal<double>("A", make_structure(Device(), some_sizes)));
  const auto extents = [](const auto& block) { return std::pair(block.extent_int(0), block.extent_int(1)); };
  EXPECT_EQ(extents(A.lower(0, 0)), std::pair(3, 0));
  EXPECT_EQ(extents(A.upper(0, 0)), std::pair(3, 5));
  EXPECT_EQ(extents(A.lower(0, 1)), std::pair(5, 3));
  EXPECT_EQ(extents(A.diagonal(0, 1)), std::pair(5, 5));
  EXPECT_EQ(extents(A.upper(0, 2)), std::pair(2, 0));
  EXPECT_EQ(extents(A.lower(1, 0)), std::pair(4, 0));
  EXPECT_EQ(extents(A.upper(3, 0)), std::pair(0, 2));
  for_each_pair(A, Batch(some_sizes.begin(), some_sizes.end()), [](double a, Number) { EXPECT_EQ(a, 0); });
}

TEST(Interface, MatricesCopyBetweenLayoutsAndSpaces) {
  const Batch batch = Generator(real_double).batch(Kind::random, some_sizes);
  const BlockTridiagonal<double> left = matrix_of(batch);
  const BlockTridiagonal<double, Kokkos::LayoutRight, Kokkos::HostSpace> on_host("on host", left.structure());
  const BlockTridiagonal<double> back("back", left.structure());
  trellis::deep_copy(on_host, left);
  trellis::deep_copy(Device(), back, on_host);
  const auto mirror = trellis::create_mirror(back);
  trellis::deep_copy(mirror, back);
  trellis::deep_copy(back, 0.0);
  for_each_pair(on_host, batch, [](double a, Number given) { EXPECT_EQ(a, given); });
  for_each_pair(mirror, batch, [](double a, Number given) { EXPECT_EQ(a, given); });
}

TEST(Interface, EveryTypeCanBeAMember) {
  struct {
    Structure<> structure;
    BlockTridiagonal<double> A;
    Factorization<double> lu;
    Workspace<double> work;
    Report report;
    Outcome outcome;
  } held;
  EXPECT_EQ(held.structure.num_systems(), 0);
  EXPECT_EQ(held.A.structure().num_unknowns(), 0);
  EXPECT_TRUE(held.report.ok() && held.lu.report().ok() && held.outcome.status == Status::ok);
  const Kokkos::View<double*> nothing;
  EXPECT_EQ(trellis::solve(Device(), held.A, nothing, nothing).num_systems(), 0);
}

TEST(Interface, FactorizationOutlivesItsMatrixAndMoves) {
  for (const auto& sizes : {some_sizes, Generator(real_double).lines(9, 4, 3)}) {
    const Batch batch = Generator(real_double).batch(Kind::random, sizes);
    Factorization<double> lu;
    {
      const BlockTridiagonal<double> A = matrix_of(batch);
      Factorization<double> first = factor(Device(), A);
      trellis::deep_copy(A, std::nan(""));
      Factorization<double> second(std::move(first));
      lu = std::move(second);
    }
    const auto reuses_the_memory =
        matrix_of(Generator(real_double).batch(Kind::random, {sizes.rbegin(), sizes.rend()}));
    const Vectors b = Generator(real_double).vectors(count_unknowns(batch));
    const auto x = to_view<double>("x", b);
    std::as_const(lu).solve(Device(), x, x);
    EXPECT_TRUE(solved(real_double, batch, b, {to_outcomes(lu.report()), to_vectors(x)}));
  }
}

TEST(Interface, OutcomesReachKernelsAndExceptions) {
  const System plain({1, 2}, {{2, 1, 0}, {1, 2, 0}, {0, 0, 1}});
  const System pivots({1, 2}, {{0, 1, 0}, {1, 0, 0}, {0, 0, 1}});
  const System singular({1, 2}, {{2, 1, 0}, {1, 2, 0}, {0, 0, 0}});
  Factorization<double> lu = factor(Device(), matrix_of({plain, pivots, singular}));
  EXPECT_EQ(digits_from_kernel(Device(), lu).values, repeated({0, 100, 1122}, 1).values);

  const Report before = lu.report();
  lu.refactor(Device(), matrix_of({pivots, plain, plain})).throw_if_failed();
  EXPECT_EQ(digits_from_kernel(Device(), lu).values, repeated({100, 0, 0}, 1).values);
  EXPECT_TRUE(
      throws<SolveError>([&] { before.throw_if_failed(); }, {"\"A\"", "system 2", "singular", "block row 1", "row 1"}));
}

/// Solves and multiplies in the memory of an instance.
template <class Exec>
void expect_works_on(const Exec& exec) {
  using Space = typename Exec::memory_space;
  for (const auto& sizes : {some_sizes, uniform_sizes(11, 3, 4)}) {
    const Batch batch = Generator(real_double).batch(Kind::random, sizes);
    const Vectors b = Generator(real_double).vectors(count_unknowns(batch));
    const BlockTridiagonal<double, Kokkos::LayoutLeft, Space> A(Kokkos::view_alloc(exec, "A"),
                                                                make_structure(exec, sizes));
    exec.fence();
    assign(A, batch);
    const auto x = to_view<double, Space>("x", b);
    const auto y = to_view<double, Space>("y", b);

    const Outcomes outcomes = to_outcomes(trellis::solve(exec, A, x, x));
    EXPECT_TRUE(solved(real_double, batch, b, {outcomes, to_vectors(x)}));
    const Factorization<double, Space> lu = factor(exec, A);
    lu.solve(exec, y, y);
    trellis::multiply(exec, A, y, x);
    EXPECT_TRUE(solved(real_double, batch, b, {outcomes, to_vectors(y)}));
    EXPECT_TRUE(solved(real_double, batch, to_vectors(x), {outcomes, to_vectors(y)}));
  }
}

TEST(Interface, HostExecutionSpaceWorksInEveryBuild) { expect_works_on(Kokkos::DefaultHostExecutionSpace()); }

TEST(Interface, AnotherInstanceWorks) {
  expect_works_on(Kokkos::Experimental::partition_space(Device(), std::vector<int>{1})[0]);
}

TEST(Interface, ThreadsSolveFromOneFactorizationAtOnce) {
  if (host_is_kokkos_threads) GTEST_SKIP() << "Only one thread may launch";
  Generator generate(real_double);
  const Batch batch = generate.batch(Kind::random, generate.ragged_sizes(60, 6, 1, 9));
  const Factorization<double> lu = factor(Device(), matrix_of(batch));
  // A single host thread cannot be divided, so there both share the one instance.
  const std::vector<Device> instances = Device().concurrency() > 1
                                            ? Kokkos::Experimental::partition_space(Device(), std::vector<int>{1, 1})
                                            : std::vector<Device>(2);
  const std::array b{generate.vectors(count_unknowns(batch)), generate.vectors(count_unknowns(batch))};
  const std::array rhs{to_view<double>("b", b[0]), to_view<double>("b", b[1])};
  const std::array x{to_view<double>("x", b[0]), to_view<double>("x", b[1])};
  const std::array work{lu.make_workspace(instances[0], 1), lu.make_workspace(instances[1], 1)};
  const auto keep_solving = [&](int k) {
    for (int repeat = 0; repeat < 50; ++repeat) lu.solve(instances[k], rhs[k], x[k], work[k]);
    instances[k].fence();
  };
  std::thread other(keep_solving, 1);
  keep_solving(0);
  other.join();
  for (int k = 0; k < 2; ++k)
    EXPECT_TRUE(solved(real_double, batch, b[k], {to_outcomes(lu.report()), to_vectors(x[k])}));
}

}  // namespace
}  // namespace trellis::test
