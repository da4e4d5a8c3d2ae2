#pragma once

#include "numerics/scalar.hpp"

namespace trellis::detail {

/// A determinant as phase * exp(log_magnitude), which cannot overflow. The default is one.
template <class T>
struct Determinant {
  double log_magnitude = 0;
  T phase = from_real<T>(1);

  /// Multiplies by that of another part of the system.
  TRELLIS_INLINE void join(const Determinant& other) {
    log_magnitude += other.log_magnitude;
    phase = phase * other.phase;
  }
};

}  // namespace trellis::detail
