// Matrices and vectors in the user's own arrays.

#include <gtest/gtest.h>

#include "support/generators.hpp"
#include "support/messages.hpp"
#include "support/oracle.hpp"
#include "support/paths.hpp"
#include "wrapping/arrays.hpp"

namespace trellis::test {
namespace {

using Exec = Kokkos::DefaultExecutionSpace;
constexpr std::array both_kinds{Kind::dominant, Kind::zero_first_entry};

template <class T>
constexpr Scalar scalar_of{sizeof(T) == (std::is_floating_point_v<T> ? 4 : 8), !std::is_floating_point_v<T>};

/// Dominant input must not hide a fast kernel's misreading behind the pivoting path.
template <class Matrix>
void expect_solved(const Matrix& A, const Batch& batch, Kind kind, const FactorOptions& options = {}) {
  using T = typename Matrix::value_type;
  const Vectors b = Generator(scalar_of<T>).vectors(count_unknowns(batch));
  const auto x = to_view<T>("x", b);
  const Report report = trellis::solve(A, x, x, options);
  EXPECT_TRUE(solved(scalar_of<T>, batch, b, {to_outcomes(report), to_vectors(x)}));
  EXPECT_EQ(report.num_pivoted() == 0, kind == Kind::dominant);

  Factorization<T> lu = trellis::factor(A, options);
  EXPECT_TRUE(lu.refactor(A).ok());
  lu.solve(to_view<T>("b", b), x);
  EXPECT_TRUE(solved(scalar_of<T>, batch, b, {to_outcomes(lu.report()), to_vectors(x)}));
  EXPECT_TRUE(holds_batch(A, batch));
}

template <class T>
class Wrapping : public testing::Test {
 protected:
  Generator random{scalar_of<T>};
};
using Scalars = testing::Types<float, double, Kokkos::complex<float>, Kokkos::complex<double>>;
TYPED_TEST_SUITE(Wrapping, Scalars);

TYPED_TEST(Wrapping, ViewsOfAnyStridesReachEveryKernelFamily) {
  using T = TypeParam;
  for (const int n : {1, 2, 5, 8, 16, 19, 45, 130}) {
    for (const Kind kind : both_kinds) {
      const Batch batch = this->random.batch(kind, uniform_sizes(n < 40 ? 11 : 2, 3, n));
      for (std::size_t k = 0; k < (n < 40 ? arrangements.size() : 1); ++k) {
        SCOPED_TRACE(testing::Message() << kind << ", size " << n << ", arrangement " << k);
        const auto lower = band_array<T>(batch, -1, arrangements[k], k % 2 == 0);
        const auto diagonal = band_array<T>(batch, 0, arrangements[(2 * k) % arrangements.size()]);
        const auto upper = band_array<T>(batch, 1, arrangements[(3 * k) % arrangements.size()], k % 3 == 0);
        expect_solved(wrap_matrix(lower.view(), diagonal.view(), upper.view()), batch, kind);
      }
    }
  }
}

TYPED_TEST(Wrapping, BlockVectorsReachEveryKernelFamily) {
  using T = TypeParam;
  constexpr Scalar scalar = scalar_of<T>;
  std::size_t turn = 0;
  for (const int n : {1, 3, 5, 16, 19, 70}) {
    for (const Kind kind : both_kinds) {
      const int systems = n < 40 ? 11 : 2;
      const Batch batch = this->random.batch(kind, uniform_sizes(systems, 4, n));
      const BlockTridiagonal<T> A("A", make_uniform_structure(systems, 4, n));
      assign(A, batch);
      const Factorization<T> lu = trellis::factor(A);
      for (const std::size_t columns : {1, 1, 1, 2, 5, 19}) {
        SCOPED_TRACE(testing::Message() << kind << ", size " << n << ", columns " << columns << ", turn " << ++turn);
        const Four extents{batch.size(), 4, static_cast<std::size_t>(n), columns};
        const Vectors given = this->random.vectors(count_unknowns(batch), static_cast<int>(columns));
        const UserArray<T> b("b", extents, arrangements[turn % 5]);
        const UserArray<T> x("x", extents, arrangements[turn / 2 % 5]);
        b.assign(given);
        const Report report = trellis::solve(A, block_vector(b.view()), block_vector(x.view()));
        EXPECT_TRUE(solved(scalar, batch, given, {to_outcomes(report), x.vectors()}));
        EXPECT_EQ(x.count_numbers(), given.rows * given.columns) << "the gaps were written";

        x.assign(Vectors(given.rows, given.columns));
        lu.solve(block_vector(b.view()), block_vector(x.view()));
        EXPECT_TRUE(solved(scalar, batch, given, {to_outcomes(lu.report()), x.vectors()}));
        lu.solve(block_vector(b.view()), block_vector(b.view()));
        EXPECT_EQ(b.vectors().values, x.vectors().values);

        trellis::multiply(A, block_vector(x.view()), block_vector(b.view()));
        EXPECT_TRUE(solved(scalar, batch, b.vectors(), {to_outcomes(report), x.vectors()}));
      }
    }
  }
}

TYPED_TEST(Wrapping, CrossesWithRingsAndSegments) {
  using T = TypeParam;
  for (const std::size_t n : {2, 18}) {
    for (const int choice : {0, 1, 2, 3, 4, 5, 6, 7}) {
      SCOPED_TRACE(testing::Message() << "size " << n << ", choice " << choice);
      const Boundary boundary = (choice & 1) != 0 ? Boundary::periodic : Boundary::open;
      const Partitioning partitioning = (choice & 2) != 0 ? Partitioning::always : Partitioning::never;
      const Batch batch =
          this->random.batch(both_kinds[choice / 4], uniform_sizes(3, 37, static_cast<int>(n)), boundary);
      const std::array bands{band_array<T>(batch, -1, hypar_order), band_array<T>(batch, 0, arrangements[1]),
                             band_array<T>(batch, 1, arrangements[4])};
      const Factorization<T> lu =
          trellis::factor(wrap_matrix(bands[0].view(), bands[1].view(), bands[2].view(), {.boundary = boundary}),
                          {.partitioning = partitioning});
      EXPECT_EQ(lu.report().num_pivoted(), choice < 4 ? 0 : 3);
      const Vectors given = this->random.vectors(count_unknowns(batch), 2);
      const UserArray<T> b("b", {3, 37, n, 2}, arrangements[3]);
      const UserArray<T> x("x", {3, 37, n, 2}, hypar_order);
      b.assign(given);
      lu.solve(block_vector(b.view()), block_vector(x.view()));
      EXPECT_TRUE(solved(scalar_of<T>, batch, given, {to_outcomes(lu.report()), x.vectors()}));
    }
  }
}

// Enough systems for a host thread to take several packs through their block rows together.
TYPED_TEST(Wrapping, ManySystemsByBlockRowMayDifferInLengthAndNeedPivots) {
  using T = TypeParam;
  for (const int n : {1, 5, 8}) {
    const std::vector<Sizes> sizes = this->random.lines(701, 5, n);
    Batch batch = this->random.batch(Kind::dominant, sizes);
    for (const Kind kind : both_kinds) {
      SCOPED_TRACE(testing::Message() << kind << ", size " << n);
      for (std::size_t s = 300; s < sizes.size(); s += s < 400 ? 1 : 7) batch[s] = this->random.system(kind, sizes[s]);
      const std::array bands{band_array<T>(batch, -1, hypar_order), band_array<T>(batch, 0, hypar_order),
                             band_array<T>(batch, 1, hypar_order)};
      expect_solved(wrap_matrix(make_structure(sizes), bands[0].view(), bands[1].view(), bands[2].view()), batch, kind);
    }
  }
}

TEST(WrappedMatrix, RaggedViewsMayHaveAnyEndBlocksOrNone) {
  Generator random(Scalar{});
  std::vector<std::vector<Sizes>> shapes{random.ragged_sizes(9, 40, 0, 9),
                                         random.lines(19, 40, 4),
                                         {{50, 3, 131}, {}},
                                         uniform_sizes(3, 40, 1),
                                         uniform_sizes(1, 2500, 3)};
  for (const std::vector<Sizes>& sizes : shapes) {
    for (const Kind kind : both_kinds) {
      const Batch batch = random.batch(kind, sizes);
      for (const Ends ends : {Ends::absent, Ends::empty, Ends::square}) {
        SCOPED_TRACE(testing::Message() << kind << ", ends " << static_cast<int>(ends));
        const RaggedView<const double**, Kokkos::LayoutRight> upper =
            ragged_band<double, Kokkos::LayoutRight>(batch, 1, ends);
        const auto A = wrap_matrix(make_structure(sizes), ragged_band<double, Kokkos::LayoutLeft>(batch, -1, ends),
                                   ragged_band<double, Kokkos::LayoutRight>(batch, 0, ends), upper);
        static_assert(std::is_same_v<decltype(A), const BlockTridiagonal<double, LayoutWrappedConst>>);
        expect_solved(A, batch, kind);
        expect_solved(A, batch, kind, {.partitioning = Partitioning::always});
      }
    }
  }
}

TEST(WrappedMatrix, RaggedViewsGiveTheirOwnStructure) {
  const Batch batch = Generator(Scalar{}).batch(Kind::dominant, {{3, 1, 4}});
  const auto band = [&](int side) { return ragged_band<double, Kokkos::LayoutLeft>(batch, side, Ends::empty); };
  const auto A = wrap_matrix(band(-1), band(0), band(1));
  EXPECT_EQ(A.label(), "on");
  expect_solved(A, batch, Kind::dominant);

  const Shape<2, Outer<2>> shape(Exec(), {{2, 3}}, std::vector{1, 1, 1, 2, 2, 2}, std::vector{1, 1, 1, 2, 2, 2});
  const RaggedView<double**, Outer<2>> grid("grid", shape);
  EXPECT_EQ(wrap_matrix(grid, grid, grid, {.boundary = Boundary::periodic}).structure(),
            make_structure(std::vector<Sizes>{{1, 1, 1}, {2, 2, 2}}, Boundary::periodic));
}

TEST(WrappedMatrix, PaddedViewsHoldARaggedBatch) {
  Generator random(Scalar{});
  for (const auto& sizes : {random.ragged_sizes(9, 40, 0, 9), random.lines(19, 40, 4)}) {
    for (const Kind kind : both_kinds) {
      const Batch batch = random.batch(kind, sizes);
      const auto lower = band_array<double>(batch, -1, arrangements[0]);
      const auto diagonal = band_array<double>(batch, 0, arrangements[2]);
      const auto upper = band_array<double>(batch, 1, arrangements[1], false);
      const auto A = wrap_matrix(make_structure(sizes), lower.view(), diagonal.view(), upper.view());
      expect_solved(A, batch, kind);
      expect_solved(A, batch, kind, {.partitioning = Partitioning::always});
    }
  }
}

TEST(WrappedMatrix, HyParsArraysAreSolvedWhereTheyLie) {
  const Exec exec;
  constexpr int rows = 6;
  constexpr int systems = 3;
  constexpr int n = 2;
  // [block row][system][r][c], and [block row][system][r]
  const Kokkos::View<double****, Kokkos::LayoutRight> a("a", rows, systems, n, n);
  const Kokkos::View<double****, Kokkos::LayoutRight> b("b", rows, systems, n, n);
  const Kokkos::View<double****, Kokkos::LayoutRight> c("c", rows, systems, n, n);
  const Kokkos::View<double***, Kokkos::LayoutRight> f("f", rows, systems, n);

  const auto order = trellis::IndexOrder::block_row_first;
  const auto A = trellis::wrap_matrix(a, b, c, {.order = order});
  const auto x = trellis::block_vector(f, order);

  Generator random(Scalar{});
  const Batch batch = random.batch(Kind::dominant, uniform_sizes(systems, rows, n));
  assign(A, batch);
  EXPECT_EQ(Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), a)(4, 1, 0, 1), batch[1](8, 7).real());
  EXPECT_EQ(A.upper(2, 3).data(), c.data() + std::int64_t{3 * systems + 2} * n * n);
  EXPECT_EQ(A.upper(2, rows - 1).extent(1), 0U);
  const Vectors wanted = random.vectors(count_unknowns(batch));
  trellis::multiply(exec, A, to_view<double>("wanted", wanted), x);

