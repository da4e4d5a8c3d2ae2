program solving_test
  use, intrinsic :: ieee_arithmetic, only: ieee_is_nan
  use, intrinsic :: iso_fortran_env, only: int64, real32
  use support, only: check, dp, fill, is_close, product_of
  use trellis, only: trellis_destroy, trellis_factor, trellis_factorization, trellis_get_lengths, &
                     TRELLIS_CONJUGATE_TRANSPOSE, TRELLIS_INVALID_ARGUMENT, trellis_log_determinant, &
                     trellis_make_grid_structure, trellis_make_structure, trellis_multiply, TRELLIS_OK, &
                     trellis_options, trellis_outcome, trellis_reciprocal_condition, trellis_refactor, trellis_refine, &
                     TRELLIS_SINGULAR, trellis_solve, trellis_solve_each, trellis_structure, TRELLIS_TRANSPOSE, &
                     trellis_implicit_step, trellis_initialize, trellis_finalize, trellis_get_num_threads, &
                     trellis_set_num_threads
  implicit none (type, external)

  integer, parameter :: n = 3, rows = 6, lines = 10
  real(dp), dimension(n, n, rows, lines) :: a, d, c
  real(dp), dimension(n, rows, lines) :: exact, b, x
  character(len=200) :: message
  integer :: stat

  call fill(a, d, c, exact)
  b = product_of(a, d, c, exact, .false.)
  if (command_argument_count() > 0) then
    ! Without stat this must stop.
    call trellis_solve(a, d, c, b(:, 2:, :), x)
    stop
  end if
  call each_form
  call sections
  call factors
  call other_scalars
  call ragged
  call grids
  call rate_equations
  call failures
  call lifetime

