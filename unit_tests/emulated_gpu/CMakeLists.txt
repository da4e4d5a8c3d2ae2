# A GPU build tests the real thing.
if(Kokkos_ENABLE_CUDA OR Kokkos_ENABLE_HIP OR Kokkos_ENABLE_SYCL OR TRELLIS_PORTABLE_ONLY OR NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
  return()
endif()

# The solver below its public calls, with the GPU back end as its only tuned one.
add_library(trellis_emulated STATIC device_memory.cpp ${PROJECT_SOURCE_DIR}/src/backends/choose.cpp
            $<TARGET_OBJECTS:trellis_control> $<TARGET_OBJECTS:trellis_methods> $<TARGET_OBJECTS:trellis_portable>)
target_include_directories(trellis_emulated PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(trellis_emulated PRIVATE TRELLIS_HAS_GPU_BACKEND)
target_link_libraries(trellis_emulated PRIVATE Trellis::ragged)
trellis_configure_target(trellis_emulated BASIC_WARNINGS)

function(trellis_add_emulated_test warp_width scalar other_scalar)
  set(name trellis-warp${warp_width}-tests)
  add_executable(${name} fibers.cpp kernels.cpp)
  target_sources(${name} PRIVATE grids_test.cpp kernels_test.cpp steps_test.cpp strides_test.cpp transposed_test.cpp)
  target_compile_definitions(${name} PRIVATE TRELLIS_EMULATED_WARP_WIDTH=${warp_width} "EMULATED_SCALARS=${scalar}"
                                             "OTHER_SCALAR=${other_scalar}")
  target_link_libraries(${name} PRIVATE trellis_emulated GTest::gtest_main)
  trellis_configure_target(${name} BASIC_WARNINGS)
  gtest_discover_tests(${name} TEST_PREFIX warp${warp_width}. DISCOVERY_MODE PRE_TEST PROPERTIES LABELS ${name})
endfunction()

# AMD's width, which is otherwise only compiled, gets the scalar that has every kernel.
trellis_add_emulated_test(64 double Complex<double>)
trellis_add_emulated_test(32 Complex<double> double)
