trellis_add_test(ragged_test SOURCES view_test.cpp copy_test.cpp algorithm_test.cpp structure_test.cpp tools_test.cpp
                 LIBRARIES Trellis::ragged)

trellis_add_test(ragged_bounds_test SOURCES bounds_test.cpp LIBRARIES Trellis::ragged)
# Defined as nothing, like the macro of a Kokkos that was built with the option.
target_compile_definitions(ragged_bounds_test PRIVATE KOKKOS_ENABLE_DEBUG_BOUNDS_CHECK=)

add_library(ragged_misuse OBJECT EXCLUDE_FROM_ALL must_not_compile.cpp)
target_link_libraries(ragged_misuse PRIVATE Trellis::ragged)
target_compile_definitions(ragged_misuse PRIVATE TRELLIS_MISUSE)
target_compile_options(ragged_misuse PRIVATE $<$<CXX_COMPILER_ID:Clang>:-ferror-limit=0>)
set_target_properties(ragged_misuse PROPERTIES EXPORT_COMPILE_COMMANDS OFF CXX_EXTENSIONS OFF CXX_SCAN_FOR_MODULES OFF)
add_test(NAME Misuse.DoesNotCompile
         COMMAND ${CMAKE_COMMAND} -DBUILD=${CMAKE_BINARY_DIR} -DCONFIG=$<CONFIG> -DTARGET=ragged_misuse
                 -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/must_not_compile.cpp -P ${CMAKE_CURRENT_SOURCE_DIR}/expect_errors.cmake)
set_tests_properties(Misuse.DoesNotCompile PROPERTIES LABELS ragged_test RESOURCE_LOCK build_tree)
