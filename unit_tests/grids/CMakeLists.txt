trellis_add_test(
  trellis-grid-tests
  SOURCES grid_test.cpp copy_test.cpp each_test.cpp fused_test.cpp misuse_test.cpp
  LIBRARIES trellis_test_support)
target_include_directories(trellis-grid-tests PRIVATE ${PROJECT_SOURCE_DIR}/perf_tests)
trellis_test_on_portable(trellis-grid-tests)
