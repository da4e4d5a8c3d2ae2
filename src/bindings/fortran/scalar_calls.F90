!> The generic calls for one scalar type. trellis_scalars.F90 includes this once for each, and names the module, the
!> SCALAR, its REAL_KIND and whether it IS_COMPLEX.
module THIS_MODULE
  use, intrinsic :: iso_c_binding, only: c_associated, c_double, c_float, c_int, c_int64_t
  use trellis_glue, only: c_condition, c_determinant, c_factor, c_multiply, c_refactor, c_refine, c_request, c_solve, &
                          c_solve_each, c_solve_factored, c_implicit_step, finish
  use trellis_handles, only: new_request, trellis_destroy, trellis_factorization, trellis_options, trellis_outcome, &
                             trellis_structure
  implicit none (type, external)
  private

  public :: trellis_solve, trellis_factor, trellis_refactor, trellis_solve_each, trellis_refine
  public :: trellis_reciprocal_condition, trellis_log_determinant, trellis_multiply

  interface trellis_solve
    module procedure solve, solve_in_place, solve_factored, solve_factored_in_place
  end interface trellis_solve

  interface trellis_factor
    module procedure factor
  end interface trellis_factor

  interface trellis_refactor
    module procedure refactor
  end interface trellis_refactor

  interface trellis_solve_each
    module procedure solve_each, solve_each_in_place
  end interface trellis_solve_each

  interface trellis_refine
    module procedure refine
  end interface trellis_refine

  interface trellis_reciprocal_condition
    module procedure reciprocal_condition
  end interface trellis_reciprocal_condition

  interface trellis_log_determinant
    module procedure log_determinant
  end interface trellis_log_determinant

  interface trellis_multiply
    module procedure multiply
  end interface trellis_multiply

#if !IS_COMPLEX
  public :: trellis_implicit_step

  interface trellis_implicit_step
    module procedure step, step_each
  end interface trellis_implicit_step
#endif

