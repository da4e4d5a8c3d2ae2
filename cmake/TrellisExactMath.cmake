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

# Undoes --use_fast_math in a target that sees Kokkos. nvcc prefers these wherever they stand.
function(trellis_exact_device_math target)
  if(Kokkos_ENABLE_CUDA AND (Kokkos_CXX_COMPILER_ID STREQUAL "NVIDIA" OR CMAKE_CXX_COMPILER_ID STREQUAL "GNU"))
    target_compile_options(${target} PRIVATE --ftz=false --prec-div=true --prec-sqrt=true)
  endif()
endfunction()
