#include <gtest/gtest.h>

#include <Kokkos_Core.hpp>
#include <trellis/interop/kokkos_kernels.hpp>

#include "ragged/regions.hpp"
#include "ragged/watched_space.hpp"
#include "sparse/matrices.hpp"
#include "support/messages.hpp"
#include "support/oracle.hpp"
#include "wrapping/moved.hpp"

namespace trellis::test {
namespace {

using Lines = std::vector<std::vector<int>>;
constexpr SparseMapOptions drop{.outside = Outside::drop};

template <class T>
class SparseExchange : public testing::Test {
 protected:
  /// About a third of the entries off the diagonal are zero.
  Batch thinned(const std::vector<Sizes>& sizes) {
    Batch batch = random.batch(Kind::dominant, sizes);
    for (System& A : batch)
      A.for_each([&](int r, int c, Number& a) { a = r != c && random.integer(0, 2) == 0 ? 0 : a; });
    return batch;
  }

  const Scalar scalar{std::is_same_v<T, float> || std::is_same_v<T, Kokkos::complex<float>>,
                      !std::is_floating_point_v<T>};
  Generator random{scalar};
  const Exec exec{};
};
using Scalars = testing::Types<float, double, Kokkos::complex<float>, Kokkos::complex<double>>;
TYPED_TEST_SUITE(SparseExchange, Scalars);

TYPED_TEST(SparseExchange, ACrsMatrixInAnyOrderGoesThereAndBackAndIsSolved) {
  using T = TypeParam;
  const Exec& exec = this->exec;
  const Batch batch = this->thinned(this->random.ragged_sizes(40, 5, 0, 6));
  const auto size = static_cast<int>(count_unknowns(batch));
  const std::vector<int> rows = shuffled(this->random, size);
  const auto M = sparse_from<Crs<T>>(entries_of(batch, rows), size);

  const SparseMap<> map = make_sparse_map(exec, M, make_structure(exec, sizes_of(batch)), rows);
  const BlockTridiagonal<T> A("A", map.structure());
  trellis::deep_copy(exec, A, T(9));
  copy_from_sparse(exec, A, M, map);
  EXPECT_TRUE(holds(A, batch));
  EXPECT_EQ(map.num_dropped(), 0);
  EXPECT_EQ(entries_of(to_sparse<Crs<T>>(exec, A, map)), entries_of(batch, rows));
  EXPECT_EQ(entries_of(to_sparse<Crs<T>>(exec, A)), entries_of(batch, in_order(size)));

  const Vectors b = this->random.vectors(size);
  Vectors permuted(size, 1);
  for (int k = 0; k < size; ++k) permuted(rows[k], 0) = b(k, 0);
  const Kokkos::View<T*> outer = to_view<T>("outer", permuted);
  const Kokkos::View<T*> inner("inner", size);
  gather(exec, map, outer, inner);
  solve(exec, A, inner, inner).throw_if_failed();
  scatter(exec, map, inner, outer);
  permuted = to_vectors(outer);
  Vectors x(size, 1);
  for (int k = 0; k < size; ++k) x(k, 0) = permuted(rows[k], 0);
  for (const double error : normwise_errors(batch, x, b)) EXPECT_LE(error, 32 * this->scalar.epsilon());
}

TEST(SparseRegions, HoldEveryCallAndCloseWhenItThrows) {
  const Exec exec;
  const Structure<> structure = make_structure(Lines{{2, 1}});
  const BlockTridiagonal<double> A("A", structure);
  const auto M = to_sparse<Crs<double>>(A);
  const SparseMap<> map = make_sparse_map(M, structure);
  const Kokkos::View<double*> x("x", 3);
  const Kokkos::View<double*> y("y", 3);
  expect_regions({
      {"make_sparse_map", [&] { (void)make_sparse_map(exec, M, structure); }},
      {"make_sparse_map", [&] { (void)make_sparse_map(exec, M, structure, in_order(3)); }},
      {"make_sparse_map", [&] { (void)make_sparse_map(exec, M, Lines{{0}, {1, 2}}, drop); }},
      {"make_sparse_map", [&] { (void)make_sparse_map(M, structure); }},
      {"make_sparse_map", [&] { (void)make_sparse_map(M, structure, in_order(3)); }},
      {"copy_from_sparse", [&] { copy_from_sparse(exec, A, M, map); }},
      {"copy_from_sparse", [&] { copy_from_sparse(A, M, map); }},
      {"to_sparse", [&] { (void)to_sparse<Crs<double>>(exec, A); }},
      {"to_sparse", [&] { (void)to_sparse<Bsr<double>>(exec, A, 3); }},
      {"to_sparse", [&] { (void)to_sparse<Crs<double>>(exec, A, map); }},
      {"to_sparse", [&] { (void)to_sparse<Crs<double>>(A); }},
      {"gather", [&] { gather(exec, map, x, y); }},
      {"gather", [&] { gather(map, x, y); }},
      {"scatter", [&] { scatter(exec, map, x, y); }},
      {"scatter", [&] { scatter(map, x, y); }},
  });
  expect_regions(
      {
          {"make_sparse_map", [&] { (void)make_sparse_map(M, Lines{{0, 1, 2}}); }},
          {"to_sparse", [&] { (void)to_sparse<Bsr<double>>(exec, A, 2); }},
          {"gather", [&] { gather(map, x, x); }},
      },
      true);
}

TEST(SparseInstance, IsGivenToTheAllocationsOfTheGraph) {
  using Indices = Kokkos::View<int*, WatchedSpace>;
  Indices indices;
  EXPECT_TRUE(WatchedSpace::allocates_on_instance(
      [&] { indices = detail::uploaded_indices<Indices>(HostExec(), "graph", {4, 7}); }));
  EXPECT_EQ(indices(1), 7);
}

TEST(SparseMap, IsUnchangedByAMove) {
  SparseMap<> map = make_sparse_map(sparse_from<Crs<double>>({}, 2), Lines{{1, 0}});
  EXPECT_TRUE(survives_moves(map, [&] { return map.rows().use_count(); }));
}

TEST(SparseMap, OfTooManyScalarColumnsThrows) {
  using Wide = KokkosSparse::Experimental::BsrMatrix<double, std::int64_t, Device, void, std::size_t>;
  const Wide::row_map_type::non_const_type offsets("offsets", 2);
  const Wide M("M", 1, std::int64_t{1} << 62, 0, Wide::values_type(), offsets, Wide::index_type(), 4);
  EXPECT_TRUE(throws([&] { (void)make_sparse_map(M, Lines{{0}}); }, {"make_sparse_map", "64 bits"}));
}

TEST(SparsePeriodic, CornersGoThereAndBack) {
  Generator random(Scalar{});
  const std::vector<Sizes> sizes{{2, 3, 1, 2}, {3}, {2, 1}, {}, {1, 0, 2}, {0, 2, 2}};
  const Batch batch = random.batch(Kind::dominant, sizes, Boundary::periodic);
  const auto size = static_cast<int>(count_unknowns(batch));
  const BlockTridiagonal<double> A("A", make_structure(sizes, Boundary::periodic));
  assign(A, batch);
  const auto M = to_sparse<Crs<double>>(A);
  EXPECT_EQ(entries_of(M), entries_of(batch, in_order(size)));

  const BlockTridiagonal<double> back("back", A.structure());
  trellis::deep_copy(back, 9.0);
  copy_from_sparse(back, M, make_sparse_map(M, A.structure()));
  EXPECT_EQ(entries_of(to_sparse<Crs<double>>(back)), entries_of(M));
  const auto host = trellis::create_mirror_view_and_copy(Kokkos::HostSpace(), back);
  EXPECT_EQ(host.lower(0, 0)(1, 0), batch[0](1, -2).real());
  for (const int s : {1, 2}) EXPECT_EQ(host.lower(s, 0)(0, 0), 0.0) << "a corner that coincides with another block";
  EXPECT_TRUE(throws([&] { (void)make_sparse_map(M, make_structure(sizes)); }, {"outside"}));
}

TEST(SparseWrapped, FillsTheUsersArraysAndMovesBlockVectors) {
  Generator random(Scalar{});
  const Batch batch = random.batch(Kind::dominant, uniform_sizes(3, 4, 2));
  const std::vector<int> rows = shuffled(random, 24);
  const auto M = sparse_from<Crs<double>>(entries_of(batch, rows), 24);
  using Blocks = Kokkos::View<double****, Kokkos::LayoutRight>;
  const auto A = wrap_matrix(Blocks("a", 4, 3, 2, 2), Blocks("b", 4, 3, 2, 2), Blocks("c", 4, 3, 2, 2),
                             {.order = IndexOrder::block_row_first});
  const SparseMap<> map = make_sparse_map(M, A.structure(), rows);
  copy_from_sparse(A, M, map);
  EXPECT_TRUE(holds(A, batch));
  EXPECT_EQ(entries_of(to_sparse<Crs<double>>(A, map)), entries_of(batch, rows));

  const Vectors given = random.vectors(24);
  const Kokkos::View<double***, Kokkos::LayoutLeft> inner("inner", 3, 4, 2);
  gather(map, to_view<double>("outer", given), block_vector(inner));
  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), inner);
  for (int k = 0; k < 24; ++k) EXPECT_EQ(host(k / 8, k / 2 % 4, k % 2), given(rows[k], 0).real());
  const Kokkos::View<double*> back("back", 24);
  scatter(map, block_vector(inner), back);
  EXPECT_EQ(to_vectors(back).values, given.values);
  EXPECT_TRUE(throws([&] { gather(map, back, block_vector(inner, IndexOrder::block_row_first)); },
                     {"gather", "inner", "4 systems", "3"}));
}

