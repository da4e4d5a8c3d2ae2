#pragma once

// Writes results by system to a caller's arrays on the host, in the precision of the call. A null one is left out.

#include "bindings/core/batch.hpp"

namespace trellis::detail::bindings {

inline void store_real(ScalarType scalar, double value, void* array, std::size_t index) {
  if (array == nullptr) return;
  if (scalar.real_bytes == 4) {
    static_cast<float*>(array)[index] = static_cast<float>(value);
  } else {
    static_cast<double*>(array)[index] = value;
  }
}

inline void store(ScalarType scalar, const std::vector<double>& values, void* array) {
  for (std::size_t s = 0; s < values.size(); ++s) store_real(scalar, values[s], array, s);
}

inline void store(ScalarType scalar, const Errors& errors, void* normwise, void* componentwise) {
  for (std::size_t s = 0; s < errors.size(); ++s) {
    store_real(scalar, errors[s].normwise, normwise, s);
    store_real(scalar, errors[s].componentwise, componentwise, s);
  }
}

inline void store(ScalarType scalar, const Determinants& determinants, void* sign, void* log_abs) {
  for (std::size_t s = 0; s < determinants.size(); ++s) {
    store_real(scalar, determinants[s].sign.real(), sign, scalar.is_complex ? 2 * s : s);
    if (scalar.is_complex) store_real(scalar, determinants[s].sign.imag(), sign, 2 * s + 1);
    store_real(scalar, determinants[s].log_abs, log_abs, s);
  }
}

}  // namespace trellis::detail::bindings
