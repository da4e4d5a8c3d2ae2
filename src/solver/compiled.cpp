// The entry points that the headers call, for each scalar and execution space.

#include <Kokkos_Core.hpp>

#include <trellis/tridiagonal/compiled.hpp>

#include "solver/boundary.hpp"
#include "solver/multiply.hpp"

namespace trellis::detail {

WorkspaceNeeds workspace_needs(const FactorStore& store) { return store.needs(); }
bool is_partitioned(const FactorStore& store) { return store.is_partitioned(); }

template <class Scalar, class Exec>
std::shared_ptr<FactorStore> Compiled<Scalar, Exec>::prepare(const Exec& exec, const Partitions& partitions,
                                                             Outcome* outcomes, const FactorOptions& options) {
  return make_method(BackendFor<Scalar, Exec>(exec), partitions, outcomes, options);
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
void Compiled<Scalar, Exec>::solve(const Exec& exec, const FactorStore& store, const VectorAccess<const Scalar>& b,
                                   const VectorAccess<Scalar>& x, std::span<Scalar> workspace) {
  static_cast<const MethodFor<Scalar>&>(store).solve(
      BackendFor<Scalar, Exec>(exec), false, for_kernels(b), for_kernels(x),
      {reinterpret_cast<KernelScalar<Scalar>*>(workspace.data()), workspace.size()});
}

template <class Scalar, class Exec>
Report Compiled<Scalar, Exec>::solve_once(const Exec& exec, const Partitions& partitions, const MatrixAccess<Scalar>& A,
                                          const std::string& label, const VectorAccess<const Scalar>& b,
                                          const VectorAccess<Scalar>& x, const FactorOptions& options) {
  return detail::solve_once(BackendFor<Scalar, Exec>(exec), partitions, for_kernels(A), label, for_kernels(b),
                            for_kernels(x), options);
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