TYPED_TEST(SparseExchange, LinesOfABsrMatrixAreRefreshedThroughTheMap) {
  using T = TypeParam;
  const Exec& exec = this->exec;
  constexpr int dim = 3;
  const std::vector<Sizes> sizes = this->random.lines(20, 6, dim);
  const int nodes = static_cast<int>(count_unknowns(this->thinned(sizes))) / dim + 2;  // two are in no line
  const std::vector<int> order = shuffled(this->random, nodes);
  Lines lines;
  std::vector<int> rows;
  for (const Sizes& line : sizes) {
    const auto first = order.begin() + std::ssize(rows) / dim;
    for (const int node : lines.emplace_back(first, first + std::ssize(line))) {
      for (int r = 0; r < dim; ++r) rows.push_back(node * dim + r);
    }
  }

  SparseMap<> map;
  BlockTridiagonal<T> A;
  for (int round = 0; round < 2; ++round) {
    const Batch batch = this->random.batch(Kind::random, sizes);
    Entries entries = entries_of(batch, rows);
    entries[{rows.front(), rows.back()}] = entries[{rows.front(), order.back() * dim}] = 5;
    entries[{order.back() * dim, rows.front()}] = 5;
    const auto M = sparse_from<Bsr<T>>(entries, nodes * dim, dim);
    if (round == 0) {
      map = make_sparse_map(exec, M, lines, drop);
      A = BlockTridiagonal<T>("A", map.structure());
    }
    copy_from_sparse(exec, A, M, map);
    EXPECT_TRUE(holds(A, batch));
    EXPECT_EQ(map.num_dropped(), 3 * dim * dim);
    const auto back = to_sparse<Bsr<T>>(exec, A, map);
    EXPECT_EQ(back.numRows(), nodes);
    EXPECT_EQ(entries_of(back, dim), entries_of(batch, rows));
  }
}

