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

  TRELLIS_INLINE int unknown_of(int row) const {
    return !folded ? row : row % 2 == 0 ? row / 2 : unknowns - 1 - row / 2;
  }
};

}  // namespace trellis::detail