  trellis::solve(exec, A, x, x).throw_if_failed();

  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), f);
  for (int k = 0; k < wanted.rows; ++k)
    EXPECT_NEAR(host(k / n % rows, k / n / rows, k % n), wanted(k, 0).real(), 1e-14);
}

TEST(WrappedMatrix, OneSystemOfConstViewsOutlivesThem) {
  const Batch batch = Generator(Scalar{}).batch(Kind::dominant, uniform_sizes(1, 5, 3));
  BlockTridiagonal<double, LayoutWrappedConst> A;
  {
    const Grid lower("lower", 4, 3, 3);
    const Kokkos::View<double* [3][3], Kokkos::LayoutLeft> diagonal("diagonal", 5);
    const Grid upper("upper", 5, 3, 3);
    assign(wrap_matrix(lower, diagonal, upper), batch);
    A = wrap_matrix(Grid::const_type(lower), diagonal, upper);
    EXPECT_GT(upper.use_count(), 1);
  }
  EXPECT_EQ(A.label(), "diagonal");
  expect_solved(A, batch, Kind::dominant);

  const Vectors b = Generator(Scalar{}).vectors(15);
  const Kokkos::View<double**, Kokkos::LayoutLeft> x("x", 5, 3);
  const Report report = trellis::solve(A, to_view<double>("b", b), block_vector(x));
  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), x);
  Vectors found(15, 1);
  for (int k = 0; k < 15; ++k) found(k, 0) = host(k / 3, k % 3);
  EXPECT_TRUE(solved(Scalar{}, batch, b, {to_outcomes(report), found}));
}

