# None of this needs Kokkos, so it stays with the host compiler in a GPU build.
add_library(
  trellis_interop OBJECT
  host_matrix.cpp
  level_sets.cpp
  line_reader.cpp
  matrix_market_entries.cpp
  matrix_market_header.cpp
  matrix_market_read.cpp
  matrix_market_write.cpp
  memory.cpp
  ordering.cpp
  other_formats.cpp)
target_include_directories(trellis_interop PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
set_target_properties(trellis_interop PROPERTIES POSITION_INDEPENDENT_CODE ON)
trellis_configure_target(trellis_interop)

include(CheckCXXSourceCompiles)
set(CMAKE_CXX_STANDARD 20)
check_cxx_source_compiles(
  "#include <charconv>
   int main(int, char** text) { double x = 0; return std::from_chars(*text, *text + 1, x).ptr == *text; }"
  TRELLIS_HAS_FROM_CHARS_DOUBLE)
if(NOT TRELLIS_HAS_FROM_CHARS_DOUBLE)
  find_package(FastFloat CONFIG QUIET)
  if(NOT TARGET FastFloat::fast_float)
    message(FATAL_ERROR "Trellis: this standard library has no std::from_chars for double. "
                        "Install fast_float (Debian: libfast-float-dev), or set FastFloat_ROOT to its prefix.")
  endif()
  target_link_libraries(trellis_interop PRIVATE FastFloat::fast_float)
  target_compile_definitions(trellis_interop PRIVATE TRELLIS_USE_FAST_FLOAT)
endif()

target_sources(trellis PRIVATE $<TARGET_OBJECTS:trellis_interop>)
