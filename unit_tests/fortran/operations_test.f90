!> Cholesky factors, selected inverses and borders, against dense arithmetic.
program operations_test
  use, intrinsic :: ieee_arithmetic, only: ieee_is_nan
  use, intrinsic :: iso_fortran_env, only: int64, real32
  use support, only: check, dp, fill, is_close
  use trellis, only: trellis_add_border, trellis_cholesky, trellis_destroy, trellis_factor, trellis_factorization, &
                     trellis_get_lengths, TRELLIS_INVALID_ARGUMENT, trellis_make_structure, trellis_multiply, &
                     TRELLIS_NOT_POSITIVE_DEFINITE, trellis_options, trellis_outcome, trellis_reciprocal_condition, &
                     trellis_refactor, trellis_refine, trellis_selected_inverse, trellis_solve, trellis_solve_factor, &
                     trellis_structure, TRELLIS_TRANSPOSE
  implicit none (type, external)

  integer, parameter :: n = 3, rows = 4, lines = 5, width = 2, m = n * rows
  real(dp), dimension(n, n, rows, lines) :: lower, diagonal, upper
  real(dp) :: right(m, width, lines), bottom(width, m, lines), corner(width, width, lines)
  real(dp) :: dense(m + width, m + width, lines), exact(m + width, lines), b(m + width, lines)
  type(trellis_factorization) :: lu
  character(len=200) :: message
  integer :: stat

  call without_a_border
  call with_a_border
  call positive_definite_with_a_border
  call ragged
  call singular_without_its_border
  call complex_hermitian
  call refusals
  call trellis_destroy(lu)

