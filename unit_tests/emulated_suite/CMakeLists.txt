# The solver's numerical tests, through the public calls, on the emulated GPU. It takes minutes, so .ci/full runs it.
if(NOT TARGET trellis-warp32-tests)
  return()
endif()

add_executable(trellis-emulated-suite EXCLUDE_FROM_ALL instance.cpp recurrences.cpp ../reordered/concurrency.cpp
                                                       ../support/device_batch.cpp ../accuracy/environment.cpp
                                                       ../emulated_gpu/fibers.cpp ../operations/device_arrows.cpp)
target_link_libraries(trellis-emulated-suite PRIVATE trellis_api trellis_emulated trellis_test_main trellis_test_oracle
                                                     trellis_numerical_tests trellis_reordered_tests
                                                     trellis_adaptive_tests trellis_operations_tests
                                                     trellis_accuracy_tests)
trellis_configure_target(trellis-emulated-suite BASIC_WARNINGS)
