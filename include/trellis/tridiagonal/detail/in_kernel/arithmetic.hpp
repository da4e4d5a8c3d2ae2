#pragma once

// Arithmetic on the user's scalar types, by the same rules for pivots as in the compiled solver.

#include <Kokkos_Core.hpp>
#include <limits>
#include <type_traits>

namespace trellis::detail::in_kernel {

template <class T>
inline constexpr bool is_real = std::is_floating_point_v<T>;

template <class T>
using Real = std::conditional_t<std::is_same_v<T, float> || std::is_same_v<T, Kokkos::complex<float>>, float, double>;

template <class T>
struct Limits {
  static constexpr Real<T> largest = std::numeric_limits<Real<T>>::max();
  static constexpr Real<T> smallest_normal = std::numeric_limits<Real<T>>::min();
  static constexpr Real<T> infinity = std::numeric_limits<Real<T>>::infinity();
  static constexpr Real<T> nan = std::numeric_limits<Real<T>>::quiet_NaN();
};

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T not_a_number() {
  constexpr Real<T> nan = Limits<T>::nan;
  if constexpr (is_real<T>) {
    return nan;
  } else {
    return T(nan, nan);
  }
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T conjugate(T a) {
  if constexpr (is_real<T>) {
    return a;
  } else {
    return T(a.real(), -a.imag());
  }
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION bool is_finite(T a) {
  if constexpr (is_real<T>) {
    return Kokkos::fabs(a) <= Limits<T>::largest;
  } else {
    return is_finite(a.real()) && is_finite(a.imag());
  }
}

/// What pivots are chosen by: |a|, or |re| + |im|. A NaN counts as infinite, so that it is chosen and reported.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION Real<T> weight(T a) {
  Real<T> size = 0;
  if constexpr (is_real<T>) {
    size = Kokkos::fabs(a);
  } else {
    size = Kokkos::fabs(a.real()) + Kokkos::fabs(a.imag());
  }
  return size <= Limits<T>::largest ? size : Real<T>{Limits<T>::infinity};
}

/// c - a b, in a form that compiles to fused multiply-adds alone.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T minus_product(T c, T a, T b) {
  if constexpr (is_real<T>) {
    return c - a * b;
  } else {
    return T(c.real() - a.real() * b.real() + a.imag() * b.imag(),
             c.imag() - a.real() * b.imag() - a.imag() * b.real());
  }
}

/// a / b. The complex form scales b to unit size first, so that it holds wherever the quotient is in range.
template <class T>
KOKKOS_INLINE_FUNCTION T divide(T a, T b) {
  if constexpr (is_real<T>) {
    return a / b;
  } else {
    const Real<T> scale = Kokkos::max(Kokkos::fabs(b.real()), Kokkos::fabs(b.imag()));
    const Real<T> re = b.real() / scale;
    const Real<T> im = b.imag() / scale;
    const Real<T> inverse_norm = 1 / (re * re + im * im);
    const T turned = a * T(re * inverse_norm, -im * inverse_norm);
    return T(turned.real() / scale, turned.imag() / scale);
  }
}

/// Whether multiplying by 1 / pivot is as good as dividing: the pivot and its reciprocal are both normal numbers.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION bool has_safe_reciprocal(T pivot) {
  return weight(pivot) >= 2 * Limits<T>::smallest_normal && weight(pivot) <= 1 / (4 * Limits<T>::smallest_normal);
}

}  // namespace trellis::detail::in_kernel
