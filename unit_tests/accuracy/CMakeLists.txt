# These reach the solver through support/device_batch.hpp, so a GPU build leaves them to the host compiler.
add_library(trellis_accuracy_tests OBJECT matrices.cpp routes.cpp sketch.cpp growth_test.cpp nearly_singular_test.cpp
                                          overflow_test.cpp same_bits_test.cpp search_test.cpp)
target_link_libraries(trellis_accuracy_tests PRIVATE trellis_test_oracle)
trellis_configure_target(trellis_accuracy_tests BASIC_WARNINGS)

trellis_add_test(trellis-accuracy-tests SOURCES calls_test.cpp environment.cpp LIBRARIES trellis_accuracy_tests
                                                                                         trellis_test_support)
trellis_test_on_portable(trellis-accuracy-tests)
