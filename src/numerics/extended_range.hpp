#pragma once

// Non-negative numbers with the precision of a double and an exponent that cannot overflow or underflow.

#include <cstdint>

#include <trellis/tridiagonal/detail/access.hpp>

namespace trellis::detail {

/// The value is fraction * radix^exponent. Scaling by the radix is exact, so each operation rounds once, as a double's.
class ExtendedRange {
 public:
  ExtendedRange() = default;

  /// Needs a finite value that is not negative.
  TRELLIS_INLINE explicit ExtendedRange(double value) : ExtendedRange(value, 0) {}

  /// What is too small for a double becomes zero, and what is too large infinite.
  TRELLIS_INLINE explicit operator double() const {
    double value = fraction_;
    for (std::int64_t e = exponent_; e < 0 && value > 0; ++e) value /= radix;
    for (std::int64_t e = exponent_ < most_double_exponent ? exponent_ : most_double_exponent; e > 0; --e)
      value *= radix;
    return value;
  }

  TRELLIS_INLINE friend bool is_zero(ExtendedRange a) { return a.fraction_ == 0; }

  TRELLIS_INLINE friend ExtendedRange operator*(ExtendedRange a, ExtendedRange b) {
    return {a.fraction_ * b.fraction_, a.exponent_ + b.exponent_};
  }
  TRELLIS_INLINE friend ExtendedRange operator/(ExtendedRange a, ExtendedRange b) {
    return {a.fraction_ / b.fraction_, a.exponent_ - b.exponent_};
  }
  TRELLIS_INLINE friend ExtendedRange operator+(ExtendedRange a, ExtendedRange b) {
    if (is_zero(a)) return b;
    if (is_zero(b)) return a;
    const ExtendedRange large = a.exponent_ < b.exponent_ ? b : a;
    const ExtendedRange small = a.exponent_ < b.exponent_ ? a : b;
    const std::int64_t gap = large.exponent_ - small.exponent_;
    if (gap > 1) return large;
    return {large.fraction_ + (gap == 0 ? small.fraction_ : small.fraction_ / radix), large.exponent_};
  }

 private:
  // A fraction is zero or within a factor of `bound` of one, so products and quotients of two are normal doubles.
  static constexpr double bound = 0x1p128;
  static constexpr double radix = bound * bound;
  static constexpr std::int64_t most_double_exponent = 5;  // from which every value overflows

  TRELLIS_INLINE ExtendedRange(double fraction, std::int64_t exponent) : fraction_(fraction), exponent_(exponent) {
    if (fraction_ == 0) {
      fraction_ = 0;  // not -0
      exponent_ = 0;
      return;
    }
    for (; fraction_ >= bound; ++exponent_) fraction_ /= radix;
    for (; fraction_ < 1 / bound; --exponent_) fraction_ *= radix;
  }

  double fraction_ = 0;
  std::int64_t exponent_ = 0;
};

}  // namespace trellis::detail
