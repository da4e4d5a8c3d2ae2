# These reach the solver through support/device_batch.hpp, so a GPU build leaves them to the host compiler.
add_library(trellis_reordered_tests OBJECT partitioned_test.cpp periodic_test.cpp reflection_test.cpp thresholds_test.cpp)
target_link_libraries(trellis_reordered_tests PRIVATE trellis_test_oracle)
target_include_directories(trellis_reordered_tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
trellis_configure_target(trellis_reordered_tests BASIC_WARNINGS)

trellis_add_test(trellis-reordered-tests SOURCES concurrency.cpp team_reflections_test.cpp
                 LIBRARIES trellis_reordered_tests trellis_test_support)
target_include_directories(trellis-reordered-tests PRIVATE ${PROJECT_SOURCE_DIR}/src)

# The order of elimination depends on the number of host threads.
foreach(threads 3 16)
  add_test(NAME AutomaticOrderOn${threads}Threads COMMAND trellis-reordered-tests --gtest_filter=Automatic*/double)
  set_tests_properties(AutomaticOrderOn${threads}Threads PROPERTIES ENVIRONMENT
                                                                    "OMP_NUM_THREADS=${threads};OMP_WAIT_POLICY=passive")
endforeach()
foreach(threads 15 63 64)
  add_test(NAME AutomaticReflectionsOn${threads}Threads COMMAND trellis-reordered-tests
                                                                --gtest_filter=AutomaticReflections*/double)
  set_tests_properties(AutomaticReflectionsOn${threads}Threads
                       PROPERTIES ENVIRONMENT "OMP_NUM_THREADS=${threads};OMP_WAIT_POLICY=passive")
endforeach()
trellis_test_on_portable(trellis-reordered-tests)
