#pragma once

// Scalar arithmetic and the rules for pivots, for the compiled solver and the calls inside a kernel alike. A complex
// type is anything with real() and imag() that is built from those two.

#include <cmath>
#include <limits>
#include <type_traits>

#include <trellis/tridiagonal/detail/access.hpp>
#include <trellis/tridiagonal/measures.hpp>
#include <trellis/tridiagonal/outcome.hpp>

namespace trellis::detail {

template <class T>
using RealOf = RealType<T>;

template <class T>
inline constexpr bool is_complex = !std::is_arithmetic_v<T>;

template <class R>
inline constexpr R largest = std::numeric_limits<R>::max();
template <class R>
inline constexpr R smallest_normal = std::numeric_limits<R>::min();
template <class R>
inline constexpr R quiet_nan = std::numeric_limits<R>::quiet_NaN();

template <class T>
TRELLIS_INLINE T from_real(RealOf<T> a) {
  if constexpr (is_complex<T>) {
    return {a, RealOf<T>{0}};
  } else {
    return a;
  }
}

template <class T>
TRELLIS_INLINE T not_a_number() {
  constexpr RealOf<T> nan = quiet_nan<RealOf<T>>;
  if constexpr (is_complex<T>) {
    return {nan, nan};
  } else {
    return nan;
  }
}

template <class T>
TRELLIS_INLINE T conjugate(T a) {
  if constexpr (is_complex<T>) {
    return {a.real(), -a.imag()};
  } else {
    return a;
  }
}

/// |a|, and |re| + |im| for complex numbers, as LAPACK chooses pivots.
template <class T>
TRELLIS_INLINE RealOf<T> magnitude(T a) {
  if constexpr (is_complex<T>) {
    return std::fabs(a.real()) + std::fabs(a.imag());
  } else {
    return std::fabs(a);
  }
}

template <class T>
TRELLIS_INLINE bool is_finite(T a) {
  if constexpr (is_complex<T>) {
    return is_finite(a.real()) && is_finite(a.imag());
  } else {
    return std::fabs(a) <= largest<T>;
  }
}

/// c - a b. On the host it is fused wherever the processor can, and not where the compiler sees fit, which differs
/// between the vector and the scalar form of one loop and so would make bits depend on a system's place.
template <class T>
TRELLIS_INLINE T minus_product(T c, T a, T b) {
  if constexpr (is_complex<T>) {
    return {minus_product(minus_product(c.real(), a.real(), b.real()), -a.imag(), b.imag()),
            minus_product(minus_product(c.imag(), a.real(), b.imag()), a.imag(), b.real())};
  } else {
#if (defined(__FMA__) || defined(__ARM_FEATURE_FMA)) && !defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__)
    return std::fma(-a, b, c);
#else
    return c - a * b;
#endif
  }
}

/// a / b. The complex form first scales both so that b has unit size, and so holds wherever the quotient is in range.
template <class T>
TRELLIS_INLINE T divide(T a, T b) {
  if constexpr (is_complex<T>) {
    using R = RealOf<T>;
    const R scale = std::fabs(b.real()) > std::fabs(b.imag()) ? std::fabs(b.real()) : std::fabs(b.imag());
    const R re = b.real() / scale;
    const R im = b.imag() / scale;
    const R inverse_norm = 1 / (re * re + im * im);
    return T{a.real() / scale, a.imag() / scale} * T{re * inverse_norm, -im * inverse_norm};
  } else {
    return a / b;
  }
}

template <class T>
TRELLIS_INLINE T reciprocal(T a) {
  return divide(from_real<T>(1), a);
}

/// a and b, for the results of comparing two real numbers or two SIMD packs of them. The rules that are written with it
/// take either as their `Value`.
template <class Mask>
TRELLIS_INLINE Mask both(Mask a, Mask b) {
  if constexpr (std::is_same_v<Mask, bool>) {
    return a && b;
  } else {
    return a & b;
  }
}

/// Whether multiplying by the reciprocal of a pivot of this magnitude is as good as dividing: both are normal numbers.
template <class R, class Value>
TRELLIS_INLINE auto is_safe_size(Value size) {
  return both(size >= 2 * smallest_normal<R>, size <= 1 / (4 * smallest_normal<R>));
}

template <class T>
TRELLIS_INLINE bool has_safe_reciprocal(T pivot) {
  return is_safe_size<RealOf<T>>(magnitude(pivot));
}

/// No product is ever skipped, so a NaN or an infinity anywhere in A or the factors reaches some pivot. The pivots
/// alone therefore tell whether a system failed.
template <class T>
TRELLIS_INLINE Status status_of_pivot(T pivot) {
  if (!is_finite(pivot)) return Status::not_finite;
  return magnitude(pivot) == 0 ? Status::singular : Status::ok;
}

}  // namespace trellis::detail
