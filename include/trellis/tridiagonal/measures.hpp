#pragma once

// What the solver can tell of one system besides its solution. These can be read on the host and in kernels.

#include <concepts>

namespace trellis {
namespace detail {

template <class Scalar>
struct RealPart {
  using type = typename Scalar::value_type;
};
template <std::floating_point Scalar>
struct RealPart<Scalar> {
  using type = Scalar;
};

}  // namespace detail

/// The real type of a scalar's precision.
template <class Scalar>
using RealType = typename detail::RealPart<Scalar>::type;

/// The least relative change to A and b that makes x exact, for the worst column. Both are between 0 and 1, or NaN if
/// A, b or x holds a value that is not finite.
template <std::floating_point Real>
struct BackwardError {
  Real normwise = 0;       ///< |b - A x| / (|A| |x| + |b|) in maximum norms.
  Real componentwise = 0;  ///< The same row by row, for the worst row.
};

/// The determinant is sign * exp(log_abs). For a singular system they are 0 and minus infinity, and for one that is not
/// finite, NaN.
template <class Scalar>
struct LogDeterminant {
  Scalar sign = 1;  ///< 1 or -1, or a complex number of modulus 1.
  RealType<Scalar> log_abs = 0;
};

}  // namespace trellis
