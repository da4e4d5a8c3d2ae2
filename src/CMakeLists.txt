add_subdirectory(host)

# These need no Kokkos, so the host compiler builds them under every back end.
add_library(
  trellis_control OBJECT solver/both_ends.cpp solver/checks.cpp solver/extents.cpp solver/order.cpp solver/packed.cpp
                         solver/plan.cpp solver/report.cpp solver/segments.cpp solver/wrap_checks.cpp)
target_include_directories(trellis_control PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
trellis_configure_target(trellis_control)

# The methods include Kokkos only in a GPU build, to launch their kernels. The emulated GPU links them too.
add_library(
  trellis_methods OBJECT solver/direct.cpp solver/equilibrated.cpp solver/fold.cpp solver/levels.cpp solver/method.cpp
                         solver/periodic.cpp solver/questions.cpp solver/reduction.cpp solver/scalar_levels.cpp)
target_include_directories(trellis_methods PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(trellis_methods PRIVATE trellis_ragged)
trellis_configure_target(trellis_methods)

add_library(trellis solver/compiled.cpp solver/steady_state.cpp $<TARGET_OBJECTS:trellis_control>
                    $<TARGET_OBJECTS:trellis_methods> $<TARGET_OBJECTS:trellis_host>)
add_library(Trellis::trellis ALIAS trellis)
target_include_directories(trellis PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(trellis PUBLIC trellis_ragged)
trellis_configure_target(trellis)
set_target_properties(trellis trellis_control trellis_methods trellis_host PROPERTIES POSITION_INDEPENDENT_CODE ON)

if(Kokkos_ENABLE_CUDA OR Kokkos_ENABLE_HIP)
  target_sources(trellis PRIVATE device/kernels_float.cpp device/kernels_double.cpp device/kernels_complex_float.cpp
                                 device/kernels_complex_double.cpp)
endif()

add_subdirectory(interop)
add_subdirectory(programs)
add_subdirectory(distributed)
