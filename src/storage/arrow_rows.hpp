#pragma once

// The entries of a Hermitian or a bordered matrix, row by row. The border counts as the block row after the last.

#include <trellis/tridiagonal/detail/arrow.hpp>

#include "runtime/locate.hpp"
#include "storage/input.hpp"

namespace trellis::detail {

template <class T>
TRELLIS_INLINE bool is_plain(const Arrow<T>& M) {
  return !M.is_hermitian && !M.is_bordered;
}

/// The first unknown of block row i, counted within system s.
TRELLIS_INLINE std::int64_t offset_in_system(const Geometry& geometry, std::int64_t s, std::int64_t i) {
  return geometry.first_unknown[geometry.first_row[s] + i] - first_unknown_of(geometry, s);
}

/// Block (i, j), which is in the pattern. A diagonal one is as it is stored.
template <class T>
TRELLIS_INLINE Input<T> block_of(const Arrow<T>& M, std::int64_t s, std::int64_t i, std::int64_t j) {
  const std::int64_t border = M.A.geometry.rows(s);
  const bool mirrors = M.is_hermitian && j > i;
  const std::int64_t row = mirrors ? j : i;
  const std::int64_t column = mirrors ? i : j;
  const Input<T> stored = row == border && column == border ? M.corner(s)
                          : row == border    ? M.bottom(s).from(0, offset_in_system(M.A.geometry, s, column))
                          : column == border ? M.right(s).from(offset_in_system(M.A.geometry, s, row), 0)
                                             : M.A.block(s, row, column);
  return mirrors ? stored.adjoint() : stored;
}

/// Calls visit(j, c, entry) for row r of block row i of M, or of its transpose.
template <class T, class Visit>
TRELLIS_INLINE void for_each_in_row(const Arrow<T>& M, bool transposed, std::int64_t s, std::int64_t i, int r,
                                    const Visit& visit) {
  const std::int64_t border = M.A.geometry.rows(s);
  for (std::int64_t j = i == border || i == 0 ? 0 : i - 1; j <= border;
       j = i == border || j <= i || j == border ? j + 1 : border) {
    const int width = M.whole.size(s, j);
    if (width == 0) continue;
    const Input<T> block = transposed ? block_of(M, s, j, i).transposed() : block_of(M, s, i, j);
    const bool is_half = M.is_hermitian && i == j;
    for (int c = 0; c < width; ++c) {
      const bool mirrors = is_half && (transposed ? c < r : c > r);
      const T entry = mirrors ? conjugate(block(c, r)) : block(r, c);
      visit(j, c, is_half && c == r ? from_real<T>(real_part(entry)) : entry);
    }
  }
}

}  // namespace trellis::detail
