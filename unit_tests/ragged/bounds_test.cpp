// Compiled with KOKKOS_ENABLE_DEBUG_BOUNDS_CHECK.
#include <gtest/gtest.h>

#include <trellis/ragged/view.hpp>
#include <vector>

namespace trellis::bounds_test {
namespace {

const char* const long_label = "a_label_of_more_than_24_characters";

TEST(BoundsDeathTest, NameTheLabelBlockIndexAndExtent) {
  const RaggedView<int* [2], Kokkos::HostSpace> a(long_label, std::vector<int>{3, 1});
  a(1, 0, 1) = 5;
  EXPECT_EQ(a.block(1)(0, 1), 5);
  EXPECT_DEATH(
      a(1, 1, 0),
      "\"a_label_of_more_than_24_characters\": index 1 is out of bounds for extent 1 in dimension 0 of block 1");
  EXPECT_DEATH(a(0, 0, -20), "index -20 is out of bounds for extent 2 in dimension 1 of block 0");
  EXPECT_DEATH(a.block(2), "block 2 is out of bounds for extent 2");
}

TEST(BoundsDeathTest, CheckEachOuterIndex) {
  const RaggedView<int*, Outer<2>, Kokkos::HostSpace> grid("grid", Shape<1, Outer<2>>::uniform({3, 2}, 1));
  EXPECT_DEATH(grid(0, 2, 0), "\"grid\": outer index 2 is out of bounds for extent 2 in dimension 1");
}

void write_past_a_block() {
  const RaggedView<int*> a("a", std::vector<int>{3, 1});
  Kokkos::parallel_for(1, KOKKOS_LAMBDA(int) { a(0, 3) = 1; });
  Kokkos::fence();
}

TEST(BoundsDeathTest, AreCheckedInKernels) {
  EXPECT_DEATH(write_past_a_block(), "\"a\": index 3 is out of bounds for extent 3 in dimension 0 of block 0");
}

}  // namespace
}  // namespace trellis::bounds_test
