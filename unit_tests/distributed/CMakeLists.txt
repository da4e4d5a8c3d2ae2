include(${PROJECT_SOURCE_DIR}/examples/distributed/mpi_test.cmake)

# These need no Kokkos, so the host compiler builds them under every back end.
add_library(trellis_distributed_cases OBJECT cost_test.cpp judging_test.cpp operations_test.cpp rings_test.cpp
                                             solving_test.cpp split.cpp)
target_link_libraries(trellis_distributed_cases PRIVATE trellis_test_oracle MPI::MPI_CXX)
trellis_configure_target(trellis_distributed_cases BASIC_WARNINGS)

add_executable(trellis-distributed-tests allocation_test.cpp interface_test.cpp regions_test.cpp spread.cpp wrap_test.cpp)
target_link_libraries(trellis-distributed-tests PRIVATE trellis_distributed_cases trellis_test_oracle
                                                        trellis_test_support Trellis::distributed)
trellis_configure_target(trellis-distributed-tests BASIC_WARNINGS)

foreach(ranks IN ITEMS 1 2 3 4 7)
  trellis_add_mpi_test(distributed.on_${ranks}_ranks ${ranks} trellis-distributed-tests)
endforeach()
trellis_add_mpi_test(portable.distributed.on_3_ranks 3 trellis-distributed-tests)
set_property(TEST portable.distributed.on_3_ranks APPEND PROPERTY ENVIRONMENT TRELLIS_BACKEND=portable)
