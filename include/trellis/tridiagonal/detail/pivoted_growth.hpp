#pragma once

// What is asked of factors with row exchanges, by the compiled solver and the calls inside a kernel alike.

#include <cstdint>

#include <trellis/tridiagonal/detail/arithmetic.hpp>

namespace trellis::detail {

/// How much larger than the matrix its factors may be. Dominant and well-scaled definite matrices stay under half of
/// this, and the backward error grows in proportion to it.
inline constexpr int growth_limit = 32;

/// Whether a size in the factors is within that of one in the matrix: for real numbers, or SIMD packs of them.
template <class R, class Value>
TRELLIS_INLINE auto is_within_growth(Value in_factors, Value in_matrix) {
  return in_factors <= R{growth_limit} * in_matrix;
}

/// A pivot has cancelled only if it is at most this much of the terms that it was summed from.
template <class R>
inline constexpr R half_the_digits = static_cast<R>(sizeof(R) == sizeof(float) ? 0x1p-12 : 0x1p-26);

/// It must also be at most this much of the system's largest rows, since the errors of all earlier pivots can add up
/// in it.
template <class R>
TRELLIS_INLINE R cancellation_tolerance(std::int64_t unknowns) {
  constexpr R epsilon = static_cast<R>(sizeof(R) == sizeof(float) ? 0x1p-23 : 0x1p-52);
  const R added_up = 8 * epsilon * static_cast<R>(unknowns);
  return added_up < half_the_digits<R> ? added_up : half_the_digits<R>;
}

template <class R, class Value>
TRELLIS_INLINE auto keeps_half(Value pivot, Value terms) {
  return pivot > half_the_digits<R> * terms;
}

template <class R, class Value>
TRELLIS_INLINE auto is_above_rounding(Value pivot, Value heaviest, R tolerance) {
  return pivot > tolerance * heaviest;
}

}  // namespace trellis::detail
