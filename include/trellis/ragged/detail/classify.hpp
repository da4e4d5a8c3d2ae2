// Tests for NaN and infinity that hold under the user's -ffast-math, where the compiler takes every number to be
// finite.
#pragma once

#include <Kokkos_Core.hpp>
#include <concepts>
#include <cstdint>

namespace trellis::detail {

#if __FINITE_MATH_ONLY__ || defined(__INTEL_LLVM_COMPILER)
constexpr bool assumes_finite = true;
#else
constexpr bool assumes_finite = false;
#endif

/// The same number, of which the compiler can assume nothing and into which it can merge no operation.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real opaque(const Real& x) {
  const volatile Real copy = x;
  return copy;
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION bool tests_nan([[maybe_unused]] const T& x) {
  if constexpr (std::integral<T>) {
    return false;
  } else if constexpr (assumes_finite) {
    constexpr std::uint64_t infinity = 0x7ff0'0000'0000'0000;
    return opaque(Kokkos::bit_cast<std::uint64_t>(static_cast<double>(opaque(x)))) << 1 > infinity << 1;
  } else {
    return Kokkos::isnan(x);
  }
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION bool tests_nan(const Kokkos::complex<Real>& z) {
  return tests_nan(z.real()) || tests_nan(z.imag());
}

template <std::floating_point Real>
KOKKOS_FORCEINLINE_FUNCTION bool tests_finite(const Real& x) {
  return assumes_finite ? !tests_nan(opaque(x) - opaque(x)) : Kokkos::isfinite(x);
}

/// a > b, where NaN is above every number.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION bool exceeds(const Real& a, const Real& b) {
  return (a > b && !(assumes_finite && tests_nan(b))) || (tests_nan(a) && !tests_nan(b));
}

}  // namespace trellis::detail
