add_subdirectory(backends/cpu)

# These need no Kokkos, so the host compiler builds them under every back end.
add_library(
  trellis_control OBJECT methods/partitioned/both_ends.cpp api/checks.cpp api/extents.cpp methods/order.cpp storage/packed.cpp
                         storage/plan.cpp api/report.cpp methods/partitioned/segments.cpp api/wrap_checks.cpp)
target_include_directories(trellis_control PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
trellis_configure_target(trellis_control)

# The methods include Kokkos only in a GPU build, to launch their kernels. The emulated GPU links them too.
add_library(
  trellis_methods OBJECT methods/direct/direct.cpp methods/equilibrated/equilibrated.cpp methods/periodic/fold.cpp methods/partitioned/levels.cpp methods/method.cpp
                         methods/periodic/periodic.cpp operations/operations.cpp methods/partitioned/reduction.cpp methods/partitioned/scalar_levels.cpp)
target_include_directories(trellis_methods PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(trellis_methods PRIVATE trellis_ragged)
trellis_configure_target(trellis_methods)

add_library(trellis api/compiled.cpp steady_state/steady_state.cpp $<TARGET_OBJECTS:trellis_control>
                    $<TARGET_OBJECTS:trellis_methods> $<TARGET_OBJECTS:trellis_host>)
add_library(Trellis::trellis ALIAS trellis)
target_include_directories(trellis PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(trellis PUBLIC trellis_ragged)
trellis_configure_target(trellis)
set_target_properties(trellis trellis_control trellis_methods trellis_host PROPERTIES POSITION_INDEPENDENT_CODE ON)

if(Kokkos_ENABLE_CUDA OR Kokkos_ENABLE_HIP)
  target_sources(trellis PRIVATE backends/gpu/kernels_float.cpp backends/gpu/kernels_double.cpp backends/gpu/kernels_complex_float.cpp
                                 backends/gpu/kernels_complex_double.cpp)
endif()

add_subdirectory(interop)
add_subdirectory(programs)
add_subdirectory(distributed)
