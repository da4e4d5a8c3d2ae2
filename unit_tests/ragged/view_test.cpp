#include <cstdint>
#include <trellis/ragged/resize.hpp>
#include <trellis/ragged/view.hpp>

#include "samples.hpp"

namespace trellis::ragged_test {
namespace {

using Ints = std::vector<int>;

static_assert(std::is_same_v<Shape<2, Outer<2>, Memory>, Shape<2, Memory, Outer<2>>>);
static_assert(std::is_convertible_v<RaggedView<double**>, RaggedView<const double**, Memory, Left>>);
static_assert(!std::is_constructible_v<RaggedView<double**>, RaggedView<const double**>>);
static_assert(!std::is_constructible_v<RaggedView<double**>, RaggedView<double**, Right>>);
static_assert(std::is_trivially_copyable_v<RaggedView<double**, LayoutInterleaved>::unmanaged_type>);
static_assert(std::is_same_v<RaggedView<double*, LayoutIndirect>::host_mirror_type::array_layout, Left>);

TEST(Shape, ScansItsExtents) {
  const Shape<2> shape(Exec(), Ints{3, 5, 0, 2}, std::vector<unsigned char>{3, 5, 4, 2});
  EXPECT_EQ(shape.num_blocks(), 4);
  EXPECT_EQ(shape.size(), 38);
  EXPECT_EQ(shape.extent(2, 1), 4);
  EXPECT_EQ(shape.offset(4), 38);
  EXPECT_EQ(on_host(shape.offsets_data(), 5), (std::vector<std::int64_t>{0, 9, 34, 34, 38}));
}

TEST(Shape, KeepsNoTableForEqualBlocks) {
  const Shape<2> shape(Exec(), Ints{3, 3, 3}, 4);
  EXPECT_TRUE(shape.is_uniform());
  EXPECT_EQ(shape.offsets_data(), nullptr);
  EXPECT_EQ(shape.offset(2), 24);
  EXPECT_TRUE(shape == Shape<2>::uniform(3, 3, 4));
  EXPECT_TRUE(Shape<2>() == Shape<2>::uniform(0, 3, 4));
}

TEST(Shape, ComparesExtentsAcrossSpaces) {
  const Shape<2> shape(Exec(), Ints{2, 3}, Ints{3, 2});
  EXPECT_TRUE((shape == Shape<2, Kokkos::HostSpace>(shape)));
  EXPECT_TRUE(shape == Shape<2>(Exec(), Ints{2, 3}, Ints{3, 2}));
  EXPECT_FALSE(shape == Shape<2>(Exec(), Ints{3, 2}, Ints{2, 3}));
  EXPECT_FALSE(shape == Shape<2>::uniform(2, 2, 3));
  EXPECT_FALSE((Shape<1, Outer<2>>::uniform({2, 3}, 1) == Shape<1, Outer<2>>::uniform({3, 2}, 1)));
}

TEST(Shape, TotalsPast32BitsAreExact) {
  EXPECT_EQ(Shape<2>(Exec(), Ints(3, 30000), Ints(3, 30000)).size(), 2'700'000'000);
  EXPECT_EQ(Shape<2>(Exec(), Ints{46341}, Ints{46341}).size(), 2'147'488'281);
  const auto sizes = on_device(Ints{30000, 46341, 0, 46341});
  const Shape<2> shape(Exec(), sizes, sizes);
  EXPECT_EQ(on_host(shape.offsets_data(), 5),
            (std::vector<std::int64_t>{0, 900'000'000, 3'047'488'281, 3'047'488'281, 5'194'976'562}));
}

TEST(Shape, RejectsBadExtents) {
  constexpr int most = std::numeric_limits<int>::max();
  EXPECT_EQ(error_of([] { Shape<2>(Exec(), Ints{1, 2}, on_device(Ints{1, -3})); }),
            "trellis::Shape: extent 1 of block 1 is negative: -3");
  EXPECT_EQ(error_of([] { Shape<2>(Exec(), Ints{1, 2}, Ints{1}); }),
            "trellis::Shape: the list for extent 1 has (1) entries for (2) blocks");
  EXPECT_EQ(error_of([] { Shape<1>(Exec(), std::vector<std::uint64_t>{1ULL << 63}); }),
            "trellis::Shape: extent 0 of block 0 is 9223372036854775808, above the limit of 2147483647");
  EXPECT_EQ(error_of([] { Shape<1>::uniform(-1, 1); }),
            "trellis::Shape::uniform: the number of blocks is negative: (-1)");
  EXPECT_THROW(Shape<3>::uniform(1, most, most, most), std::invalid_argument);
  EXPECT_THROW(Shape<2>(Exec(), Ints{most, most, most - 1}, most), std::invalid_argument);
  EXPECT_THROW(RaggedView<double**>("a", Shape<2>::uniform(1, most, most)), std::invalid_argument);
  EXPECT_EQ(error_of([] { RaggedView<double*>("a", Ints{-1}); }),
            "trellis::RaggedView(\"a\"): extent 0 of block 0 is negative: -1");
}

template <class View>
void write_diagonals(const View& a) {
  Kokkos::parallel_for(
      Kokkos::RangePolicy(Exec(), 0, a.num_blocks()), KOKKOS_LAMBDA(std::int64_t i) {
        auto block = a.block(i);
        for (int r = 0; r < block.extent_int(0); ++r) a(i, r, r) = 1.0;
        if (block.extent(0) > 1) block(0, 1) = static_cast<double>(a.shape().offset(i) + a.shape().extent(i, 1));
      });
}

template <class Layout>
class OwningView : public testing::Test {};
TYPED_TEST_SUITE(OwningView, OwningLayouts);

TYPED_TEST(OwningView, StartsZeroedAndIsIndexedInKernels) {
  const Ints n{3, 1, 0, 2};
  const RaggedView<double**, TypeParam> a("a", n, n);
  write_diagonals(a);
  EXPECT_EQ(a.label(), "a");
  EXPECT_EQ(a.size(), 14);
  EXPECT_EQ(to_vectors(a), (Matrices{{{1, 3, 0}, {0, 1, 0}, {0, 0, 1}}, {{1}}, {}, {{1, 12}, {0, 1}}}));
}

TYPED_TEST(OwningView, AgreesWithNestedVectorsThroughIndicesAndBlocks) {
  for (unsigned seed = 0; seed < seeds; ++seed) {
    const Matrices expected = random_matrices(seed);
    const auto a = from_vectors<RaggedView<double**, TypeParam>>("a", expected);
    const auto host = create_mirror_view_and_copy(Kokkos::HostSpace(), a);
    EXPECT_TRUE(mapped(expected, [&](int b, int i, int j, double) { return host(b, i, j); }) == expected);
    EXPECT_TRUE(mapped(expected, [&](int b, int i, int j, double) { return host.block(b)(i, j); }) == expected);
    EXPECT_TRUE(to_vectors(a) == expected);
  }
}

TYPED_TEST(OwningView, KeepsTheExtentsAndLabelOfEmptyBlocks) {
  const RaggedView<double**, TypeParam> a("a", Ints{0, 4}, Ints{5, 0});
  EXPECT_EQ(a.span(), 0);
  EXPECT_EQ(a.label(), "a");
  EXPECT_EQ(a.block(0).extent(1), 5);
  EXPECT_EQ(a.block(1).extent(0), 4);
  EXPECT_EQ((RaggedView<double**, TypeParam>().num_blocks()), 0);
}

TEST(RaggedView, StoresBlocksAsItsLayoutSays) {
  const Matrices blocks{{{1, 2}, {3, 4}}, {{5, 6, 7}}};
  EXPECT_EQ(on_host(from_vectors<RaggedView<double**, Left>>("a", blocks).values()), (List{1, 3, 2, 4, 5, 6, 7}));
  EXPECT_EQ(on_host(from_vectors<RaggedView<double**, Right>>("a", blocks).values()), (List{1, 2, 3, 4, 5, 6, 7}));

  constexpr int lanes = LayoutInterleaved::group_size;
  const RaggedView<double**, LayoutInterleaved> uniform("uniform", Shape<2>::uniform(lanes + 3, 2, 3));
  EXPECT_EQ(uniform.span(), 2 * lanes * 6);
  EXPECT_EQ(uniform.block(lanes + 2).data() - uniform.data(), lanes * 6 + 2);
  EXPECT_EQ(uniform.block(1).stride(1), 2 * lanes);
  const auto ragged = from_vectors<RaggedView<double**, LayoutInterleaved>>("ragged", blocks);
  const List values = on_host(ragged.values());
  ASSERT_EQ(values.size(), lanes * 6);
  EXPECT_EQ(List(values.begin() + 2L * lanes, values.begin() + 2L * lanes + 2), (List{2, 6}));
}

TEST(RaggedView, AddressesElementsPast32Bits) {
  // Nothing is stored there: only addresses are compared.
  char origin = 0;
  const Shape<2, Kokkos::HostSpace> shape(Exec(), Ints{46341, 50000}, Ints{46341, 50000});
  const RaggedView<char**, Kokkos::HostSpace> a(Kokkos::View<char*, Kokkos::HostSpace>(&origin, shape.size()), shape);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(&a(1, 49999, 49999)) - reinterpret_cast<std::uintptr_t>(&origin),
            shape.size() - 1);
}

TEST(RaggedView, CopiesAreShallowAndOutliveTheOriginal) {
  RaggedView<const double*> copy;
  {
    const auto a = from_vectors<RaggedView<double*>>("a", {{1, 2}, {3}});
    copy = a;
    EXPECT_EQ(copy.data(), a.data());
    EXPECT_EQ(RaggedView<float*>("b", a.shape()).shape().offsets_data(), a.shape().offsets_data());
  }
  EXPECT_EQ(to_vectors(copy), (Lists{{1, 2}, {3}}));
}

Kokkos::View<short***> count_in_a_kernel() {
  const Kokkos::View<short***> counts("counts", 2, 3, 4);
  Kokkos::parallel_for(24, KOKKOS_LAMBDA(int n) { counts(n / 12, n / 4 % 3, n % 4) = static_cast<short>(n); });
  return counts;
}

TEST(RaggedView, NumbersAGridOfBlocksRowMajor) {
  const auto counts = count_in_a_kernel();
  const RaggedView<int*, Outer<3>> cube("cube", counts);
  EXPECT_EQ(cube.block_number(1, 2, 1), 21);
  EXPECT_EQ(cube.block(1, 2, 1).extent(0), 21);
  EXPECT_EQ(cube.block(1, 2, 1).data(), cube.block(21).data());

  const RaggedView<int*, Outer<2>> slice("slice", Kokkos::subview(counts, Kokkos::ALL, 1, Kokkos::ALL));
  const auto host = create_mirror_view(slice);
  EXPECT_EQ(&host(1, 0, 3) - host.data(), 4 + 5 + 6 + 7 + 3);
  EXPECT_TRUE((slice.shape() == Shape<1, Outer<2>>(Exec(), {2, 4}, Ints{4, 5, 6, 7, 16, 17, 18, 19})));
}

struct Point {
  float x;
  int tag;
};

TEST(RaggedView, HoldsStructsAndFixedExtents) {
  const RaggedView<Point* [3]> points("points", Ints{2, 0, 1});
  deep_copy(points, Point{1.5F, 7});
  const auto host = create_mirror_view_and_copy(Kokkos::HostSpace(), points);
  EXPECT_EQ(host.size(), 9);
  EXPECT_EQ(host.extent(2, 1), 3);
  EXPECT_EQ(&host(2, 0, 2), host.data() + 8);
  EXPECT_EQ(host.block(2)(0, 2).tag, 7);
}

template <class View>
struct Captured {
  View rows;
  KOKKOS_FUNCTION void operator()(int b) const {
    for (int i = 0; i < rows.extent(b, 0); ++i) rows(b, i) += 100 * b + i;
  }
};

TYPED_TEST(OwningView, RowsSurviveMirroringCaptureAndResizing) {
  using View = RaggedView<double*, TypeParam>;
  View rows("rows", Ints{16, 0, 7});
  auto host = create_mirror(rows);
  deep_copy(host, 0.5);
  deep_copy(rows, host);
  Kokkos::parallel_for(3, Captured<View>{rows});
  resize(rows, Ints{2, 1, 8, 1});
  host = create_mirror(rows);
  deep_copy(host, rows);
  rows = {};
  EXPECT_EQ(to_vectors(host), (Lists{{0.5, 1.5}, {0}, {200.5, 201.5, 202.5, 203.5, 204.5, 205.5, 206.5, 0}, {0}}));
}

TEST(Mirror, SharesOrAllocatesAsKokkosDoes) {
  const auto a = from_vectors<RaggedView<double*, Right>>("a", {{1, 2}, {3}});
  EXPECT_EQ(create_mirror_view(Memory(), a).data(), a.data());
  EXPECT_EQ(create_mirror_view_and_copy(Exec(), a).data(), a.data());
  EXPECT_EQ(create_mirror_view(a).data() == a.data(), detail::host_reaches<Memory>);
  EXPECT_EQ(create_mirror(a).label(), "a_mirror");
  EXPECT_EQ(to_vectors(create_mirror(Exec(), a)), (Lists{{0, 0}, {0}}));
  EXPECT_EQ(create_mirror(Kokkos::view_alloc(Exec(), Kokkos::HostSpace(), "named"), a).label(), "named");

  const RaggedView<const double*, Right> constant = a;
  const auto copy = create_mirror_view_and_copy(Kokkos::view_alloc(Exec(), Kokkos::HostSpace()), constant);
  EXPECT_NE(copy.data(), a.data());
  EXPECT_EQ(to_vectors(create_mirror_view_and_copy(Memory(), copy)), (Lists{{1, 2}, {3}}));
}

TEST(Mirror, OfAnUnmanagedViewOutlivesTheOwner) {
  auto a = from_vectors<RaggedView<double*>>("a", {{1, 2}, {3}});
  const auto mirror = create_mirror_view_and_copy(Kokkos::HostSpace(), RaggedView<double*>::unmanaged_type(a));
  EXPECT_NE(mirror.shape().impl_map().offsets, a.shape().impl_map().offsets);
  a = {};
  EXPECT_EQ(to_vectors(mirror), (Lists{{1, 2}, {3}}));
}

}  // namespace
}  // namespace trellis::ragged_test
