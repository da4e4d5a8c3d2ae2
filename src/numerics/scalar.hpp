#pragma once

// The kernels' scalars. They are written without Kokkos so that the host's kernels can use vector types under any
// execution space; Complex has the layout of Kokkos::complex.

#include <trellis/tridiagonal/detail/arithmetic.hpp>

#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#error "Trellis finds failed systems by their infinities and NaNs: build it without -ffast-math and -ffinite-math-only"
#endif

// The build defines this for a Kokkos without Kokkos_ENABLE_COMPLEX_ALIGN, such as the one in Trilinos.
#ifndef TRELLIS_COMPLEX_ALIGNED_PARTS
#define TRELLIS_COMPLEX_ALIGNED_PARTS 2
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names of types and templates
/// The one list of scalars: APPLY(type, rest) for each, where `C` is the template of complex numbers.
#ifdef TRELLIS_DOUBLE_ONLY
#define TRELLIS_FOR_EACH_REAL(APPLY, rest) APPLY(double, rest)
#define TRELLIS_FOR_EACH_SCALAR(APPLY, C, rest) APPLY(double, rest)
#else
#define TRELLIS_FOR_EACH_REAL(APPLY, rest) APPLY(float, rest) APPLY(double, rest)
#define TRELLIS_FOR_EACH_SCALAR(APPLY, C, rest) \
  TRELLIS_FOR_EACH_REAL(APPLY, rest) APPLY(C<float>, rest) APPLY(C<double>, rest)
#endif
#define TRELLIS_INSTANTIATE_ONE(T, kind_and_name) template kind_and_name<T>;
#define TRELLIS_INSTANTIATE(kind_and_name) TRELLIS_FOR_EACH_SCALAR(TRELLIS_INSTANTIATE_ONE, Complex, kind_and_name)
#define TRELLIS_INSTANTIATE_ONE_FUNCTION(T, name) template decltype(name<T>) name<T>;
#define TRELLIS_INSTANTIATE_FUNCTION(name) TRELLIS_FOR_EACH_SCALAR(TRELLIS_INSTANTIATE_ONE_FUNCTION, Complex, name)
#define TRELLIS_INSTANTIATE_REAL_FUNCTION(name) TRELLIS_FOR_EACH_REAL(TRELLIS_INSTANTIATE_ONE_FUNCTION, name)
// NOLINTEND(bugprone-macro-parentheses)

namespace trellis::detail {

template <class R>
struct alignas(TRELLIS_COMPLEX_ALIGNED_PARTS * sizeof(R)) Complex {
  using value_type = R;

  R re;
  R im;

  TRELLIS_INLINE R real() const { return re; }
  TRELLIS_INLINE R imag() const { return im; }

  friend TRELLIS_INLINE Complex operator-(Complex a) { return {-a.re, -a.im}; }
  friend TRELLIS_INLINE Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
  friend TRELLIS_INLINE Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
  friend TRELLIS_INLINE Complex operator*(Complex a, Complex b) {
    return {minus_product(a.re * b.re, a.im, b.im), minus_product(a.re * b.im, -a.im, b.re)};
  }
  friend TRELLIS_INLINE Complex operator*(Complex a, R b) { return {a.re * b, a.im * b}; }
};

}  // namespace trellis::detail