contains

  subroutine lifetime
    integer :: threads

    call trellis_initialize
    call trellis_set_num_threads(1)
    call trellis_get_num_threads(threads)
    call check(threads == 1, "the thread count is kept")
    call trellis_set_num_threads(-1, stat)
    call check(stat == TRELLIS_INVALID_ARGUMENT, "a negative thread count is refused")
    call trellis_finalize
    call trellis_solve(a, d, c, b, x, stat=stat)
    call check(stat /= TRELLIS_OK, "a solve after the end is refused")
  end subroutine lifetime

  subroutine each_form
    real(dp) :: columns(n, rows, lines, 2), scalars(1, rows, lines), flat(n * rows * lines)
    real(dp), dimension(n, n, lines, rows) :: at, dt, ct
    real(dp) :: xt(n, lines, rows)

    call trellis_solve(a, d, c, b, x)
    call check(all(is_close(x, exact)), "lines of blocks")
    x = b
    call trellis_solve(a(:, :, 2:, :), d, c(:, :, :rows - 1, :), x)
    call check(all(is_close(x, exact)), "in place, without the end blocks")
    x = 0
    call trellis_solve(a(:, :, :, 4), d(:, :, :, 4), c(:, :, :, 4), b(:, :, 4), x(:, :, 4))
    call check(all(is_close(x(:, :, 4), exact(:, :, 4))), "one system")
    columns = reshape([b, 2 * b], shape(columns))
    call trellis_solve(a, d, c, columns)
    call check(all(is_close(columns(:, :, :, 2), 2 * exact)), "two columns")
    flat = pack(b, .true.)
    call trellis_solve(a, d, c, flat)
    call check(all(is_close(flat, pack(exact, .true.))), "a flat vector")
    call trellis_solve(a, d, c, product_of(a, d, c, exact, .true.), x, options=trellis_options(periodic=.true.))
    call check(all(is_close(x, exact)), "rings")
    call trellis_multiply(a, d, c, exact, x)
    call check(all(is_close(x, b)), "the product")

    scalars = product_of(a(:1, :1, :, :), d(:1, :1, :, :), c(:1, :1, :, :), exact(:1, :, :), .false.)
    call trellis_solve(a(1, 1, 2:, 1), d(1, 1, :, 1), c(1, 1, :rows - 1, 1), scalars(1, :, 1))
    call trellis_solve(a(1, 1, :, 2:), d(1, 1, :, 2:), c(1, 1, :, 2:), scalars(1, :, 2:))
    call check(all(is_close(scalars, exact(:1, :, :))), "scalar lines")

    at = reshape(a, shape(at), order=[2, 1, 4, 3])
    dt = reshape(d, shape(at), order=[2, 1, 4, 3])
    ct = reshape(c, shape(at), order=[2, 1, 4, 3])
    xt = reshape(b, shape(xt), order=[1, 3, 2])
    call trellis_solve(at, dt, ct, xt, options=trellis_options(row_major=.true., lines_first=.true.))
    call check(all(is_close(reshape(xt, shape(x), order=[1, 3, 2]), exact)), "the order of CFD codes")
  end subroutine each_form

  subroutine sections
    type :: cell
      real(dp) :: value
      integer :: flag
    end type cell
    type(cell), target :: cells(n, rows, lines)
    real(dp), pointer :: values(:, :, :)
    real(dp) :: wide(0:2 * n, -1:rows, lines)

    wide = -7
    call trellis_solve(a(:, :, :, ::3), d(:, :, :, ::3), c(:, :, :, ::3), b(:, :, ::3), wide(1::2, 1:, ::3))
    call check(all(is_close(wide(1::2, 1:, ::3), exact(:, :, ::3))), "sections with gaps")
    call check(count(.not. is_close(wide, -7.0_dp)) == size(exact(:, :, ::3)), "the gaps are left alone")
    x = b
    call trellis_solve(c(:, :, rows:1:-1, :), d(:, :, rows:1:-1, :), a(:, :, rows:1:-1, :), x(:, rows:1:-1, :))
    call check(all(is_close(x, exact)), "sections that run backwards")
    cells%flag = 5
    cells%value = b
    call trellis_solve(a, d, c, cells%value)
    call check(all(is_close(cells%value, exact)) .and. all(cells%flag == 5), "a component")
    values => cells%value
    values = b
    call trellis_solve(a, d, c, values)
    call check(all(is_close(values, exact)) .and. all(cells%flag == 5), "a pointer to a component")
    call trellis_solve(a(:, :, :, 2:1), d(:, :, :, 2:1), c(:, :, :, 2:1), x(:, :, 2:1))
  end subroutine sections

  subroutine factors
    type(trellis_factorization) :: lu
    real(dp) :: errors(2 * lines), rcond, sign, log_abs, y(2)

    call trellis_factor(c, d, a, lu)
    call trellis_refactor(a, d, c, lu)
    call trellis_solve(lu, b, x)
    call check(all(is_close(x, exact)), "new values")
    x = 0
    errors = 1
    call trellis_refine(lu, a, d, c, b, x, componentwise=errors(::2))
    call check(all(is_close(x, exact)) .and. all(errors(::2) < 1.0e-15_dp) .and. all(errors(2::2) > 0), "refinement")

    call trellis_factor(a, d, c, lu, options=trellis_options(single_factors=.true.))
    call trellis_solve(lu, b, x)
    call check(maxval(abs(x - exact)) < 1.0e-5_dp .and. .not. all(is_close(x, exact)), "single-precision factors")
    call trellis_refine(lu, a, d, c, b, x)
    call check(all(is_close(x, exact)), "their refinement")

    call trellis_factor([0.0_dp], [2.0_dp, -4.0_dp], [1.0_dp], lu)
    y = [2, 5]
    call trellis_solve(lu, y, transpose=TRELLIS_TRANSPOSE)
    call check(all(is_close(y, [1.0_dp, -1.0_dp])), "the transpose")
    call trellis_reciprocal_condition(lu, [0.0_dp], [2.0_dp, -4.0_dp], [1.0_dp], rcond)
    call trellis_log_determinant(lu, sign, log_abs)
    call check(all(is_close([rcond, sign, log_abs], [0.4_dp, -1.0_dp, log(8.0_dp)])), "condition and determinant")
    call trellis_destroy(lu)
    call trellis_destroy(lu)
    call trellis_solve(lu, y, stat=stat)
    call check(stat == TRELLIS_INVALID_ARGUMENT, "no factors")
  end subroutine factors

  subroutine other_scalars
    type :: cell
      complex(dp) :: value
      real(dp) :: other
    end type cell
    complex(dp), parameter :: unit = (0, 1)
    type(cell), target :: cells(n, rows, lines)
    complex(dp), pointer :: z(:, :, :)
    real(real32) :: single(n, rows, lines)
    complex(real32) :: pair(2)

    single = real(b, real32)
    call trellis_solve(real(a, real32), real(d, real32), real(c, real32), single)
    call check(all(abs(single - exact) < 1.0e-5_dp), "single precision")
    ! Its stride is one and a half elements.
    z => cells%value
    z = b
    call trellis_solve(unit * a, unit * d, unit * c, z)
    call check(all(abs(unit * z - exact) < 1.0e-12_dp), "complex double")
    pair = [2, 5]
    call trellis_solve([(0.0, 0.0)], [(2.0, 0.0), (0.0, 4.0)], [(1.0, 0.0)], pair, &
                       transpose=TRELLIS_CONJUGATE_TRANSPOSE)
    call check(all(abs(pair - [(1.0, 0.0), (0.0, 1.0)]) < 1.0e-6_dp), "complex single")
  end subroutine other_scalars

  subroutine ragged
    type(trellis_structure) :: structure
    integer(int64) :: unknowns, lower, diagonal, upper
    real(dp) :: y(4), padded(2, 2, 2, 2, 3), columns(n * rows, 2)

    ! [4 1 | 1; 0 4 | 2; 1 3 | 8] and [2]
    call trellis_make_structure([2, 1], [2, 1, 1], structure)
    call trellis_get_lengths(structure, unknowns, lower, diagonal, upper)
    call check(all([unknowns, lower, diagonal, upper] == [4, 2, 6, 2]), "the lengths")
    y = [9, 14, 31, 8]
    call trellis_solve([real(dp) :: 1, 3], [real(dp) :: 4, 0, 1, 4, 8, 2], [real(dp) :: 1, 2], y, structure)
    call check(all(is_close(y, [real(dp) :: 1, 2, 3, 4])), "blocks one after another")

    call trellis_make_structure(reshape([2, 1, 1, 0], [2, 2]), structure)
    padded = huge(1.0_dp)
    padded(1, :, 2, 1, 1) = [1, 3]
    padded(:, :, 1, 1, 2) = reshape([4, 0, 1, 4], [2, 2])
    padded(1, 1, 2, 1, 2) = 8
    padded(1, 1, 1, 2, 2) = 2
    padded(:, 1, 1, 1, 3) = [1, 2]
    y = [9, 14, 31, 8]
    call trellis_solve(padded(:, :, :, :, 1), padded(:, :, :, :, 2), padded(:, :, :, :, 3), y, structure)
    call check(all(is_close(y, [real(dp) :: 1, 2, 3, 4])), "padded blocks")

    call trellis_make_structure(spread(n, 1, rows), structure)
    columns = spread(pack(b(:, :, 1), .true.), 2, 2)
    call trellis_solve(a(:, :, :, 1), d(:, :, :, 1), c(:, :, :, 1), columns, structure)
    call check(all(is_close(columns(:, 2), pack(exact(:, :, 1), .true.))), "sizes that happen to be equal")
    call trellis_destroy(structure)
  end subroutine ragged

  subroutine grids
    type(trellis_structure) :: grid
    type(trellis_factorization) :: lu
    real(dp), dimension(3, 4, 5) :: u, f, below, on, above
    integer :: axis

    call trellis_make_grid_structure(n, [rows, lines], 1, grid)
    call trellis_solve(a, d, c, b, x, grid)
    call check(all(is_close(x, exact)), "blocks on a grid")
    call trellis_factor(a(:, :, :, 1), d(:, :, :, 1), c(:, :, :, 1), lu)
    x = spread(b(:, :, 1), 3, lines)
    call trellis_solve_each(lu, x)
    call check(all(is_close(x, spread(exact(:, :, 1), 3, lines))), "one matrix for lines of blocks")

    call random_number(u)
    call random_number(below)
    call random_number(above)
    on = 4
    do axis = 1, 3
      call trellis_make_grid_structure(1, shape(u), axis, grid, periodic=.true.)
      f = below * cshift(u, -1, axis) + on * u + above * cshift(u, 1, axis)
      call trellis_solve(below, on, above, f, grid)
      call check(all(is_close(f, u)), "scalars along each axis")
      associate (ones => spread(1.0_dp, 1, size(u, axis)))
        call trellis_factor(ones, 4 * ones, 2 * ones, lu, options=trellis_options(periodic=.true.))
      end associate
      call trellis_solve_each(lu, cshift(u, -1, axis) + 4 * u + 2 * cshift(u, 1, axis), f, grid)
      call check(all(is_close(f, u)), "one matrix along each axis")
    end do
  end subroutine grids

  subroutine rate_equations
    real(dp) :: up(1, 2), down(1, 2), unread(2, 2), before(2, 2), after(2, 2)

    up = 3
    down = 1
    unread = -9
    before = reshape([5, 0, 8, 0], [2, 2])
    call trellis_implicit_step(up, unread, down, [1.0_dp, 0.25_dp], before, after)
    call check(all(is_close(pack(after, .true.), [real(dp) :: 2, 3, 5, 3])), "a time step for each system")
    call trellis_implicit_step(up, unread, down, 1.0e30_dp, before, after)
    call check(all(is_close(after(:, 2), [2.0_dp, 6.0_dp])), "one long time step")
  end subroutine rate_equations

  subroutine failures
    type(trellis_structure) :: structure
    type(trellis_outcome) :: outcomes(lines)

    message = "untouched"
    call trellis_solve(a, d, c, b, x, stat=stat, errmsg=message)
    call check(stat == TRELLIS_OK .and. message == "untouched", "success leaves errmsg")
    call trellis_solve(a(:, :, 3:, :), d, c, b, x, stat=stat, errmsg=message)
    call expect_refused("trellis_solve: lower has 4 block rows, but needs 5, or 6 with the end blocks")
    call trellis_solve(a, d, c, b, x(:, :, 2:), stat=stat, errmsg=message)
    call expect_refused("x has 9 systems, but needs 10")
    call trellis_solve(a(:, :, :, 1), d, c, b, x, stat=stat, errmsg=message)
    call expect_refused("lower has rank 3")
    call trellis_solve(a, d, c, b, x, outcomes=outcomes(2:), stat=stat, errmsg=message)
    call expect_refused("outcomes has 9 elements")
    call trellis_solve(a, d, c, b, x, structure, stat=stat, errmsg=message)
    call expect_refused("the structure is null")
    call trellis_make_structure([1, 2], [3, 1, -2], structure, stat=stat, errmsg=message)
    call expect_refused("block row 2 of system 2 has size -2")
    call trellis_make_structure([1, 2], [3, 1], structure, stat=stat, errmsg=message)
    call expect_refused("3 block rows in all, but there are 2 sizes")
    call trellis_solve(a(1, 1, :, 1), d(1, 1, :, 1), c(1, 1, :, 1), x(1, :, 1), &
                       options=trellis_options(lines_first=.true.), stat=stat, errmsg=message)
    call expect_refused("needs an index for the lines")
    call trellis_make_grid_structure(1, [3, 4], 0, structure, stat=stat, errmsg=message)
    call expect_refused("the axis is 0; it runs from 1 to 2")

    a(n, :, rows, 2) = 0
    d(n, :, rows, 2) = 0
    call trellis_solve(a, d, c, b, x, outcomes=outcomes, stat=stat, errmsg=message)
    call check(stat == TRELLIS_SINGULAR .and. index(message, "system 2 is singular at block row 6, row 3") > 0, message)
    call check(outcomes(2)%block_row == rows .and. outcomes(2)%row == n .and. outcomes(1)%row == 0, "indices from 1")
    call check(count(outcomes%status /= TRELLIS_OK) == 1 .and. logical(outcomes(2)%pivoted), "the outcomes")
    call check(all(ieee_is_nan(x(:, :, 2))) .and. all(is_close(x(:, :, 3:), exact(:, :, 3:))), "the other systems")
  end subroutine failures

  subroutine expect_refused(text)
    character(len=*), intent(in) :: text

    call check(stat == TRELLIS_INVALID_ARGUMENT .and. index(message, text) > 0, text // " in " // message)
  end subroutine expect_refused
end program solving_test
