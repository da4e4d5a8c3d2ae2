trellis_add_test(
  ragged_test
  SOURCES view_test.cpp copy_test.cpp algorithm_test.cpp structure_test.cpp tools_test.cpp regions_test.cpp
          limits_test.cpp rebuilding_test.cpp
  LIBRARIES Trellis::ragged)

trellis_add_test(ragged_bounds_test SOURCES bounds_test.cpp LIBRARIES Trellis::ragged)
# Defined as nothing, like the macro of a Kokkos that was built with the option.
target_compile_definitions(ragged_bounds_test PRIVATE KOKKOS_ENABLE_DEBUG_BOUNDS_CHECK=)
# GCC warns of the check in Kokkos's own constructor of a View of rank 0, which every reduction calls.
target_compile_options(ragged_bounds_test PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)

trellis_add_test(ragged_fast_math_test SOURCES fast_math_test.cpp LIBRARIES Trellis::ragged)
# As a user would build it. Linking with the flag also sets the processor to flush subnormal numbers to zero.
set_source_files_properties(fast_math_test.cpp PROPERTIES COMPILE_OPTIONS "$<$<NOT:$<CONFIG:Debug>>:-O3>;-ffast-math")
target_link_options(ragged_fast_math_test PRIVATE -ffast-math)

trellis_add_misuse_test(Misuse.DoesNotCompile ragged_misuse ragged_test)
