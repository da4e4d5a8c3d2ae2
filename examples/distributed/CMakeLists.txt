add_executable(trellis-grid-lines grid_lines.cpp)
target_link_libraries(trellis-grid-lines PRIVATE Trellis::distributed MPI::MPI_CXX)
if(COMMAND trellis_configure_target)
  trellis_configure_target(trellis-grid-lines)
endif()

include(mpi_test.cmake)
trellis_add_mpi_test(trellis-grid-lines 6 trellis-grid-lines)