TEST(WrappedMatrix, MayBeEmpty) {
  for (const Four& e : {Four{0, 3, 2, 2}, Four{2, 0, 2, 2}, Four{2, 3, 0, 0}}) {
    const Blocks none("none", e[0], e[1], e[2], e[3]);
    const auto x = block_vector(Grid("x", e[0], e[1], e[2]));
    const Report report = trellis::solve(wrap_matrix(none, none, none), x, x);
    EXPECT_TRUE(report.ok());
    EXPECT_EQ(report.num_systems(), static_cast<std::int64_t>(e[0]));
  }
}

TEST(WrappedMatrix, CopiesTouchOnlyItsBlocks) {
  const Batch batch = Generator(Scalar{}).batch(Kind::random, uniform_sizes(3, 4, 2));
  const Four extents{3, 4, 2, 2};
  const UserArray<double> lower("lower", extents, arrangements[3]);
  const UserArray<double> diagonal("diagonal", extents, arrangements[0]);
  const UserArray<double> upper("upper", extents, arrangements[4]);
  const auto A = wrap_matrix(lower.view(), diagonal.view(), upper.view());
  const BlockTridiagonal<double, LayoutInterleaved, Kokkos::HostSpace> owner("owner", A.structure());
  assign(owner, batch);
  trellis::deep_copy(A, owner);
  EXPECT_TRUE(holds_batch(A, batch));

  // Lower and upper change places, in the same memory.
  const auto mirrored = wrap_matrix(upper.view(), diagonal.view(), lower.view());
  trellis::deep_copy(A, 2.0);
  EXPECT_EQ(lower.count_numbers() + diagonal.count_numbers() + upper.count_numbers(), A.structure().num_entries());
  trellis::deep_copy(A, owner);
  trellis::deep_copy(mirrored, A);
  trellis::deep_copy(owner, 0.0);
  trellis::deep_copy(owner, mirrored);
  EXPECT_TRUE(holds_batch(owner, batch));
}

