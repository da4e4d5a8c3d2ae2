trellis_add_test(trellis-in-kernel-tests SOURCES in_kernel_test.cpp LIBRARIES trellis_test_support)

# As a user would build it.
trellis_add_test(trellis-in-kernel-fast-math-tests SOURCES fast_math_test.cpp LIBRARIES Trellis::ragged)
set_source_files_properties(fast_math_test.cpp PROPERTIES COMPILE_OPTIONS "$<$<NOT:$<CONFIG:Debug>>:-O3>;-ffast-math")
target_link_options(trellis-in-kernel-fast-math-tests PRIVATE -ffast-math)

# A GPU build tests the real thing.
if(NOT Kokkos_ENABLE_CUDA AND NOT Kokkos_ENABLE_HIP)
  find_package(Threads REQUIRED)
  target_sources(trellis-in-kernel-tests PRIVATE wide_team_test.cpp)
  target_link_libraries(trellis-in-kernel-tests PRIVATE Threads::Threads)
endif()
