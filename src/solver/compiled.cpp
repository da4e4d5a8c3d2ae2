// The entry points that the headers call, for each scalar and execution space.

#include <Kokkos_Core.hpp>
#include <bit>

#include <trellis/tridiagonal/compiled.hpp>

#include "solver/factor_store.hpp"
#include "solver/kokkos_backend.hpp"
#include "solver/multiply.hpp"

namespace trellis::detail {
namespace {

template <class Scalar>
struct KernelScalarOf {
  using type = Scalar;
};
template <class R>
struct KernelScalarOf<Kokkos::complex<R>> {
  static_assert(sizeof(Kokkos::complex<R>) == sizeof(Complex<R>) && alignof(Kokkos::complex<R>) == alignof(Complex<R>),
                "trellis needs Kokkos_ENABLE_COMPLEX_ALIGN, which is Kokkos's default");
  using type = Complex<R>;
};
template <class Scalar>
using KernelScalar = typename KernelScalarOf<Scalar>::type;

template <class Scalar>
using StoreFor = FactorStoreOf<KernelScalar<Scalar>>;
template <class Scalar, class Exec>
using BackendFor = KokkosBackend<KernelScalar<Scalar>, Exec>;

// The same addresses and strides, with the kernels' own complex type.
template <class Scalar>
auto for_kernels(const MatrixAccess<Scalar>& A) {
  return std::bit_cast<MatrixAccess<KernelScalar<Scalar>>>(A);
}
template <class Scalar>
auto for_kernels(const VectorAccess<const Scalar>& v) {
  return std::bit_cast<VectorAccess<const KernelScalar<Scalar>>>(v);
}
template <class Scalar>
auto for_kernels(const VectorAccess<Scalar>& v) {
  return std::bit_cast<VectorAccess<KernelScalar<Scalar>>>(v);
}

}  // namespace

template <class Scalar, class Exec>
std::shared_ptr<FactorStore> Compiled<Scalar, Exec>::prepare(const Exec& exec, const Partitions& partitions,
                                                             Outcome* outcomes, const FactorOptions& options) {
  return std::make_shared<StoreFor<Scalar>>(BackendFor<Scalar, Exec>(exec), partitions.here, partitions.on_host,
                                            outcomes, options, StoreFor<Scalar>::Use::many_solves);
}

template <class Scalar, class Exec>
Report Compiled<Scalar, Exec>::factor(const Exec& exec, FactorStore& store, const MatrixAccess<Scalar>& A,
                                      const std::string& label) {
  return static_cast<StoreFor<Scalar>&>(store).factor(BackendFor<Scalar, Exec>(exec), for_kernels(A), label);
}

template <class Scalar, class Exec>
std::int64_t Compiled<Scalar, Exec>::workspace_size(const Exec& exec, const FactorStore& store, std::int64_t columns) {
  return BackendFor<Scalar, Exec>(exec).solve_scratch(largest_block(store), columns);
}

template <class Scalar, class Exec>
void Compiled<Scalar, Exec>::solve(const Exec& exec, const FactorStore& store, const VectorAccess<const Scalar>& b,
                                   const VectorAccess<Scalar>& x, std::span<Scalar> workspace) {
  static_cast<const StoreFor<Scalar>&>(store).solve(
      BackendFor<Scalar, Exec>(exec), for_kernels(b), for_kernels(x),
      {reinterpret_cast<KernelScalar<Scalar>*>(workspace.data()), workspace.size()});
}

template <class Scalar, class Exec>
Report Compiled<Scalar, Exec>::solve_once(const Exec& exec, const Partitions& partitions, const MatrixAccess<Scalar>& A,
                                          const std::string& label, const VectorAccess<const Scalar>& b,
                                          const VectorAccess<Scalar>& x, const FactorOptions& options) {
  using Use = typename StoreFor<Scalar>::Use;
  const BackendFor<Scalar, Exec> backend(exec);
  StoreFor<Scalar> store(backend, partitions.here, partitions.on_host, nullptr, options,
                         b.columns == 1 ? Use::one_column_once : Use::many_solves);
  return store.solve_once(backend, for_kernels(A), label, for_kernels(b), for_kernels(x));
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
