# These reach the solver through device_arrows.hpp, so a GPU build leaves them to the host compiler.
add_library(trellis_operations_tests OBJECT arrow.cpp checks.cpp matrices.cpp reference.cpp bordered_test.cpp
                                            cholesky_test.cpp selected_inverse_test.cpp)
target_link_libraries(trellis_operations_tests PRIVATE trellis_test_oracle)
set_source_files_properties(arrow.cpp matrices.cpp reference.cpp PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O2>)
trellis_configure_target(trellis_operations_tests BASIC_WARNINGS)

trellis_add_test(trellis-operations-tests SOURCES calls_test.cpp device_arrows.cpp
                 LIBRARIES trellis_operations_tests trellis_test_oracle trellis_test_support)
trellis_test_on_portable(trellis-operations-tests)
