# The solver's numerical tests, through the public calls, on the emulated GPU. It takes minutes, so .ci/full runs it.
if(NOT TARGET trellis-warp32-tests)
  return()
endif()

add_executable(trellis-emulated-suite EXCLUDE_FROM_ALL compiled.cpp ../reordered/concurrency.cpp ../support/device_batch.cpp
                                                       ../emulated_gpu/device_memory.cpp ../emulated_gpu/fibers.cpp)
target_include_directories(trellis-emulated-suite PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(trellis-emulated-suite PRIVATE trellis_control trellis_methods trellis_host trellis_test_main
                                                     trellis_test_oracle trellis_numerical_tests trellis_reordered_tests)
trellis_configure_target(trellis-emulated-suite BASIC_WARNINGS)
