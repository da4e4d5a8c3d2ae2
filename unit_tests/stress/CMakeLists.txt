# The replacement of operator new stays with the host compiler in a GPU build.
add_library(trellis_test_heap OBJECT heap.cpp)
target_include_directories(trellis_test_heap PRIVATE ..)
trellis_configure_target(trellis_test_heap BASIC_WARNINGS)

find_package(Threads REQUIRED)
trellis_add_test(
  trellis-stress-tests
  SOURCES calls_test.cpp large_test.cpp small_calls_test.cpp
  LIBRARIES trellis_test_heap trellis_test_support Threads::Threads)
trellis_test_on_portable(trellis-stress-tests)
