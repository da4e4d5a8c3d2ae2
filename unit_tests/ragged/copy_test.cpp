// Everything that moves elements: deep_copy, subviews, resizing and conversions.
#include <sstream>
#include <trellis/ragged/padded.hpp>
#include <trellis/ragged/print.hpp>
#include <trellis/ragged/resize.hpp>

#include "samples.hpp"

namespace trellis::ragged_test {
namespace {

Matrices zeroed(const Matrices& matrices) {
  return mapped(matrices, [](int, int, int, double) { return 0.0; });
}

template <class From, class To, class Copy>
void check_copy(const Copy& copy) {
  for_each_case([&](unsigned seed, int margin) {
    const Matrices expected = random_matrices(seed);
    const Sample<double**, From> from(expected, seed % 2 == 0 ? margin : 0);
    const Sample<double**, To> to(zeroed(expected), margin);
    copy(to.view, from.view);
    EXPECT_TRUE(to.contents() == expected);
  });
}

template <class Layout>
class Copy : public testing::Test {};
TYPED_TEST_SUITE(Copy, Layouts);

TYPED_TEST(Copy, ReachesEveryLayout) {
  const auto copy = [](const auto& to, const auto& from) { deep_copy(Exec(), to, from); };
  check_copy<TypeParam, Left>(copy);
  check_copy<TypeParam, Right>(copy);
  check_copy<TypeParam, LayoutInterleaved>(copy);
  check_copy<TypeParam, LayoutIndirect>(copy);
}

template <class DeviceLayout, class HostLayout>
void check_round_trip() {
  check_copy<DeviceLayout, DeviceLayout>([](const auto& to, const auto& from) {
    const RaggedView<double**, HostLayout, Kokkos::HostSpace> host("host", from.shape());
    deep_copy(host, from);
    EXPECT_TRUE(to_vectors(host) == to_vectors(from));
    deep_copy(to, host);
  });
}

TYPED_TEST(Copy, GoesToTheHostAndBackInEveryLayout) {
  check_round_trip<TypeParam, Left>();
  check_round_trip<TypeParam, Right>();
  check_round_trip<TypeParam, LayoutInterleaved>();
}

// A build without a GPU has one memory space and would otherwise never take this route.
TYPED_TEST(Copy, ChangesLayoutAroundOneTransfer) {
  check_copy<TypeParam, LayoutInterleaved>([](const auto& to, const auto& from) {
    if (to.size() > 0) detail::copy_by_transfer<LayoutInterleaved>(Exec(), to, from);
  });
}

TYPED_TEST(Copy, BetweenOverlappingSubviewsShiftsTheBlocks) {
  Matrices blocks;
  std::mt19937 random(1);
  for (int b = 0; b < 3000; ++b) blocks.push_back({random_list(random, 5), random_list(random, 5)});
  const Sample<double**, TypeParam> a(blocks);
  deep_copy(Exec(), a.view, a.view);
  deep_copy(Exec(), subview(a.view, 1, 3000), subview(a.view, 0, 2999));
  std::copy_backward(blocks.begin(), blocks.end() - 1, blocks.end());
  EXPECT_TRUE(a.contents() == blocks);
}

TYPED_TEST(Copy, SetsEveryElement) {
  for_each_case([](unsigned seed, int margin) {
    const Matrices before = random_matrices(seed);
    const Sample<double**, TypeParam> a(before, margin);
    deep_copy(Exec(), a.view, 2.5);
    EXPECT_TRUE(a.contents() == mapped(before, [](int, int, int, double) { return 2.5; }));
  });
}

TYPED_TEST(Copy, RefusesAnotherShapeAndChangesNothing) {
  const Matrices before{{{1}}, {{2, 3}}};
  const Sample<double**, TypeParam> to(before, 0, "to");
  EXPECT_EQ(error_of([&] { deep_copy(Exec(), to.view, Sample<double**, Left>({{{4}}, {{5}, {6}}}).view); }),
            "trellis::deep_copy: block 1 has extents (1, 2) in \"to\" but (2, 1) in \"sample\"");
  EXPECT_EQ(error_of([&] { deep_copy(Exec(), to.view, Sample<double**, Left>(Matrices(3)).view); }),
            "trellis::deep_copy: the number of blocks is (2) in \"to\" but (3) in \"sample\"");
  EXPECT_EQ(to.contents(), before);
}

TYPED_TEST(Copy, ToAndFromAPaddedView) {
  for_each_case([](unsigned seed, int margin) {
    const Matrices expected = random_matrices(seed);
    const Sample<double**, TypeParam> from(expected, margin);
    const auto padded = to_padded(Exec(), from.view, 0.5);
    const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), padded);
    EXPECT_TRUE(mapped(expected, [&](int b, int i, int j, double) { return host(b, i, j); }) == expected);
    EXPECT_EQ(std::count(host.data(), host.data() + host.size(), 0.5), host.size() - from.view.size());

    const Sample<double**, TypeParam> to(zeroed(expected), margin);
    copy_from_padded(Exec(), to.view, padded);
    EXPECT_TRUE(to.contents() == expected);
  });
}

