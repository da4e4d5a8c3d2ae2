!> The types of the Fortran interface, and the calls that have no scalar type.
module trellis_handles
  use, intrinsic :: iso_c_binding, only: c_associated, c_bool, c_int, c_int64_t, c_null_ptr, c_ptr, c_sizeof
  use trellis_glue, only: c_destroy_factorization, c_destroy_structure, c_finalize, c_get_lengths, c_get_num_threads, &
                          c_grid, c_initialize, c_lengths, c_options, c_request, c_set_num_threads, c_structure, &
                          c_bordered, c_uniform_structure, finish, flag
  implicit none (type, external)
  private

  public :: trellis_initialize, trellis_finalize, trellis_set_num_threads, trellis_get_num_threads
  public :: trellis_make_structure, trellis_make_uniform_structure, trellis_make_grid_structure, trellis_get_lengths
  public :: trellis_add_border, trellis_distribute, trellis_destroy, new_request, replace

  ! The values of <trellis.h>.
  integer, parameter, public :: TRELLIS_OK = 0, TRELLIS_SINGULAR = 1, TRELLIS_NOT_FINITE = 2, TRELLIS_UNSTABLE = 3
  integer, parameter, public :: TRELLIS_INVALID_ARGUMENT = -1, TRELLIS_OUT_OF_MEMORY = -2, TRELLIS_UNAVAILABLE = -3
  integer, parameter, public :: TRELLIS_ERROR = -4, TRELLIS_NEGATIVE = 4, TRELLIS_NOT_POSITIVE_DEFINITE = 5
  integer, parameter, public :: TRELLIS_PARTITION_AUTOMATIC = 0, TRELLIS_PARTITION_ALWAYS = 1
  integer, parameter, public :: TRELLIS_PARTITION_NEVER = 2
  integer, parameter, public :: TRELLIS_NO_TRANSPOSE = 0, TRELLIS_TRANSPOSE = 1, TRELLIS_CONJUGATE_TRANSPOSE = 2

  !> Give its components by name: later releases add more.
  type, public :: trellis_options
    logical :: periodic = .false.      !< The end blocks couple each system's first and last block rows.
    logical :: always_pivot = .false.  !< Skip the attempt without row exchanges.
    logical :: equilibrate = .false.   !< Scale rows and columns first.
    integer :: partitioning = TRELLIS_PARTITION_AUTOMATIC
    logical :: row_major = .false.     !< Blocks are a(column, row, ...).
    logical :: lines_first = .false.   !< Arrays are a(n, n, lines, rows).
    logical :: device = .false.        !< The arrays are in the GPU's memory.
    type(c_ptr) :: stream = c_null_ptr !< The call waits for its work.
    logical :: single_factors = .false. !< trellis_factor keeps them in single precision.
  end type trellis_options

  !> What happened to one system.
  type, bind(c), public :: trellis_outcome
    integer(c_int64_t) :: block_row = 0  !< Where it failed, or 0.
    integer(c_int) :: row = 0            !< Within that block row, or 0.
    integer(c_int) :: status = TRELLIS_OK
    logical(c_bool) :: pivoted = .false.
    logical(c_bool) :: nearly_singular = .false.
  end type trellis_outcome

  type, public :: trellis_structure
    type(c_ptr) :: handle = c_null_ptr  !< A trellis_structure* of the C interface.
  end type trellis_structure

  type, public :: trellis_factorization
    type(c_request) :: request  !< Private to the library: the handle, and the form that the arrays came in.
  end type trellis_factorization

  interface trellis_make_structure
    module procedure make_one_system, make_lines, make_ragged
  end interface trellis_make_structure

  interface trellis_destroy
    module procedure destroy_structure, destroy_factorization
  end interface trellis_destroy

  interface
    !> Collective. Makes the structure this rank's part of systems that span a communicator, which is an integer or a
    !> type(MPI_Comm). Only a program that calls it needs MPI.
    module subroutine trellis_distribute(structure, communicator, stat, errmsg)
      implicit none (type, external)
      type(trellis_structure), intent(inout) :: structure
      type(*), intent(in) :: communicator
      integer, intent(out), optional :: stat
      character(len=*), intent(inout), optional :: errmsg
    end subroutine trellis_distribute
  end interface

