# The suites named Kernel* reach every kernel family with little work: run those under tools that slow kernels down,
# as in `compute-sanitizer --tool racecheck trellis-tridiagonal-tests --gtest_filter='Kernel*'`.
trellis_add_test(
  trellis-tridiagonal-tests
  SOURCES faults_test.cpp interface_test.cpp misuse_test.cpp resources_test.cpp sizes_test.cpp stability_test.cpp
          vectors_test.cpp
  LIBRARIES trellis_test_support)