using SparseCalls = SparseExchange<double>;

TEST_F(SparseCalls, BlockSizesNeedNotBeThoseOfTheBsrMatrix) {
  const Batch batch = thinned({{3, 1, 4}, {2, 0, 2}});
  const Entries entries = entries_of(batch, in_order(12));
  const BlockTridiagonal<double, Kokkos::LayoutRight> A("A", make_structure(exec, sizes_of(batch)));
  for (const int dim : {1, 2, 3, 12}) {
    const auto M = sparse_from<Bsr<double>>(entries, 12, dim);
    trellis::deep_copy(A, 9.0);
    copy_from_sparse(A, M, make_sparse_map(M, A.structure(), drop));
    EXPECT_TRUE(holds(A, batch)) << dim;
    EXPECT_EQ(entries_of(to_sparse<Bsr<double>>(A, dim), dim), entries) << dim;
  }
  for (const int dim : {0, 5}) {
    EXPECT_TRUE(throws([&] { (void)to_sparse<Bsr<double>>(A, dim); }, {"\"A\" has 12 rows", "do not divide"}));
  }
}

TEST_F(SparseCalls, FillsAnInterleavedMatrixFromConstValues) {
  const Batch batch = thinned(uniform_sizes(37, 3, 2));
  const Crs<double>::const_type M(sparse_from<Crs<double>>(entries_of(batch, in_order(222)), 222));
  const BlockTridiagonal<double, LayoutInterleaved> A("A", make_uniform_structure(exec, 37, 3, 2));
  copy_from_sparse(exec, A, M, make_sparse_map(M, A.structure(), in_order(222)));
  EXPECT_TRUE(holds(A, batch));
}

TEST_F(SparseCalls, AddsRepeatedEntriesAndDropsGhostColumns) {
  const auto M = raw_sparse<Crs<double>>(2, 3, 1, {0, 4, 5}, {0, 2, 1, 0, 1}, {1, 2, 4, 8, 16});
  EXPECT_TRUE(throws([&] { (void)make_sparse_map(M, Lines{{1, 0}}); }, {"entry (0, 2)", "column in no system"}));
  const SparseMap<> map = make_sparse_map(M, Lines{{1, 0}}, drop);
  const BlockTridiagonal<double> A("A", map.structure());
  copy_from_sparse(A, M, map);
  EXPECT_TRUE(holds(A, {System({1, 1}, {{16, 0}, {4, 9}})}));
}

