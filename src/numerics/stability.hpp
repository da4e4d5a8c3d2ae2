#pragma once

// The test that decides whether elimination without row exchanges was safe; docs/accuracy.md derives it. For each
// scalar row k the kernels compare
//   1. the sum of row k of |L||U| with the sum of row k of |A|, which bounds the backward error of that row;
//   2. entry (k, k) of |L||U| with |a_kk|, which no scaling of rows or columns changes.
// A system whose rows are sound and meet both, with no multiplier over 1, stands; one that fails both ways falls. Any
// other is in doubt, and has one more condition to meet:
//   3. with large multipliers, the columns of |L||U| must be bounded too, for the transposed solve;
//   4. with grown rows, these are partial pivoting's factors, and the columns of U must not have grown.

#include <trellis/tridiagonal/detail/pivoted_growth.hpp>

#include "numerics/scalar.hpp"

namespace trellis::detail {

/// The conditions ignore underflow, whose absolute errors are passed on times the multipliers, and in a transposed
/// solve times the spikes. This limit keeps those harmless well below the range of ordinary data, and is beyond what
/// scaling over 12 decades (90 in double precision) produces.
template <class R>
inline constexpr R multiplier_limit = static_cast<R>(sizeof(R) == sizeof(float) ? 0x1p45 : 0x1p300);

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

/// Conditions 1 and 2.
template <class R, class Value>
TRELLIS_INLINE auto is_bounded(const RowGrowth<Value>& row) {
  return both(is_within_growth<R>(row.lu_sum, row.a_sum), is_within_growth<R>(row.lu_diagonal, row.a_diagonal));
}

/// A short cut, for column k of factors with no multiplier over 1. If all columns pass, the system is sound and stands:
/// `u_sum`, the sum of that column of |U|, bounds its entries and entry (k, k) of |L||U|.
template <class R, class Value>
TRELLIS_INLINE auto is_plain_column(Value u_sum, Value pivot, Value a_diagonal) {
  constexpr R far_from_overflow = largest<R> * static_cast<R>(0x1p-32);
  return both(both(is_within_growth<R>(u_sum, a_diagonal), u_sum <= far_from_overflow), is_safe_size<R>(pivot));
}

/// A short cut, for a row of a scalar system. If all rows pass, it is sound and stands, and no pivot has cancelled:
/// what was taken from a_kk is at most that and the pivot together, and in such a system condition 2 implies
/// condition 1.
template <class R, class Value>
TRELLIS_INLINE auto is_plain_scalar_row(Value multiplier, Value pivot, Value a_diagonal) {
  constexpr R far_from_overflow = largest<R> * static_cast<R>(0x1p-32) / multiplier_limit<R>;
  return both(
      both(pivot <= R{growth_limit} / 4 * a_diagonal, keeps_half<R>(pivot, a_diagonal)),
      both(both(pivot >= 2 * smallest_normal<R>, pivot <= far_from_overflow), multiplier <= multiplier_limit<R>));
}

/// With row exchanges no multiplier exceeds 1, so the largest entry of its column of U bounds each term of a pivot.
template <class R, class Value>
TRELLIS_INLINE Value terms_bound(Value tallest, int largest_block) {
  return 3 * static_cast<R>(largest_block) * tallest;
}

/// A short cut, for a column of factors with row exchanges and any entry of that column of A. If all columns pass,
/// nothing has grown and no pivot has cancelled.
template <class R, class Value>
TRELLIS_INLINE auto is_plain_pivoted_column(Value tallest, Value pivot, Value in_a, int largest_block) {
  return both(is_within_growth<R>(tallest, in_a), keeps_half<R>(pivot, terms_bound<R>(tallest, largest_block)));
}

/// Condition 1 for a level of partitioned elimination. Its growth multiplies that of the factors inside its segments,
/// and of the Schur complement that it leaves, so it gets less than `growth_limit`.
inline constexpr int level_growth_limit = 8;

/// Whether rows of U that all weigh this little, relative to their diagonal, meet that with room for rounding.
template <class R, class Value>
TRELLIS_INLINE auto is_light(Value weight) {
  return 2 * weight <= R{level_growth_limit};
}

/// The evidence on one system, gathered row by row. Each finding is a bit, so that threads merge theirs with OR.
struct Verdict {
  static constexpr unsigned unsound = 1;  ///< A factor is not finite, or a pivot or multiplier is out of range.
  static constexpr unsigned grown = 2;
  static constexpr unsigned large_multiplier = 4;
  static constexpr unsigned cancelled = 8;     ///< Of block rows it is only a suspicion, until `examine` has looked.
  static constexpr unsigned tall_column = 16;  ///< Against condition 4. Only the kernels for packs look for it.
  static constexpr unsigned unjudged = 32;     ///< Screening failed, and the test is left to `examine`.

