# The descriptors are those of the Fortran compiler. Its header is copied, since its neighbours could hide the C++
# compiler's own.
cmake_path(GET CMAKE_Fortran_COMPILER PARENT_PATH trellis_fortran_bin)
find_file(TRELLIS_FORTRAN_BINDING_HEADER ISO_Fortran_binding.h REQUIRED
          HINTS ${CMAKE_Fortran_IMPLICIT_LINK_DIRECTORIES} ${trellis_fortran_bin}/.. ${trellis_fortran_bin}/../opt/compiler
          PATH_SUFFIXES include include/flang)
configure_file(${TRELLIS_FORTRAN_BINDING_HEADER} descriptors/ISO_Fortran_binding.h COPYONLY)

trellis_add_part(trellis_fortran_calls arrays.cpp calls.cpp)
target_include_directories(trellis_fortran_calls SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/descriptors)

set(CMAKE_Fortran_MODULE_DIRECTORY ${PROJECT_BINARY_DIR}/modules)
trellis_add_binding(trellis_fortran fortran trellis.f90 trellis_glue.f90 trellis_handles.f90 trellis_scalars.F90
                    $<TARGET_OBJECTS:trellis_fortran_calls>)
trellis_configure_plain_target(trellis_fortran)
target_link_libraries(trellis_fortran PUBLIC trellis_c PRIVATE trellis)
target_include_directories(trellis_fortran INTERFACE $<BUILD_INTERFACE:${CMAKE_Fortran_MODULE_DIRECTORY}>)

if(TARGET trellis_c_mpi)
  trellis_add_binding(trellis_fortran_mpi fortran_mpi trellis_ranks.f90)
  trellis_configure_plain_target(trellis_fortran_mpi)
  target_link_libraries(trellis_fortran_mpi PUBLIC trellis_fortran PRIVATE trellis_c_mpi)
endif()