contains

  !> Fills the six arrays, their dense matrix, and b for a known solution.
  subroutine make(is_symmetric)
    logical, intent(in) :: is_symmetric
    real(dp) :: ignored(n, rows, lines)
    integer :: i, s

    call fill(lower, diagonal, upper, ignored)
    call random_number(right)
    call random_number(bottom)
    call random_number(corner)
    call random_number(exact)
    dense = 0
    do s = 1, lines
      do i = 1, width
        corner(i, i, s) = 2 * m
      end do
      if (is_symmetric) then
        right(:, :, s) = transpose(bottom(:, :, s))
        corner(:, :, s) = (corner(:, :, s) + transpose(corner(:, :, s))) / 2
      end if
      do i = 1, rows
        if (is_symmetric) diagonal(:, :, i, s) = (diagonal(:, :, i, s) + transpose(diagonal(:, :, i, s))) / 2
        if (is_symmetric .and. i < rows) upper(:, :, i, s) = transpose(lower(:, :, min(i + 1, rows), s))
        dense(at(i), at(i), s) = diagonal(:, :, i, s)
        if (i > 1) dense(at(i), at(i - 1), s) = lower(:, :, i, s)
        if (i < rows) dense(at(i), at(i + 1), s) = upper(:, :, i, s)
      end do
      dense(:m, m + 1:, s) = right(:, :, s)
      dense(m + 1:, :m, s) = bottom(:, :, s)
      dense(m + 1:, m + 1:, s) = corner(:, :, s)
      b(:, s) = matmul(dense(:, :, s), exact(:, s))
    end do
  end subroutine make

  !> The unknowns of block row i.
  pure function at(i)
    integer, intent(in) :: i
    integer :: at(n), r

    at = [((i - 1) * n + r, r = 1, n)]
  end function at

  !> By Gauss-Jordan elimination, for a dominant matrix.
  pure function inverse_of(matrix) result(inverse)
    real(dp), intent(in) :: matrix(:, :)
    real(dp) :: inverse(size(matrix, 1), size(matrix, 1)), both(size(matrix, 1), 2 * size(matrix, 1))
    integer :: k, r, order

    order = size(matrix, 1)
    both = 0
    both(:, :order) = matrix
    do k = 1, order
      both(k, order + k) = 1
      both(k, :) = both(k, :) / both(k, k)
      do r = 1, order
        if (r /= k) both(r, :) = both(r, :) - both(r, k) * both(k, :)
      end do
    end do
    inverse = both(:, order + 1:)
  end function inverse_of

  !> The arrays of line s hold the inverse of the first `order` rows and columns.
  subroutine check_inverse(s, order, has_upper, claim)
    integer, intent(in) :: s, order
    logical, intent(in) :: has_upper
    character(len=*), intent(in) :: claim
    real(dp) :: inverse(order, order)
    integer :: i

    inverse = inverse_of(dense(:order, :order, s))
    do i = 1, rows
      call check(all(is_close(diagonal(:, :, i, s), inverse(at(i), at(i)))), claim)
      if (i > 1) call check(all(is_close(lower(:, :, i, s), inverse(at(i), at(i - 1)))), claim)
      if (has_upper .and. i < rows) call check(all(is_close(upper(:, :, i, s), inverse(at(i), at(i + 1)))), claim)
    end do
    if (order == m) return
    call check(all(is_close(bottom(:, :, s), inverse(m + 1:, :m))), claim)
    call check(all(is_close(corner(:, :, s), inverse(m + 1:, m + 1:))), claim)
    if (has_upper) call check(all(is_close(right(:, :, s), inverse(:m, m + 1:))), claim)
  end subroutine check_inverse

  subroutine without_a_border
    real(dp) :: x(n, rows, lines), z(n, rows, lines), ends(n, n, lines), rcond(lines), v(m)
    type(trellis_outcome) :: outcomes(lines)

    call make(.true.)
    call random_number(z)
    call trellis_cholesky(lower, diagonal, lu)
    call trellis_solve_factor(lu, z, x)
    v = pack(x(:, :, 2), .true.)
    call check(is_close(dot_product(v, matmul(dense(:m, :m, 2), v)), sum(z(:, :, 2)**2)), "x^T A x is z^T z")
    call trellis_solve_factor(lu, z)
    call check(all(is_close(z, x)), "one factor, in place")
    call trellis_solve(lu, z, x)
    call check(all(is_close(matmul(dense(:m, :m, 2), pack(x(:, :, 2), .true.)), v)), "a solve by Cholesky")
    call trellis_reciprocal_condition(lu, lower, diagonal, rcond=rcond)
    call check(all(rcond > 0.1_dp .and. rcond < 1), "the condition, without upper")
    ends = lower(:, :, 1, :)
    call trellis_selected_inverse(lu, lower, diagonal)
    call check_inverse(2, m, .false., "the inverse by Cholesky")
    call check(all(is_close(lower(:, :, 1, :), ends)), "end blocks stay as they are")

    call make(.true.)
    diagonal(2, 2, 3, 4) = -1
    call trellis_refactor(lower, diagonal, lu=lu, outcomes=outcomes, stat=stat, errmsg=message)
    call check(stat == TRELLIS_NOT_POSITIVE_DEFINITE .and. count(outcomes%status /= 0) == 1, "one system failed")
    call check(index(message, "system 4 is not positive definite at block row 3, row 2") > 0, message)
    call trellis_selected_inverse(lu, lower, diagonal, upper, stat=stat)
    call check(stat == TRELLIS_NOT_POSITIVE_DEFINITE .and. all(ieee_is_nan(diagonal(:, :, :, 4))), "it gets NaN")
    call check_inverse(5, m, .true., "its neighbour does not")

    call make(.false.)
    call trellis_factor(lower(:, :, :, lines:1:-1), diagonal(:, :, :, lines:1:-1), upper(:, :, :, lines:1:-1), lu)
    call trellis_selected_inverse(lu, lower(:, :, 2:, lines:1:-1), diagonal(:, :, :, lines:1:-1), &
                                  upper(:, :, :, lines:1:-1))
    call check_inverse(1, m, .true., "the inverse by LU, in sections that run backwards")
  end subroutine without_a_border

  subroutine with_a_border
    real(dp) :: x(m + width, lines), padded(m + width + 3, lines, 2), flat((m + width) * lines), errors(lines)
    integer :: s

    call make(.false.)
    call trellis_solve(lower, diagonal, upper, b, x, right=right, bottom=bottom, corner=corner)
    call check(all(is_close(x, exact)), "lines with borders")
    flat = pack(b, .true.)
    call trellis_solve(lower, diagonal, upper, flat, right=right, bottom=bottom, corner=corner)
    call check(all(is_close(flat, pack(exact, .true.))), "a flat vector, in place")
    call trellis_multiply(lower, diagonal, upper, exact, x, right=right, bottom=bottom, corner=corner)
    call check(all(is_close(x, b)), "the product")
    call trellis_solve(lower(:, :, :, 2), diagonal(:, :, :, 2), upper(:, :, :, 2), x(:, 2), &
                       dense(:m, m + 1:, 2), dense(m + 1:, :m, 2), dense(m + 1:, m + 1:, 2))
    call check(all(is_close(x(:, 2), exact(:, 2))), "one system, with sections for its border")

    call trellis_factor(lower, diagonal, upper, lu, right=right, bottom=bottom, corner=corner)
    padded = 7
    padded(:m + width, :, :) = reshape([b, 2 * b], [m + width, lines, 2])
    call trellis_solve(lu, padded(:m + width, :, :))
    call check(all(is_close(padded(:m + width, :, 2), 2 * exact)), "two columns, with gaps between the lines")
    call check(all(is_close(padded(m + width + 1:, :, :), 7.0_dp)), "the gaps stay as they are")
    call trellis_solve(lu, b, x, transpose=TRELLIS_TRANSPOSE)
    call check(all(is_close(matmul(x(:, 3), dense(:, :, 3)), b(:, 3))), "the transpose")
    x = 0
    call trellis_refine(lu, lower, diagonal, upper, b, x, errors, right=right, bottom=bottom, corner=corner)
    call check(all(is_close(x, exact)) .and. all(errors < 1.0e-15_dp), "refinement")
    call trellis_selected_inverse(lu, lower, diagonal, upper, right, bottom, corner)
    do s = 1, lines
      call check_inverse(s, m + width, .true., "the inverse with a border")
    end do
  end subroutine with_a_border

  subroutine positive_definite_with_a_border
    call make(.true.)
    call trellis_cholesky(2 * lower, 2 * diagonal, lu, bottom=bottom, corner=corner)
    call trellis_refactor(lower, diagonal, lu=lu, bottom=bottom, corner=corner)
    call trellis_solve(lu, b)
    call check(all(is_close(b, exact)), "Cholesky with a border")
    call trellis_selected_inverse(lu, lower, diagonal, bottom=bottom, corner=corner)
    call check_inverse(3, m + width, .false., "its inverse")
  end subroutine positive_definite_with_a_border

  !> [4 1 | 1]
  !> [0 4 | 2], with an empty block row before its border, and [2] with no border.
  !> [1 3 | 8]
  subroutine ragged
    type(trellis_structure) :: structure
    integer(int64) :: unknowns, below, on, above, beside, last
    real(dp) :: x(4), none(0), columns(2, 1, 2), across(1, 2, 2), corners(1, 1, 2)

    call trellis_make_structure([2, 1], [2, 0, 1], structure)
    call trellis_add_border(structure, [1, 0])
    call trellis_get_lengths(structure, unknowns, below, on, above, right=beside, corner=last)
    call check(all([unknowns, below, on, above, beside, last] == [4, 0, 5, 0, 2, 1]), "the lengths")
    x = [9, 14, 31, 8]
    call trellis_solve(none, [real(dp) :: 4, 0, 1, 4, 2], none, x, right=[1.0_dp, 2.0_dp], bottom=[1.0_dp, 3.0_dp], &
                       corner=[8.0_dp], structure=structure)
    call check(all(is_close(x, [real(dp) :: 1, 2, 3, 4])), "a width for each system")
    columns = reshape([1, 2, 99, 99], shape(columns))
    across = reshape([1, 3, 99, 99], shape(across))
    corners = reshape([8, 99], shape(corners))
    x = [9, 14, 31, 8]
    call trellis_solve(none, [real(dp) :: 4, 0, 1, 4, 2], none, x, columns, across, corners, structure)
    call check(all(is_close(x, [real(dp) :: 1, 2, 3, 4])), "a padded border")
    x = [9, 14, 31, 8]
    call trellis_solve(none, [real(dp) :: 4, 1, 0, 4, 2], none, x, reshape(columns, shape(across)), &
                       reshape(across, shape(columns)), corners, structure, trellis_options(row_major=.true.))
    call check(all(is_close(x, [real(dp) :: 1, 2, 3, 4])), "a row-major border")
    call trellis_destroy(structure)
  end subroutine ragged

  subroutine singular_without_its_border
    real(dp), parameter :: beside(2) = -1, ones(3) = 1
    real(dp) :: x(4)

    x = [-1, 0, 1, 6]
    call trellis_solve(beside, [1.0_dp, 2.0_dp, 1.0_dp], beside, x, right=ones, bottom=ones, corner=0.0_dp)
    call check(all(is_close(x, [real(dp) :: 1, 2, 3, 0])), "a rod with a given sum")
  end subroutine singular_without_its_border

  subroutine complex_hermitian
    complex(real32) :: below(1), on(2), above(1)

    below = (0, 1)
    on = [2, 1]
    call trellis_cholesky(below, on, lu)
    call trellis_selected_inverse(lu, below, on, above)
    call check(all(abs([below, on, above] - [(0, -1), (1, 0), (2, 0), (0, 1)]) < 1.0e-5_real32), "a complex inverse")
  end subroutine complex_hermitian

  subroutine refusals
    call make(.true.)
    call trellis_cholesky(lower, diagonal, lu, options=trellis_options(periodic=.true.), stat=stat, errmsg=message)
    call check_refused("trellis_cholesky: the matrix is periodic")
    call trellis_factor(lower, diagonal, upper, lu, bottom=bottom, corner=corner, stat=stat, errmsg=message)
    call check_refused("right is null or absent")
    call trellis_factor(lower, diagonal, upper, lu, right=right, bottom=bottom, stat=stat, errmsg=message)
    call check_refused("the border has no corner")
    call trellis_solve(lower, diagonal, upper, b, right(2:, :, :), bottom, corner, stat=stat, errmsg=message)
    call check_refused("right has 11 rows, but needs 12")
    call trellis_solve(lower, diagonal, upper, b(:m, :), right, bottom, corner, stat=stat, errmsg=message)
    call check_refused("b has 12 unknowns in a system, but needs 14")
    call trellis_factor(lower, diagonal, upper, lu)
    call trellis_refactor(lower, diagonal, lu=lu, stat=stat, errmsg=message)
    call check_refused("upper is null or absent")
    call trellis_solve_factor(lu, diagonal(:, 1, :, :), stat=stat, errmsg=message)
    call check_refused("it needs Cholesky factors")
  end subroutine refusals

  subroutine check_refused(text)
    character(len=*), intent(in) :: text

    call check(stat == TRELLIS_INVALID_ARGUMENT .and. index(message, text) > 0, text // ", not " // trim(message))
  end subroutine check_refused
end program operations_test
