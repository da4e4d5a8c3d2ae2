#pragma once

// Whether a pivot of partial pivoting has cancelled: it is compared with the sum of the magnitudes of the terms that it
// came from, which is its entry of |L||U|. Those are found by following its row back through the fronts.

#include <trellis/tridiagonal/detail/in_kernel/front.hpp>
#include <trellis/tridiagonal/detail/pivoted_growth.hpp>

namespace trellis::detail::in_kernel {

/// An entry in column k of some block, on its way back.
template <class T>
struct Terms {
  int k;
  int row;  ///< In the first block row of the front last seen. Negative if it has met no earlier pivot.
  RealOf<T> sum = 0;

  /// Of pivot k, within its own front.
  KOKKOS_FORCEINLINE_FUNCTION static Terms of_pivot(const Front<T>& front, int k) {
    Terms terms{k, k, magnitude(front.left.top(k, k))};
    terms.add(front.left.top, front.left.top, k);
    terms.undo_exchanges(front, k);
    return terms;
  }

  /// Goes back through the front before, where the column lies in `U`.
  KOKKOS_FORCEINLINE_FUNCTION void go_through(const Front<T>& front, const Block<T>& U) {
    add(front.left.bottom, U, front.n);
    undo_exchanges(front, front.n + row);
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION void add(const Block<T>& L, const Block<T>& U, int count) {
    for (int j = 0; j < count; ++j) sum += magnitude(L(row, j)) * magnitude(U(j, k));
  }

  KOKKOS_FORCEINLINE_FUNCTION void undo_exchanges(const Front<T>& front, int r) {
    for (int j = r < front.n ? r : front.n - 1; j >= 0; --j)
      r = r == j ? front.pivots[j] : r == front.pivots[j] ? j : r;
    row = r < front.n ? r : -1;
  }
};

/// For pivot k of a front. The two fronts before it have n = 0 if there are none, and p = 0 if they have no fill.
template <class T>
KOKKOS_INLINE_FUNCTION RealOf<T> terms_of_pivot(const Front<T>& front, const Front<T>& previous,
                                                const Front<T>& earlier, int k) {
  Terms<T> terms = Terms<T>::of_pivot(front, k);
  if (terms.row >= 0) terms.go_through(previous, previous.middle.top);
  if (terms.row >= 0 && earlier.p > 0) terms.go_through(earlier, earlier.right.top);
  return terms.sum;
}

/// No multiplier exceeds 1, so the terms are bounded by `u_sum`: the sum of the pivot's column of |U|, or more.
/// `heaviest` is the size of the system's largest rows.
template <class R>
KOKKOS_FORCEINLINE_FUNCTION bool may_have_cancelled(R pivot, R u_sum, R heaviest, R tolerance) {
  return !keeps_half<R>(pivot, u_sum) && !is_above_rounding(pivot, u_sum > heaviest ? u_sum : heaviest, tolerance);
}

template <class R, class Sum>
KOKKOS_FORCEINLINE_FUNCTION bool has_cancelled(R pivot, R u_sum, R heaviest, R tolerance, const Sum& sum_of_terms) {
  // Exchanges among rows in unlike units can cost a regular matrix half of so few digits.
  if constexpr (sizeof(R) == sizeof(float)) heaviest = 0;
  return may_have_cancelled(pivot, u_sum, heaviest, tolerance) &&
         may_have_cancelled(pivot, sum_of_terms(), heaviest, tolerance);
}

}  // namespace trellis::detail::in_kernel