contains

  recursive subroutine trellis_initialize(stat, errmsg)
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg

    call finish(c_initialize(), stat, errmsg)
  end subroutine trellis_initialize

  recursive subroutine trellis_finalize(stat, errmsg)
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg

    call finish(c_finalize(), stat, errmsg)
  end subroutine trellis_finalize

  recursive subroutine trellis_set_num_threads(threads, stat, errmsg)
    integer(c_int), intent(in) :: threads
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg

    call finish(c_set_num_threads(threads), stat, errmsg)
  end subroutine trellis_set_num_threads

  recursive subroutine trellis_get_num_threads(threads, stat, errmsg)
    integer(c_int), intent(out) :: threads
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg

    call finish(c_get_num_threads(threads), stat, errmsg)
  end subroutine trellis_get_num_threads

  !> System s has block_rows(s) block rows, whose sizes follow each other in `sizes`.
  recursive subroutine make_ragged(block_rows, sizes, structure, periodic, stat, errmsg)
    integer(c_int), intent(in) :: block_rows(:), sizes(:)
    type(trellis_structure), intent(inout) :: structure
    logical, intent(in), optional :: periodic
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    type(c_ptr) :: made
    integer(c_int) :: status

    status = c_structure(size(block_rows, kind=c_int64_t), int(block_rows, c_int64_t), size(sizes, kind=c_int64_t), &
                         sizes, flag(periodic), made)
    call replace(structure, made)
    call finish(status, stat, errmsg)
  end subroutine make_ragged

  recursive subroutine make_one_system(sizes, structure, periodic, stat, errmsg)
    integer(c_int), intent(in) :: sizes(:)
    type(trellis_structure), intent(inout) :: structure
    logical, intent(in), optional :: periodic
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg

    call make_ragged([size(sizes)], sizes, structure, periodic, stat, errmsg)
  end subroutine make_one_system

  !> From sizes(rows, lines).
  recursive subroutine make_lines(sizes, structure, periodic, stat, errmsg)
    integer(c_int), intent(in) :: sizes(:, :)
    type(trellis_structure), intent(inout) :: structure
    logical, intent(in), optional :: periodic
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg

    call make_ragged(spread(size(sizes, 1), 1, size(sizes, 2)), pack(sizes, .true.), structure, periodic, stat, errmsg)
  end subroutine make_lines

  recursive subroutine trellis_make_uniform_structure(block_size, rows, lines, structure, periodic, stat, errmsg)
    integer(c_int), intent(in) :: block_size, rows, lines
    type(trellis_structure), intent(inout) :: structure
    logical, intent(in), optional :: periodic
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    type(c_ptr) :: made
    integer(c_int) :: status

    status = c_uniform_structure(int(lines, c_int64_t), int(rows, c_int64_t), block_size, flag(periodic), made)
    call replace(structure, made)
    call finish(status, stat, errmsg)
  end subroutine trellis_make_uniform_structure

  !> Each line along `axis` of a grid is a system.
  recursive subroutine trellis_make_grid_structure(block_size, extents, axis, structure, periodic, stat, errmsg)
    integer(c_int), intent(in) :: block_size, extents(:), axis
    type(trellis_structure), intent(inout) :: structure
    logical, intent(in), optional :: periodic
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    integer(c_int64_t) :: wide(size(extents))
    type(c_ptr) :: made
    integer(c_int) :: status

    wide = extents
    status = c_grid(size(extents), wide, axis, block_size, flag(periodic), made)
    call replace(structure, made)
    call finish(status, stat, errmsg)
  end subroutine trellis_make_grid_structure

  !> Gives system s widths(s) more unknowns, which come last in it. A single width holds for all systems.
  recursive subroutine trellis_add_border(structure, widths, stat, errmsg)
    type(trellis_structure), intent(inout) :: structure
    integer(c_int), intent(in) :: widths(:)
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    type(c_ptr) :: made
    integer(c_int) :: status

    status = c_bordered(structure%handle, size(widths, kind=c_int64_t), widths, made)
    call replace(structure, made)
    call finish(status, stat, errmsg)
  end subroutine trellis_add_border

  !> The sizes of arrays of rank 1 that hold the blocks one after another.
  recursive subroutine trellis_get_lengths(structure, unknowns, lower, diagonal, upper, stat, errmsg, &
                                           right, bottom, corner)
    type(trellis_structure), intent(in) :: structure
    integer(c_int64_t), intent(out) :: unknowns, lower, diagonal, upper
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    integer(c_int64_t), intent(out), optional :: right, bottom, corner
    type(c_options) :: options
    type(c_lengths) :: lengths

    options%size = c_sizeof(options)
    lengths%size = c_sizeof(lengths)
    call finish(c_get_lengths(structure%handle, options, lengths), stat, errmsg)
    unknowns = lengths%unknowns
    lower = lengths%lower
    diagonal = lengths%diagonal
    upper = lengths%upper
    if (present(right)) right = lengths%right
    if (present(bottom)) bottom = lengths%bottom
    if (present(corner)) corner = lengths%corner
  end subroutine trellis_get_lengths

  recursive subroutine destroy_structure(structure, stat, errmsg)
    type(trellis_structure), intent(inout) :: structure
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg

    call finish(c_destroy_structure(structure%handle), stat, errmsg)
    structure = trellis_structure()
  end subroutine destroy_structure

  recursive subroutine destroy_factorization(lu, stat, errmsg)
    type(trellis_factorization), intent(inout) :: lu
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg

    call finish(c_destroy_factorization(lu%request%lu), stat, errmsg)
    lu%request%lu = c_null_ptr
  end subroutine destroy_factorization

  !> Keeps the old structure if no new one was made. A copy may have destroyed it already.
  recursive subroutine replace(structure, made)
    type(trellis_structure), intent(inout) :: structure
    type(c_ptr), intent(in) :: made
    integer :: ignored

    if (.not. c_associated(made)) return
    call destroy_structure(structure, ignored)
    structure%handle = made
  end subroutine replace

  recursive type(c_request) function new_request(given) result(request)
    type(trellis_options), intent(in), optional :: given

    request%options%size = c_sizeof(request%options)
    if (.not. present(given)) return
    request%periodic = flag(given%periodic)
    request%options%pivoting = flag(given%always_pivot)
    request%options%equilibrate = flag(given%equilibrate)
    request%options%partitioning = given%partitioning
    request%options%precision = flag(given%single_factors)
    request%options%block_order = flag(given%row_major)
    request%options%batch_order = flag(given%lines_first)
    request%options%memory = flag(given%device)
    request%options%stream = given%stream
  end function new_request
end module trellis_handles
