# The unit tests of release 0.1.0 that use only the public interface. These are left out:
#
#   ragged/{algorithm,copy,structure,view}_test.cpp  name detail:: or impl_; unreached.cpp makes the calls only they make
#   ragged/tools_test.cpp                            includes ragged/samples.hpp, which names detail::
#   in_kernel/wide_team_test.cpp                     names detail::
#   wrapping/overlap_test.cpp                        includes src/
#   reordered/partitioned_test.cpp                   includes src/
#   emulated_gpu/, emulated_suite/, fuzz/            are built from src/
#   tridiagonal/{crossed,faults,questions,refinement,sizes,stability,vectors}_test.cpp, reordered/periodic_test.cpp,
#   distributed/{cost,solving}_test.cpp              are numerical: they reach the solver through one fixed set of calls
#   stress/                                          exhausts memory, with no further calls
#   */must_not_compile.cpp                           are not working programs

add_library(support STATIC)
release_sources(support support/batch.cpp support/dense.cpp support/device_batch.cpp support/generators.cpp
                support/oracle.cpp support/paths.cpp)
target_link_libraries(support PUBLIC Trellis::trellis)

add_library(main OBJECT ${tests}/main.cpp)
target_link_libraries(main PUBLIC Trellis::ragged)

add_executable(bounds ${tests}/ragged/bounds_test.cpp)
target_link_libraries(bounds PRIVATE main)
target_compile_definitions(bounds PRIVATE KOKKOS_ENABLE_DEBUG_BOUNDS_CHECK=)
add_test(NAME bounds COMMAND bounds)

add_executable(solver)
release_sources(
  solver
  tridiagonal/interface_test.cpp
  tridiagonal/interleaved_test.cpp
  tridiagonal/misuse_test.cpp
  tridiagonal/question_calls_test.cpp
  tridiagonal/resources_test.cpp
  in_kernel/in_kernel_test.cpp
  steady_state/steady_state_test.cpp)
target_link_libraries(solver PRIVATE main support)
add_test(NAME solver COMMAND solver)

add_executable(wrapping)
release_sources(wrapping wrapping/misuse_test.cpp wrapping/wrapping_test.cpp)
target_link_libraries(wrapping PRIVATE main support)
add_test(NAME wrapping COMMAND wrapping)

add_executable(interop)
release_sources(interop interop/assemble_test.cpp interop/matrix_market_test.cpp interop/ordering_test.cpp
                interop/program_test.cpp sparse/sparse_test.cpp)
target_link_libraries(interop PRIVATE main support Kokkos::kokkoskernels)
target_compile_definitions(interop PRIVATE TRELLIS_SOLVE_PATH="${TRELLIS_SOLVE}" TRELLIS_MATRICES_PATH="")
# PublicMatrix reads files that are not in the repository. The others expect a failure for a matrix that is solved, and
# for a header with a no-break space, which is read.
set(outdated Program.GrowthThatPivotingDoesNotStopIsStatusOne:MatrixMarket.WrongHeadersAreRefused)
add_test(NAME interop COMMAND interop --gtest_filter=-PublicMatrix.*:${outdated})

add_executable(unreached unreached.cpp)
target_link_libraries(unreached PRIVATE main Trellis::trellis Kokkos::kokkoskernels)
add_test(NAME unreached COMMAND unreached)

add_executable(distributed)
release_sources(distributed distributed/interface_test.cpp distributed/split.cpp)
target_link_libraries(distributed PRIVATE support Trellis::distributed)
include(${RELEASE_SOURCE}/examples/distributed/mpi_test.cmake)
trellis_add_mpi_test(distributed 3 distributed)
