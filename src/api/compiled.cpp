// The entry points that the headers call, for each scalar and execution space.

#include <Kokkos_Core.hpp>

#include <trellis/tridiagonal/detail/compiled.hpp>

#include "api/kernel_scalar.hpp"
#include "operations/multiply.hpp"
#include "operations/operations.hpp"

namespace trellis::detail {
namespace {

template <class Scalar>
using OperationsFor = Operations<KernelScalar<Scalar>>;

template <class T>
Factored<T> on_backend(const Backend<T>& backend, const FactorsAccess& lu) {
  return {backend, static_cast<const Method<T>&>(lu.store), lu.geometries, lu.outcomes};
}

}  // namespace

WorkspaceNeeds workspace_needs(const FactorStore& store) { return store.needs(); }
bool is_partitioned(const FactorStore& store) { return store.is_partitioned(); }

template <class Scalar, class Exec>
std::shared_ptr<FactorStore> Compiled<Scalar, Exec>::prepare(const Exec& exec, const Geometries& geometries,
                                                             Outcome* outcomes, const FactorOptions& options) {
  return make_method(BackendFor<Scalar, Exec>(exec), geometries, outcomes, options);
}

template <class Scalar, class Exec>
Report Compiled<Scalar, Exec>::factor(const Exec& exec, FactorStore& store, const MatrixAccess<Scalar>& A,
                                      const std::string& label) {
  return static_cast<MethodFor<Scalar>&>(store).factor(BackendFor<Scalar, Exec>(exec), for_kernels(A), label);
}

template <class Scalar, class Exec>
std::int64_t Compiled<Scalar, Exec>::workspace_size(const Exec& exec, const FactorStore& store, std::int64_t columns) {
  return workspace_values(BackendFor<Scalar, Exec>(exec), store.needs(), columns);
}

template <class Scalar, class Exec>
void Compiled<Scalar, Exec>::solve(const Exec& exec, const FactorsAccess& lu, Transpose transpose,
                                   const VectorAccess<const Scalar>& b, const VectorAccess<Scalar>& x,
                                   std::span<Scalar> workspace) {
  const BackendFor<Scalar, Exec> backend(exec);
  OperationsFor<Scalar>::solve(on_backend(backend, lu), transpose, for_kernels(b), for_kernels(x),
                               {reinterpret_cast<KernelScalar<Scalar>*>(workspace.data()), workspace.size()});
}

template <class Scalar, class Exec>
void Compiled<Scalar, Exec>::refine(const Exec& exec, const FactorsAccess& lu, const MatrixAccess<Scalar>& A,
                                    Transpose transpose, const VectorAccess<const Scalar>& b,
                                    const VectorAccess<Scalar>& x, BackwardError<RealType<Scalar>>* errors) {
  const BackendFor<Scalar, Exec> backend(exec);
  OperationsFor<Scalar>::refine(on_backend(backend, lu), for_kernels(A), transpose, for_kernels(b), for_kernels(x),
                                errors);
}

template <class Scalar, class Exec>
void Compiled<Scalar, Exec>::reciprocal_condition(const Exec& exec, const FactorsAccess& lu,
                                                  const MatrixAccess<Scalar>& A, RealType<Scalar>* estimates) {
  const BackendFor<Scalar, Exec> backend(exec);
  OperationsFor<Scalar>::reciprocal_conditions(on_backend(backend, lu), for_kernels(A), estimates);
}

template <class Scalar, class Exec>
void Compiled<Scalar, Exec>::log_determinant(const Exec& exec, const FactorsAccess& lu,
                                             LogDeterminant<Scalar>* determinants) {
  using Result = SignedLogarithm<KernelScalar<Scalar>>;
  static_assert(sizeof(Result) == sizeof(LogDeterminant<Scalar>));
  const BackendFor<Scalar, Exec> backend(exec);
  OperationsFor<Scalar>::log_determinants(on_backend(backend, lu), reinterpret_cast<Result*>(determinants));
}

template <class Scalar, class Exec>
void Compiled<Scalar, Exec>::backward_error(const Exec& exec, const Geometries& geometries,
                                            const MatrixAccess<Scalar>& A, Transpose transpose,
                                            const VectorAccess<const Scalar>& b, const VectorAccess<const Scalar>& x,
                                            BackwardError<RealType<Scalar>>* errors) {
  OperationsFor<Scalar>::backward_errors(BackendFor<Scalar, Exec>(exec), geometries, for_kernels(A), transpose,
                                         for_kernels(b), for_kernels(x), errors);
}

template <class Scalar, class Exec>
Report Compiled<Scalar, Exec>::solve_once(const Exec& exec, const Geometries& geometries, const MatrixAccess<Scalar>& A,
                                          const std::string& label, const VectorAccess<const Scalar>& b,
                                          const VectorAccess<Scalar>& x, const FactorOptions& options) {
  const BackendFor<Scalar, Exec> backend(exec);
  return detail::solve_once(backend, geometries, for_kernels(A), label, for_kernels(b), for_kernels(x), options);
}

template <class Scalar, class Exec>
void Compiled<Scalar, Exec>::multiply(const Exec& exec, const MatrixAccess<Scalar>& A, std::int64_t unknowns,
                                      const VectorAccess<const Scalar>& x, const VectorAccess<Scalar>& b) {
  // A GPU thread takes one row, so that a warp reads columns. A host thread takes enough to pay for finding them.
  constexpr int span = runs_on_host<Exec> ? 128 : 1;
  const Multiply<KernelScalar<Scalar>, span> kernel{for_kernels(A), for_kernels(x), for_kernels(b), unknowns};
  Kokkos::parallel_for(
      "trellis::multiply",
      Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>>(exec, 0, kernel.items_per_column() * x.columns),
      kernel);
}

#define TRELLIS_COMPILE_FOR(Exec)                         \
  template struct Compiled<float, Exec>;                  \
  template struct Compiled<double, Exec>;                 \
  template struct Compiled<Kokkos::complex<float>, Exec>; \
  template struct Compiled<Kokkos::complex<double>, Exec>;

TRELLIS_COMPILE_FOR(Kokkos::DefaultHostExecutionSpace)
#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
TRELLIS_COMPILE_FOR(Kokkos::DefaultExecutionSpace)
#endif
#if defined(KOKKOS_ENABLE_SERIAL) && \
    (defined(KOKKOS_ENABLE_OPENMP) || defined(KOKKOS_ENABLE_THREADS) || defined(KOKKOS_ENABLE_HPX))
TRELLIS_COMPILE_FOR(Kokkos::Serial)
#endif

}  // namespace trellis::detail