  unsigned findings = 0;

  template <class T>
  TRELLIS_INLINE void add_row(const RowGrowth<RealOf<T>>& row, T pivot) {
    using R = RealOf<T>;
    if (!(is_finite_row<R>(row) && has_safe_reciprocal(pivot))) findings |= unsound;
    if (!is_bounded<R>(row)) findings |= grown;
    add_pivot(magnitude(pivot), row.a_diagonal);
  }

  /// Under condition 2 or 4, the terms that a pivot was summed from are of the size of a_kk.
  template <class R>
  TRELLIS_INLINE void add_pivot(R pivot, R a_diagonal) {
    if (!keeps_half<R>(pivot, a_diagonal)) findings |= cancelled;
  }

  /// For a verdict on one row. `heaviest` is the largest |a_kk| so far.
  template <class R>
  TRELLIS_INLINE void excuse_pivot(R pivot, R heaviest, R tolerance) {
    if (is_above_rounding(pivot, heaviest, tolerance)) findings &= ~cancelled;
  }

  template <class T>
  TRELLIS_INLINE void add_multiplier(T l) {
    if (magnitude(l) > 1) findings |= large_multiplier;
    if (magnitude(l) > multiplier_limit<RealOf<T>>) findings |= unsound;
  }

  /// For a kernel that only screens, in place of `add_row`: see is_plain_column. What it finds is certain, but if the
  /// system is `unjudged` there may be more.
  template <class T>
  TRELLIS_INLINE void screen_column(RealOf<T> u_sum, T pivot, RealOf<T> a_diagonal) {
    using R = RealOf<T>;
    add_pivot(magnitude(pivot), a_diagonal);
    if (is_plain_column<R>(u_sum, magnitude(pivot), a_diagonal)) [[likely]] {
      return;
    }
    findings |= unjudged | (has_safe_reciprocal(pivot) ? 0 : unsound) |
                (is_within_growth<R>(magnitude(pivot), a_diagonal) ? 0 : grown);
  }

  /// Likewise in place of `add_multiplier`.
  TRELLIS_INLINE void screen_multipliers(bool any_over_one) {
    if (any_over_one) findings |= unjudged | large_multiplier;
  }

  TRELLIS_INLINE bool has(unsigned finding) const { return (findings & finding) != 0; }

  /// Findings only accumulate, so a kernel may stop as soon as this holds.
  TRELLIS_INLINE bool rejected() const { return has(unsound) || (has(grown) && has(large_multiplier)); }

  TRELLIS_INLINE bool in_doubt() const { return !rejected() && has(grown | large_multiplier | unjudged); }

  /// Decides a doubt about a pack, whose factors no one else can read. With blocks so small, condition 3 may be taken
  /// as met if no row of |L||U| outweighs the diagonal of A; with blocks of one, conditions 1 and 2 bound every entry.
  template <class R>
  TRELLIS_INLINE void settle(int n, R largest_lu_sum, R largest_a_diagonal) {
    if (!in_doubt()) return;
    const bool stands =
        n == 1 || (has(grown) ? !has(tall_column) : is_within_growth<R>(largest_lu_sum, largest_a_diagonal));
    findings = stands ? findings & cancelled : unsound;
  }
};

}  // namespace trellis::detail
