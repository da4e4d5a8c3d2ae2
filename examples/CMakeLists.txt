# The examples are part of Trellis's own build, and also a project by themselves that uses an installed Trellis:
#
#   cmake -S examples -B build/examples -DCMAKE_PREFIX_PATH=dir
#   cmake --build build/examples && ctest --test-dir build/examples
cmake_minimum_required(VERSION 3.25)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build")
  project(TrellisExamples LANGUAGES CXX)
  set(CMAKE_CXX_EXTENSIONS OFF)
  enable_testing()

  find_package(Trellis 0.1 REQUIRED COMPONENTS ragged tridiagonal OPTIONAL_COMPONENTS distributed)
  find_package(KokkosKernels CONFIG QUIET HINTS ${Kokkos_DIR}/../../..)

  # Trellis's own build adds its warnings through this function. A project that uses Trellis needs nothing of the kind.
  function(trellis_configure_target target)
  endfunction()
endif()

# Each example checks its own result, and exits with a non-zero status if that is wrong.
function(trellis_add_solver_example name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE Trellis::trellis)
  trellis_configure_target(${name})
  add_test(NAME ${name} COMMAND ${name})
endfunction()

trellis_add_solver_example(trellis-demo level_populations.cpp)
trellis_add_solver_example(trellis-quick-start quick_start.cpp)
trellis_add_solver_example(trellis-steady-populations steady_populations.cpp)
trellis_add_solver_example(trellis-adi-lines adi_lines.cpp)
trellis_add_solver_example(trellis-compact-derivative compact_derivative.cpp)
trellis_add_solver_example(trellis-grid-steps grid_steps.cpp)
trellis_add_solver_example(trellis-adaptive-kinetics adaptive_kinetics.cpp)
trellis_add_solver_example(trellis-kalman-smoother kalman_smoother.cpp)
trellis_add_solver_example(trellis-wire-transmission wire_transmission.cpp)

add_subdirectory(ragged)
add_subdirectory(tutorial)
if(TARGET Trellis::distributed)
  add_subdirectory(distributed)
endif()

if(TARGET Kokkos::kokkoskernels)
  trellis_add_solver_example(trellis-line-preconditioner line_preconditioner.cpp)
  target_link_libraries(trellis-line-preconditioner PRIVATE Kokkos::kokkoskernels)
elseif(COMMAND trellis_skip_without_kernels)
  trellis_skip_without_kernels(trellis-line-preconditioner)
else()
  message(STATUS "trellis-line-preconditioner is left out. For it, set KokkosKernels_ROOT.")
endif()

# Against an installed Trellis, each of these folders is a project of its own.
if(NOT CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  add_subdirectory(c)
  if(TARGET Trellis::fortran)
    add_subdirectory(fortran)
  endif()
endif()
