!> Solves -u'' = 2 with u(0) = u(1) = 0, on points that are spread over the ranks. The solution is x (1 - x).
!>
!>   mpifort across_ranks.f90 $(pkg-config --cflags --libs trellis)
program across_ranks
  use, intrinsic :: iso_fortran_env, only: real64
  use mpi_f08, only: MPI_Comm_rank, MPI_Comm_size, MPI_COMM_WORLD, MPI_Finalize, MPI_Init
  use trellis, only: trellis_destroy, trellis_distribute, trellis_make_uniform_structure, trellis_solve, &
                     trellis_structure
  implicit none (type, external)

  integer, parameter :: rows = 50
  real(real64), dimension(rows) :: lower, diagonal, upper, u, x
  real(real64) :: h
  type(trellis_structure) :: structure
  integer :: i, rank, ranks

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  h = 1.0_real64 / (ranks * rows + 1)
  x = [((rank * rows + i) * h, i = 1, rows)]
  lower = -1
  diagonal = 2
  upper = -1
  u = 2 * h**2

  call trellis_make_uniform_structure(1, rows, 1, structure)
  call trellis_distribute(structure, MPI_COMM_WORLD)
  call trellis_solve(lower, diagonal, upper, u, structure)
  call trellis_destroy(structure)

  print "(a, i0, a, es8.1)", "rank ", rank, ": the error is", maxval(abs(u - x * (1 - x)))
  if (.not. all(abs(u - x * (1 - x)) < 1.0e-12_real64)) error stop "the result is wrong"
  call MPI_Finalize()
end program across_ranks
