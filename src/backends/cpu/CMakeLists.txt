# trellis_add_kernels(<target> <namespace> [<flag>...])
# The host's kernels for one instruction set.
function(trellis_add_kernels target set)
  trellis_add_part(${target} columns_fused.cpp families.cpp lanes_factor.cpp lanes_rings.cpp lanes_solve.cpp lanes_spikes.cpp
                   lanes_transposed.cpp lines_solve.cpp panels_factor.cpp panels_solve.cpp panels_transposed.cpp
                   pivoting_factor.cpp scalars_fused.cpp sweep_factor.cpp tiles.cpp tiny_factor.cpp tiny_solve.cpp
                   dense_steps.cpp lanes_cholesky.cpp lanes_inverse.cpp recurrences.cpp tiny_cholesky.cpp)
  target_compile_definitions(${target} PRIVATE TRELLIS_ISA=${set})
  # The kernels write products and sums separately, and count on the compiler to fuse them.
  target_compile_options(${target} PRIVATE ${ARGN} $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-ffp-contract=fast>)
  # They are vectorized and unrolled by hand. GCC's own attempts only add set-up to short loops, and compile time.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O2> -fno-tree-vectorize
                                             -fno-tree-loop-distribute-patterns)
  endif()
endfunction()

# trellis_add_wider_kernels(<namespace> <macro> <flag>...)
# Kernels that not every processor can run, unless the user's flags define <macro> and so give the baseline as much.
#
# Their objects hold copies of inline functions that other code uses too, such as std::min, and a linker keeps any one
# copy for all callers. So they are joined into one object, in which every symbol but `families` is made local.
function(trellis_add_wider_kernels set macro)
  get_directory_property(options COMPILE_OPTIONS)
  list(FILTER options INCLUDE REGEX "^-m")
  set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
  set(CMAKE_TRY_COMPILE_CONFIGURATION ${CMAKE_BUILD_TYPE})
  try_compile(is_wider SOURCE_FROM_CONTENT wider.cpp "#if !defined(__x86_64__) || defined(${macro})\n#error\n#endif\n"
              COMPILE_DEFINITIONS ${options} NO_CACHE)
  if(NOT is_wider)
    return()
  endif()

  set(target trellis_cpu_${set})
  trellis_add_kernels(${target} ${set} ${ARGN} -fno-lto $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
  set_target_properties(${target} PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
  set(sealed ${CMAKE_CURRENT_BINARY_DIR}/${set}$<CONFIG>.o)
  add_custom_command(
    OUTPUT ${sealed}
    COMMAND ${CMAKE_LINKER} -r -o ${sealed} $<TARGET_OBJECTS:${target}>
    COMMAND ${CMAKE_OBJCOPY} --remove-section=.group --wildcard
            --keep-global-symbol=_ZN7trellis6detail3cpu?${set}8familiesI* ${sealed}
    DEPENDS ${target} $<TARGET_OBJECTS:${target}>
    COMMENT "Sealing the ${set} kernels"
    COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_target(${target}_sealed DEPENDS ${sealed})
  add_dependencies(trellis ${target}_sealed)
  set_source_files_properties(${sealed} TARGET_DIRECTORY trellis PROPERTIES GENERATED ON EXTERNAL_OBJECT ON)
  target_sources(trellis PRIVATE ${sealed})
  string(TOUPPER TRELLIS_HAS_${set} has_set)
  target_compile_definitions(trellis_cpu_choice PRIVATE ${has_set})
  set_property(TARGET trellis_cpu APPEND PROPERTY TRELLIS_WIDER_SETS ${set})
endfunction()

trellis_add_kernels(trellis_cpu baseline)
trellis_add_part(trellis_cpu_choice widest.cpp)
target_sources(trellis PRIVATE $<TARGET_OBJECTS:trellis_cpu> $<TARGET_OBJECTS:trellis_cpu_choice>)

if(NOT TRELLIS_NATIVE_ARCH AND CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF" AND CMAKE_OBJCOPY)
  # runtime/instruction_set.cpp asks the processor for just these. Tuned for no processor in particular, GCC spills
  # twice as many vectors and clears small arrays with string instructions, which slows small blocks by up to a fifth.
  trellis_add_wider_kernels(avx2 __AVX2__ -mavx2 -mfma -mbmi -mbmi2 -mtune=skylake)
  trellis_add_wider_kernels(avx512 __AVX512F__ -mavx512f -mavx512vl -mavx512dq -mavx512bw -mfma -mbmi -mbmi2
                            -mtune=icelake-server)
endif()

# The sanitizers' build is not optimised, and the tests would spend a third of their time in these products.
set_source_files_properties(dense_steps.cpp tiles.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Sanitize>:-O1>)

# For some processors GCC fuses a sum's products only where it keeps several sums, which would make bits depend on the lane.
set_source_files_properties(lines_solve.cpp PROPERTIES COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:--param=avoid-fma-max-bits=0>)

# A root is taken only of a positive number, and a test for errno would hold up the next pivot.
set_source_files_properties(tiny_cholesky.cpp PROPERTIES COMPILE_OPTIONS -fno-math-errno)
# The roots of a vector's lanes are one instruction only if GCC may join them.
set_source_files_properties(lanes_cholesky.cpp PROPERTIES COMPILE_OPTIONS
                                                          "-fno-math-errno;$<$<CXX_COMPILER_ID:GNU>:-ftree-slp-vectorize>")