TEST(Padded, MustHaveRoomForEveryBlock) {
  const Sample<double**, Left> a({{{1}}, {{2, 3}}});
  const Kokkos::View<double***> narrow("narrow", 2, 1, 1);
  EXPECT_EQ(error_of([&] { copy_to_padded(Exec(), narrow, a.view); }),
            "trellis::copy_to_padded: block 1 of \"sample\" has extents (1, 2), too large for \"narrow\" with extents "
            "(2, 1, 1)");
  EXPECT_EQ(on_host(narrow), (List{0, 0}));
  EXPECT_THROW(copy_from_padded(Exec(), a.view, Kokkos::View<double***>("short", 1, 2, 2)), std::invalid_argument);
}

TYPED_TEST(Copy, PrintsRowByRow) {
  std::ostringstream text;
  const Sample<double**, TypeParam> a({{{1, 2}, {3, 4.5}}, {}}, 1, "a");
  text << a.view << a.view.shape();
  EXPECT_EQ(text.str(), "a: (2) blocks\n  (0) [[1, 2], [3, 4.5]]\n  (1) []\n[(2, 2), (0, 0)]");
}

TEST(Transpose, TheTeamKernelAgreesInEveryBuild) {
  check_copy<Left, Right>([](const auto& to, const auto& from) {
    detail::copy_blocks<Exec, detail::Worker::team>(Exec(), to.impl_blocks(), from.impl_const_blocks());
  });
}

TEST(Transpose, HandlesLargeBlocksOfAnyProportions) {
  const std::vector<int> rows{1, 5000, 3, 2, 4099, 64, 0, 2047, 45}, columns{5000, 1, 2, 3001, 5, 33, 9, 1, 45};
  const RaggedView<double**, Right, Kokkos::HostSpace> host("host", rows, columns);
  for (int i = 0; i < host.size(); ++i) host.data()[i] = i;
  const auto from = create_mirror_view_and_copy(Memory(), host);
  const RaggedView<double**, Left> to("to", from.shape());
  deep_copy(Exec(), to, from);
  EXPECT_TRUE(to_vectors(to) == to_vectors(host));
  deep_copy(to, -1.0);
  detail::copy_blocks<Exec, detail::Worker::team>(Exec(), to.impl_blocks(), from.impl_const_blocks());
  EXPECT_TRUE(to_vectors(to) == to_vectors(host));
}

TEST(Transpose, ReversesFourDimensions) {
  const std::vector<int> nx{3, 0, 70, 1}, ny{2, 5, 9, 1}, nz{4, 1, 11, 300};
  const RaggedView<int*** [5], Right, Kokkos::HostSpace> host("host", nx, ny, nz);
  for (int i = 0; i < host.size(); ++i) host.data()[i] = i;
  const auto point_major = create_mirror_view_and_copy(Memory(), host);
  const RaggedView<int*** [5], Left> variable_major("variable_major", point_major.shape());
  deep_copy(Exec(), variable_major, point_major);
  EXPECT_TRUE(to_vectors(variable_major) == to_vectors(host));
  deep_copy(variable_major, -1);
  detail::copy_blocks<Exec, detail::Worker::team>(Exec(), variable_major.impl_blocks(),
                                                  point_major.impl_const_blocks());
  EXPECT_TRUE(to_vectors(variable_major) == to_vectors(host));
}

template <int Words>
struct Record {
  int words[Words];
  bool operator==(const Record&) const = default;
};

template <int Words>
void check_records() {
  using Element = Record<Words>;
  const std::vector<int> rows{3, 0, 150, 1, 17}, columns{2, 4, 131, 9, 5};
  const RaggedView<Element**, Right, Kokkos::HostSpace> host("host", rows, columns);
  for (int i = 0; i < host.size(); ++i) {
    for (int w = 0; w < Words; ++w) host.data()[i].words[w] = 1 + i * Words + w;
  }
  const auto expected = to_vectors(host);
  const auto from = create_mirror_view_and_copy(Memory(), host);
  const RaggedView<Element**, Left> to("to", from.shape()), by_teams("by_teams", from.shape());
  const RaggedView<Element**, LayoutInterleaved> interleaved("interleaved", from.shape());
  deep_copy(Exec(), to, from);
  deep_copy(Exec(), interleaved, to);
  detail::copy_blocks<Exec, detail::Worker::team>(Exec(), by_teams.impl_blocks(), from.impl_const_blocks());
  EXPECT_TRUE(to_vectors(to) == expected);
  EXPECT_TRUE(to_vectors(interleaved) == expected);
  EXPECT_TRUE(to_vectors(by_teams) == expected);
}

