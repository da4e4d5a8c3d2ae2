!> A check that stops the program, and a product that shares no code with the library.
module support
  use, intrinsic :: iso_fortran_env, only: real64
  implicit none (type, external)
  private

  integer, parameter, public :: dp = real64
  public :: check, fill, is_close, product_of

contains

  subroutine check(holds, claim)
    logical, intent(in) :: holds
    character(len=*), intent(in) :: claim

    if (.not. holds) error stop "not so: " // claim
  end subroutine check

  elemental logical function is_close(a, b)
    real(dp), intent(in) :: a, b

    is_close = abs(a - b) < 1.0e-12_dp
  end function is_close

  !> Dominant blocks and a solution, the same in each run.
  subroutine fill(lower, diagonal, upper, x)
    real(dp), intent(out) :: lower(:, :, :, :), diagonal(:, :, :, :), upper(:, :, :, :), x(:, :, :)
    integer :: r

    call random_init(repeatable=.true., image_distinct=.false.)
    call random_number(lower)
    call random_number(diagonal)
    call random_number(upper)
    call random_number(x)
    do r = 1, size(diagonal, 1)
      diagonal(r, r, :, :) = 4 * size(diagonal, 1)
    end do
  end subroutine fill

  function product_of(lower, diagonal, upper, x, periodic) result(b)
    real(dp), intent(in) :: lower(:, :, :, :), diagonal(:, :, :, :), upper(:, :, :, :), x(:, :, :)
    logical, intent(in) :: periodic
    real(dp) :: b(size(x, 1), size(x, 2), size(x, 3))
    integer :: i, s, rows

    rows = size(x, 2)
    b = 0
    do s = 1, size(x, 3)
      do i = 1, rows
        call add(diagonal(:, :, i, s), x(:, i, s), b(:, i, s))
        if (i > 1 .or. periodic) call add(lower(:, :, i, s), x(:, modulo(i - 2, rows) + 1, s), b(:, i, s))
        if (i < rows .or. periodic) call add(upper(:, :, i, s), x(:, modulo(i, rows) + 1, s), b(:, i, s))
      end do
    end do
  end function product_of

  subroutine add(block, x, b)
    real(dp), intent(in) :: block(:, :), x(:)
    real(dp), intent(inout) :: b(:)
    integer :: c

    do c = 1, size(x)
      b = b + block(:, c) * x(c)
    end do
  end subroutine add
end module support
