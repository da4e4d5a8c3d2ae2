// Ragged views and matrices in memory that both the host and a device reach, and allocations on an instance.
#include <gtest/gtest.h>

#include <trellis/interop/detail/numbering.hpp>
#include <trellis/ragged.hpp>
#include <trellis/tridiagonal.hpp>

#include "ragged/watched_space.hpp"

namespace trellis::test {

/// A GPU takes some hundredths of a second over it, and then writes `value`.
template <class T>
struct WriteLate {
  T* target;
  T value;
  KOKKOS_FUNCTION void operator()(int) const {
    double half = *target;
    for (int step = 0; step < 4'000'000; ++step) half = (half + value) / 2;
    *target = static_cast<T>(std::is_integral_v<T> ? half + 0.5 : half);
  }
};

template <class Memory>
struct Grid {
  Kokkos::View<double**, std::conditional_t<detail::is_host_space<Memory>, Kokkos::LayoutLeft, Kokkos::LayoutRight>,
               Memory>
      cells;
  static constexpr auto members() { return std::tuple(&Grid::cells); }
};

namespace {

const std::vector<std::vector<int>> sizes{{2, 1}, {3}};

template <class Space>
class Unified : public testing::Test {
 protected:
  using Exec = std::conditional_t<std::same_as<Space, WatchedSpace>, HostExec, Kokkos::DefaultExecutionSpace>;

