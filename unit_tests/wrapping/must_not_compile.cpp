// With TRELLIS_MISUSE defined, each line marked "error:" must fail to compile with that text. Without it, all compile.
#include <trellis/tridiagonal.hpp>

namespace trellis::misuse {

#ifdef TRELLIS_MISUSE
using Unpacked = LayoutIndirect;
using ReadOnly = const double;
using OtherScalar = float;
#else
using Unpacked = Kokkos::LayoutRight;
using ReadOnly = double;
using OtherScalar = double;
#endif

void wrap_wrongly(const RaggedView<double**, Unpacked>& ragged, const Kokkos::View<ReadOnly***>& fixed,
                  const Kokkos::View<OtherScalar***>& other, char* work) {
  wrap_matrix(ragged, ragged, ragged);  // error: must have LayoutLeft or LayoutRight
  wrap_matrix(other, fixed, fixed);     // error: must hold the same
  const auto A = wrap_matrix(fixed, fixed, fixed);
  deep_copy(A, 0.0);                 // error: the destination wraps const arrays
  thread_factor(A.system(0), work);  // error: cannot take a const matrix
}

}  // namespace trellis::misuse
