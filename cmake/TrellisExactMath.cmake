# Keeps a user's fast-math from Trellis's own files: it would compile away the solver's tests for infinities and NaNs.

if(CMAKE_CXX_COMPILER_ID STREQUAL "IntelLLVM")
  set(trellis_exact_math -fp-model=precise)
elseif(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  set(trellis_exact_math -fno-fast-math -fno-allow-store-data-races)
elseif(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  set(trellis_exact_math -fno-fast-math)
endif()

# Puts those flags last for all that this folder and its subfolders compile: a target's options precede Kokkos's.
macro(trellis_end_with_exact_math)
  string(JOIN " " trellis_last_flags <FLAGS> ${trellis_exact_math})
  string(REPLACE <FLAGS> "${trellis_last_flags}" CMAKE_CXX_COMPILE_OBJECT "${CMAKE_CXX_COMPILE_OBJECT}")
endmacro()

# Linking with fast-math makes the whole process flush subnormal numbers to zero.
foreach(config IN ITEMS "" ${CMAKE_BUILD_TYPE} ${CMAKE_CONFIGURATION_TYPES})
  string(TOUPPER "CMAKE_CXX_FLAGS_${config}" flags)
  string(REGEX REPLACE "_$" "" flags ${flags})
  string(REPLACE "-Ofast" "-O3" ${flags} "${${flags}}")
  string(REGEX REPLACE "-ffast-math|-funsafe-math-optimizations" "" ${flags} "${${flags}}")
endforeach()

# Undoes --use_fast_math in a target that sees Kokkos. nvcc prefers these wherever they stand, but older versions of
# nvcc_wrapper would hand them to the host's compiler.
function(trellis_exact_device_math target)
  if(NOT Kokkos_ENABLE_CUDA OR NOT (Kokkos_CXX_COMPILER_ID STREQUAL "NVIDIA" OR CMAKE_CXX_COMPILER_ID STREQUAL "GNU"))
    return()
  endif()
  if(NOT Kokkos_VERSION VERSION_LESS 4.7)
    target_compile_options(${target} PRIVATE --ftz=false --prec-div=true --prec-sqrt=true)
    return()
  endif()
  get_target_property(own ${target} COMPILE_OPTIONS)
  get_target_property(from_kokkos Kokkos::kokkos INTERFACE_COMPILE_OPTIONS)
  string(TOUPPER CMAKE_CXX_FLAGS_${CMAKE_BUILD_TYPE} by_type)
  if("${CMAKE_CXX_FLAGS} ${${by_type}} ${own} ${from_kokkos}" MATCHES "use_fast_math")
    message(FATAL_ERROR "Trellis cannot undo --use_fast_math with Kokkos ${Kokkos_VERSION}. "
                        "Give the flag to your own targets alone, or use Kokkos 4.7 or later.")
  endif()
endfunction()