// The kernels change above 16 bytes, and the host's tiles above a cache line.
TEST(Transpose, MovesStructsWhole) {
  check_records<3>();
  check_records<18>();
}

TEST(Subview, OfAnInterleavedViewHasItsNeighboursAmongItsValues) {
  const auto a = from_vectors<RaggedView<double*, LayoutInterleaved>>("a", {{1}, {2}, {3}});
  const List values = on_host(subview(a, 1, 2).values());
  EXPECT_EQ(List(values.begin(), values.begin() + 3), (List{1, 2, 3}));
}

TEST(Subview, TakesARangeOfAGridByBlockNumber) {
  const auto grid = from_vectors<RaggedView<double*, Outer<2>>>("grid", {{{1}, {2, 3}}, {{}, {4, 5, 6}}});
  const auto part = subview(grid, std::pair(1, 3));
  EXPECT_EQ(on_host(part.values()), (List{2, 3}));
  EXPECT_EQ(to_vectors(create_mirror_view_and_copy(Kokkos::HostSpace(), subview(part, 0, 1))), (Lists{{2, 3}}));
  EXPECT_EQ(error_of([&] { subview(grid, 2, 5); }),
            "trellis::subview: blocks [2, 5) are not a range within the 4 blocks of \"grid\"");
}

TEST(FromVectors, RefusesWhatIsNotRectangular) {
  EXPECT_EQ(error_of([] { from_vectors<RaggedView<double**>>("a", {{{1}}, {{1, 2}, {3}}}); }),
            "trellis::from_vectors: block 1 is not rectangular: dimension 1 has the lengths 2 and 1");
  EXPECT_EQ(error_of([] { from_vectors<RaggedView<double* [3]>>("a", {{}, {{1, 2}}}); }),
            "trellis::from_vectors: dimension 1 of block 1 has length 2, but the fixed extent is 3");
}

template <class Layout>
class Reshape : public testing::Test {};
TYPED_TEST_SUITE(Reshape, OwningLayouts);

TYPED_TEST(Reshape, ResizeKeepsWhatBothShapesHold) {
  for_each_case([](unsigned seed, int margin) {
    const Matrices before = random_matrices(seed);
    Matrices expected = zeroed(random_matrices((seed + 2) % seeds));
    const Sample<double**, TypeParam> original(before, margin);
    auto a = original.view;
    resize(Exec(), a, Sample<double**, Left>(expected).view.shape());
    for_each_entry(before, [&](int b, int i, int j, double value) {
      if (b < std::ssize(expected) && i < std::ssize(expected[b]) && j < std::ssize(expected[b][i])) {
        expected[b][i][j] = value;
      }
    });
    EXPECT_TRUE(to_vectors(a) == expected);
    EXPECT_EQ(a.label(), "sample");
    EXPECT_TRUE(original.contents() == before);
  });
}

TYPED_TEST(Reshape, ReallocReusesOnlyAnUnsharedAllocationThatFits) {
  using Sizes = std::vector<int>;
  auto a = from_vectors<RaggedView<double**, TypeParam>>("a", {{{1, 2}, {3, 4}}, {{5}}});
  const double* const first = a.data();
  realloc(Exec(), a, Sizes{1, 1}, Sizes{1, 2});
  EXPECT_EQ(a.data(), first);
  EXPECT_EQ(to_vectors(a), (Matrices{{{0}}, {{0, 0}}}));

  deep_copy(a, 9.0);
  EXPECT_EQ(error_of([&] { realloc(Exec(), a, Sizes{1}, Sizes{-1}); }),
            "trellis::realloc: extent 1 of block 0 is negative: -1");
  const auto shared = a;
  realloc(Exec(), a, Sizes{1}, Sizes{1});
  EXPECT_EQ(to_vectors(shared), (Matrices{{{9}}, {{9, 9}}}));
  realloc(Kokkos::WithoutInitializing, a, Shape<2>::uniform(2, 6, 6));
  EXPECT_EQ(a.size(), 72);
  EXPECT_EQ(a.label(), "a");
}

TEST(Resize, KeepsBlocksAtTheirOuterIndices) {
  using Grid = std::vector<Lists>;
  auto grid = from_vectors<RaggedView<double*, Outer<2>>>("grid", Grid{{{1}, {2, 3}}, {{4}, {5}}});
  resize(grid, Shape<1, Outer<2>>::uniform({2, 3}, 1));
  EXPECT_EQ(to_vectors(grid), (Grid{{{1}, {2}, {0}}, {{4}, {5}, {0}}}));
}

}  // namespace
}  // namespace trellis::ragged_test
