// What calls allocate, launch, transfer and fence, as Kokkos Tools sees it.
#include <trellis/ragged/elementwise.hpp>
#include <trellis/ragged/reduce.hpp>

#include "samples.hpp"
#include "support/events.hpp"

namespace trellis::ragged_test {
namespace {

using test::Events;
using test::events_of;
using test::Names;

std::vector<int> varied_extents() {
  std::vector<int> extents(1000);
  for (std::size_t b = 0; b < extents.size(); ++b) extents[b] = static_cast<int>(b % 7);
  return extents;
}

TEST(Tools, AUniformViewIsOneAllocation) {
  EXPECT_EQ(events_of([] { RaggedView<double**>("a", std::vector<int>(1000, 3), 4); }).allocations, Names{"a"});
}

TEST(Tools, ATableTakesEightBytesAndFourForEachExtent) {
  const auto extents = varied_extents();
  const Events seen = events_of([&] { Shape<2>(Exec(), extents, extents); });
  EXPECT_EQ(seen.allocations.front(), "trellis::Shape::table");
  EXPECT_NEAR(static_cast<double>(seen.host_bytes), 1000 * (8 + 4 * 2), 256);
}

TEST(Tools, ACopyInOneLayoutIsOneTransfer) {
  const RaggedView<double**> a("a", varied_extents(), 3);
  const auto host = create_mirror(a);
  const Events seen = events_of([&] { deep_copy(Exec(), a, host); });
  EXPECT_EQ(seen.transfers, 1);
  EXPECT_EQ(seen.allocations, Names{});
}

TEST(Tools, MirroringHostDataOnAnInstanceFencesNothingElse) {
  const Exec exec;
  const auto host = from_vectors<RaggedView<double*, Kokkos::HostSpace>>("host", {{1, 2}, {3}});
  RaggedView<double*> mirror;
  EXPECT_EQ(events_of([&] { mirror = create_mirror_view_and_copy(exec, host); }).global_fences, Names{});
  EXPECT_EQ(to_vectors(mirror), (Lists{{1, 2}, {3}}));
}

TEST(Tools, CallsOnAnInstanceLabelTheirKernelsAndFenceNothingElse) {
  const Exec exec;
  const auto extents = on_device(varied_extents());
  const Kokkos::View<double*> sums("sums", extents.size());
  RaggedView<double**> a;
  RaggedView<double**, Right> b;
  const Events seen = events_of([&] {
    a = {Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, "a"), extents, extents};
    b = {Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, "b"), a.shape()};
    deep_copy(exec, a, 1.0);
    deep_copy(exec, b, a);
    axpy(exec, 1.0, a, b);
    reduce_blocks(exec, b, sums);
  });
  Names expected{"trellis::fill", "trellis::deep_copy", "trellis::axpy", "trellis::reduce_blocks"};
  // On the host, the calling thread builds so small a shape.
  if (!detail::is_host_space<Exec>)
    expected.insert(expected.begin(), {"trellis::Shape::measure", "trellis::Shape::scan"});
  EXPECT_EQ(seen.kernels, expected);
  EXPECT_EQ(seen.global_fences, Names{});
  EXPECT_NE(events_of([&] { deep_copy(b, a); }).global_fences, Names{});
}

}  // namespace
}  // namespace trellis::ragged_test
