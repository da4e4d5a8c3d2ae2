!> Two substances diffuse along each line and turn into each other. Implicit steps damp the slowest mode of their sum by
!> a known factor.
!>
!>   gfortran quick_start.f90 $(pkg-config --cflags --libs trellis)
program quick_start
  use, intrinsic :: iso_fortran_env, only: real64
  use trellis, only: trellis_destroy, trellis_factor, trellis_factorization, trellis_solve
  implicit none (type, external)

  integer, parameter :: n = 2, rows = 40, lines = 16, steps = 5
  real(real64), parameter :: wave = acos(-1.0_real64) / (rows + 1)
  real(real64), parameter :: identity(n, n) = reshape([1, 0, 0, 1], [n, n])
  real(real64), parameter :: rates(n, n) = reshape([-1, 1, 2, -2], [n, n])
  real(real64) :: lower(n, n, rows, lines), diagonal(n, n, rows, lines), upper(n, n, rows, lines)
  real(real64) :: b(n, rows, lines), x(n, rows, lines), error
  type(trellis_factorization) :: lu
  character(len=200) :: message
  integer :: i, s, step, stat

  do concurrent (i = 1:rows, s = 1:lines)
    lower(:, :, i, s) = -s * identity
    diagonal(:, :, i, s) = (1 + 2 * s) * identity - rates
    upper(:, :, i, s) = -s * identity
    b(:, i, s) = [sin(wave * i), 0.0_real64]
  end do

  call trellis_solve(lower, diagonal, upper, b, x)

  call trellis_factor(lower, diagonal, upper, lu, stat=stat, errmsg=message)
  if (stat /= 0) error stop trim(message)
  do step = 2, steps
    call trellis_solve(lu, x)
  end do
  call trellis_destroy(lu)

  error = 0
  do s = 1, lines
    error = error + sum(abs(sum(x(:, :, s), 1) - b(1, :, s) / (1 + 2 * s * (1 - cos(wave)))**steps)) / (rows * lines)
  end do
  print "(a, es8.1)", "The error is", error
  if (.not. error < 1.0e-13_real64) error stop "the result is wrong"
end program quick_start
