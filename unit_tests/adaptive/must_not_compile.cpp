// With TRELLIS_MISUSE defined, each line marked "error:" must fail to compile with that text. Without it, all compile.
#include <trellis/tridiagonal.hpp>

namespace trellis::misuse {

#ifdef TRELLIS_MISUSE
using NoInteger = double;
using NoVector = RaggedView<double**>;
using OtherScalar = float;
using ReadOnly = const double;
using NotOwned = LayoutWrapped;
using NoSubset = Kokkos::View<bool*>;
#else
using NoInteger = int;
using NoVector = RaggedView<double*>;
using OtherScalar = double;
using ReadOnly = double;
using NotOwned = Kokkos::LayoutRight;
using NoSubset = Subset<>;
#endif

void call_wrongly(const BlockTridiagonal<double>& A, const Factorization<double>& lu, const Kokkos::View<double*>& b,
                  const Kokkos::View<NoInteger*>& sizes, const NoVector& blocks,
                  const Kokkos::View<OtherScalar*>& other, const Kokkos::View<ReadOnly*>& fixed,
                  BlockTridiagonal<double, NotOwned>& wrapped) {
  const Kokkos::DefaultExecutionSpace exec;
  make_structure(exec, sizes);                     // error: the sizes must be integers
  make_subset(exec, sizes);                        // error: the flags must be a View of rank 1
  (void)solve(exec, A, b, blocks);                 // error: each vector must be a View
  lu.solve(exec, other, b);                        // error: must have the scalar type of the matrix
  multiply(A, b, fixed);                           // error: the vector that is written must not be const
  trellis::realloc(exec, wrapped, A.structure());  // error: a wrapped matrix does not own its blocks
}

void adapt_wrongly(const BlockTridiagonal<OtherScalar>& A, Factorization<double>& lu, const Kokkos::View<double*>& b,
                   const NoSubset& flags) {
  const Kokkos::DefaultExecutionSpace exec;
  lu.solve(exec, b, b, flags);  // error: and not the flags themselves
  (void)lu.rebuild(exec, A);    // error: must have the scalar type of the factors
}

}  // namespace trellis::misuse
