// The entry points that the headers call, for each scalar.

#include <trellis/distributed/detail/compiled.hpp>

#include "api/kernel_scalar.hpp"
#include "distributed/halo.hpp"
#include "distributed/method.hpp"
#include "distributed/solve_once.hpp"
#include "operations/measures.hpp"

namespace trellis::detail::ranks {
namespace {

template <class T>
Factored<T> spread_factors(const Instance& on, const FactorsAccess& lu, const Ranks<T>& peers) {
  return {on, static_cast<const Solvable<T>&>(lu.store), lu.geometries, lu.outcomes, peers};
}

/// Collective.
template <class T>
std::unique_ptr<Halo<T>> loaded_halo(const Call& call, const RangeAccess<T>& A, std::int64_t columns) {
  std::unique_ptr<Halo<T>> halo;
  call.ranges.communicator.together(call.name, {}, [&] {
    halo = std::make_unique<Halo<T>>(call.on, call.ranges, call.name, A.local.geometry, columns,
                                     Halo<T>::Holds::blocks_too);
  });
  halo->load(call.on, A);
  return halo;
}

}  // namespace

template <class Scalar>
std::shared_ptr<FactorStore> Compiled<Scalar>::prepare(const Call& call, const Geometries& local, Outcome* outcomes,
                                                       const FactorOptions& options) {
  return make_spread_method<KernelScalar<Scalar>>(call.on, call.ranges, local, outcomes, options, Keeping::for_later);
}

template <class Scalar>
Report Compiled<Scalar>::factor(const Call& call, FactorStore& store, const RangeAccess<Scalar>& A,
                                const std::string& label) {
  return static_cast<SpreadMethod<KernelScalar<Scalar>>&>(store).factor(call.on, call.name, for_kernels(A), label);
}

template <class Scalar>
Report Compiled<Scalar>::solve_once(const Call& call, const Geometries& local, const RangeAccess<Scalar>& A,
                                    const std::string& label, const VectorAccess<const Scalar>& b,
                                    const VectorAccess<Scalar>& x, const FactorOptions& options) {
  return SolveOnce<KernelScalar<Scalar>>{call.on, call.name, call.ranges, local, for_kernels(A), label}(
      for_kernels(b), for_kernels(x), options);
}

template <class Scalar>
void Compiled<Scalar>::solve_each(const Call& call, const FactorsAccess& lu, Transpose transpose, std::int64_t lines,
                                  const VectorAccess<const Scalar>& b, const VectorAccess<Scalar>& x) {
  using T = KernelScalar<Scalar>;
  if (call.ranges.communicator.size() == 1) {
    return call.ranges.communicator.together(
        call.name, {}, [&] { detail::Compiled<Scalar>::solve_each(call.on, lu, transpose, lines, b, x); });
  }
  const SpreadPeers<T> peers(call.ranges, call.name);
  solve_spread_lines(spread_factors(call.on, lu, peers), call.ranges, call.name,
                     static_cast<const SpreadMethod<T>&>(lu.store).shared_lines(), transpose, lines, for_kernels(b),
                     for_kernels(x));
}

template <class Scalar>
void Compiled<Scalar>::refine(const Call& call, const FactorsAccess& lu, const RangeAccess<Scalar>& A,
                              Transpose transpose, const VectorAccess<const Scalar>& b, const VectorAccess<Scalar>& x,
                              BackwardError<RealType<Scalar>>* errors) {
  const auto halo = loaded_halo(call, for_kernels(A), x.columns);
  detail::refine(spread_factors(call.on, lu, *halo), {{for_kernels(A.local)}, transpose, for_kernels(b)},
                 for_kernels(x), errors);
}

template <class Scalar>
void Compiled<Scalar>::reciprocal_condition(const Call& call, const FactorsAccess& lu, const RangeAccess<Scalar>& A,
                                            RealType<Scalar>* estimates) {
  const auto halo = loaded_halo(call, for_kernels(A), 0);
  reciprocal_conditions(spread_factors(call.on, lu, *halo), {for_kernels(A.local)}, estimates);
}

template <class Scalar>
void Compiled<Scalar>::log_determinant(const Call& call, const FactorsAccess& lu,
                                       LogDeterminant<Scalar>* determinants) {
  using T = KernelScalar<Scalar>;
  const SpreadPeers<T> peers(call.ranges, call.name);
  log_determinants(spread_factors(call.on, lu, peers), reinterpret_cast<LogDeterminant<T>*>(determinants));
}

template <class Scalar>
void Compiled<Scalar>::backward_error(const Call& call, const Geometries& local, const RangeAccess<Scalar>& A,
                                      Transpose transpose, const VectorAccess<const Scalar>& b,
                                      const VectorAccess<const Scalar>& x, BackwardError<RealType<Scalar>>* errors) {
  const auto halo = loaded_halo(call, for_kernels(A), x.columns);
  backward_errors(call.on, *halo, local, {{for_kernels(A.local)}, transpose, for_kernels(b)}, for_kernels(x), errors);
}

template <class Scalar>
void Compiled<Scalar>::multiply(const Call& call, const RangeAccess<Scalar>& A, const VectorAccess<const Scalar>& x,
                                const VectorAccess<Scalar>& b, const std::function<void()>& check,
                                const std::function<void()>& local_product) {
  using T = KernelScalar<Scalar>;
  std::unique_ptr<Halo<T>> halo;
  call.ranges.communicator.together(call.name, {scalar_type<Scalar>, {"the number of columns", x.columns}}, [&] {
    check();
    halo = std::make_unique<Halo<T>>(call.on, call.ranges, call.name, A.local.geometry, x.columns,
                                     Halo<T>::Holds::vectors);
  });
  local_product();
  halo->add_product(call.on, for_kernels(A), for_kernels(x), for_kernels(b));
  call.on.fence();
}

TRELLIS_FOR_EACH_SCALAR(TRELLIS_INSTANTIATE_ONE, Kokkos::complex, struct Compiled)

}  // namespace trellis::detail::ranks
