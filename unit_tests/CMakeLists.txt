include(GoogleTest)

# Compiling a test takes far longer than running it, and the solver under test is optimised in the library.
string(REGEX REPLACE "-O[23]" "-O1" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

add_library(trellis_test_main OBJECT main.cpp)
target_link_libraries(trellis_test_main PUBLIC Trellis::ragged GTest::gtest)
target_include_directories(trellis_test_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
trellis_configure_target(trellis_test_main BASIC_WARNINGS)

# trellis_add_test(<name> SOURCES <file>... [LIBRARIES <target>...])
# Builds a GoogleTest program that initialises Kokkos, and registers each of its tests with CTest.
function(trellis_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE trellis_test_main ${arg_LIBRARIES})
  trellis_configure_target(${name} BASIC_WARNINGS)
  # Listing tests when CTest starts lets a GPU build finish on a machine with no driver.
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES LABELS ${name})
endfunction()

# trellis_test_on_portable(<program> [<argument>...])
# Runs a program's tests once more on the portable back end, unless that is all that the library has.
function(trellis_test_on_portable program)
  if(NOT trellis_default_backend STREQUAL "portable")
    add_test(NAME portable.${program} COMMAND ${program} --gtest_brief=1 ${ARGN})
    set_tests_properties(portable.${program} PROPERTIES ENVIRONMENT TRELLIS_BACKEND=portable LABELS portable)
  endif()
endfunction()

if(TARGET trellis_gpu)
  set(trellis_default_backend gpu)
elseif(TARGET trellis_cpu AND NOT Kokkos_ENABLE_SYCL)
  set(trellis_default_backend cpu)
else()
  set(trellis_default_backend portable)
endif()

# trellis_add_misuse_test(<name> <target> <label>)
# Registers a test that this folder's must_not_compile.cpp fails to compile, with the errors it names.
function(trellis_add_misuse_test name target label)
  add_library(${target} OBJECT EXCLUDE_FROM_ALL must_not_compile.cpp)
  target_link_libraries(${target} PRIVATE Trellis::ragged)
  target_compile_definitions(${target} PRIVATE TRELLIS_MISUSE)
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:Clang,IntelLLVM>:-ferror-limit=0>)
  set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF CXX_EXTENSIONS OFF CXX_SCAN_FOR_MODULES OFF)
  add_test(NAME ${name}
           COMMAND ${CMAKE_COMMAND} -DBUILD=${CMAKE_BINARY_DIR} -DCONFIG=$<CONFIG> -DTARGET=${target}
                   -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/must_not_compile.cpp
                   -P ${PROJECT_SOURCE_DIR}/unit_tests/ragged/expect_errors.cmake)
  set_tests_properties(${name} PROPERTIES LABELS ${label} RESOURCE_LOCK build_tree)
  # After one error nvcc instantiates no more functions, so it cannot show them all. They do not depend on the back end.
  if(Kokkos_ENABLE_CUDA)
    set_tests_properties(${name} PROPERTIES DISABLED ON)
  endif()
endfunction()

add_subdirectory(support)
add_subdirectory(ragged)
add_subdirectory(tridiagonal)
add_subdirectory(in_kernel)
add_subdirectory(wrapping)
add_subdirectory(grids)
add_subdirectory(interop)
if(TARGET Trellis::distributed)
  add_subdirectory(distributed)
endif()
add_subdirectory(emulated_gpu)
add_subdirectory(steady_state)
add_subdirectory(sparse)
add_subdirectory(stress)
add_subdirectory(fuzz)
add_subdirectory(reordered)
add_subdirectory(adaptive)
add_subdirectory(accuracy)
add_subdirectory(operations)
add_subdirectory(emulated_suite)
add_subdirectory(c)
if(TARGET Trellis::fortran)
  add_subdirectory(fortran)
endif()
