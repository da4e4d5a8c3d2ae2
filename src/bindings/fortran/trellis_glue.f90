!> The C side of the Fortran interface: the calls of <trellis.h> that it uses as they are, and those of calls.cpp.
module trellis_glue
  use, intrinsic :: iso_c_binding, only: c_char, c_double, c_f_pointer, c_int, c_int64_t, c_null_ptr, c_ptr, c_size_t
  implicit none (type, external)
  public

  !> trellis_options
  type, bind(c) :: c_options
    integer(c_size_t) :: size = 0
    integer(c_int) :: pivoting = 0, equilibrate = 0, partitioning = 0, precision = 0, transpose = 0, memory = 0
    integer(c_int) :: block_order = 0, batch_order = 0, end_blocks = 0
    type(c_ptr) :: stream = c_null_ptr
    integer(c_int64_t) :: ldb = 0, ldx = 0
    type(c_ptr) :: strides(5) = c_null_ptr, border(3) = c_null_ptr
  end type c_options

  !> trellis_lengths
  type, bind(c) :: c_lengths
    integer(c_size_t) :: size = 0
    integer(c_int64_t) :: systems = 0, unknowns = 0, lower = 0, diagonal = 0, upper = 0
    integer(c_int64_t) :: right = 0, bottom = 0, corner = 0
  end type c_lengths

  !> FortranRequest
  type, bind(c) :: c_request
    type(c_options) :: options
    type(c_ptr) :: structure = c_null_ptr, lu = c_null_ptr
    integer(c_int) :: has_structure = 0, periodic = 0, is_complex = 0, real_bytes = 0, matrix_rank = 1
  end type c_request

  interface
    integer(c_int) function c_initialize() bind(c, name="trellis_initialize")
      import :: c_int
      implicit none (type, external)
    end function c_initialize

    integer(c_int) function c_finalize() bind(c, name="trellis_finalize")
      import :: c_int
      implicit none (type, external)
    end function c_finalize

    integer(c_int) function c_set_num_threads(threads) bind(c, name="trellis_set_num_threads")
      import :: c_int
      implicit none (type, external)
      integer(c_int), value, intent(in) :: threads
    end function c_set_num_threads

    integer(c_int) function c_get_num_threads(threads) bind(c, name="trellis_get_num_threads")
      import :: c_int
      implicit none (type, external)
      integer(c_int), intent(out) :: threads
    end function c_get_num_threads

    integer(c_int) function c_destroy_structure(structure) bind(c, name="trellis_destroy_structure")
      import :: c_int, c_ptr
      implicit none (type, external)
      type(c_ptr), value, intent(in) :: structure
    end function c_destroy_structure

    integer(c_int) function c_destroy_factorization(lu) bind(c, name="trellis_destroy_factorization")
      import :: c_int, c_ptr
      implicit none (type, external)
      type(c_ptr), value, intent(in) :: lu
    end function c_destroy_factorization

    integer(c_int) function c_uniform_structure(systems, rows, block_size, periodic, structure) &
        bind(c, name="trellis_make_uniform_structure")
      import :: c_int, c_int64_t, c_ptr
      implicit none (type, external)
      integer(c_int64_t), value, intent(in) :: systems, rows
      integer(c_int), value, intent(in) :: block_size, periodic
      type(c_ptr), intent(out) :: structure
    end function c_uniform_structure

    integer(c_int) function c_get_lengths(structure, options, lengths) bind(c, name="trellis_get_lengths")
      import :: c_int, c_lengths, c_options, c_ptr
      implicit none (type, external)
      type(c_ptr), value, intent(in) :: structure
      type(c_options), intent(in) :: options
      type(c_lengths), intent(inout) :: lengths
    end function c_get_lengths

    integer(c_int) function c_structure(systems, block_rows, count, sizes, periodic, structure) &
        bind(c, name="trellis_fortran_structure")
      import :: c_int, c_int64_t, c_ptr
      implicit none (type, external)
      integer(c_int64_t), value, intent(in) :: systems, count
      integer(c_int64_t), intent(in) :: block_rows(systems)
      integer(c_int), intent(in) :: sizes(count)
      integer(c_int), value, intent(in) :: periodic
      type(c_ptr), intent(out) :: structure
    end function c_structure

    integer(c_int) function c_grid(dimensions, extents, axis, block_size, periodic, structure) &
        bind(c, name="trellis_fortran_grid")
      import :: c_int, c_int64_t, c_ptr
      implicit none (type, external)
      integer(c_int), value, intent(in) :: dimensions, axis, block_size, periodic
      integer(c_int64_t), intent(inout) :: extents(dimensions)
      type(c_ptr), intent(out) :: structure
    end function c_grid

    integer(c_int) function c_bordered(structure, count, widths, bordered) bind(c, name="trellis_fortran_bordered")
      import :: c_int, c_int64_t, c_ptr
      implicit none (type, external)
      type(c_ptr), value, intent(in) :: structure
      integer(c_int64_t), value, intent(in) :: count
      integer(c_int), intent(in) :: widths(count)
      type(c_ptr), intent(out) :: bordered
    end function c_bordered

    integer(c_int) function c_solve(request, lower, diagonal, upper, right, bottom, corner, b, x, outcomes) &
        bind(c, name="trellis_fortran_solve")
      import :: c_int, c_request
      implicit none (type, external)
      type(c_request), intent(in) :: request
      type(*), intent(in) :: lower(..), diagonal(..), b(..)
      type(*), intent(in), optional :: upper(..), right(..), bottom(..), corner(..)
      type(*), intent(inout) :: x(..)
      type(*), intent(inout), optional :: outcomes(..)
    end function c_solve

    integer(c_int) function c_factor(request, lower, diagonal, upper, right, bottom, corner, outcomes) &
        bind(c, name="trellis_fortran_factor")
      import :: c_int, c_request
      implicit none (type, external)
      type(c_request), intent(inout) :: request
      type(*), intent(in) :: lower(..), diagonal(..)
      type(*), intent(in), optional :: upper(..), right(..), bottom(..), corner(..)
      type(*), intent(inout), optional :: outcomes(..)
    end function c_factor

    integer(c_int) function c_refactor(request, lower, diagonal, upper, right, bottom, corner, outcomes) &
        bind(c, name="trellis_fortran_refactor")
      import :: c_int, c_request
      implicit none (type, external)
      type(c_request), intent(in) :: request
      type(*), intent(in) :: lower(..), diagonal(..)
      type(*), intent(in), optional :: upper(..), right(..), bottom(..), corner(..)
      type(*), intent(inout), optional :: outcomes(..)
    end function c_refactor

    integer(c_int) function c_solve_factored(request, b, x) bind(c, name="trellis_fortran_solve_factored")
      import :: c_int, c_request
      implicit none (type, external)
      type(c_request), intent(in) :: request
      type(*), intent(in) :: b(..)
      type(*), intent(inout) :: x(..)
    end function c_solve_factored

    integer(c_int) function c_solve_factor(request, z, x) bind(c, name="trellis_fortran_solve_factor")
      import :: c_int, c_request
      implicit none (type, external)
      type(c_request), intent(in) :: request
      type(*), intent(in) :: z(..)
      type(*), intent(inout) :: x(..)
    end function c_solve_factor

    integer(c_int) function c_selected_inverse(request, lower, diagonal, upper, right, bottom, corner) &
        bind(c, name="trellis_fortran_selected_inverse")
      import :: c_int, c_request
      implicit none (type, external)
      type(c_request), intent(in) :: request
      type(*), intent(inout) :: lower(..), diagonal(..)
      type(*), intent(inout), optional :: upper(..), right(..), bottom(..), corner(..)
    end function c_selected_inverse

    integer(c_int) function c_solve_each(request, b, x) bind(c, name="trellis_fortran_solve_each")
      import :: c_int, c_request
      implicit none (type, external)
      type(c_request), intent(in) :: request
      type(*), intent(in) :: b(..)
      type(*), intent(inout) :: x(..)
    end function c_solve_each

    integer(c_int) function c_refine(request, lower, diagonal, upper, right, bottom, corner, b, x, normwise, &
                                     componentwise) &
        bind(c, name="trellis_fortran_refine")
      import :: c_int, c_request
      implicit none (type, external)
      type(c_request), intent(in) :: request
      type(*), intent(in) :: lower(..), diagonal(..), b(..)
      type(*), intent(in), optional :: upper(..), right(..), bottom(..), corner(..)
      type(*), intent(inout) :: x(..)
      type(*), intent(inout), optional :: normwise(..), componentwise(..)
    end function c_refine

    integer(c_int) function c_condition(request, lower, diagonal, upper, right, bottom, corner, rcond) &
        bind(c, name="trellis_fortran_condition")
      import :: c_int, c_request
      implicit none (type, external)
      type(c_request), intent(in) :: request
      type(*), intent(in) :: lower(..), diagonal(..)
      type(*), intent(in), optional :: upper(..), right(..), bottom(..), corner(..)
      type(*), intent(inout) :: rcond(..)
    end function c_condition

    integer(c_int) function c_determinant(request, sign, log_abs) bind(c, name="trellis_fortran_determinant")
      import :: c_int, c_request
      implicit none (type, external)
      type(c_request), intent(in) :: request
      type(*), intent(inout) :: sign(..), log_abs(..)
    end function c_determinant

    integer(c_int) function c_multiply(request, lower, diagonal, upper, right, bottom, corner, x, b) &
        bind(c, name="trellis_fortran_multiply")
      import :: c_int, c_request
      implicit none (type, external)
      type(c_request), intent(in) :: request
      type(*), intent(in) :: lower(..), diagonal(..), x(..)
      type(*), intent(in), optional :: upper(..), right(..), bottom(..), corner(..)
      type(*), intent(inout) :: b(..)
    end function c_multiply

    integer(c_int) function c_implicit_step(request, lower, diagonal, upper, count, dt, before, after, outcomes) &
        bind(c, name="trellis_fortran_implicit_step")
      import :: c_double, c_int, c_int64_t, c_request
      implicit none (type, external)
      type(c_request), intent(in) :: request
      type(*), intent(in) :: lower(..), diagonal(..), upper(..), before(..)
      integer(c_int64_t), value, intent(in) :: count
      real(c_double), intent(in) :: dt(count)
      type(*), intent(inout) :: after(..)
      type(*), intent(inout), optional :: outcomes(..)
    end function c_implicit_step

    type(c_ptr) function c_last_error() bind(c, name="trellis_last_error")
      import :: c_ptr
      implicit none (type, external)
    end function c_last_error

    integer(c_size_t) function c_length(text) bind(c, name="strlen")
      import :: c_ptr, c_size_t
      implicit none (type, external)
      type(c_ptr), value, intent(in) :: text
    end function c_length
  end interface

contains

  !> Ends a call as Fortran's own statements do: without `stat`, a failure stops the program with its message.
  recursive subroutine finish(status, stat, errmsg)
    integer(c_int), intent(in) :: status
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    character(kind=c_char), pointer :: letters(:)

    if (present(stat)) stat = status
    if (status == 0) return
    call c_f_pointer(c_last_error(), letters, [c_length(c_last_error())])
    block
      character(len=size(letters)) :: message

      message = transfer(letters, message)
      if (present(errmsg)) errmsg = message
      if (.not. present(stat)) error stop message
    end block
  end subroutine finish

  !> 1 if it is present and true, and otherwise 0.
  pure integer(c_int) function flag(is_set)
    logical, intent(in), optional :: is_set

    flag = 0
    if (present(is_set)) flag = merge(1, 0, is_set)
  end function flag
end module trellis_glue
