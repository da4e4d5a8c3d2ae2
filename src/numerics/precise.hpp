#pragma once

// Scalars in double precision, and their exponents, for sums and products that must neither overflow nor lose digits.

#include <cmath>
#include <cstdint>
#include <numbers>
#include <type_traits>

#include "numerics/scalar.hpp"

namespace trellis::detail {

template <class T>
using Precise = std::conditional_t<is_complex<T>, Complex<double>, double>;

/// Between the two precisions of a real or of a complex scalar.
template <class To, class From>
TRELLIS_INLINE To convert(From a) {
  if constexpr (is_complex<To>) {
    return {static_cast<RealOf<To>>(a.re), static_cast<RealOf<To>>(a.im)};
  } else {
    return static_cast<To>(a);
  }
}

template <class T>
TRELLIS_INLINE Precise<T> precise(T a) {
  return convert<Precise<T>>(a);
}

TRELLIS_INLINE double squared_modulus(double a) { return a * a; }
TRELLIS_INLINE double squared_modulus(Complex<double> a) { return minus_product(a.re * a.re, -a.im, a.im); }

/// The true |a|, where `magnitude` adds the parts.
TRELLIS_INLINE double modulus(double a) { return std::fabs(a); }
TRELLIS_INLINE double modulus(Complex<double> a) {
  const double square = squared_modulus(a);
  if (square > 0x1p-960 && square < 0x1p960) return std::sqrt(square);
  return a.re == 0 && a.im == 0 ? 0 : std::hypot(a.re, a.im);
}

/// The larger of |re| and |im|.
TRELLIS_INLINE double larger_part(double a) { return std::fabs(a); }
TRELLIS_INLINE double larger_part(Complex<double> a) {
  return std::fabs(a.re) > std::fabs(a.im) ? std::fabs(a.re) : std::fabs(a.im);
}

inline constexpr double log_of_two = std::numbers::ln2;
inline constexpr int exponent_bias = 1023;
inline constexpr int fraction_bits = 52;

/// The bits of the exponent, if that of the sign is clear.
TRELLIS_INLINE int biased_exponent(double a) {
  std::uint64_t bits = 0;
  __builtin_memcpy(&bits, &a, sizeof(bits));
  return static_cast<int>(bits >> fraction_bits);
}

/// The e with 2^e <= a < 2^(e + 1). Needs a positive, finite a.
TRELLIS_INLINE int exponent_of(double a) {
  const int biased = biased_exponent(a);
  return biased > 0 ? biased - exponent_bias : std::ilogb(a);
}

/// a 2^e, for any e.
TRELLIS_INLINE double shifted(double a, int e) {
  if (e <= -exponent_bias || e > exponent_bias) return std::scalbn(a, e);
  const std::uint64_t bits = static_cast<std::uint64_t>(e + exponent_bias) << fraction_bits;
  double power = 0;
  __builtin_memcpy(&power, &bits, sizeof(power));
  return a * power;
}
TRELLIS_INLINE Complex<double> shifted(Complex<double> a, int e) { return {shifted(a.re, e), shifted(a.im, e)}; }

/// a / |a|, and one for zero. Needs a finite a.
TRELLIS_INLINE double phase_of(double a) { return a < 0 ? -1 : 1; }
TRELLIS_INLINE Complex<double> phase_of(Complex<double> a) {
  if (larger_part(a) == 0) return {1, 0};
  const Complex<double> near_one = shifted(a, -exponent_of(larger_part(a)));
  const double size = modulus(near_one);
  return {near_one.re / size, near_one.im / size};
}

}  // namespace trellis::detail
