#include <gtest/gtest.h>

#include <Kokkos_Core.hpp>

#include "support/smaller_card.hpp"

int main(int argc, char** argv) {
  // Forking a process that has OpenMP threads or a GPU context is unsafe, so death tests start the program afresh.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  testing::InitGoogleTest(&argc, argv);
  if (GTEST_FLAG_GET(list_tests)) return RUN_ALL_TESTS();

  const Kokkos::ScopeGuard kokkos(argc, argv);
  trellis::test::take_limits_of_smaller_card();
  return RUN_ALL_TESTS();
}
