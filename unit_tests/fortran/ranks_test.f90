!> Each rank solves for a section of the same arrays, through both kinds of communicator.
program ranks_test
  use mpi_f08, only: MPI_Comm_rank, MPI_Comm_size, MPI_COMM_WORLD, MPI_Finalize, MPI_Init
  use support, only: check, dp, fill, is_close, product_of
  use trellis, only: trellis_distribute, trellis_factor, trellis_factorization, TRELLIS_INVALID_ARGUMENT, &
                     trellis_make_uniform_structure, trellis_solve, trellis_structure
  implicit none (type, external)

  integer, parameter :: n = 2, rows = 17, lines = 3
  real(dp), dimension(n, n, rows, lines) :: a, d, c
  real(dp), dimension(n, rows, lines) :: exact, x
  type(trellis_structure) :: structure
  type(trellis_factorization) :: lu
  integer :: rank, ranks, first, last, stat

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  first = rank * rows / ranks + 1
  last = (rank + 1) * rows / ranks
  call fill(a, d, c, exact)

  call trellis_make_uniform_structure(n, last - first + 1, lines, structure)
  call trellis_distribute(structure, MPI_COMM_WORLD)
  x = product_of(a, d, c, exact, .false.)
  call trellis_solve(a(:, :, first:last, :), d(:, :, first:last, :), c(:, :, first:last, :), x(:, first:last, :), &
                     structure)
  call check(all(is_close(x(:, first:last, :), exact(:, first:last, :))), "open lines")

  call trellis_make_uniform_structure(n, last - first + 1, lines, structure, periodic=.true.)
  call trellis_distribute(structure, MPI_COMM_WORLD%MPI_VAL)
  call trellis_factor(a(:, :, first:last, :), d(:, :, first:last, :), c(:, :, first:last, :), lu, structure)
  x = product_of(a, d, c, exact, .true.)
  call trellis_solve(lu, x(:, first:last - merge(1, 0, rank == 0), :), stat=stat)
  call check(stat == TRELLIS_INVALID_ARGUMENT, "one rank's mistake reaches all")
  call trellis_solve(lu, x(:, first:last, :))
  call check(all(is_close(x(:, first:last, :), exact(:, first:last, :))), "rings")
  call MPI_Finalize()
end program ranks_test
