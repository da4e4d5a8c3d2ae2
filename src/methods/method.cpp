#include "methods/method.hpp"

#include "methods/direct/direct.hpp"
#include "methods/equilibrated/equilibrated.hpp"
#include "methods/fused/fused.hpp"
#include "methods/fused/on_device.hpp"
#include "methods/guarded_solve.hpp"
#include "methods/narrowed/narrowed.hpp"
#include "methods/order.hpp"
#include "methods/partitioned/both_ends.hpp"
#include "methods/partitioned/levels.hpp"
#include "methods/partitioned/partitioned.hpp"
#include "methods/partitioned/scalar_levels.hpp"
#include "methods/periodic/periodic.hpp"
#include "numerics/narrow.hpp"

namespace trellis::detail {
namespace {

/// Null if the batch kernels take the batch as it is.
template <class T>
std::unique_ptr<Method<T>> reordering(const Instance& on, const Geometries& geometries, Outcome* outcomes, Order order,
                                      const FactorOptions& options) {
  if (geometries.here.periodic) {
    return std::make_unique<Periodic<T>>(on, geometries, outcomes, order, options.pivoting);
  }
  std::unique_ptr<Attempt<T>> attempt;
  if (order == Order::segments) attempt = std::make_unique<Levels<T>>(on, geometries, order);
  if (order == Order::both_ends) attempt = std::make_unique<BothEnds<T>>(on, geometries.on_host());
  if (!attempt) return nullptr;
  return std::make_unique<Partitioned<T>>(geometries, outcomes, std::move(attempt), options.partitioning);
}

template <class T>
Solved solve_unguarded(const Instance& on, const Geometries& geometries, const MatrixAccess<T>& A,
                       const std::string& label, const VectorAccess<const T>& b, const VectorAccess<T>& x,
                       const FactorOptions& options) {
  if (options.equilibrate)
    return factor_and_solve(on, geometries, *make_method<T>(on, geometries, nullptr, options), {A}, label, b, x);
  const Order order = order_for<T>(on, geometries, options);
  if (const auto method = reordering<T>(on, geometries, nullptr, order, options)) {
    return factor_and_solve(on, geometries, *method, {A}, label, b, x);
  }
  return Direct<T>(on, geometries, nullptr, options.pivoting).solve_once(on, A, label, b, x);
}

}  // namespace

template <class T>
Solved factor_and_solve(const Instance& on, const Geometries& geometries, Method<T>& method, const Arrow<T>& M,
                        const std::string& label, const VectorAccess<const T>& b, const VectorAccess<T>& x) {
  Allocation allocation;
  std::span<T> scratch;
  int* flag = nullptr;
  carve(on, "trellis::Workspace", allocation, [&](Carver& carver) {
    scratch = carver.take<T>(workspace_values<T>(on, method.needs(), b.columns));
    flag = carver.take<int>(1).data();
  });
  const Report report = method.factor_arrow(on, M, label, {});
  if (b.columns > 0) method.solve(on, false, b, x, scratch);
  flag_not_finite(on, geometries, x, false, lowered(on, flag));
  return {report, read_flag(on, flag) == 0};
}

template <class T>
std::unique_ptr<Method<T>> make_method(const Instance& on, const Geometries& geometries, Outcome* outcomes,
                                       const FactorOptions& options) {
  if (options.precision == Precision::single && !is_narrow<T>)
    return make_narrowed<T>(on, geometries, outcomes, options);
  if (options.equilibrate) return std::make_unique<Equilibrated<T>>(on, geometries, outcomes, options);
  const Order order = order_for<T>(on, geometries, options);
  if (auto method = reordering<T>(on, geometries, outcomes, order, options)) return method;
  return std::make_unique<Direct<T>>(on, geometries, outcomes, options.pivoting);
}

template <class T>
Report solve_with_factors(const Instance& on, const Geometries& geometries, const MatrixAccess<T>& A,
                          const std::string& label, const VectorAccess<const T>& b, const VectorAccess<T>& x,
                          const FactorOptions& options) {
  return solve_guarded(on, geometries, OneRank{}, label, b, x, options,
                       [&](const VectorAccess<const T>& from, const VectorAccess<T>& to, const FactorOptions& with) {
                         return solve_unguarded(on, geometries, A, label, from, to, with);
                       });
}

template <class T>
Report solve_once(const Instance& on, const Geometries& geometries, const MatrixAccess<T>& A, const std::string& label,
                  const VectorAccess<const T>& b, const VectorAccess<T>& x, const FactorOptions& options) {
  if (options.precision != Precision::full)
    throw_invalid_argument("trellis::solve", "Precision::single is for factors that are kept: call factor, and refine");
  FactorOptions remaining = options;
  if (!options.equilibrate && suits_scalar_levels(geometries.here, b.columns) &&
      order_for<T>(on, geometries, options) == Order::segments) {
    if (options.partitioning == Partitioning::always || pays_to_cut_scalars_once(on, geometries.here)) {
      const ScalarFlags flags = solve_scalar_levels(on, A, b, x);
      if (flags.rejected == 0 && flags.may_overflow == 0) return {label, geometries.here.num_systems};
    } else {
      remaining.partitioning = Partitioning::never;
    }
  }
  if (auto report = solve_fused_on_host<T>(on, A, label, {false, b, x}, remaining)) return std::move(*report);
  if (auto report = solve_fused_on_device<T>(on, geometries, A, label, {false, b, x}, remaining))
    return std::move(*report);
  return solve_with_factors(on, geometries, A, label, b, x, remaining);
}

TRELLIS_INSTANTIATE_FUNCTION(factor_and_solve)
TRELLIS_INSTANTIATE_FUNCTION(make_method)
TRELLIS_INSTANTIATE_FUNCTION(solve_with_factors)
TRELLIS_INSTANTIATE_FUNCTION(solve_once)

}  // namespace trellis::detail