TEST(WrappedMatrix, TheEndBlocksOfAPeriodicOneAreItsCorners) {
  Generator random(Scalar{});
  const auto expect_corners = [&](const auto& A, const Batch& batch) {
    expect_solved(A, batch, Kind::dominant);
    const Vectors x = random.vectors(count_unknowns(batch));
    const Kokkos::View<double*> b("b", x.rows);
    trellis::multiply(A, to_view<double>("x", x), b);
    for (const double error : normwise_errors(batch, x, to_vectors(b))) EXPECT_LE(error, 1e-15);
  };
  for (const int rows : {1, 2, 5}) {
    const Batch batch = random.batch(Kind::dominant, uniform_sizes(5, rows, 3), Boundary::periodic);
    const std::array bands{band_array<double>(batch, -1, hypar_order), band_array<double>(batch, 0, hypar_order),
                           band_array<double>(batch, 1, hypar_order)};
    expect_corners(wrap_matrix(bands[0].view(), bands[1].view(), bands[2].view(), {.boundary = Boundary::periodic}),
                   batch);
  }
  const std::vector<Sizes> sizes{{2, 5, 3}, {4}, {}, {1, 2}, {3, 0, 1, 2}};
  const Batch batch = random.batch(Kind::dominant, sizes, Boundary::periodic);
  const auto band = [&](int side) { return ragged_band<double, Kokkos::LayoutRight>(batch, side, Ends::empty); };
  expect_corners(wrap_matrix(make_structure(sizes, Boundary::periodic), band(-1), band(0), band(1)), batch);
}

