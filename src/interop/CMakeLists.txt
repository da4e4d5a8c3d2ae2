# None of this needs Kokkos, so it stays with the host compiler in a GPU build.
add_library(
  trellis_interop OBJECT
  host_matrix.cpp
  level_sets.cpp
  line_reader.cpp
  matrix_market_header.cpp
  matrix_market_read.cpp
  matrix_market_write.cpp
  memory.cpp
  ordering.cpp)
target_include_directories(trellis_interop PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
set_target_properties(trellis_interop PROPERTIES POSITION_INDEPENDENT_CODE ON)
trellis_configure_target(trellis_interop)

target_sources(trellis PRIVATE $<TARGET_OBJECTS:trellis_interop>)
