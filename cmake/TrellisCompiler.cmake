# How Trellis's own targets are compiled. Nothing here reaches a project that links them.
include(CheckCXXCompilerFlag)

if(TRELLIS_NATIVE_ARCH)
  check_cxx_compiler_flag(-march=native TRELLIS_HAS_MARCH_NATIVE)
  if(NOT TRELLIS_HAS_MARCH_NATIVE)
    check_cxx_compiler_flag(-mcpu=native TRELLIS_HAS_MCPU_NATIVE)
  endif()
endif()

# trellis_configure_target(<target> [BASIC_WARNINGS])
# Compiles a target as C++20, for this machine's processor if TRELLIS_NATIVE_ARCH is on, with strict warnings.
# BASIC_WARNINGS, for tests, leaves out those about conversions and shadowing.
function(trellis_configure_target target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "BASIC_WARNINGS" "" "")
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF CXX_SCAN_FOR_MODULES OFF)

  if(TRELLIS_NATIVE_ARCH AND TRELLIS_HAS_MARCH_NATIVE)
    target_compile_options(${target} PRIVATE -march=native)
  elseif(TRELLIS_NATIVE_ARCH AND TRELLIS_HAS_MCPU_NATIVE)
    target_compile_options(${target} PRIVATE -mcpu=native)
  endif()

  if(PROJECT_IS_TOP_LEVEL AND CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
    target_compile_options(${target} PRIVATE -Wall -Wextra)
    # With nvcc the host compiler sees generated code, which these warnings would blame on us.
    if(NOT arg_BASIC_WARNINGS AND NOT Kokkos_ENABLE_CUDA)
      target_compile_options(${target} PRIVATE -Wpedantic -Wshadow -Wconversion -Wsign-conversion)
    endif()
    if(TRELLIS_WERROR)
      set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR ON)
    endif()
  endif()
endfunction()

if(PROJECT_IS_TOP_LEVEL AND TRELLIS_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  find_program(TRELLIS_CCACHE_PROGRAM ccache)
  if(TRELLIS_CCACHE_PROGRAM AND NOT Kokkos_ENABLE_CUDA)
    set(CMAKE_CXX_COMPILER_LAUNCHER "${TRELLIS_CCACHE_PROGRAM}")
  endif()
endif()