template <class Matrix>
struct SolveEachSystem {
  Matrix A;
  Kokkos::View<double*> x;
  Kokkos::View<char**, Kokkos::LayoutRight> work;

  KOKKOS_FUNCTION void operator()(int s) const {
    const auto mine = Kokkos::subview(x, A.structure().unknowns(s));
    thread_solve(A.system(s), mine, mine, Kokkos::subview(work, s, Kokkos::ALL));
  }
};

TEST(WrappedMatrix, IsSolvedInsideAKernel) {
  Generator random(Scalar{});
  const Batch batch = random.batch(Kind::zero_first_entry, uniform_sizes(5, 4, 11));
  const std::array bands{band_array<double>(batch, -1, hypar_order), band_array<double>(batch, 0, arrangements[2]),
                         band_array<double>(batch, 1, arrangements[3])};
  const auto A = wrap_matrix(bands[0].view(), bands[1].view(), bands[2].view());
  const Vectors b = random.vectors(count_unknowns(batch));
  const SolveEachSystem<BlockTridiagonal<double, LayoutWrapped>> kernel{
      A, to_view<double>("x", b),
      Kokkos::View<char**, Kokkos::LayoutRight>("work", 5, workspace_bytes<double>(A.system(0)))};
  Kokkos::parallel_for("solve each system", 5, kernel);
  for (const double error : normwise_errors(batch, to_vectors(kernel.x), b)) EXPECT_LE(error, 1e-14);
}

TEST(WrappedMatrix, HasTheSteadyStateOfItsCopy) {
  const Batch batch = Generator(Scalar{}).batch(Kind::random, uniform_sizes(3, 4, 2));
  Batch rates = batch;
  for (System& R : rates) R.for_each([](int, int, Number& a) { a = std::abs(a); });
  const std::array bands{band_array<double>(rates, -1, hypar_order), band_array<double>(rates, 0, hypar_order),
                         band_array<double>(rates, 1, hypar_order)};
  const auto R = wrap_matrix(bands[0].view(), bands[1].view(), bands[2].view());
  const UserArray<double> n("n", {3, 4, 2, 1}, arrangements[4]);
  const auto populations = block_vector(Kokkos::subview(n.view(), Kokkos::ALL, Kokkos::ALL, Kokkos::ALL, 0));
  EXPECT_TRUE(trellis::steady_state(R, populations).ok());

  const Kokkos::View<double*> plain("plain", 24);
  EXPECT_TRUE(trellis::steady_state(trellis::create_mirror_view_and_copy(Exec(), R), plain).ok());
  EXPECT_EQ(n.vectors().values, to_vectors(plain).values);
}

TEST(BlockVector, AFailedSystemGetsNanInItsOwnPlacesOnly) {
  for (const int n : {3, 20}) {
    Batch batch = Generator(Scalar{}).batch(Kind::dominant, uniform_sizes(3, 4, n));
    for (Number& a : batch[1].values()) a = 0;
    const BlockTridiagonal<double> A("A", make_uniform_structure(3, 4, n));
    assign(A, batch);
    const Vectors b = Generator(Scalar{}).vectors(count_unknowns(batch));
    const UserArray<double> x("x", {3, 4, static_cast<std::size_t>(n), 1}, hypar_order);
    x.assign(b);
    const Report report = trellis::solve(A, block_vector(x.view()), block_vector(x.view()));
    EXPECT_TRUE(
        solved_except(Scalar{}, batch, b, {to_outcomes(report), x.vectors()}, {false, true, false}, Status::singular));
  }
}

}  // namespace
}  // namespace trellis::test
