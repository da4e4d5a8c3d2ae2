// The entry points that the headers call, for each scalar and execution space.

#include <Kokkos_Core.hpp>
#include <trellis/detail/error.hpp>
#include <trellis/distributed/detail/compiled.hpp>

#include "distributed/factors.hpp"
#include "distributed/halo.hpp"
#include "runtime/locate.hpp"

namespace trellis::detail::ranks {

#ifdef KOKKOS_ENABLE_HIP
constexpr Residence gpu_residence = Residence::hip;
#else
constexpr Residence gpu_residence = Residence::cuda;
#endif

template <class Exec>
constexpr Residence residence_of = runs_on_host<Exec> ? Residence::host : gpu_residence;

/// An item is a block row. `to` may be `from`.
template <class T>
struct ConjugateRows {
  Geometry local;
  VectorAccess<const T> from;
  VectorAccess<T> to;

  TRELLIS_INLINE void operator()(std::int64_t block_row, Lane lane) const {
    const Place place = place_of_block_row(local, block_row);
    const Block<const T> given = from.at(local, place.s, place.i);
    const Block<T> result = to.at(local, place.s, place.i);
    lane.for_each(local.size(place.s, place.i), to.columns,
                  [&](int r, std::int64_t c) { result(r, c) = {given(r, c).re, -given(r, c).im}; });
  }
};

template <class Scalar, class Exec>
std::shared_ptr<FactorStore> Compiled<Scalar, Exec>::prepare(const Exec& exec, const char* call, Ranges& ranges,
                                                             const Geometries& local, Outcome* outcomes,
                                                             const FactorOptions& options) {
  if (options.equilibrate) throw_invalid_argument(call, "the option equilibrate is not available across ranks");
  return std::make_shared<SpreadFactors<Scalar>>(BackendFor<Scalar, Exec>(exec), residence_of<Exec>, ranges, local,
                                                 outcomes, options);
}

template <class Scalar, class Exec>
std::int64_t Compiled<Scalar, Exec>::reserve(const Exec& exec, const FactorStore& store, std::int64_t columns) {
  static_cast<const SpreadFactors<Scalar>&>(store).reserve_messages(columns);
  return workspace_values(BackendFor<Scalar, Exec>(exec), store.needs(), columns);
}

template <class Scalar, class Exec>
Report Compiled<Scalar, Exec>::factor(const Exec& exec, const char* call, FactorStore& store,
                                      const RangeAccess<Scalar>& A, const std::string& label) {
  return static_cast<SpreadFactors<Scalar>&>(store).factor(BackendFor<Scalar, Exec>(exec), call, A, label);
}

template <class Scalar, class Exec>
void Compiled<Scalar, Exec>::solve(const Exec& exec, const FactorStore& store, Transpose transpose,
                                   const VectorAccess<const Scalar>& b, const VectorAccess<Scalar>& x,
                                   std::span<Scalar> workspace) {
  using T = KernelScalar<Scalar>;
  if (b.columns == 0) return;
  const auto& factors = static_cast<const SpreadFactors<Scalar>&>(store);
  const BackendFor<Scalar, Exec> backend(exec);
  if constexpr (is_complex<T>) {
    if (transpose == Transpose::conjugate) {  // A' conj(x) = conj(b)
      constexpr const char* label = "trellis::distributed::conjugate";
      const Geometry& local = factors.local();
      for_each_lane(backend.queue(), label, factors.num_block_rows(),
                    ConjugateRows<T>{local, for_kernels(b), for_kernels(x)});
      factors.solve(backend, true, x.as_const(), x, workspace);
      for_each_lane(backend.queue(), label, factors.num_block_rows(),
                    ConjugateRows<T>{local, for_kernels(x).as_const(), for_kernels(x)});
      return;
    }
  }
  factors.solve(backend, transpose != Transpose::none, b, x, workspace);
}

template <class Scalar, class Exec>
void Compiled<Scalar, Exec>::multiply(const Exec& exec, const char* call, Ranges& ranges, const RangeAccess<Scalar>& A,
                                      const VectorAccess<const Scalar>& x, const VectorAccess<Scalar>& b,
                                      const std::function<void()>& check, const std::function<void()>& local_product) {
  const BackendFor<Scalar, Exec> backend(exec);
  const Instance on{backend.memory(), backend.queue(), residence_of<Exec>};
  Halo<KernelScalar<Scalar>> halo;
  ranges.communicator.together(call, {scalar_type<Scalar>, {"the number of columns", x.columns}}, [&] {
    check();
    halo.prepare(on, ranges, x.columns);
  });
  local_product();
  halo.add_to(on, ranges.communicator, range_for_kernels(A), for_kernels(x), for_kernels(b));
}

#define TRELLIS_DISTRIBUTE_FOR(Exec)                      \
  template struct Compiled<float, Exec>;                  \
  template struct Compiled<double, Exec>;                 \
  template struct Compiled<Kokkos::complex<float>, Exec>; \
  template struct Compiled<Kokkos::complex<double>, Exec>;

TRELLIS_DISTRIBUTE_FOR(Kokkos::DefaultHostExecutionSpace)
#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
TRELLIS_DISTRIBUTE_FOR(Kokkos::DefaultExecutionSpace)
#endif
#if defined(KOKKOS_ENABLE_SERIAL) && \
    (defined(KOKKOS_ENABLE_OPENMP) || defined(KOKKOS_ENABLE_THREADS) || defined(KOKKOS_ENABLE_HPX))
TRELLIS_DISTRIBUTE_FOR(Kokkos::Serial)
#endif

}  // namespace trellis::detail::ranks