TEST_F(SparseCalls, TakesAMatrixWithNoRows) {
  const Crs<double> M;
  const SparseMap<> map = make_sparse_map(exec, M, Lines{{}, {}});
  const BlockTridiagonal<double> A("A", map.structure());
  copy_from_sparse(exec, A, M, map);
  gather(exec, map, Kokkos::View<double*>(), Kokkos::View<double*>());
  EXPECT_EQ(map.structure().num_systems(), 2);
  EXPECT_EQ(to_sparse<Crs<double>>(A, map).numRows(), 0);
}

TEST_F(SparseCalls, NamesAnEntryOutsideThePattern) {
  const Entries entries{{{0, 0}, 1}, {{1, 4}, 0}};
  const auto crs = sparse_from<Crs<double>>(entries, 6);
  const auto bsr = sparse_from<Bsr<double>>(entries, 6, 2);
  EXPECT_TRUE(throws([&] { (void)make_sparse_map(crs, make_structure(exec, Sizes{2, 2, 2})); },
                     {"trellis::make_sparse_map", "entry (1, 4)", "\"M\"", "row is in block row 0 of system 0",
                      "column in block row 2 of system 0", "Outside::drop"}));
  EXPECT_TRUE(throws([&] { (void)make_sparse_map(bsr, Lines{{1, 0}, {2}}); },
                     {"entry (0, 4)", "block (0, 2)", "block row 1 of system 0", "block row 0 of system 1"}));
  EXPECT_TRUE(throws([&] { (void)make_sparse_map(bsr, Lines{{1, 2}}); }, {"entry (0, 4)", "row is in no system"}));
}

TEST_F(SparseCalls, RefusesBadListsOfRowsAndBadGraphs) {
  const auto M = sparse_from<Bsr<double>>({}, 6, 2);
  const auto from_lines = [&](const Lines& lines) { return [&M, lines] { (void)make_sparse_map(M, lines); }; };
  EXPECT_TRUE(throws(from_lines({{0, 1}, {}, {1}}), {"block row 1", "twice", "item 1 of line 0", "item 0 of line 2"}));
  EXPECT_TRUE(throws(from_lines({{0}, {1, 3}}), {"item 1 of line 1 is block row 3", "\"M\" has 3 block rows"}));
  EXPECT_TRUE(throws(from_lines({{-1}}), {"is block row -1"}));

  const Structure<> structure = make_structure(exec, Sizes{1, 2});
  const auto from_rows = [&](const Sizes& rows) { return [&, rows] { (void)make_sparse_map(M, structure, rows); }; };
  EXPECT_TRUE(throws(from_rows({5, 1, 5}), {"row 5", "twice", "unknown 0", "unknown 2"}));
  EXPECT_TRUE(throws(from_rows({0, 6, 1}), {"unknown 1 is row 6", "has 6 rows"}));
  EXPECT_TRUE(throws(from_rows({0, 1}), {"2 rows", "add up to 3"}));
  EXPECT_TRUE(throws([&] { (void)make_sparse_map(M, structure); }, {"6 scalar rows", "add up to 3"}));

  const auto from_graph = [&](const Sizes& offsets, const Sizes& columns) {
    return [=] { (void)make_sparse_map(raw_sparse<Crs<double>>(2, 2, 1, offsets, columns, {1, 1}), Lines{}, drop); };
  };
  EXPECT_TRUE(throws(from_graph({0, 3, 2}, {0, 1}), {"row 0", "from entry 0 to 3", "2 entries"}));
  EXPECT_TRUE(throws(from_graph({0, 1, 2}, {0, -1}), {"row 1", "column -1"}));
  EXPECT_TRUE(throws(from_graph({0, 1, 2}, {2, 1}), {"row 0", "column 2", "2 columns"}));
}

