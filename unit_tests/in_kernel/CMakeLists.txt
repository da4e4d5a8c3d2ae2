trellis_add_test(trellis-in-kernel-tests SOURCES in_kernel_test.cpp LIBRARIES trellis_test_support)

# A GPU build tests the real thing.
if(NOT Kokkos_ENABLE_CUDA AND NOT Kokkos_ENABLE_HIP)
  find_package(Threads REQUIRED)
  target_sources(trellis-in-kernel-tests PRIVATE wide_team_test.cpp)
  target_link_libraries(trellis-in-kernel-tests PRIVATE Threads::Threads)
endif()
