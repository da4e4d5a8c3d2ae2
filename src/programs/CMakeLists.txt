if(TRELLIS_DOUBLE_ONLY)
  message(STATUS "Trellis: trellis-solve is left out, since it needs complex numbers.")
  return()
endif()

find_package(CLI11 CONFIG QUIET)
if(NOT TARGET CLI11::CLI11)
  message(STATUS "Trellis: trellis-solve is left out. For it, install CLI11 (Debian: libcli11-dev).")
  return()
endif()

# The command line and the printing need no Kokkos, so they stay with the host compiler in a GPU build.
add_library(trellis_solve_text OBJECT condition.cpp options.cpp right_hand_sides.cpp summary.cpp)
target_include_directories(trellis_solve_text PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(trellis_solve_text PRIVATE TRELLIS_PROGRAM_VERSION="${PROJECT_VERSION}")
# Optimising CLI11 takes far longer than it will ever run.
set_source_files_properties(options.cpp PROPERTIES COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU,Clang>:-O0>)
target_link_libraries(trellis_solve_text PRIVATE CLI11::CLI11)
trellis_configure_target(trellis_solve_text)

add_executable(trellis-solve main.cpp)
target_link_libraries(trellis-solve PRIVATE trellis_solve_text Trellis::trellis)
trellis_configure_target(trellis-solve)
