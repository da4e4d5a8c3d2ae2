option(TRELLIS_PORTABLE_ONLY "Build the portable back end alone, without the tuned ones" OFF)
trellis_end_with_exact_math()

# trellis_add_part(<name> [KOKKOS] <source>...)
# An object library of the solver. One without KOKKOS stays with the host compiler under every execution space.
function(trellis_add_part name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "KOKKOS" "" "")
  add_library(${name} OBJECT ${arg_UNPARSED_ARGUMENTS})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  trellis_configure_target(${name})
  if(arg_KOKKOS)
    target_link_libraries(${name} PRIVATE trellis_ragged)
    trellis_exact_device_math(${name})
    if(trellis_device)
      target_compile_definitions(${name} PRIVATE TRELLIS_HAS_DEVICE)
    endif()
    # The host compiler would fuse products in a loop's vector part and not in its remainder, so that a system's bits
    # depended on its place. The code asks for fused operations where it wants them. A device has no remainders.
    if(CMAKE_CXX_COMPILER_ID STREQUAL "IntelLLVM")
      # Its driver lets the last -fp-model override the plain flag.
      target_compile_options(${name} PRIVATE "SHELL:-Xclang -ffp-contract=off")
    elseif(NOT trellis_device OR trellis_device STREQUAL "CUDA")
      target_compile_options(${name} PRIVATE -ffp-contract=off)
    elseif(trellis_device STREQUAL "HIP")
      target_compile_options(${name} PRIVATE "SHELL:-Xarch_host -ffp-contract=off")
    endif()
  else()
    target_compile_options(${name} PRIVATE ${trellis_host_only})
  endif()
endfunction()

set(trellis_device "")
foreach(space IN ITEMS CUDA HIP SYCL OPENMPTARGET OPENACC)
  if(Kokkos_ENABLE_${space})
    set(trellis_device ${space})
  endif()
endforeach()

# Where the C++ compiler is itself a GPU's, this hands a file to the host's.
set(trellis_host_only "")
if(trellis_device STREQUAL "CUDA")
  include(CheckCXXSymbolExists)
  check_cxx_symbol_exists(__NVCC__ "" TRELLIS_CXX_IS_NVCC_WRAPPER)
  set(trellis_host_only $<$<BOOL:${TRELLIS_CXX_IS_NVCC_WRAPPER}>:--host-only>)
elseif(trellis_device STREQUAL "HIP")
  set(trellis_host_only -xc++)
endif()

# The longest compilations come first.
trellis_add_part(trellis_api KOKKOS operations/measures.cpp api/compiled.cpp steady_state/steady_state.cpp
                 structure/build_shapes.cpp structure/build_border.cpp)
trellis_add_part(trellis_portable KOKKOS backends/portable/examine.cpp backends/portable/kernels.cpp
                 backends/portable/lines.cpp backends/portable/recurrences.cpp)
trellis_add_part(trellis_runtime KOKKOS runtime/kokkos_instance.cpp)
trellis_add_part(trellis_choice backends/choose.cpp)
trellis_add_part(
  trellis_methods KOKKOS
  methods/method.cpp
  methods/bordered/border.cpp
  methods/bordered/bordered_cholesky.cpp
  methods/bordered/bordered_lu.cpp
  methods/bordered/stretched.cpp
  methods/cholesky/chained.cpp
  methods/direct/direct.cpp
  methods/direct/stage.cpp
  methods/equilibrated/scales.cpp
  methods/fused/on_device.cpp
  methods/narrowed/narrowed.cpp
  methods/partitioned/cut_tables.cpp
  methods/partitioned/levels.cpp
  methods/partitioned/partitioned.cpp
  methods/partitioned/reduction.cpp
  methods/partitioned/reflection_tree.cpp
  methods/partitioned/scalar_levels.cpp
  methods/partitioned/tree_offsets.cpp
  methods/periodic/fold.cpp
  methods/periodic/periodic.cpp
  methods/shared/shared.cpp
  runtime/side_by_side.cpp
  storage/packed.cpp
  storage/plan.cpp)
trellis_add_part(
  trellis_control
  api/checks.cpp
  api/extents.cpp
  api/grid.cpp
  api/report.cpp
  api/wrap_checks.cpp
  methods/fused/fused.cpp
  methods/order.cpp
  methods/partitioned/both_ends.cpp
  methods/shared/steps.cpp
  runtime/instruction_set.cpp
  runtime/recycler.cpp
  runtime/this_thread.cpp
  storage/offset_table.cpp)

add_library(trellis)
add_library(Trellis::trellis ALIAS trellis)
foreach(part IN ITEMS api portable runtime choice methods control)
  target_sources(trellis PRIVATE $<TARGET_OBJECTS:trellis_${part}>)
endforeach()
target_link_libraries(trellis PUBLIC trellis_ragged)
trellis_configure_target(trellis)

if(NOT TRELLIS_PORTABLE_ONLY)
  add_subdirectory(backends/cpu)
  target_compile_definitions(trellis_choice PRIVATE TRELLIS_HAS_CPU_BACKEND)
  if(trellis_device MATCHES "CUDA|HIP")
    trellis_add_part(trellis_gpu KOKKOS backends/gpu/kernels_double.cpp backends/gpu/recurrences_double.cpp)
    if(NOT TRELLIS_DOUBLE_ONLY)
      foreach(scalar IN ITEMS float complex_float complex_double)
        target_sources(trellis_gpu PRIVATE backends/gpu/kernels_${scalar}.cpp backends/gpu/recurrences_${scalar}.cpp)
      endforeach()
    endif()
    target_sources(trellis PRIVATE $<TARGET_OBJECTS:trellis_gpu>)
    target_compile_definitions(trellis_choice PRIVATE TRELLIS_HAS_GPU_BACKEND)
  endif()
endif()

add_subdirectory(interop)
add_subdirectory(programs)
add_subdirectory(distributed)
add_subdirectory(bindings)
