# How Trellis's own targets are compiled. Nothing here reaches a project that links them.
include(CheckCXXCompilerFlag)
include(${CMAKE_CURRENT_LIST_DIR}/TrellisExactMath.cmake)

# trellis_configure_target(<target> [BASIC_WARNINGS])
# Compiles a target as C++20, for this machine's processor if TRELLIS_NATIVE_ARCH is on, with strict warnings.
# BASIC_WARNINGS, for tests, leaves out those about conversions and shadowing.
function(trellis_configure_target target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "BASIC_WARNINGS" "" "")
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF CXX_SCAN_FOR_MODULES OFF)
  # CMake does not do this for object libraries, though ours end up in the shared one.
  if(BUILD_SHARED_LIBS)
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  endif()

  if(TRELLIS_NATIVE_ARCH)
    check_cxx_compiler_flag(-march=native TRELLIS_HAS_MARCH_NATIVE)
    if(TRELLIS_HAS_MARCH_NATIVE)
      target_compile_options(${target} PRIVATE -march=native)
    else()
      check_cxx_compiler_flag(-mcpu=native TRELLIS_HAS_MCPU_NATIVE)
      target_compile_options(${target} PRIVATE $<$<BOOL:${TRELLIS_HAS_MCPU_NATIVE}>:-mcpu=native>)
    endif()
  endif()

  # The kernels' complex type is aligned as Kokkos's is, though most of their files do not see Kokkos.
  if(NOT Kokkos_ENABLE_COMPLEX_ALIGN AND (DEFINED Kokkos_ENABLE_COMPLEX_ALIGN OR DEFINED Kokkos_OPTIONS))
    target_compile_definitions(${target} PRIVATE TRELLIS_COMPLEX_ALIGNED_PARTS=1)
  endif()

  if(TRELLIS_DOUBLE_ONLY)
    target_compile_definitions(${target} PRIVATE TRELLIS_DOUBLE_ONLY)
  endif()

  target_compile_options(${target} PRIVATE ${trellis_exact_math})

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

# The same for a target in C or Fortran: to the language's standard, with strict warnings.
function(trellis_configure_plain_target target)
  set_target_properties(${target} PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF EXPORT_COMPILE_COMMANDS OFF)
  if(PROJECT_IS_TOP_LEVEL)
    target_compile_options(
      ${target} PRIVATE "$<$<COMPILE_LANG_AND_ID:C,GNU,Clang>:-Wall;-Wextra;-Wpedantic;-Wshadow;-Wconversion>"
                        "$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-std=f2018;-Wall;-Wextra;-Wimplicit-procedure>")
    set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR ${TRELLIS_WERROR})
  endif()
endfunction()

# Compiles through ccache, unless the user has chosen another launcher.
function(trellis_use_ccache)
  find_program(TRELLIS_CCACHE_PROGRAM ccache)
  if(NOT TRELLIS_CCACHE_PROGRAM OR NOT "${CMAKE_CXX_COMPILER_LAUNCHER}" MATCHES "^$|(^|/)ccache$")
    return()
  endif()
  get_property(kokkos_launcher GLOBAL PROPERTY RULE_LAUNCH_COMPILE)
  if(NOT kokkos_launcher)
    set(CMAKE_CXX_COMPILER_LAUNCHER "${TRELLIS_CCACHE_PROGRAM}" PARENT_SCOPE)
    return()
  endif()
  # Kokkos's launcher sends a file to nvcc only if the compiler follows it directly, so ccache has to go in front. It
  # must then hash the headers that nvcc reports: no single preprocessed text stands for both host and device code.
  string(JOIN " " launcher env CCACHE_DEPEND=1 "'CCACHE_EXTRAFILES=${CUDAToolkit_NVCC_EXECUTABLE}'"
         "'CCACHE_PREFIX=${kokkos_launcher}'" "'CCACHE_PREFIX_CPP=${kokkos_launcher}'" "'${TRELLIS_CCACHE_PROGRAM}'")
  set_property(GLOBAL PROPERTY RULE_LAUNCH_COMPILE "${launcher}")
  set(CMAKE_CXX_COMPILER_LAUNCHER "" PARENT_SCOPE)
endfunction()

if(PROJECT_IS_TOP_LEVEL AND TRELLIS_CCACHE)
  trellis_use_ccache()
endif()