  /// Whichever way it is asked for on the host, the mirror holds what the device was still writing to `entry`.
  template <class Source, class Read>
  void expect_mirrors_wait(const Source& source, double* entry, const Read& read) {
    double value = 0;
    const auto check = [&](const auto& target) {
      Kokkos::parallel_for("write late", Kokkos::RangePolicy<Exec>(0, 1), WriteLate<double>{entry, value += 1});
      EXPECT_DOUBLE_EQ(read(create_mirror_view_and_copy(target, source)), value);
      if (detail::is_host_space<Space>) return;
      EXPECT_NE(events_of([&] { create_mirror_view_and_copy(target, source); }).global_fences, Names{}) << value;
    };
    check(Kokkos::HostSpace());
    check(Space());
    check(HostExec());
    check(Kokkos::view_alloc(HostExec()));
    check(Kokkos::view_alloc(HostExec(), Kokkos::HostSpace()));
  }
};

using Spaces = testing::Types<
#ifdef KOKKOS_HAS_SHARED_SPACE
    Kokkos::SharedSpace,
#endif
#ifdef KOKKOS_HAS_SHARED_HOST_PINNED_SPACE
    Kokkos::SharedHostPinnedSpace,
#endif
    WatchedSpace>;
TYPED_TEST_SUITE(Unified, Spaces);

TYPED_TEST(Unified, TheMirrorOfAViewWaitsForTheDevice) {
  const RaggedView<double*, TypeParam> a("a", sizes[0]);
  this->expect_mirrors_wait(a, a.data(), [](const auto& mirror) { return mirror(0, 0); });
}

TYPED_TEST(Unified, TheMirrorOfAMatrixWaitsForTheDevice) {
  const auto read = [](const auto& mirror) { return mirror.diagonal(0, 0)(0, 0); };
  const BlockTridiagonal<double, Kokkos::LayoutLeft, TypeParam> A("A", make_structure(HostExec(), sizes));
  this->expect_mirrors_wait(A, A.diagonal_blocks().data(), read);
  this->expect_mirrors_wait(wrap_matrix(A.structure(), A.lower_blocks(), A.diagonal_blocks(), A.upper_blocks()),
                            A.diagonal_blocks().data(), read);
}

TYPED_TEST(Unified, NestedVectorsWaitForTheDevice) {
  const auto a = from_vectors<RaggedView<double*, TypeParam>>("a", {{1, 2}, {3}});
  Kokkos::parallel_for("write late", Kokkos::RangePolicy<typename TestFixture::Exec>(0, 1),
                       WriteLate<double>{a.data(), 1e-3});
  EXPECT_DOUBLE_EQ(to_vectors(a)[0][0], 1e-3);
}

TYPED_TEST(Unified, SizesFlagsAndCellsAreReadOnceTheyAreWritten) {
  const typename TestFixture::Exec exec;
  const Kokkos::View<int*, TypeParam> list("list", 2);
  const auto with_second = [&](int value) -> const Kokkos::View<int*, TypeParam>& {
    Kokkos::parallel_for("write late", Kokkos::RangePolicy(exec, 0, 1), WriteLate<int>{list.data() + 1, value});
    return list;
  };
  EXPECT_EQ(make_subset(exec, with_second(1)).size(), 1);
  EXPECT_EQ(make_structure(exec, with_second(2)).block_size(0, 1), 2);
  RaggedView<int*, TypeParam> a(Kokkos::view_alloc(exec, "a"), with_second(3));
  EXPECT_EQ(a.extent(1, 0), 3);
  EXPECT_EQ((RaggedView<int*, Kokkos::HostSpace>("on the host", with_second(4)).extent(1, 0)), 4);
  fill_buckets(exec, a, {3}, with_second(2));
  EXPECT_EQ(to_vectors(a), (std::vector<std::vector<int>>{{0}, {}, {1}}));
}

TYPED_TEST(Unified, ASteadyStateIsFoundWhereTheMemoryBelongs) {
  namespace tools = Kokkos::Tools::Experimental;
  using Exec = typename TestFixture::Exec;
  const BlockTridiagonal<double, Kokkos::LayoutLeft, TypeParam> R("R", make_structure(HostExec(), sizes));
  const Kokkos::View<double*, TypeParam> n("n", 6);
  deep_copy(R, 1.0);
  const Events seen = events_of([&] { steady_state(Exec(), R, n).throw_if_failed(); });
  ASSERT_FALSE(seen.kernels.empty());
  for (const auto instance : seen.kernel_instances) EXPECT_EQ(instance, tools::device_id(Exec()));
  for (int k = 0; k < 6; ++k) EXPECT_NEAR(n(k), 1.0 / 3, 1e-15);
}

TYPED_TEST(Unified, ACopyFromTheHostRunsWhereTheMemoryBelongs) {
  namespace tools = Kokkos::Tools::Experimental;
  const Kokkos::View<double***, TypeParam> lower("lower", 3, 5, 5);
  const Kokkos::View<double***, TypeParam> diagonal("diagonal", 3, 5, 5);
  const Kokkos::View<double***, TypeParam> upper("upper", 3, 5, 5);
  const auto wrapped = wrap_matrix(lower, diagonal, upper);
  const auto host = create_mirror(Kokkos::HostSpace(), wrapped);
  deep_copy(host, 2.0);
  host.upper(0, 1)(4, 3) = 7;

  const Events seen = events_of([&] { deep_copy(wrapped, host); });
  ASSERT_EQ(seen.kernels, Names{"trellis::deep_copy::matrix"});
  EXPECT_EQ(tools::identifier_from_devid(seen.kernel_instances[0]).type,
            tools::identifier_from_devid(tools::device_id(typename TypeParam::execution_space())).type);
  EXPECT_EQ(upper(1, 4, 3), 7);
  EXPECT_EQ(diagonal(2, 4, 4), 2);
  EXPECT_EQ(lower(0, 0, 0), 0);
}

TEST(Instance, IsGivenToEveryAllocation) {
  const HostExec exec;
  const auto on_instance = WatchedSpace::allocates_on_instance;
  const auto structure = make_structure(exec, sizes);
  const BlockTridiagonal<double, Kokkos::LayoutLeft, Kokkos::HostSpace> host("host", structure);
  using Matrix = decltype(host)::mirror_type<WatchedSpace>;
  const Matrix A("A", structure);
  const auto wrapped = wrap_matrix(A.structure(), A.lower_blocks(), A.diagonal_blocks(), A.upper_blocks());
  const auto numbering = detail::make_numbering(structure, detail::rows_in_order(6), 6);
  Grid<WatchedSpace> grid{decltype(grid.cells)("cells", 2, 3)};
  const Grid<Kokkos::HostSpace> host_grid = create_mirror(grid);

  EXPECT_TRUE(on_instance([&] { Structure<WatchedSpace>(exec, structure); }));
  EXPECT_TRUE(on_instance([&] { Matrix(Kokkos::view_alloc(exec, "B"), structure); }));
  EXPECT_TRUE(on_instance([&] { create_mirror_view_and_copy(Kokkos::view_alloc(exec, WatchedSpace()), host); }));
  EXPECT_TRUE(on_instance([&] { deep_copy(exec, wrapped, A); }));
  EXPECT_TRUE(on_instance([&] { deep_copy(exec, grid, host_grid); }));
  EXPECT_TRUE(on_instance([&] { detail::fetched<WatchedSpace>(exec, numbering); }));
  Matrix resized;
  RaggedView<int*, WatchedSpace> buckets;
  const Kokkos::View<int*, Kokkos::HostSpace> cells("cells", 5);
  EXPECT_TRUE(on_instance([&] { trellis::realloc(exec, resized, structure); }));
  EXPECT_TRUE(on_instance([&] { fill_buckets(exec, buckets, {2}, cells); }));
  EXPECT_FALSE(on_instance([&] { Matrix("B", structure); }));
}

}  // namespace
}  // namespace trellis::test
