# The oracle's loops take much of the solver tests' time, so they are worth optimising. They need no Kokkos.
add_library(trellis_test_oracle OBJECT batch.cpp dense.cpp generators.cpp oracle.cpp paths.cpp)
target_include_directories(trellis_test_oracle PUBLIC .. ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(trellis_test_oracle PUBLIC GTest::gtest)
set_source_files_properties(batch.cpp dense.cpp generators.cpp oracle.cpp PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O2>)
trellis_configure_target(trellis_test_oracle BASIC_WARNINGS)

add_library(trellis_test_support STATIC device_batch.cpp)
target_link_libraries(trellis_test_support PUBLIC trellis_test_oracle Trellis::trellis)
trellis_configure_target(trellis_test_support BASIC_WARNINGS)
