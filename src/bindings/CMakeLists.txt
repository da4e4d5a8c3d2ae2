# The interfaces for other languages. All three stand on core/, and share the handles and statuses of <trellis.h>.

# trellis_add_binding(<target> <name in the package> <source or object>...)
function(trellis_add_binding target name)
  add_library(${target} ${ARGN})
  add_library(Trellis::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                 $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endfunction()

# These files only pass arguments on, so time spent in optimising them is lost.
set(trellis_light_optimisation $<$<AND:$<NOT:$<CONFIG:Debug>>,$<CXX_COMPILER_ID:GNU,Clang>>:-O1>)

trellis_add_part(trellis_c_kokkos KOKKOS core/one_rank.cpp core/lifetime.cpp core/spaces.cpp core/staging.cpp)
set_source_files_properties(core/one_rank.cpp mpi/many_ranks.cpp PROPERTIES COMPILE_OPTIONS
                                                                            "${trellis_light_optimisation}")
trellis_add_part(trellis_c_calls c/arrays.cpp c/general.cpp c/solving.cpp core/handles.cpp core/operands.cpp
                 core/options.cpp core/status.cpp)
target_compile_definitions(trellis_c_calls PRIVATE TRELLIS_VERSION="${PROJECT_VERSION}")

trellis_add_binding(trellis_c c $<TARGET_OBJECTS:trellis_c_kokkos> $<TARGET_OBJECTS:trellis_c_calls>)
target_link_libraries(trellis_c PRIVATE trellis ${CMAKE_THREAD_LIBS_INIT})

if(TARGET trellis_distributed)
  trellis_add_part(trellis_c_ranks KOKKOS mpi/many_ranks.cpp)
  target_link_libraries(trellis_c_ranks PRIVATE MPI::MPI_CXX)
  trellis_add_binding(trellis_c_mpi c_mpi $<TARGET_OBJECTS:trellis_c_ranks>)
  target_link_libraries(trellis_c_mpi PUBLIC trellis_c PRIVATE trellis_distributed)
endif()

if(TRELLIS_BUILD_FORTRAN)
  add_subdirectory(fortran)
endif()
if(TRELLIS_BUILD_PYTHON)
  add_subdirectory(python)
endif()
