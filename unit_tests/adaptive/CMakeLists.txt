# These reach the solver through support/device_batch.hpp, so a GPU build leaves them to the host compiler.
add_library(trellis_adaptive_tests OBJECT subsets_test.cpp tiny_test.cpp)
target_link_libraries(trellis_adaptive_tests PRIVATE trellis_test_oracle)
trellis_configure_target(trellis_adaptive_tests BASIC_WARNINGS)

trellis_add_test(
  trellis-adaptive-tests
  SOURCES calls_test.cpp steps_test.cpp structure_test.cpp
  LIBRARIES trellis_adaptive_tests trellis_test_support)
trellis_test_on_portable(trellis-adaptive-tests --gtest_filter=Subsets*)

# Several systems are eliminated from both ends only if each has two threads.
add_test(NAME SubsetsOn8Threads COMMAND trellis-adaptive-tests --gtest_filter=Subsets.OfLong*/double)
set_tests_properties(SubsetsOn8Threads PROPERTIES ENVIRONMENT "OMP_NUM_THREADS=8;OMP_WAIT_POLICY=passive")

trellis_add_misuse_test(AdaptiveMisuse.DoesNotCompile adaptive_misuse trellis-adaptive-tests)
