#pragma once

#include "operations/residual.hpp"

namespace trellis::detail {

template <class T>
void backward_errors(const Instance& on, const Geometries& geometries, const Equations<T>& equations,
                     const VectorAccess<const T>& x, BackwardError<RealOf<T>>* results) {
  ErrorMeter<T> meter(geometries, equations);
  Allocation allocation;
  BackwardError<double>* errors = nullptr;
  carve(on, "trellis::backward_error::workspace", allocation, [&](Carver& carver) {
    meter.take_scratch(carver);
    errors = carver.take<BackwardError<double>>(meter.num_errors()).data();
  });
  meter.measure(on, x, errors);
  meter.report(on, errors, results);
  on.fence();
}

}  // namespace trellis::detail
