trellis_part_option(TRELLIS_BUILD_DISTRIBUTED "Build Trellis::distributed, for systems that span MPI ranks")
if(NOT TRELLIS_BUILD_DISTRIBUTED)
  return()
endif()
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI 3.0 QUIET COMPONENTS CXX GLOBAL)
if(NOT MPI_CXX_FOUND)
  # FindMPI defines its target even when it fails, so this asks for one that is not there.
  trellis_resolve_part(TRELLIS_BUILD_DISTRIBUTED "Install MPI (Debian: libopenmpi-dev and openmpi-bin)." MPI)
  return()
endif()

trellis_add_part(trellis_messages communicator.cpp end_sweep.cpp holdings.cpp level_steps.cpp peers.cpp ranges.cpp routes.cpp
                 separators.cpp)
trellis_add_part(trellis_spread KOKKOS pipeline.cpp tree.cpp collector.cpp compiled.cpp halo.cpp lines.cpp method.cpp slices.cpp)
target_compile_definitions(trellis_messages PRIVATE TRELLIS_DEVICE_IS_${trellis_device})
target_link_libraries(trellis_messages PRIVATE MPI::MPI_CXX)
target_link_libraries(trellis_spread PRIVATE MPI::MPI_CXX)

add_library(trellis_distributed $<TARGET_OBJECTS:trellis_spread> $<TARGET_OBJECTS:trellis_messages>)
add_library(Trellis::distributed ALIAS trellis_distributed)
target_link_libraries(trellis_distributed PUBLIC trellis MPI::MPI_CXX)
trellis_configure_target(trellis_distributed)
set_target_properties(trellis_distributed PROPERTIES EXPORT_NAME distributed)
