// Magnitudes and precisions of real, complex and integer elements.
#pragma once

#include <Kokkos_Core.hpp>
#include <limits>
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

/// The type that sums of T are kept in. A sum of ones in float stops growing at 2^24.
template <class T>
using Wide =
    std::conditional_t<std::is_same_v<T, float>, double,
                       std::conditional_t<std::is_same_v<T, Kokkos::complex<float>>, Kokkos::complex<double>, T>>;

/// Whether converting can change a number. Types that are not numbers answer for their own conversions.
template <class From, class To>
constexpr bool narrows() {
  if constexpr (is_kokkos_complex<To>) {
    using Part =
        typename std::conditional_t<is_kokkos_complex<From>, MagnitudeType<From>, std::type_identity<From>>::type;
    return narrows<Part, typename To::value_type>();
  } else if constexpr (std::is_arithmetic_v<From> && std::is_arithmetic_v<To>) {
    return std::numeric_limits<From>::digits > std::numeric_limits<To>::digits ||
           (std::is_floating_point_v<From> && std::is_integral_v<To>) ||
           (std::is_signed_v<From> && !std::is_signed_v<To>);
  } else {
    return false;
  }
}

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

}  // namespace trellis::detail
