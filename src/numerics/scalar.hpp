#pragma once

// Scalar arithmetic for the kernels. They are written without Kokkos so that the host's can use vector types under any
// back end; Complex has the layout of Kokkos::complex.

#include <cmath>
#include <limits>
#include <type_traits>

#include <trellis/tridiagonal/detail/access.hpp>

#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#error "Trellis finds failed systems by their infinities and NaNs: build it without -ffast-math and -ffinite-math-only"
#endif

namespace trellis::detail {

// The build defines this for a Kokkos without Kokkos_ENABLE_COMPLEX_ALIGN, such as the one in Trilinos.
#ifndef TRELLIS_COMPLEX_ALIGNED_PARTS
#define TRELLIS_COMPLEX_ALIGNED_PARTS 2
#endif

template <class R>
struct alignas(TRELLIS_COMPLEX_ALIGNED_PARTS * sizeof(R)) Complex {
  R re;
  R im;

  friend TRELLIS_INLINE Complex operator-(Complex a) { return {-a.re, -a.im}; }
  friend TRELLIS_INLINE Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
  friend TRELLIS_INLINE Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
  friend TRELLIS_INLINE Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
  friend TRELLIS_INLINE Complex operator*(Complex a, R b) { return {a.re * b, a.im * b}; }
};

template <class T>
struct ScalarTraits {
  using Real = T;
};
template <class R>
struct ScalarTraits<Complex<R>> {
  using Real = R;
};
template <class T>
using RealOf = typename ScalarTraits<T>::Real;
template <class T>
inline constexpr bool is_complex = !std::is_same_v<T, RealOf<T>>;

template <class R>
inline constexpr R largest = std::numeric_limits<R>::max();
template <class R>
inline constexpr R smallest_normal = std::numeric_limits<R>::min();
template <class R>
inline constexpr R quiet_nan = std::numeric_limits<R>::quiet_NaN();

template <class T>
TRELLIS_INLINE T from_real(RealOf<T> a) {
  if constexpr (is_complex<T>) {
    return {a, 0};
  } else {
    return a;
  }
}

template <class T>
TRELLIS_INLINE T not_a_number() {
  if constexpr (is_complex<T>) {
    return {quiet_nan<RealOf<T>>, quiet_nan<RealOf<T>>};
  } else {
    return quiet_nan<T>;
  }
}

/// |a|, and |re| + |im| for complex numbers, as LAPACK chooses pivots.
template <class T>
TRELLIS_INLINE RealOf<T> magnitude(T a) {
  if constexpr (is_complex<T>) {
    return std::fabs(a.re) + std::fabs(a.im);
  } else {
    return std::fabs(a);
  }
}

template <class T>
TRELLIS_INLINE bool is_finite(T a) {
  if constexpr (is_complex<T>) {
    return is_finite(a.re) && is_finite(a.im);
  } else {
    return std::fabs(a) <= largest<T>;
  }
}

/// c - a b, in a form that compiles to fused multiply-adds alone.
template <class T>
TRELLIS_INLINE T minus_product(T c, T a, T b) {
  if constexpr (is_complex<T>) {
    return {c.re - a.re * b.re + a.im * b.im, c.im - a.re * b.im - a.im * b.re};
  } else {
    return c - a * b;
  }
}

/// a / b. The complex form first scales both so that b has unit size, and so holds wherever the quotient is in range.
template <class T>
TRELLIS_INLINE T divide(T a, T b) {
  if constexpr (is_complex<T>) {
    using R = RealOf<T>;
    const R scale = std::fabs(b.re) > std::fabs(b.im) ? std::fabs(b.re) : std::fabs(b.im);
    const T unit{b.re / scale, b.im / scale};
    const R inverse_norm = 1 / (unit.re * unit.re + unit.im * unit.im);
    return T{a.re / scale, a.im / scale} * T{unit.re * inverse_norm, -unit.im * inverse_norm};
  } else {
    return a / b;
  }
}

template <class T>
TRELLIS_INLINE T reciprocal(T a) {
  return divide(from_real<T>(1), a);
}

/// Whether multiplying by 1 / pivot is as good as dividing: the pivot and its reciprocal are both normal numbers.
template <class T>
TRELLIS_INLINE bool has_safe_reciprocal(T pivot) {
  using R = RealOf<T>;
  return magnitude(pivot) >= 2 * smallest_normal<R> && magnitude(pivot) <= 1 / (4 * smallest_normal<R>);
}

}  // namespace trellis::detail
