# The replacement of operator new stays with the host compiler in a GPU build.
add_library(trellis_test_heap OBJECT heap.cpp)
target_include_directories(trellis_test_heap PRIVATE ..)
trellis_configure_target(trellis_test_heap BASIC_WARNINGS)

find_package(Threads REQUIRED)
trellis_add_test(
  trellis-stress-tests
  SOURCES calls_test.cpp large_test.cpp small_calls_test.cpp spare_pool_test.cpp
  LIBRARIES trellis_test_heap trellis_test_support Threads::Threads)
target_include_directories(trellis-stress-tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
trellis_test_on_portable(trellis-stress-tests)
