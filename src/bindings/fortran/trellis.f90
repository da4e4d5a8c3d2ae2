!> The Fortran interface of Trellis. docs/fortran.md is its manual.
module trellis
  ! allow(use-all)
  use trellis_handles
  ! allow(use-all)
  use trellis_single
  ! allow(use-all)
  use trellis_double
  ! allow(use-all)
  use trellis_complex_single
  ! allow(use-all)
  use trellis_complex_double
  implicit none (type, external)
  public

  private :: new_request, replace
end module trellis
