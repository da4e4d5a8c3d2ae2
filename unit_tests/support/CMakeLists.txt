# The oracle's loops take most of the solver tests' time, so they are worth optimising. They need no Kokkos.
add_library(trellis_test_oracle OBJECT batch.cpp generators.cpp oracle.cpp)
target_include_directories(trellis_test_oracle PRIVATE ..)
target_compile_options(trellis_test_oracle PRIVATE $<$<CONFIG:Release>:-O2>)
trellis_configure_target(trellis_test_oracle BASIC_WARNINGS)

add_library(trellis_test_support STATIC device_batch.cpp paths.cpp $<TARGET_OBJECTS:trellis_test_oracle>)
target_include_directories(trellis_test_support PUBLIC ..)
target_link_libraries(trellis_test_support PUBLIC Trellis::trellis GTest::gtest)
trellis_configure_target(trellis_test_support BASIC_WARNINGS)
