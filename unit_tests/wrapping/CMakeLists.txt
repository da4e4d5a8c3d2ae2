trellis_add_test(
  trellis-wrapping-tests
  SOURCES wrapping_test.cpp overlap_test.cpp
  LIBRARIES trellis_test_support)
target_include_directories(trellis-wrapping-tests PRIVATE ${PROJECT_SOURCE_DIR}/src)

add_library(wrapping_misuse OBJECT EXCLUDE_FROM_ALL must_not_compile.cpp)
target_link_libraries(wrapping_misuse PRIVATE Trellis::ragged)
target_compile_definitions(wrapping_misuse PRIVATE TRELLIS_MISUSE)
target_compile_options(wrapping_misuse PRIVATE $<$<CXX_COMPILER_ID:Clang>:-ferror-limit=0>)
set_target_properties(wrapping_misuse PROPERTIES EXPORT_COMPILE_COMMANDS OFF CXX_EXTENSIONS OFF CXX_SCAN_FOR_MODULES OFF)
add_test(NAME WrappingMisuse.DoesNotCompile
         COMMAND ${CMAKE_COMMAND} -DBUILD=${CMAKE_BINARY_DIR} -DCONFIG=$<CONFIG> -DTARGET=wrapping_misuse
                 -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/must_not_compile.cpp
                 -P ${PROJECT_SOURCE_DIR}/unit_tests/ragged/expect_errors.cmake)
set_tests_properties(WrappingMisuse.DoesNotCompile PROPERTIES LABELS trellis-wrapping-tests RESOURCE_LOCK build_tree)
