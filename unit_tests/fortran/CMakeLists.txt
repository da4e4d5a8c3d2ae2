add_library(trellis_fortran_test_support OBJECT support.f90)
target_link_libraries(trellis_fortran_test_support PUBLIC Trellis::fortran)
trellis_configure_plain_target(trellis_fortran_test_support)

add_executable(trellis-fortran-test solving_test.f90)
target_link_libraries(trellis-fortran-test PRIVATE trellis_fortran_test_support)
trellis_configure_plain_target(trellis-fortran-test)
add_test(NAME Fortran.SolvesEachFormAndTellsOfEachFailure COMMAND trellis-fortran-test)
add_test(NAME Fortran.StopsWithTheMessageWithoutStat COMMAND trellis-fortran-test stop)
set_tests_properties(Fortran.StopsWithTheMessageWithoutStat PROPERTIES PASS_REGULAR_EXPRESSION
                                                                       "trellis_solve: b has 5 block rows, but needs 6")

add_executable(trellis-fortran-operations-test operations_test.f90)
target_link_libraries(trellis-fortran-operations-test PRIVATE trellis_fortran_test_support)
trellis_configure_plain_target(trellis-fortran-operations-test)
add_test(NAME Fortran.HasCholeskySelectedInversesAndBorders COMMAND trellis-fortran-operations-test)

if(TARGET Trellis::fortran_mpi)
  find_package(MPI QUIET COMPONENTS Fortran)
endif()
if(MPI_Fortran_HAVE_F08_MODULE)
  include(${PROJECT_SOURCE_DIR}/examples/distributed/mpi_test.cmake)
  add_executable(trellis-fortran-ranks-test ranks_test.f90)
  target_link_libraries(trellis-fortran-ranks-test PRIVATE trellis_fortran_test_support Trellis::fortran_mpi
                                                           MPI::MPI_Fortran)
  trellis_configure_plain_target(trellis-fortran-ranks-test)
  trellis_add_mpi_test(fortran.on_3_ranks 3 trellis-fortran-ranks-test)
endif()