contains

  !> `request` for this scalar type.
  recursive type(c_request) function typed(request, transpose, structure)
    type(c_request), intent(in) :: request
    integer, intent(in), optional :: transpose
    type(trellis_structure), intent(in), optional :: structure

    typed = request
    typed%is_complex = IS_COMPLEX
    typed%real_bytes = storage_size(real(0, REAL_KIND)) / 8
    typed%has_structure = merge(1, 0, present(structure))
    if (present(structure)) typed%structure = structure%handle
    if (present(transpose)) typed%options%transpose = transpose
  end function typed

  recursive subroutine solve(lower, diagonal, upper, b, x, structure, options, transpose, outcomes, stat, errmsg)
    type(SCALAR), intent(in) :: lower(..), diagonal(..), upper(..), b(..)
    type(SCALAR), intent(inout) :: x(..)
    type(trellis_structure), intent(in), optional :: structure
    type(trellis_options), intent(in), optional :: options
    integer, intent(in), optional :: transpose
    type(trellis_outcome), intent(inout), optional :: outcomes(..)
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    type(c_request) :: request

    request = typed(new_request(options), transpose, structure)
    request%matrix_rank = rank(diagonal)
    call finish(c_solve(request, lower, diagonal, upper, b, x, outcomes), stat, errmsg)
  end subroutine solve

  recursive subroutine solve_in_place(lower, diagonal, upper, x, structure, options, transpose, outcomes, stat, errmsg)
    type(SCALAR), intent(in) :: lower(..), diagonal(..), upper(..)
    type(SCALAR), intent(inout) :: x(..)
    type(trellis_structure), intent(in), optional :: structure
    type(trellis_options), intent(in), optional :: options
    integer, intent(in), optional :: transpose
    type(trellis_outcome), intent(inout), optional :: outcomes(..)
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    type(c_request) :: request

    request = typed(new_request(options), transpose, structure)
    request%matrix_rank = rank(diagonal)
    call finish(c_solve(request, lower, diagonal, upper, x, x, outcomes), stat, errmsg)
  end subroutine solve_in_place

  !> Replaces any factors that `lu` holds, unless the call as a whole fails.
  recursive subroutine factor(lower, diagonal, upper, lu, structure, options, outcomes, stat, errmsg)
    type(SCALAR), intent(in) :: lower(..), diagonal(..), upper(..)
    type(trellis_factorization), intent(inout) :: lu
    type(trellis_structure), intent(in), optional :: structure
    type(trellis_options), intent(in), optional :: options
    type(trellis_outcome), intent(inout), optional :: outcomes(..)
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    type(c_request) :: request
    integer(c_int) :: status
    integer :: ignored

    request = typed(new_request(options), structure=structure)
    request%matrix_rank = rank(diagonal)
    status = c_factor(request, lower, diagonal, upper, outcomes)
    if (c_associated(request%lu)) then
      call trellis_destroy(lu, ignored)
      lu%request = request
    end if
    call finish(status, stat, errmsg)
  end subroutine factor

  recursive subroutine refactor(lower, diagonal, upper, lu, outcomes, stat, errmsg)
    type(SCALAR), intent(in) :: lower(..), diagonal(..), upper(..)
    type(trellis_factorization), intent(inout) :: lu
    type(trellis_outcome), intent(inout), optional :: outcomes(..)
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg

    call finish(c_refactor(typed(lu%request), lower, diagonal, upper, outcomes), stat, errmsg)
  end subroutine refactor

  recursive subroutine solve_factored(lu, b, x, transpose, stat, errmsg)
    type(trellis_factorization), intent(in) :: lu
    type(SCALAR), intent(in) :: b(..)
    type(SCALAR), intent(inout) :: x(..)
    integer, intent(in), optional :: transpose
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg

    call finish(c_solve_factored(typed(lu%request, transpose), b, x), stat, errmsg)
  end subroutine solve_factored

  recursive subroutine solve_factored_in_place(lu, x, transpose, stat, errmsg)
    type(trellis_factorization), intent(in) :: lu
    type(SCALAR), intent(inout) :: x(..)
    integer, intent(in), optional :: transpose
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg

    call finish(c_solve_factored(typed(lu%request, transpose), x, x), stat, errmsg)
  end subroutine solve_factored_in_place

  recursive subroutine solve_each(lu, b, x, lines, transpose, stat, errmsg)
    type(trellis_factorization), intent(in) :: lu
    type(SCALAR), intent(in) :: b(..)
    type(SCALAR), intent(inout) :: x(..)
    type(trellis_structure), intent(in), optional :: lines
    integer, intent(in), optional :: transpose
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg

    call finish(c_solve_each(typed(lu%request, transpose, lines), b, x), stat, errmsg)
  end subroutine solve_each

  recursive subroutine solve_each_in_place(lu, x, lines, transpose, stat, errmsg)
    type(trellis_factorization), intent(in) :: lu
    type(SCALAR), intent(inout) :: x(..)
    type(trellis_structure), intent(in), optional :: lines
    integer, intent(in), optional :: transpose
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg

    call finish(c_solve_each(typed(lu%request, transpose, lines), x, x), stat, errmsg)
  end subroutine solve_each_in_place

  recursive subroutine refine(lu, lower, diagonal, upper, b, x, normwise, componentwise, transpose, stat, errmsg)
    type(trellis_factorization), intent(in) :: lu
    type(SCALAR), intent(in) :: lower(..), diagonal(..), upper(..), b(..)
    type(SCALAR), intent(inout) :: x(..)
    real(REAL_KIND), intent(inout), optional :: normwise(..), componentwise(..)
    integer, intent(in), optional :: transpose
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg

    call finish(c_refine(typed(lu%request, transpose), lower, diagonal, upper, b, x, normwise, componentwise), &
                stat, errmsg)
  end subroutine refine

  recursive subroutine reciprocal_condition(lu, lower, diagonal, upper, rcond, stat, errmsg)
    type(trellis_factorization), intent(in) :: lu
    type(SCALAR), intent(in) :: lower(..), diagonal(..), upper(..)
    real(REAL_KIND), intent(inout) :: rcond(..)
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg

    call finish(c_condition(typed(lu%request), lower, diagonal, upper, rcond), stat, errmsg)
  end subroutine reciprocal_condition

  recursive subroutine log_determinant(lu, sign, log_abs, stat, errmsg)
    type(trellis_factorization), intent(in) :: lu
    type(SCALAR), intent(inout) :: sign(..)
    real(REAL_KIND), intent(inout) :: log_abs(..)
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg

    call finish(c_determinant(typed(lu%request), sign, log_abs), stat, errmsg)
  end subroutine log_determinant

  recursive subroutine multiply(lower, diagonal, upper, x, b, structure, options, stat, errmsg)
    type(SCALAR), intent(in) :: lower(..), diagonal(..), upper(..), x(..)
    type(SCALAR), intent(inout) :: b(..)
    type(trellis_structure), intent(in), optional :: structure
    type(trellis_options), intent(in), optional :: options
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    type(c_request) :: request

    request = typed(new_request(options), structure=structure)
    request%matrix_rank = rank(diagonal)
    call finish(c_multiply(request, lower, diagonal, upper, x, b), stat, errmsg)
  end subroutine multiply

#if !IS_COMPLEX
  recursive subroutine step_each(lower, diagonal, upper, dt, before, after, &
                                 structure, options, transpose, outcomes, stat, errmsg)
    type(SCALAR), intent(in) :: lower(..), diagonal(..), upper(..), dt(:), before(..)
    type(SCALAR), intent(inout) :: after(..)
    type(trellis_structure), intent(in), optional :: structure
    type(trellis_options), intent(in), optional :: options
    integer, intent(in), optional :: transpose
    type(trellis_outcome), intent(inout), optional :: outcomes(..)
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    type(c_request) :: request

    request = typed(new_request(options), transpose, structure)
    request%matrix_rank = rank(diagonal)
    call finish(c_implicit_step(request, lower, diagonal, upper, size(dt, kind=c_int64_t), real(dt, c_double), before, &
                                after, outcomes), stat, errmsg)
  end subroutine step_each

  recursive subroutine step(lower, diagonal, upper, dt, before, after, &
                            structure, options, transpose, outcomes, stat, errmsg)
    type(SCALAR), intent(in) :: lower(..), diagonal(..), upper(..), dt, before(..)
    type(SCALAR), intent(inout) :: after(..)
    type(trellis_structure), intent(in), optional :: structure
    type(trellis_options), intent(in), optional :: options
    integer, intent(in), optional :: transpose
    type(trellis_outcome), intent(inout), optional :: outcomes(..)
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg

    call step_each(lower, diagonal, upper, [dt], before, after, structure, options, transpose, outcomes, stat, errmsg)
  end subroutine step
#endif
end module THIS_MODULE
