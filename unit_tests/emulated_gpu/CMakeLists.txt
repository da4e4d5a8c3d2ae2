# A GPU build tests the real thing.
if(Kokkos_ENABLE_CUDA OR Kokkos_ENABLE_HIP OR NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
  return()
endif()

function(trellis_add_emulated_test warp_width scalar)
  set(name trellis-warp${warp_width}-tests)
  add_executable(${name} device_memory.cpp fibers.cpp kernels.cpp $<TARGET_OBJECTS:trellis_control>
                         $<TARGET_OBJECTS:trellis_methods> $<TARGET_OBJECTS:trellis_host>)
  target_sources(${name} PRIVATE kernels_test.cpp strides_test.cpp transposed_test.cpp)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
  target_compile_definitions(${name} PRIVATE TRELLIS_EMULATED_WARP_WIDTH=${warp_width} "EMULATED_SCALARS=${scalar}")
  target_link_libraries(${name} PRIVATE GTest::gtest_main)
  trellis_configure_target(${name} BASIC_WARNINGS)
  gtest_discover_tests(${name} TEST_PREFIX warp${warp_width}. DISCOVERY_MODE PRE_TEST PROPERTIES LABELS ${name})
endfunction()

# AMD's width, which is otherwise only compiled, gets the scalar that has every kernel.
trellis_add_emulated_test(64 double)
trellis_add_emulated_test(32 Complex<double>)
