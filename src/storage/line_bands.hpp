#pragma once

// The solve of one system with narrow bands and no row exchanges, as two recurrences that a kernel keeps in registers:
//   y_k = b_k - the sum of l_kj y_k-j,   x_k = s_k y_k - the sum of u_kj x_k+j,   for j = 1 .. width.

#include "storage/line_steps.hpp"

namespace trellis::detail {

/// Enough for a scalar ring, once it is folded, and for five diagonals.
inline constexpr int widest_line_band = 2;

template <class T>
struct LineBands {
  const T* forward = nullptr;   ///< For each row, l_k1 .. l_kw and s_k. Those beyond the matrix are zero.
  const T* backward = nullptr;  ///< For each row, u_k1 .. u_kw.
  int unknowns = 0;
  int width = 0;        ///< Zero if the system has no such form.
  bool folded = false;  ///< The rows take the unknowns from the two ends in turn.

  /// The unknowns before this one have rows that rise evenly, and the rest have rows that fall.
  TRELLIS_INLINE int turn() const { return folded ? (unknowns + 1) / 2 : unknowns; }
  TRELLIS_INLINE int row_step(int unknown) const { return !folded ? 1 : unknown < turn() ? 2 : -2; }
  TRELLIS_INLINE int row_of(int unknown) const {
    return unknown * row_step(unknown) + (unknown < turn() ? 0 : 2 * unknowns - 1);
  }
};

}  // namespace trellis::detail
