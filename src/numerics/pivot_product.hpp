#pragma once

#include <cmath>
#include <cstdint>

#include "numerics/determinant.hpp"
#include "numerics/precise.hpp"

namespace trellis::detail {

/// A product as fraction * 2^exponent, so that it takes one logarithm in all.
template <class T>
class PivotProduct {
 public:
  /// Needs a finite factor other than zero.
  TRELLIS_INLINE void multiply(T factor) { fraction_ = within(range, fraction_ * within(range, precise(factor))); }
  TRELLIS_INLINE Determinant<T> value() {
    fraction_ = within(1, fraction_);
    return {std::log(modulus(fraction_)) + static_cast<double>(exponent_) * log_of_two,
            convert<T>(phase_of(fraction_))};
  }

 private:
  static constexpr double range = 0x1p256;

  /// Moves the exponent of `a` into the product's, unless `a` is within a factor of `bound` of one.
  TRELLIS_INLINE Precise<T> within(double bound, Precise<T> a) {
    const double size = larger_part(a);
    if (size < bound && size > 1 / bound) return a;
    const int e = exponent_of(size);
    exponent_ += e;
    return shifted(a, -e);
  }

  Precise<T> fraction_ = from_real<Precise<T>>(1);
  std::int64_t exponent_ = 0;
};

}  // namespace trellis::detail
