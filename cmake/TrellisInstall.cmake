# Installs the headers, the libraries, trellis-solve, the pkg-config files and the CMake package, with one export set per
# component.
include(CMakePackageConfigHelpers)

set(trellis_package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Trellis)

install(DIRECTORY include/trellis TYPE INCLUDE FILES_MATCHING PATTERN "*.hpp")
install(FILES include/trellis.h include/trellis_mpi.h TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

install(TARGETS trellis_ragged EXPORT TrellisRaggedTargets)
install(EXPORT TrellisRaggedTargets NAMESPACE Trellis:: DESTINATION ${trellis_package_dir})

function(trellis_install_library target name export_set)
  set_target_properties(
    ${target} PROPERTIES EXPORT_NAME ${name} VERSION ${PROJECT_VERSION}
                         SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR} INSTALL_RPATH_USE_LINK_PATH ON)
  set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH "$ORIGIN")
  install(TARGETS ${target} EXPORT ${export_set})
  install(EXPORT ${export_set} NAMESPACE Trellis:: DESTINATION ${trellis_package_dir})
endfunction()

trellis_install_library(trellis trellis TrellisTridiagonalTargets)
if(TARGET trellis_distributed)
  trellis_install_library(trellis_distributed distributed TrellisDistributedTargets)
endif()

foreach(name IN ITEMS c c_mpi fortran fortran_mpi)
  if(TARGET trellis_${name})
    trellis_install_library(trellis_${name} ${name} Trellis_${name}_Targets)
  endif()
endforeach()
if(TARGET trellis_fortran)
  set(trellis_module_dir trellis/fortran)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/modules/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/${trellis_module_dir}
          FILES_MATCHING PATTERN "trellis*.mod")
  target_include_directories(trellis_fortran
                             INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/${trellis_module_dir}>)
endif()

# A Kokkos that a parent project builds has no files to name yet.
get_target_property(trellis_kokkos_is_installed Kokkos::kokkos IMPORTED)
if(trellis_kokkos_is_installed)
  include(cmake/TrellisPkgConfig.cmake)
endif()

if(TARGET trellis-solve)
  file(RELATIVE_PATH trellis_bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
  set_property(TARGET trellis-solve APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${trellis_bin_to_lib}")
  set_target_properties(trellis-solve PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS trellis-solve)
endif()

configure_file(cmake/TrellisConfig.cmake.in TrellisConfig.cmake @ONLY)
# A program written against one release works with every later one.
write_basic_package_version_file(TrellisConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/TrellisConfig.cmake ${PROJECT_BINARY_DIR}/TrellisConfigVersion.cmake
        DESTINATION ${trellis_package_dir})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME trellis-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_PACKAGE_FILE_NAME trellis-${PROJECT_VERSION})
  set(CPACK_SOURCE_IGNORE_FILES "/\\.git/" "^${PROJECT_SOURCE_DIR}/build/" "^${PROJECT_BINARY_DIR}/")
  set(CPACK_VERBATIM_VARIABLES ON)
  include(CPack)
endif()
