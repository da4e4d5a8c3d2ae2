// Each takes all its memory first, so that no rank drops out while the others wait for its messages.

#include "operations/measures.hpp"

#include <memory>

#include "operations/condition.hpp"
#include "operations/determinant.hpp"
#include "operations/refinement.hpp"

namespace trellis::detail {

template <class T>
void backward_errors(const Instance& on, const Ranks<T>& ranks, const Geometries& geometries,
                     const Equations<T>& equations, const VectorAccess<const T>& x, BackwardError<RealOf<T>>* results) {
  ErrorMeter<T> meter(ranks, geometries, equations);
  Allocation allocation;
  BackwardError<double>* errors = nullptr;
  const auto prepare = [&] {
    carve(on, "trellis::backward_error::workspace", allocation, [&](Carver& carver) {
      meter.take_scratch(carver);
      errors = carver.take<BackwardError<double>>(meter.num_errors()).data();
    });
  };
  ranks.together(std::cref(prepare));
  meter.measure(on, x, errors);
  meter.report(on, errors, results);
  on.fence();
}

template <class T>
void refine(const Factored<T>& lu, const Equations<T>& equations, const VectorAccess<T>& x,
            BackwardError<RealOf<T>>* results) {
  std::unique_ptr<Refinement<T>> refinement;
  const auto prepare = [&] { refinement = std::make_unique<Refinement<T>>(lu, equations, x); };
  lu.ranks.together(std::cref(prepare));
  refinement->run(results);
}

template <class T>
void reciprocal_conditions(const Factored<T>& lu, const Arrow<T>& M, RealOf<T>* results) {
  std::unique_ptr<ConditionEstimator<T>> estimator;
  lu.ranks.together([&] { estimator = std::make_unique<ConditionEstimator<T>>(lu); });
  estimator->run(M, results);
}

template <class T>
void log_determinants(const Factored<T>& lu, LogDeterminant<T>* results) {
  const std::int64_t systems = lu.geometries.here.num_systems;
  Allocation allocation;
  Determinant<T>* determinants = nullptr;
  const auto multiply_own = [&] {
    carve(lu.on, "trellis::log_determinant::workspace", allocation,
          [&](Carver& carver) { determinants = carver.take<Determinant<T>>(systems).data(); });
    lu.method.determinants(lu.on, determinants);
  };
  lu.ranks.together(std::cref(multiply_own));
  lu.ranks.combine(lu.on, determinants, systems);
  for_each(lu.on, "trellis::log_determinant", systems, ReportDeterminants<T>{determinants, lu.outcomes, results});
  lu.on.fence();
}

TRELLIS_INSTANTIATE_FUNCTION(backward_errors)
TRELLIS_INSTANTIATE_FUNCTION(refine)
TRELLIS_INSTANTIATE_FUNCTION(reciprocal_conditions)
TRELLIS_INSTANTIATE_FUNCTION(log_determinants)

}  // namespace trellis::detail
