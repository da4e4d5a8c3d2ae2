# The suites named Kernel* reach every kernel family with little work: run those under tools that slow kernels down,
# as in `compute-sanitizer --tool racecheck trellis-tridiagonal-tests --gtest_filter='Kernel*'`.

# These reach the solver through support/device_batch.hpp, so a GPU build leaves them to the host compiler.
add_library(trellis_numerical_tests OBJECT faults_test.cpp sizes_test.cpp stability_test.cpp vectors_test.cpp)
target_sources(trellis_numerical_tests PRIVATE crossed_test.cpp operations_test.cpp refinement_test.cpp
                                               single_factors_test.cpp)
target_link_libraries(trellis_numerical_tests PRIVATE trellis_test_oracle)
trellis_configure_target(trellis_numerical_tests BASIC_WARNINGS)

trellis_add_test(
  trellis-tridiagonal-tests
  SOURCES interface_test.cpp interleaved_test.cpp misuse_test.cpp resources_test.cpp
  LIBRARIES trellis_numerical_tests trellis_test_support)
target_sources(trellis-tridiagonal-tests PRIVATE operation_calls_test.cpp)

# An odd number of threads shares large systems unevenly, and more than some batches have systems.
add_test(NAME ThreeThreads COMMAND trellis-tridiagonal-tests --gtest_filter=*FewSystems*/double:KernelSizes*/double)
set_tests_properties(ThreeThreads PROPERTIES ENVIRONMENT "OMP_NUM_THREADS=3;OMP_WAIT_POLICY=passive")

target_sources(trellis-tridiagonal-tests PRIVATE backends_test.cpp regions_test.cpp)
set_source_files_properties(backends_test.cpp PROPERTIES COMPILE_DEFINITIONS
                                                         TRELLIS_DEFAULT_BACKEND="${trellis_default_backend}")
trellis_test_on_portable(trellis-tridiagonal-tests)
