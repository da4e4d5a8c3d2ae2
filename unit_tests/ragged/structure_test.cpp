// Ragged views in larger structures: structs of arrays, particle buckets and other libraries' memory.
#include <trellis/ragged/buckets.hpp>
#include <trellis/ragged/foreign.hpp>
#include <trellis/ragged/struct.hpp>

#include "samples.hpp"

namespace trellis::ragged_test {
namespace {

template <class Space>
struct Weights {
  Kokkos::View<double**, Space> table;
  int order[2];
  static constexpr auto members() { return std::tuple(&Weights::table, &Weights::order); }
};

template <class Scalar, class Space>
struct Map {
  Weights<Space> weights;
  Kokkos::View<Scalar*, Space> area;
  RaggedView<Scalar*, Space> rows;
  double time;
  static constexpr auto members() { return std::tuple(&Map::weights, &Map::area, &Map::rows, &Map::time); }
};

template <class Scalar>
Map<Scalar, Kokkos::HostSpace> make_map() {
  const Kokkos::View<double**, Kokkos::HostSpace> table("table", 2, 3);
  const Kokkos::View<double*, Kokkos::HostSpace> area("area", 2);
  table(0, 2) = 5;
  area(1) = 6;
  return {{table, {1, 2}}, area, from_vectors<RaggedView<double*, Kokkos::HostSpace>>("rows", {{1, 2}, {}, {3}}), 0.5};
}

void advance(Map<double, Memory>& map) {
  map.time = 4;
  Kokkos::parallel_for(
      1, KOKKOS_LAMBDA(int) {
        map.rows(2, 0) += map.weights.table(0, 2) * map.area(1) + map.weights.order[1] * map.time;
        map.weights.table(1, 0) = 9;
      });
}

TEST(Struct, IsMirroredAndCopiedWhole) {
  auto host = make_map<double>();
  auto device = create_mirror(Memory(), host);
  EXPECT_EQ(to_vectors(device.rows), (Lists{{0, 0}, {}, {0}}));
  deep_copy(Exec(), device, host);
  advance(device);
  Kokkos::fence();
  EXPECT_EQ(host.rows(2, 0), 3);
  deep_copy(host, device);
  EXPECT_EQ(to_vectors(host.rows), (Lists{{1, 2}, {}, {41}}));
  EXPECT_EQ(host.weights.table(1, 0), 9);
  EXPECT_EQ(host.time, 4);
  EXPECT_EQ(create_mirror_view(host).rows.data(), host.rows.data());
}

TEST(Struct, WithConstMembersIsCopiedAsItIsMirrored) {
  const auto device = create_mirror_view_and_copy(Memory(), make_map<const double>());
  const auto host = detail::mirror_struct<false, true, Kokkos::HostSpace>("mirror", device);
  Kokkos::fence();
  EXPECT_NE(host.area.data(), device.area.data());
  EXPECT_EQ(host.area(1), 6);
  EXPECT_EQ(host.weights.table(0, 2), 5);
  EXPECT_EQ(host.weights.order[1], 2);
  EXPECT_EQ(host.rows(0, 1), 2);
}

TEST(Struct, IsLeftAsItWasIfALateMemberDiffers) {
  auto to = create_mirror(make_map<double>());
  to.rows = {"rows", std::vector<int>{2, 1, 1}};
  EXPECT_THROW(deep_copy(to, make_map<double>()), std::invalid_argument);
  EXPECT_EQ(to.area(1), 0);
  to.area = decltype(to.area)("longer", 3);
  EXPECT_EQ(error_of([&] { deep_copy(to, make_map<double>()); }),
            "trellis::deep_copy: extent 0 is 3 in \"longer\" but 2 in \"area\"");
  EXPECT_EQ(to.weights.table(0, 2), 0);
}

template <class Space>
struct Gravity {
  Kokkos::View<double[3], Space> direction;
  static constexpr auto members() { return std::tuple(&Gravity::direction); }
};

TEST(Struct, RefusesAFixedSizeViewThatOnlyOneSideHas) {
  Gravity<Memory> allocated{Kokkos::View<double[3], Memory>("down")}, unallocated;
  EXPECT_EQ(error_of([&] { deep_copy(unallocated, allocated); }),
            "trellis::deep_copy: only one of \"\" and \"down\" is allocated");
  EXPECT_THROW(deep_copy(allocated, unallocated), std::invalid_argument);
  auto mirror = create_mirror(unallocated);
  deep_copy(mirror, unallocated);
  EXPECT_EQ(mirror.direction.data(), nullptr);
  Kokkos::deep_copy(allocated.direction, 7.0);
  mirror = create_mirror(allocated);
  deep_copy(mirror, allocated);
  EXPECT_EQ(mirror.direction(2), 7);
}

static_assert(detail::holds_address<std::array<double*, 2>> && detail::holds_address<Kokkos::Array<int* [2], 2>>);
static_assert(detail::holds_address<RaggedView<int*>::unmanaged_type[2]> && !detail::holds_address<std::array<int, 2>>);

template <class Layout>
class Buckets : public testing::Test {};
TYPED_TEST_SUITE(Buckets, OwningLayouts);

TYPED_TEST(Buckets, ListTheirParticlesInOrder) {
  RaggedView<int*, TypeParam, Outer<2>> buckets;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    std::mt19937 random(seed);
    const int nx = 1 + static_cast<int>(random() % 30), ny = 1 + static_cast<int>(random() % 30);
    const int count = seed == 0 ? 0 : seed == 5 ? 70000 : static_cast<int>(random() % 2000);
    const Kokkos::View<int**> cells("cells", count, 2);
    const auto host = Kokkos::create_mirror_view(cells);
    std::vector expected(nx, std::vector<std::vector<int>>(ny));
    for (int p = 0; p < count; ++p) {
      const bool crowded = random() % 2 == 0;
      host(p, 0) = crowded ? 0 : static_cast<int>(random() % nx);
      host(p, 1) = crowded ? ny / 2 : static_cast<int>(random() % ny);
      expected[host(p, 0)][host(p, 1)].push_back(p);
    }
    Kokkos::deep_copy(cells, host);
    fill_buckets(Exec(), buckets, {nx, ny}, cells);
    EXPECT_TRUE(to_vectors(buckets) == expected) << "seed " << seed;
  }
}

TEST(Buckets, HoldItemsAndAreRebuiltInPlace) {
  using Cells = std::vector<int>;
  RaggedView<double*> buckets("buckets", Shape<1>());
  fill_buckets(Exec(), buckets, {3}, on_device(Cells{2, 0, 2, 2}), on_device(List{10, 11, 12, 13}));
  EXPECT_EQ(to_vectors(buckets), (Lists{{11}, {}, {10, 12, 13}}));
  const double* const allocation = buckets.data();
  fill_buckets(Exec(), buckets, {2}, on_device(Cells{1, 0}), on_device(List{20, 21}));
  EXPECT_EQ(to_vectors(buckets), (Lists{{21}, {20}}));
  EXPECT_EQ(buckets.data(), allocation);
  EXPECT_EQ(buckets.label(), "buckets");
  EXPECT_TRUE(buckets.shape().is_uniform());

  fill_buckets(Exec(), buckets, {2}, on_device(Cells{1, 0}), buckets.values());
  EXPECT_EQ(to_vectors(buckets), (Lists{{20}, {21}}));
  EXPECT_EQ(error_of([&] { fill_buckets(Exec(), buckets, {2}, on_device(Cells{1, 2, -1}), on_device(List(3))); }),
            "trellis::fill_buckets: particle 1 is in cell (2), outside the (2) buckets");
  EXPECT_THROW(fill_buckets(Exec(), buckets, {2}, on_device(Cells{1}), on_device(List(3))), std::invalid_argument);
  EXPECT_EQ(to_vectors(buckets), (Lists{{20}, {21}}));
}

TEST(Buckets, MayBeRebuiltFromTheirOwnBlocks) {
  using Numbers = std::vector<int>;
  using Nested = std::vector<Numbers>;
  auto buckets = from_vectors<RaggedView<int*>>("buckets", {{3, 2, 0, 1}});
  fill_buckets(Exec(), buckets, {4}, on_device(Numbers{3, 2, 1, 0}), buckets.block(0));
  EXPECT_EQ(to_vectors(buckets), (Nested{{1}, {0}, {2}, {3}}));
  buckets = from_vectors<RaggedView<int*>>("buckets", {{1, 2, 3, 0}});
  fill_buckets(Exec(), buckets, {4}, buckets.block(0));
  EXPECT_EQ(to_vectors(buckets), (Nested{{3}, {0}, {1}, {2}}));
}

TEST(Buckets, CheckEachOuterIndex) {
  RaggedView<int*, Left, Outer<2>> buckets;
  const Kokkos::View<int**> cells("cells", 1, 2);
  Kokkos::deep_copy(cells, 2);
  EXPECT_EQ(error_of([&] { fill_buckets(Exec(), buckets, {9, 2}, cells); }),
            "trellis::fill_buckets: particle 0 is in cell (2, 2), outside the (9, 2) buckets");
}

TEST(Indirect, WritesToTheArraysItWraps) {
  const auto first = on_device(List{1, 2}), second = on_device(List{3});
  using Pointers = std::vector<double*>;
  using View = RaggedView<double*, LayoutIndirect>;
  const View p("p", Pointers{first.data(), nullptr, second.data()}, std::vector<int>{2, 0, 1});
  EXPECT_EQ(p.block(2).data(), second.data());
  EXPECT_EQ(p.label(), "p");
  deep_copy(subview(p, 1, 3), 8.0);
  EXPECT_EQ(on_host(second), List{8});
  EXPECT_EQ(on_host(first), (List{1, 2}));
  EXPECT_EQ(error_of([&] { View("p", Pointers{first.data(), nullptr}, std::vector<int>{2, 4}); }),
            "trellis::RaggedView(\"p\"): block 1 has a null pointer and extents (4)");
  EXPECT_EQ(error_of([&] { View("p", Pointers{first.data()}, std::vector<int>{2, 0}); }),
            "trellis::RaggedView(\"p\"): there are 1 pointers for 2 blocks");
}

TEST(WrapOffsets, SharesTheValues) {
  const auto values = on_device(List{0, 1, 2, 3, 4});
  const auto rows = wrap_offsets(Exec(), values, on_device(std::vector<unsigned>{1, 3, 3, 4}));
  EXPECT_EQ(to_vectors(rows), (Lists{{1, 2}, {}, {3}}));
  EXPECT_EQ(rows.data(), values.data() + 1);
  EXPECT_EQ(wrap_offsets(Exec(), values, std::vector<int>{}).num_blocks(), 0);
}

TEST(WrapOffsets, RefusesOffsetsThatDoNotFit) {
  const auto values = on_device(List(5));
  const auto wrap = [&](const std::vector<int>& offsets) {
    return error_of([&] { wrap_offsets(Exec(), values, offsets); });
  };
  EXPECT_EQ(wrap({0, 3, 2}), "trellis::wrap_offsets: the offsets of block 1 decrease from 3 to 2");
  EXPECT_EQ(wrap({-1, 2}), "trellis::wrap_offsets: block 0 has the negative offset -1");
  EXPECT_EQ(wrap({0, 3, 6}), "trellis::wrap_offsets: block 1 ends at 6, past the 5 values of \"list\"");
  EXPECT_EQ(error_of([&] { RaggedView<double**>(values, Shape<2>::uniform(2, 1, 3)); }),
            "trellis::RaggedView(\"list\"): the blocks hold 6 elements, but there are 5 values");
}

TEST(WrapOffsets, RefusesStridedValuesUnlessThereAreNone) {
  const auto column = [](int rows) {
    return Kokkos::View<double*, Kokkos::LayoutStride>("column", Kokkos::LayoutStride(rows, 3));
  };
  for (const int rows : {1, 2}) {
    EXPECT_EQ(error_of([&] { wrap_offsets(Exec(), column(rows), std::vector<int>{0, rows}); }),
              "trellis::RaggedView(\"column\"): the values have stride 3, not 1");
  }
  EXPECT_EQ(to_vectors(wrap_offsets(Exec(), column(0), std::vector<int>{0, 0})), Lists(1));
}

TEST(ExportBatch, DescribesEachBlockForTheBlas) {
  using Sizes = std::vector<int>;
  const RaggedView<double**> a("a", Sizes{2, 0, 3}, Sizes{4, 5, 1});
  const auto batch = export_batch(Exec(), a);
  EXPECT_EQ(on_host(batch.rows), (Sizes{2, 0, 3, 0}));
  EXPECT_EQ(on_host(batch.columns), (Sizes{4, 5, 1, 0}));
  EXPECT_EQ(on_host(batch.leading_dimensions), (Sizes{2, 1, 3, 0}));
  EXPECT_EQ(std::tuple(batch.count, batch.max_rows, batch.max_columns, batch.uniform), std::tuple(3, 3, 5, false));
  const auto pointers = fetch_pointers<Memory>(Exec(), batch.pointers(), batch.count);
  EXPECT_EQ(pointers, (std::vector{a.data(), a.data() + 8, a.data() + 8}));

  const RaggedView<double**, LayoutIndirect> wrapped("wrapped", pointers, a.shape());
  const auto last = export_batch<std::int64_t>(Exec(), subview(wrapped, 2, 3));
  EXPECT_TRUE(last.uniform);
  EXPECT_EQ(fetch_pointers<Memory>(Exec(), last.pointers(), 1).front(), a.data() + 8);
}

}  // namespace
}  // namespace trellis::ragged_test
