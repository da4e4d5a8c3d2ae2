trellis_add_test(
  trellis-wrapping-tests
  SOURCES wrapping_test.cpp misuse_test.cpp overlap_test.cpp regions_test.cpp memory_test.cpp moved_test.cpp
  LIBRARIES trellis_test_support)
target_include_directories(trellis-wrapping-tests PRIVATE ${PROJECT_SOURCE_DIR}/src)

trellis_add_misuse_test(WrappingMisuse.DoesNotCompile wrapping_misuse trellis-wrapping-tests)

if(TARGET Trellis::distributed)
  trellis_add_test(trellis-distributed-part-tests SOURCES distributed_test.cpp LIBRARIES Trellis::distributed)
endif()
trellis_test_on_portable(trellis-wrapping-tests)
