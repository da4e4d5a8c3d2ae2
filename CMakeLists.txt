cmake_minimum_required(VERSION 3.25)
project(
  Trellis
  VERSION 0.1.0
  DESCRIPTION "Ragged views and batched block-tridiagonal solvers on Kokkos"
  LANGUAGES CXX)

set(TRELLIS_OLDEST_KOKKOS 4.5)
include(GNUInstallDirs)
include(cmake/TrellisDependencies.cmake)

option(TRELLIS_NATIVE_ARCH "Compile for this machine's processor alone, which takes less time" OFF)
option(TRELLIS_DOUBLE_ONLY "Compile the solver for double alone, in a third of the time" OFF)
option(TRELLIS_WERROR "Treat compiler warnings as errors" OFF)
option(TRELLIS_CCACHE "Compile through ccache if it is installed" ON)
option(TRELLIS_DOWNLOAD_KOKKOS "Unpack Debian's Kokkos and Kokkos Kernels where none is found" OFF)
option(TRELLIS_INSTALL "Add the install rules" ${PROJECT_IS_TOP_LEVEL})
option(TRELLIS_BUILD_EXAMPLES "Build the examples, among them trellis-demo" ${PROJECT_IS_TOP_LEVEL})
option(TRELLIS_BUILD_PYTHON "Build the Python package's extension, as pip does" OFF)
trellis_part_option(TRELLIS_BUILD_FORTRAN "Build the Fortran module")
trellis_part_option(TRELLIS_BUILD_TESTS "Build the tests")
trellis_part_option(TRELLIS_BUILD_BENCHMARKS "Offer the target trellis-bench")

if(TRELLIS_DOUBLE_ONLY)
  foreach(part IN ITEMS TRELLIS_BUILD_TESTS TRELLIS_BUILD_BENCHMARKS)
    if(${part} AND NOT ${part} STREQUAL "AUTO")
      message(FATAL_ERROR "${part} needs all four scalars. Turn TRELLIS_DOUBLE_ONLY off, or use another build folder.")
    endif()
    set(${part} OFF)
  endforeach()
endif()

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
  endif()
  set(CMAKE_CXX_EXTENSIONS OFF)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
endif()

trellis_find_fortran()
if(TRELLIS_BUILD_EXAMPLES OR TRELLIS_BUILD_TESTS)
  enable_language(C)
endif()
trellis_find_kokkos()
find_package(Threads REQUIRED)
include(cmake/TrellisCompiler.cmake)

add_library(trellis_ragged INTERFACE)
add_library(Trellis::ragged ALIAS trellis_ragged)
set_target_properties(trellis_ragged PROPERTIES EXPORT_NAME ragged)
target_compile_features(trellis_ragged INTERFACE cxx_std_20)
target_include_directories(trellis_ragged INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(trellis_ragged INTERFACE Kokkos::kokkos)

if(TRELLIS_BUILD_TESTS)
  find_package(GTest QUIET)
  trellis_resolve_part(TRELLIS_BUILD_TESTS "Install GoogleTest (Debian: libgtest-dev)." GTest::gtest)
endif()
if(TRELLIS_BUILD_TESTS)
  enable_testing()
endif()

if(TRELLIS_BUILD_BENCHMARKS OR TRELLIS_BUILD_TESTS OR TRELLIS_BUILD_EXAMPLES)
  trellis_find_kokkos_kernels()
endif()

if(TRELLIS_BUILD_BENCHMARKS)
  find_package(benchmark CONFIG QUIET)
  trellis_resolve_part(
    TRELLIS_BUILD_BENCHMARKS
    "Install Google Benchmark (Debian: libbenchmark-dev) and Kokkos Kernels (set KokkosKernels_ROOT to its prefix)."
    benchmark::benchmark Kokkos::kokkoskernels)
endif()

add_subdirectory(src)
# A parent project builds the library that it links, and trellis-solve only to install it.
if(NOT PROJECT_IS_TOP_LEVEL AND NOT TRELLIS_INSTALL)
  set_property(DIRECTORY src/programs PROPERTY EXCLUDE_FROM_ALL ON)
endif()
if(TRELLIS_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(TRELLIS_BUILD_TESTS)
  add_subdirectory(unit_tests)
endif()
if(TRELLIS_BUILD_BENCHMARKS)
  add_subdirectory(perf_tests EXCLUDE_FROM_ALL)
endif()
if(TRELLIS_INSTALL)
  include(cmake/TrellisInstall.cmake)
endif()
