#pragma once

#include <trellis/tridiagonal/detail/in_kernel/front.hpp>

namespace trellis::detail::in_kernel {

/// Where the row that ended in place r of a factored front stood before that front's exchanges.
template <class T>
KOKKOS_INLINE_FUNCTION int row_before_exchanges(const Front<T>& front, int r) {
  for (int k = front.n - 1; k >= 0; --k) r = r == k ? front.pivots[k] : r == front.pivots[k] ? k : r;
  return r;
}

/// The sum of the magnitudes of the terms that pivot k of a factored front came from, which is its entry of |L||U|. The
/// two fronts before it have n = 0 if there are none, and p = 0 if they have no fill.
template <class T>
KOKKOS_INLINE_FUNCTION RealOf<T> terms_of_pivot(const Front<T>& front, const Front<T>& previous,
                                                const Front<T>& earlier, int k) {
  RealOf<T> sum = magnitude(front.left.top(k, k));
  const auto add = [&](const Block<T>& L, int r, const Block<T>& U, int count) {
    for (int j = 0; j < count; ++j) sum += magnitude(L(r, j)) * magnitude(U(j, k));
  };
  add(front.left.top, k, front.left.top, k);
  // A row that came from the second block row of a front has met no pivot before that front's.
  int r = row_before_exchanges(front, k);
  if (r >= front.n || previous.n == 0) return sum;
  add(previous.left.bottom, r, previous.middle.top, previous.n);
  r = row_before_exchanges(previous, previous.n + r);
  if (r < previous.n && earlier.p > 0) add(earlier.left.bottom, r, earlier.right.top, earlier.n);
  return sum;
}

}  // namespace trellis::detail::in_kernel
