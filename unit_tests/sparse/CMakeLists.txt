if(TARGET Kokkos::kokkoskernels)
  trellis_add_test(
    trellis-sparse-tests
    SOURCES sparse_test.cpp
    LIBRARIES trellis_test_support Kokkos::kokkoskernels)
else()
  trellis_skip_without_kernels(trellis-sparse-tests)
endif()
