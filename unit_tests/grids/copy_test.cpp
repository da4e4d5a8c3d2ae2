// A copy between a grid's arrays and a matrix of Trellis's own moves every block, and writes nothing else.

#include "grids/grid.hpp"

namespace trellis::test {
namespace {

void check_copies(const Point& extents, int n, int axis, const Storage& storage, Boundary boundary) {
  SCOPED_TRACE(testing::Message() << testing::PrintToString(extents) << ", n " << n << ", axis " << axis
                                  << ", fastest index " << storage.order[0]);
  const std::vector<Line> lines = lines_of(extents, axis);
  const Batch batch = Generator(Scalar{}).batch(Kind::random, sizes_on(lines, n), boundary);
  const BlockTridiagonal<double> own("own", make_structure(sizes_of(batch), boundary));
  assign(own, batch);

  const auto blank = [&] { return GridArray<double>("band", extents, n, n, storage); };
  const std::array bands{blank(), blank(), blank()};
  const std::array views{bands[0].view<double*****>(), bands[1].view<double*****>(), bands[2].view<double*****>()};
  const auto wrapped = wrap_grid<3>(views[0], views[1], views[2], axis, {.boundary = boundary});
  trellis::deep_copy(wrapped, own);
  for (int k = 0; k < 3; ++k) {
    const auto whole = [](const auto& view) { return to_vectors(Kokkos::View<double*>(view.data(), view.span())); };
    const GridArray<double> expected = band_on<double>(extents, n, storage, lines, batch, k - 1);
    EXPECT_TRUE(same_bits(whole(views[k]).values, whole(expected.view<double*****>()).values)) << "band " << k;
  }

  const BlockTridiagonal<double> back("back", own.structure());
  trellis::deep_copy(back, wrapped);
  int wrong = 0;
  for_each_pair(trellis::create_mirror_view_and_copy(Kokkos::HostSpace(), back), batch,
                [&](double element, Number a) { wrong += element == a.real() ? 0 : 1; });
  EXPECT_EQ(wrong, 0);
}

TEST(GridCopies, GoBothWaysAlongEachAxisInEachStorage) {
  for (const Boundary boundary : {Boundary::open, Boundary::periodic}) {
    for (int axis = 0; axis < 3; ++axis) {
      for (const Storage& storage : all_storages) {
        for (const Point& extents : {Point{9, 8, 17}, {257, 3, 1}, {2, 1, 258}})
          check_copies(extents, 1, axis, storage, boundary);
        check_copies({5, 33, 4}, 3, axis, storage, boundary);
      }
    }
  }
  check_copies({2100, 2, 1}, 1, 0, as_in_fortran, Boundary::open);
}

}  // namespace
}  // namespace trellis::test
