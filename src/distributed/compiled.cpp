// The entry points that the headers call, for each scalar.

#include <trellis/distributed/detail/compiled.hpp>

#include "api/kernel_scalar.hpp"
#include "distributed/factors.hpp"
#include "distributed/halo.hpp"
#include "distributed/solve_once.hpp"

namespace trellis::detail::ranks {

template <class Scalar>
std::shared_ptr<FactorStore> Compiled<Scalar>::prepare(const Instance& on, Ranges& ranges, const Geometries& local,
                                                       Outcome* outcomes, const FactorOptions& options) {
  return std::make_shared<SpreadFactors<KernelScalar<Scalar>>>(on, ranges, local, outcomes, options);
}

template <class Scalar>
Report Compiled<Scalar>::factor(const Instance& on, const char* call, FactorStore& store, const RangeAccess<Scalar>& A,
                                const std::string& label) {
  return static_cast<SpreadFactors<KernelScalar<Scalar>>&>(store).factor(on, call, for_kernels(A), label);
}

template <class Scalar>
Report Compiled<Scalar>::solve_once(const Instance& on, const char* call, Ranges& ranges, const Geometries& local,
                                    const RangeAccess<Scalar>& A, const std::string& label,
                                    const VectorAccess<const Scalar>& b, const VectorAccess<Scalar>& x,
                                    const FactorOptions& options) {
  return SolveOnce<KernelScalar<Scalar>>{on, call, ranges, local, for_kernels(A), label}(for_kernels(b), for_kernels(x),
                                                                                         options);
}

template <class Scalar>
void Compiled<Scalar>::multiply(const Instance& on, const char* call, Ranges& ranges, const RangeAccess<Scalar>& A,
                                const VectorAccess<const Scalar>& x, const VectorAccess<Scalar>& b,
                                const std::function<void()>& check, const std::function<void()>& local_product) {
  Halo<KernelScalar<Scalar>> halo;
  ranges.communicator.together(call, {scalar_type<Scalar>, {"the number of columns", x.columns}}, [&] {
    check();
    halo.prepare(on, ranges, x.columns);
  });
  local_product();
  halo.add_to(on, ranges.communicator, for_kernels(A), for_kernels(x), for_kernels(b));
}

TRELLIS_FOR_EACH_SCALAR(TRELLIS_INSTANTIATE_ONE, Kokkos::complex, struct Compiled)

}  // namespace trellis::detail::ranks
