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

/// What is known about one row once it is eliminated: real numbers, or SIMD packs of them with a lane for each system.
template <class Value>
struct RowGrowth {
  Value a_sum;
  Value a_diagonal;
  Value lu_sum;
  Value lu_diagonal;
};

/// Every entry of L and U is in some row's sum, so a finite sum shows finite factors.
template <class R, class Value>
TRELLIS_INLINE auto is_finite_row(const RowGrowth<Value>& row) {
  return row.lu_sum <= largest<R>;
}

/// Whether the row meets both conditions.
template <class R, class Value>
TRELLIS_INLINE auto is_bounded(const RowGrowth<Value>& row) {
  return both(row.lu_sum <= R{growth_limit} * row.a_sum, row.lu_diagonal <= R{growth_limit} * row.a_diagonal);
}

/// Whether rows of U that all weigh this little, relative to their diagonal, meet condition 1 with room for rounding.
template <class R>
TRELLIS_INLINE bool is_light(R weight) {
  return 2 * weight <= growth_limit;
}

/// The evidence on one system, gathered row by row. Each finding is a bit, so that threads merge theirs with OR.
struct Verdict {
  static constexpr unsigned unsound = 1;  ///< A factor is not finite, or a pivot or multiplier is out of range.
  static constexpr unsigned grown = 2;
  static constexpr unsigned large_multiplier = 4;

  unsigned findings = 0;

  template <class T>
  TRELLIS_INLINE void add_row(const RowGrowth<RealOf<T>>& row, T pivot) {
    using R = RealOf<T>;
    if (!(is_finite_row<R>(row) && has_safe_reciprocal(pivot))) findings |= unsound;
    if (!is_bounded<R>(row)) findings |= grown;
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
