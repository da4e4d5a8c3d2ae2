!> The generic calls for one scalar type. trellis_scalars.F90 includes this once for each, and names the module, the
!> SCALAR, its REAL_KIND and whether it IS_COMPLEX.
module THIS_MODULE
  use, intrinsic :: iso_c_binding, only: c_associated, c_double, c_float, c_int, c_int64_t
  use trellis_glue, only: c_condition, c_determinant, c_factor, c_multiply, c_refactor, c_refine, c_request, c_solve, &
                          c_solve_each, c_solve_factored, c_implicit_step, c_selected_inverse, c_solve_factor, finish
  use trellis_handles, only: new_request, trellis_destroy, trellis_factorization, trellis_options, trellis_outcome, &
                             trellis_structure
  implicit none (type, external)
  private

  public :: trellis_solve, trellis_factor, trellis_refactor, trellis_solve_each, trellis_refine
  public :: trellis_reciprocal_condition, trellis_log_determinant, trellis_multiply
  public :: trellis_cholesky, trellis_solve_factor, trellis_selected_inverse

  interface trellis_solve
    module procedure solve, solve_in_place, solve_bordered, solve_bordered_in_place
    module procedure solve_factored, solve_factored_in_place
  end interface trellis_solve

  interface trellis_factor
    module procedure factor
  end interface trellis_factor

  interface trellis_cholesky
    module procedure cholesky
  end interface trellis_cholesky

  interface trellis_solve_factor
    module procedure solve_factor, solve_factor_in_place
  end interface trellis_solve_factor

  interface trellis_selected_inverse
    module procedure selected_inverse
  end interface trellis_selected_inverse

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
    call finish(c_solve(request, lower, diagonal, upper, b=b, x=x, outcomes=outcomes), stat, errmsg)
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
    call finish(c_solve(request, lower, diagonal, upper, b=x, x=x, outcomes=outcomes), stat, errmsg)
  end subroutine solve_in_place

  !> With optional arrays for the border, no generic call could tell the two above apart.
  recursive subroutine solve_bordered(lower, diagonal, upper, b, x, right, bottom, corner, &
                                      structure, options, transpose, outcomes, stat, errmsg)
    type(SCALAR), intent(in) :: lower(..), diagonal(..), upper(..), b(..)
    type(SCALAR), intent(inout) :: x(..)
    type(SCALAR), intent(in) :: right(..), bottom(..), corner(..)
    type(trellis_structure), intent(in), optional :: structure
    type(trellis_options), intent(in), optional :: options
    integer, intent(in), optional :: transpose
    type(trellis_outcome), intent(inout), optional :: outcomes(..)
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    type(c_request) :: request

    request = typed(new_request(options), transpose, structure)
    request%matrix_rank = rank(diagonal)
    call finish(c_solve(request, lower, diagonal, upper, right, bottom, corner, b, x, outcomes), stat, errmsg)
  end subroutine solve_bordered

  recursive subroutine solve_bordered_in_place(lower, diagonal, upper, x, right, bottom, corner, &
                                               structure, options, transpose, outcomes, stat, errmsg)
    type(SCALAR), intent(in) :: lower(..), diagonal(..), upper(..)
    type(SCALAR), intent(inout) :: x(..)
    type(SCALAR), intent(in) :: right(..), bottom(..), corner(..)
    type(trellis_structure), intent(in), optional :: structure
    type(trellis_options), intent(in), optional :: options
    integer, intent(in), optional :: transpose
    type(trellis_outcome), intent(inout), optional :: outcomes(..)
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    type(c_request) :: request

    request = typed(new_request(options), transpose, structure)
    request%matrix_rank = rank(diagonal)
    call finish(c_solve(request, lower, diagonal, upper, right, bottom, corner, x, x, outcomes), stat, errmsg)
  end subroutine solve_bordered_in_place

  !> Replaces any factors that `lu` holds, unless the call as a whole failed.
  recursive subroutine keep(request, lu)
    type(c_request), intent(in) :: request
    type(trellis_factorization), intent(inout) :: lu
    integer :: ignored

    if (.not. c_associated(request%lu)) return
    call trellis_destroy(lu, ignored)
    lu%request = request
  end subroutine keep

  recursive subroutine factor(lower, diagonal, upper, lu, structure, options, outcomes, stat, errmsg, &
                              right, bottom, corner)
    type(SCALAR), intent(in) :: lower(..), diagonal(..), upper(..)
    type(trellis_factorization), intent(inout) :: lu
    type(trellis_structure), intent(in), optional :: structure
    type(trellis_options), intent(in), optional :: options
    type(trellis_outcome), intent(inout), optional :: outcomes(..)
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    type(SCALAR), intent(in), optional :: right(..), bottom(..), corner(..)
    type(c_request) :: request
    integer(c_int) :: status

    request = typed(new_request(options), structure=structure)
    request%matrix_rank = rank(diagonal)
    status = c_factor(request, lower, diagonal, upper, right, bottom, corner, outcomes)
    call keep(request, lu)
    call finish(status, stat, errmsg)
  end subroutine factor

  recursive subroutine cholesky(lower, diagonal, lu, structure, options, outcomes, stat, errmsg, bottom, corner)
    type(SCALAR), intent(in) :: lower(..), diagonal(..)
    type(trellis_factorization), intent(inout) :: lu
    type(trellis_structure), intent(in), optional :: structure
    type(trellis_options), intent(in), optional :: options
    type(trellis_outcome), intent(inout), optional :: outcomes(..)
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    type(SCALAR), intent(in), optional :: bottom(..), corner(..)
    type(c_request) :: request
    integer(c_int) :: status

    request = typed(new_request(options), structure=structure)
    request%matrix_rank = rank(diagonal)
    status = c_factor(request, lower, diagonal, bottom=bottom, corner=corner, outcomes=outcomes)
    call keep(request, lu)
    call finish(status, stat, errmsg)
  end subroutine cholesky

  recursive subroutine refactor(lower, diagonal, upper, lu, outcomes, stat, errmsg, right, bottom, corner)
    type(SCALAR), intent(in) :: lower(..), diagonal(..)
    type(trellis_factorization), intent(inout) :: lu
    type(trellis_outcome), intent(inout), optional :: outcomes(..)
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    type(SCALAR), intent(in), optional :: upper(..), right(..), bottom(..), corner(..)

    call finish(c_refactor(typed(lu%request), lower, diagonal, upper, right, bottom, corner, outcomes), stat, errmsg)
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

  recursive subroutine solve_factor(lu, z, x, stat, errmsg)
    type(trellis_factorization), intent(in) :: lu
    type(SCALAR), intent(in) :: z(..)
    type(SCALAR), intent(inout) :: x(..)
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg

    call finish(c_solve_factor(typed(lu%request), z, x), stat, errmsg)
  end subroutine solve_factor

  recursive subroutine solve_factor_in_place(lu, x, stat, errmsg)
    type(trellis_factorization), intent(in) :: lu
    type(SCALAR), intent(inout) :: x(..)
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg

    call finish(c_solve_factor(typed(lu%request), x, x), stat, errmsg)
  end subroutine solve_factor_in_place

  recursive subroutine selected_inverse(lu, lower, diagonal, upper, right, bottom, corner, stat, errmsg)
    type(trellis_factorization), intent(in) :: lu
    type(SCALAR), intent(inout) :: lower(..), diagonal(..)
    type(SCALAR), intent(inout), optional :: upper(..), right(..), bottom(..), corner(..)
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg

    call finish(c_selected_inverse(typed(lu%request), lower, diagonal, upper, right, bottom, corner), stat, errmsg)
  end subroutine selected_inverse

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

  recursive subroutine refine(lu, lower, diagonal, upper, b, x, normwise, componentwise, transpose, stat, errmsg, &
                              right, bottom, corner)
    type(trellis_factorization), intent(in) :: lu
    type(SCALAR), intent(in) :: lower(..), diagonal(..), b(..)
    type(SCALAR), intent(inout) :: x(..)
    real(REAL_KIND), intent(inout), optional :: normwise(..), componentwise(..)
    integer, intent(in), optional :: transpose
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    type(SCALAR), intent(in), optional :: upper(..), right(..), bottom(..), corner(..)

    call finish(c_refine(typed(lu%request, transpose), lower, diagonal, upper, right, bottom, corner, b, x, &
                         normwise, componentwise), stat, errmsg)
  end subroutine refine

  recursive subroutine reciprocal_condition(lu, lower, diagonal, upper, rcond, stat, errmsg, right, bottom, corner)
    type(trellis_factorization), intent(in) :: lu
    type(SCALAR), intent(in) :: lower(..), diagonal(..)
    real(REAL_KIND), intent(inout) :: rcond(..)
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    type(SCALAR), intent(in), optional :: upper(..), right(..), bottom(..), corner(..)

    call finish(c_condition(typed(lu%request), lower, diagonal, upper, right, bottom, corner, rcond), stat, errmsg)
  end subroutine reciprocal_condition

  recursive subroutine log_determinant(lu, sign, log_abs, stat, errmsg)
    type(trellis_factorization), intent(in) :: lu
    type(SCALAR), intent(inout) :: sign(..)
    real(REAL_KIND), intent(inout) :: log_abs(..)
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg

    call finish(c_determinant(typed(lu%request), sign, log_abs), stat, errmsg)
  end subroutine log_determinant

  recursive subroutine multiply(lower, diagonal, upper, x, b, structure, options, stat, errmsg, right, bottom, corner)
    type(SCALAR), intent(in) :: lower(..), diagonal(..), upper(..), x(..)
    type(SCALAR), intent(inout) :: b(..)
    type(trellis_structure), intent(in), optional :: structure
    type(trellis_options), intent(in), optional :: options
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    type(SCALAR), intent(in), optional :: right(..), bottom(..), corner(..)
    type(c_request) :: request

    request = typed(new_request(options), structure=structure)
    request%matrix_rank = rank(diagonal)
    call finish(c_multiply(request, lower, diagonal, upper, right, bottom, corner, x, b), stat, errmsg)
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
