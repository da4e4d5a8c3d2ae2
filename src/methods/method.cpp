#include "methods/method.hpp"

#include "methods/direct/direct.hpp"
#include "methods/equilibrated/equilibrated.hpp"
#include "methods/order.hpp"
#include "methods/partitioned/both_ends.hpp"
#include "methods/partitioned/levels.hpp"
#include "methods/partitioned/partitioned.hpp"
#include "methods/partitioned/scalar_levels.hpp"
#include "methods/periodic/periodic.hpp"

namespace trellis::detail {
namespace {

template <class T>
Order order_for(const Backend<T>& backend, const Geometries& geometries, const FactorOptions& options) {
  return choose_order(geometries.on_host, options, backend.limits(), count_units(backend.queue()));
}

/// Null if the batch kernels take the batch as it is.
template <class T>
std::unique_ptr<Method<T>> reordering(const Backend<T>& backend, const Geometries& geometries, Outcome* outcomes,
                                      Order order, Pivoting pivoting) {
  if (geometries.on_host.periodic) {
    return std::make_unique<Periodic<T>>(backend, geometries, outcomes, order, pivoting);
  }
  std::unique_ptr<Attempt<T>> attempt;
  if (order == Order::segments) attempt = std::make_unique<Levels<T>>(backend, geometries, order);
  if (order == Order::both_ends) attempt = std::make_unique<BothEnds<T>>(backend, geometries.on_host);
  return attempt ? std::make_unique<Partitioned<T>>(geometries, outcomes, std::move(attempt)) : nullptr;
}

template <class T>
Report factor_and_solve(const Backend<T>& backend, Method<T>& method, const MatrixAccess<T>& A,
                        const std::string& label, const VectorAccess<const T>& b, const VectorAccess<T>& x) {
  Allocation allocation;
  std::span<T> scratch;
  carve(backend.memory(), "trellis::Workspace", allocation,
        [&](Carver& carver) { scratch = carver.take<T>(workspace_values(backend, method.needs(), b.columns)); });
  Report report = method.factor(backend, A, label);
  method.solve(backend, false, b, x, scratch);
  backend.memory().fence();
  return report;
}

}  // namespace

template <class T>
std::unique_ptr<Method<T>> make_method(const Backend<T>& backend, const Geometries& geometries, Outcome* outcomes,
                                       const FactorOptions& options) {
  if (options.equilibrate) return std::make_unique<Equilibrated<T>>(backend, geometries, outcomes, options);
  const Order order = order_for(backend, geometries, options);
  if (auto method = reordering(backend, geometries, outcomes, order, options.pivoting)) return method;
  return std::make_unique<Direct<T>>(backend, geometries, outcomes, options.pivoting);
}

template <class T>
Report solve_once(const Backend<T>& backend, const Geometries& geometries, const MatrixAccess<T>& A,
                  const std::string& label, const VectorAccess<const T>& b, const VectorAccess<T>& x,
                  const FactorOptions& options) {
  if (options.equilibrate)
    return factor_and_solve(backend, *make_method(backend, geometries, nullptr, options), A, label, b, x);
  Order order = order_for(backend, geometries, options);
  if (order == Order::segments && suits_scalar_levels(geometries.on_host, b.columns)) {
    if (solve_scalar_levels(backend, A, b, x)) return {label, geometries.on_host.num_systems};
    order = Order::natural;
  }
  if (const auto method = reordering(backend, geometries, nullptr, order, options.pivoting)) {
    return factor_and_solve(backend, *method, A, label, b, x);
  }
  // The fused kernels write x before the pivoting path allocates, so in place a failed allocation would lose b.
  const bool may_fuse = b.columns == 1 && b.values.data != x.values.data;
  Direct<T> direct(backend, geometries, nullptr, options.pivoting, may_fuse ? Use::one_column_once : Use::many_solves);
  return direct.solve_once(backend, A, label, b, x);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define TRELLIS_INSTANTIATE(T)                                                                                 \
  template std::unique_ptr<Method<T>> make_method(const Backend<T>&, const Geometries&, Outcome*,              \
                                                  const FactorOptions&);                                       \
  template Report solve_once(const Backend<T>&, const Geometries&, const MatrixAccess<T>&, const std::string&, \
                             const VectorAccess<const T>&, const VectorAccess<T>&, const FactorOptions&);
// NOLINTEND(bugprone-macro-parentheses)
TRELLIS_INSTANTIATE(float)
TRELLIS_INSTANTIATE(double)
TRELLIS_INSTANTIATE(Complex<float>)
TRELLIS_INSTANTIATE(Complex<double>)
#undef TRELLIS_INSTANTIATE

}  // namespace trellis::detail
