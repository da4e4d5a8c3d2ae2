# The CMake package of Debian's Kokkos in a private prefix. Debian's own files work only under /usr.
include(CMakeFindDependencyMacro)
get_filename_component(_kokkos_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

file(STRINGS "${_kokkos_prefix}/include/KokkosCore_config.h" Kokkos_OPTIONS
     REGEX "^#define KOKKOS_ENABLE_(OPENMP|SERIAL|COMPLEX_ALIGN)$")
string(REPLACE "#define KOKKOS_ENABLE_" "" Kokkos_OPTIONS "${Kokkos_OPTIONS}")
foreach(_kokkos_option IN LISTS Kokkos_OPTIONS)
  set(Kokkos_ENABLE_${_kokkos_option} ON)
endforeach()
set(Kokkos_DEVICES ${Kokkos_OPTIONS})
list(FILTER Kokkos_DEVICES INCLUDE REGEX "OPENMP|SERIAL")
list(FILTER Kokkos_OPTIONS EXCLUDE REGEX "OPENMP|SERIAL")
if(Kokkos_ENABLE_OPENMP)
  find_dependency(OpenMP COMPONENTS CXX)
endif()
if(TARGET Kokkos::kokkos)
  unset(_kokkos_prefix)
  return()
endif()

add_library(Kokkos::kokkos INTERFACE IMPORTED)
target_compile_features(Kokkos::kokkos INTERFACE cxx_std_20)
target_include_directories(Kokkos::kokkos INTERFACE "${_kokkos_prefix}/include")
target_link_libraries(
  Kokkos::kokkos INTERFACE "${_kokkos_prefix}/lib/libkokkoscontainers.so" "${_kokkos_prefix}/lib/libkokkoscore.so"
                           ${CMAKE_DL_LIBS})
if(Kokkos_ENABLE_OPENMP)
  target_link_libraries(Kokkos::kokkos INTERFACE OpenMP::OpenMP_CXX)
endif()
# The old kind of search path (DT_RPATH) also serves the libraries that a program loads indirectly.
target_link_options(Kokkos::kokkos INTERFACE "LINKER:--disable-new-dtags" "LINKER:-rpath,${_kokkos_prefix}/lib")
unset(_kokkos_prefix)
