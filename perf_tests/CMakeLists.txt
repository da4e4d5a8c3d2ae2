find_package(CLI11 CONFIG QUIET)
trellis_resolve_part(TRELLIS_BUILD_BENCHMARKS "Install CLI11 (Debian: libcli11-dev)." CLI11::CLI11)
if(NOT TRELLIS_BUILD_BENCHMARKS)
  return()
endif()

# The peers that are headers get the whole of this processor, however the library was compiled.
set(TRELLIS_NATIVE_ARCH ON)

# Everything that is neither timed nor a kernel. It does not see Kokkos, and is compiled for a short build.
add_library(
  trellis_bench_driver OBJECT
  harness.cpp
  options.cpp
  peers/cholesky_peers.cpp
  peers/library.cpp
  peers/peers.cpp
  report/chart.cpp
  report/json.cpp
  report/summary.cpp
  report/sweep_chart.cpp
  report/tables.cpp
  solver/benchmarks.cpp
  solver/cases.cpp)
trellis_configure_target(trellis_bench_driver)
target_include_directories(trellis_bench_driver PUBLIC .)
target_link_libraries(trellis_bench_driver PUBLIC benchmark::benchmark PRIVATE CLI11::CLI11 ${CMAKE_DL_LIBS})
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  set_source_files_properties(options.cpp report/chart.cpp report/json.cpp report/summary.cpp report/sweep_chart.cpp
                              report/tables.cpp PROPERTIES COMPILE_OPTIONS -O0)
  # Kokkos Kernels reads its complex SIMD vectors through pointers of another type.
  set_source_files_properties(peers/kk_compact.cpp PROPERTIES COMPILE_OPTIONS -fno-strict-aliasing)
endif()

add_executable(trellis-bench main.cpp machine.cpp solver/problem.cpp solver/trellis.cpp peers/kk_compact.cpp
                             peers/kk_ragged.cpp solver/in_kernel.cpp solver/adaptive.cpp solver/bordered.cpp
                             solver/selected_inverse.cpp)
trellis_configure_target(trellis-bench)
target_link_libraries(trellis-bench PRIVATE trellis_bench_driver Trellis::trellis Kokkos::kokkoskernels)

# Adds the peers in ARGN if `library` was found.
function(trellis_bench_peers name library)
  if(TARGET ${library})
    target_sources(trellis-bench PRIVATE ${ARGN})
    target_link_libraries(trellis-bench PRIVATE ${library})
    target_compile_definitions(trellis_bench_driver PRIVATE TRELLIS_BENCH_${name})
  else()
    message(STATUS "Trellis: trellis-bench skips the peers that need ${name}")
  endif()
endfunction()

if(Kokkos_ENABLE_CUDA)
  find_package(CUDAToolkit QUIET)
  trellis_bench_peers(MAGMA CUDA::cublas peers/magma_band.cpp peers/magma_batched.cpp peers/magma_vbatched.cpp)
  trellis_bench_peers(CUDSS CUDA::cublas peers/cudss.cpp peers/cudss_session.cpp)
  trellis_bench_peers(CUBLAS CUDA::cublas peers/cublas.cpp)
  trellis_bench_peers(CUSOLVER CUDA::cusolver peers/cusolver.cpp peers/potrf_batched.cpp)
  trellis_bench_peers(CUSPARSE CUDA::cusparse peers/cusparse.cpp)
elseif(NOT Kokkos_ENABLE_HIP AND NOT Kokkos_ENABLE_SYCL)
  trellis_bench_peers(HOST Kokkos::kokkos peers/blasfeo.cpp peers/mkl.cpp)
  find_package(LAPACK QUIET)
  trellis_bench_peers(LAPACK LAPACK::LAPACK peers/lapack.cpp peers/gbtrf.cpp peers/potrf.cpp)
endif()

add_subdirectory(grids)
add_subdirectory(ragged)
if(TARGET Trellis::distributed)
  add_subdirectory(distributed)
endif()

if(TRELLIS_BUILD_TESTS)
  set_target_properties(trellis-bench PROPERTIES EXCLUDE_FROM_ALL OFF)
  add_test(NAME bench.every_benchmark_is_right COMMAND trellis-bench --quick --output quick)
  add_test(NAME bench.takes_a_users_shape COMMAND trellis-bench --systems 5 --rows 1..4 --block-size 1..9 --scalar float
                                                  --repetitions 2 --output custom)
  add_test(NAME bench.every_size_is_right COMMAND trellis-bench --quick --sweep --output sweep)
  add_test(NAME bench.fails_on_a_wrong_residual COMMAND trellis-bench --quick --tolerance 1e-6
                                                        --benchmark_filter=^solve/u5/ --output wrong)
  set_tests_properties(bench.fails_on_a_wrong_residual PROPERTIES WILL_FAIL ON)
endif()
