# The CMake package of Debian's Kokkos Kernels in a private prefix, for the Kokkos already in use. It is headers alone
# unless the prefix has the compiled library.
if(NOT TARGET Kokkos::kokkos)
  include(CMakeFindDependencyMacro)
  find_dependency(Kokkos)
endif()

if(NOT TARGET Kokkos::kokkoskernels)
  get_filename_component(_kokkos_kernels_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_library(Kokkos::kokkoskernels INTERFACE IMPORTED)
  target_include_directories(Kokkos::kokkoskernels INTERFACE "${_kokkos_kernels_prefix}/include")
  file(GLOB _kokkos_kernels_library "${_kokkos_kernels_prefix}/lib/lib*kokkoskernels.so")
  target_link_libraries(Kokkos::kokkoskernels INTERFACE ${_kokkos_kernels_library} Kokkos::kokkos)
  unset(_kokkos_kernels_library)
  unset(_kokkos_kernels_prefix)
endif()
