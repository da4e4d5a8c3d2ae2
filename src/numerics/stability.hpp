#pragma once

// The test that decides whether elimination without row exchanges was safe. For each scalar row k it compares
//   1. the sum of row k of |L||U| with the sum of row k of |A|, which bounds the backward error of that row;
//   2. entry (k, k) of |L||U| with |a_kk|, which no scaling of rows or columns changes.
// A system stands if all its rows are sound, and either all meet both bounds or no multiplier exceeds 1: partial
// pivoting would then have made the same choices.

#include "numerics/scalar.hpp"

namespace trellis::detail {

/// Dominant and well-scaled definite matrices stay under half of this; the backward error grows in proportion to it.
inline constexpr int growth_limit = 32;

/// The two bounds ignore underflow, whose absolute errors in a row are passed on times its multipliers. This limit
/// keeps those harmless well below the range of ordinary data, and is beyond what scaling rows over 12 decades (90 in
/// double precision) produces.
template <class R>
inline constexpr R multiplier_limit = static_cast<R>(sizeof(R) == sizeof(float) ? 0x1p45 : 0x1p300);

/// In any order but the natural one, that partial pivoting would agree proves nothing: it can be unstable there on a
/// matrix that it solves well otherwise. At most 2 n pivots update a column, so this bound keeps its growth under e^2.
template <class R>
R excused_when_reordered(int largest_block) {
  return 1 / static_cast<R>(largest_block > 1 ? largest_block : 1);
}

/// What is known about one row once it is eliminated.
template <class R>
struct RowGrowth {
  R a_sum;
  R a_diagonal;
  R lu_sum;
  R lu_diagonal;
};

/// The evidence on one system, gathered row by row. Each finding is a bit, so that threads merge theirs with OR.
struct Verdict {
  static constexpr unsigned unsound = 1;  ///< A factor is not finite, or a pivot or multiplier is out of range.
  static constexpr unsigned grown = 2;
  static constexpr unsigned large_multiplier = 4;

  unsigned findings = 0;

  template <class T>
  TRELLIS_INLINE void add_row(const RowGrowth<RealOf<T>>& row, T pivot) {
    using R = RealOf<T>;
    // Every entry of L and U is in some row's sum, so a finite sum shows finite factors.
    if (!(row.lu_sum <= largest<R> && has_safe_reciprocal(pivot))) findings |= unsound;
    if (!(row.lu_sum <= growth_limit * row.a_sum && row.lu_diagonal <= growth_limit * row.a_diagonal)) {
      findings |= grown;
    }
  }

  template <class T>
  TRELLIS_INLINE void add_multiplier(T l, RealOf<T> excused) {
    if (magnitude(l) > excused) findings |= large_multiplier;
    if (magnitude(l) > multiplier_limit<RealOf<T>>) findings |= unsound;
  }

  /// Findings only accumulate, so a kernel may stop as soon as this holds.
  TRELLIS_INLINE bool rejected() const { return (findings & unsound) != 0 || findings == (grown | large_multiplier); }
};

}  // namespace trellis::detail
