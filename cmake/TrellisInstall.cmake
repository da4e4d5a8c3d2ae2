# Installs the headers, the library, trellis-solve and the CMake package, with one export set per component.
include(CMakePackageConfigHelpers)

set(trellis_package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Trellis)

install(DIRECTORY include/trellis TYPE INCLUDE FILES_MATCHING PATTERN "*.hpp")
install(FILES LICENSE TYPE DOC)

install(TARGETS trellis_ragged EXPORT TrellisRaggedTargets)
install(EXPORT TrellisRaggedTargets NAMESPACE Trellis:: DESTINATION ${trellis_package_dir})

set_target_properties(
  trellis PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
                     INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS trellis EXPORT TrellisTridiagonalTargets)
install(EXPORT TrellisTridiagonalTargets NAMESPACE Trellis:: DESTINATION ${trellis_package_dir})

if(TARGET trellis-solve)
  file(RELATIVE_PATH trellis_bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
  set_property(TARGET trellis-solve APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${trellis_bin_to_lib}")
  set_target_properties(trellis-solve PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS trellis-solve)
endif()

# Whoever links a static library also links what it uses, such as BLAS::BLAS, and so has to find those packages.
set(TRELLIS_SOLVER_PACKAGES "")
get_target_property(trellis_links trellis INTERFACE_LINK_LIBRARIES)
foreach(link IN LISTS trellis_links)
  if(link MATCHES "^(\\$<LINK_ONLY:)?(BLAS|LAPACK|OpenMP)::")
    list(APPEND TRELLIS_SOLVER_PACKAGES ${CMAKE_MATCH_2})
  endif()
endforeach()

configure_file(cmake/TrellisConfig.cmake.in TrellisConfig.cmake @ONLY)
write_basic_package_version_file(TrellisConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/TrellisConfig.cmake ${PROJECT_BINARY_DIR}/TrellisConfigVersion.cmake
        DESTINATION ${trellis_package_dir})
