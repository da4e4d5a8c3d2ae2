// Magnitudes of real, complex and integer elements.
#pragma once

#include <Kokkos_Core.hpp>
#include <type_traits>

namespace trellis::detail {

template <class T>
inline constexpr bool is_kokkos_complex = false;
template <class T>
inline constexpr bool is_kokkos_complex<Kokkos::complex<T>> = true;

template <class T>
struct MagnitudeType : std::conditional<std::is_integral_v<T>, double, T> {};
template <class T>
struct MagnitudeType<Kokkos::complex<T>> : std::type_identity<T> {};

/// The type of the magnitude of a view's elements: double for integers.
template <class View>
using Magnitude = typename MagnitudeType<typename View::non_const_value_type>::type;

template <class View>
concept Numeric =
    std::is_arithmetic_v<typename View::value_type> || is_kokkos_complex<typename View::non_const_value_type>;

template <class T>
KOKKOS_FORCEINLINE_FUNCTION typename MagnitudeType<T>::type absolute_value(const T& value) {
  if constexpr (std::is_integral_v<T>) {
    return Kokkos::abs(static_cast<double>(value));
  } else {
    return Kokkos::abs(value);
  }
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION typename MagnitudeType<T>::type squared_magnitude(const T& value) {
  if constexpr (is_kokkos_complex<T>) {
    return value.real() * value.real() + value.imag() * value.imag();
  } else {
    return absolute_value(value) * absolute_value(value);
  }
}

/// a > b, where NaN is above every number.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION bool exceeds(Real a, Real b) {
  return a > b || (Kokkos::isnan(a) && !Kokkos::isnan(b));
}

}  // namespace trellis::detail
