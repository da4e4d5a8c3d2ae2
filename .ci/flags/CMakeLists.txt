# A parent project that asks for fast-math by the route that ROUTE names, and adds a probe to each part of the solver.
cmake_minimum_required(VERSION 3.25)
project(TrellisFastMath LANGUAGES CXX)

set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
find_package(Kokkos CONFIG REQUIRED)
if(ROUTE STREQUAL "variable")
  string(APPEND CMAKE_CXX_FLAGS " ${FLAG}")
elseif(ROUTE STREQUAL "directory")
  add_compile_options(${FLAG})
else()
  set_property(TARGET Kokkos::kokkos APPEND PROPERTY INTERFACE_COMPILE_OPTIONS ${FLAG})
endif()
add_subdirectory(../.. trellis)

# One that sees Kokkos, and one that does not.
foreach(part IN ITEMS trellis_methods trellis_cpu)
  set_target_properties(${part} PROPERTIES SOURCES ${PROJECT_SOURCE_DIR}/probe.cpp)
endforeach()

# The parent must keep what it asked for.
add_library(parent OBJECT probe.cpp)
target_link_libraries(parent PRIVATE Trellis::ragged)
target_compile_definitions(parent PRIVATE TRELLIS_PROBE_IN_PARENT)