TEST_F(SparseCalls, RefusesAChangedPatternAndKeepsTheOldValues) {
  const auto M = raw_sparse<Bsr<double>>(2, 2, 1, {0, 2, 3}, {0, 1, 1}, {1, 2, 3});
  const SparseMap<> map = make_sparse_map(M, Lines{{0, 1}});
  const BlockTridiagonal<double> A("A", map.structure());
  copy_from_sparse(A, M, map);
  const auto copying = [&](int rows, int dim, const Sizes& offsets, const Sizes& columns, int values) {
    const auto other = raw_sparse<Bsr<double>>(rows, 2, dim, offsets, columns, std::vector<double>(values, 7));
    return [&, other] { copy_from_sparse(A, other, map); };
  };
  EXPECT_TRUE(throws(copying(2, 2, {0, 2, 3}, {0, 1, 1}, 12), {"block size is 2 in the matrix and 1 in the map"}));
  EXPECT_TRUE(throws(copying(3, 1, {0, 2, 3, 3}, {0, 1, 1}, 3), {"number of rows is 3"}));
  EXPECT_TRUE(throws(copying(2, 1, {0, 1, 2}, {0, 1}, 2), {"number of entries is 2"}));
  EXPECT_TRUE(throws(copying(2, 1, {0, 1, 3}, {0, 1, 1}, 3), {"graph.row_map(1) is 1 in the matrix and 2"}));
  EXPECT_TRUE(throws(copying(2, 1, {0, 2, 3}, {0, 1, 1}, 2), {"2 values", "needs 3"}));
  Kokkos::deep_copy(Kokkos::subview(M.graph.entries, 2), 0);
  EXPECT_TRUE(throws([&] { copy_from_sparse(A, M, map); }, {"\"M\"", "graph.entries(2) is 0 in the matrix and 1"}));
  EXPECT_TRUE(holds(A, {System({1, 1}, {{1, 2}, {0, 3}})}));

  const BlockTridiagonal<double> B("B", make_structure(exec, Sizes{2}));
  EXPECT_TRUE(throws([&] { copy_from_sparse(B, M, map); }, {"structures differ", "\"B\"", "the map"}));
  EXPECT_TRUE(throws([&] { (void)to_sparse<Crs<double>>(B, map); }, {"structures differ", "\"B\"", "the map"}));
}

TEST_F(SparseCalls, RefusesIndexTypesThatAreTooNarrow) {
  using Narrow = KokkosSparse::CrsMatrix<double, short, Device, void, short>;
  const auto converting = [&](int rows, int n) {
    return [=] { (void)to_sparse<Narrow>(BlockTridiagonal<double>("A", make_uniform_structure(1, rows, n))); };
  };
  EXPECT_TRUE(throws(converting(40000, 1), {"40000 rows", "ordinal type", "32767"}));
  EXPECT_TRUE(throws(converting(1, 200), {"40000 values", "size type", "32767"}));
}

TEST_F(SparseCalls, MovesSeveralColumnsBetweenLayoutsAndSparesOtherRows) {
  const SparseMap<> map = make_sparse_map(sparse_from<Crs<double>>({}, 5), Lines{{4, 0}, {2}});
  const Kokkos::View<double**, Kokkos::LayoutRight> outer("outer", 5, 2);
  const Kokkos::View<double**, Kokkos::LayoutLeft> inner("inner", 3, 2);
  const auto host = Kokkos::create_mirror(outer);
  std::iota(host.data(), host.data() + 10, 0.0);
  Kokkos::deep_copy(outer, host);

  gather(map, outer, inner);
  const auto gathered = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), inner);
  EXPECT_EQ(std::vector(gathered.data(), gathered.data() + 6), (std::vector<double>{8, 0, 4, 9, 1, 5}));
  Kokkos::deep_copy(outer, -1.0);
  scatter(map, inner, outer);
  Kokkos::deep_copy(host, outer);
  EXPECT_EQ(std::vector(host.data(), host.data() + 10), (std::vector<double>{0, 1, -1, -1, 4, 5, -1, -1, 8, 9}));

  const auto column = Kokkos::subview(outer, Kokkos::ALL, 0);
  const auto tail = [&](int c) { return Kokkos::subview(outer, Kokkos::pair(2, 5), c); };
  gather(map, column, tail(1));
  Kokkos::deep_copy(host, outer);
  EXPECT_EQ(std::vector(host.data(), host.data() + 10), (std::vector<double>{0, 1, -1, -1, 4, 8, -1, 0, 8, 4}));

  EXPECT_TRUE(throws([&] { gather(map, column, tail(0)); }, {"trellis::gather", "overlap"}));
  EXPECT_TRUE(throws([&] { scatter(map, tail(0), column); }, {"trellis::scatter", "overlap"}));
  EXPECT_TRUE(throws([&] { gather(map, inner, outer); }, {"\"inner\" has 3 rows", "sparse matrix has 5"}));
  EXPECT_TRUE(throws([&] { scatter(map, outer, outer); }, {"\"outer\" has 5 rows", "3 unknowns"}));
  EXPECT_TRUE(throws([&] { gather(map, column, inner); }, {"has 1 columns", "\"inner\" has 2"}));
}

}  // namespace
}  // namespace trellis::test
