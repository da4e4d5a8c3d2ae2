!> The one call that needs MPI, in a library of its own.
submodule (trellis_handles) trellis_ranks
  implicit none (type, external)

  interface
    integer(c_int) function c_distribute(local, communicator, structure) bind(c, name="trellis_distribute_fortran")
      import :: c_int, c_ptr
      implicit none (type, external)
      type(c_ptr), value, intent(in) :: local
      type(*), intent(in) :: communicator
      type(c_ptr), intent(out) :: structure
    end function c_distribute
  end interface

contains

  ! A type(MPI_Comm) is interoperable, and holds nothing but the integer.
  module procedure trellis_distribute
    type(c_ptr) :: made
    integer(c_int) :: status

    status = c_distribute(structure%handle, communicator, made)
    call replace(structure, made)
    call finish(status, stat, errmsg)
  end procedure trellis_distribute
end submodule trellis_ranks
