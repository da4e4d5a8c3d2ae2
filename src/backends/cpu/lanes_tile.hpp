#pragma once

// The arithmetic of the lanes family on a part of a block that fits in registers. Blocks are N by N and stored by
// columns, and each entry is a vector with a lane per system.

#include "backends/cpu/simd.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {

/// Up to this size a block row is straight-line code: its loops would be too short to pay for themselves.
inline constexpr int largest_unrolled_block = 5;

/// Rows by Columns entries of an N by N block, in registers.
template <class V, int N, int Rows, int Columns>
struct LaneTile {
  Array<Array<V, Rows>, Columns> entry;

  template <class Body>
  static TRELLIS_INLINE void for_each(const Body& body) {
    TRELLIS_UNROLL
    for (int c = 0; c < Columns; ++c) {
      TRELLIS_UNROLL
      for (int r = 0; r < Rows; ++r) body(r, c);
    }
  }

  /// The entries at `from`, less the product of the first `depth` columns at `left` and rows at `right`.
  TRELLIS_INLINE LaneTile(const V* from, const V* left, const V* right, int depth) {
    for_each([&](int r, int c) TRELLIS_INLINE_LAMBDA { entry[c][r] = from[r + c * N]; });
    const auto subtract = [&](int k) TRELLIS_INLINE_LAMBDA {
      for_each([&](int r, int c) TRELLIS_INLINE_LAMBDA { entry[c][r] -= left[r + k * N] * right[k + c * N]; });
    };
    for_range<(N <= largest_unrolled_block)>(0, depth, 1, subtract);
  }

  TRELLIS_INLINE void store(V* to) const {
    for_each([&](int r, int c) TRELLIS_INLINE_LAMBDA { to[r + c * N] = entry[c][r]; });
  }

  /// Multiplies from the right by the inverse of an upper triangle.
  TRELLIS_INLINE void divide_by_upper(const V* U, const V* inverse_pivots) {
    for_each([&](int r, int c) TRELLIS_INLINE_LAMBDA {
      TRELLIS_UNROLL
      for (int k = 0; k < c; ++k) entry[c][r] -= entry[k][r] * U[k + c * N];
      entry[c][r] *= inverse_pivots[c];
    });
  }

  /// Multiplies from the left by the inverse of a unit lower triangle.
  TRELLIS_INLINE void divide_by_lower(const V* L) {
    for_each([&](int r, int c) TRELLIS_INLINE_LAMBDA {
      TRELLIS_UNROLL
      for (int k = 0; k < r; ++k) entry[c][r] -= L[r + k * N] * entry[c][k];
    });
  }

  TRELLIS_INLINE void factor(V* inverse_pivots) {
    TRELLIS_UNROLL
    for (int k = 0; k < Rows; ++k) {
      const V inverse = inverse_pivots[k] = 1 / entry[k][k];
      for_each([&](int r, int c) TRELLIS_INLINE_LAMBDA {
        if (r > k && c == k) entry[c][r] *= inverse;
        if (r > k && c > k) entry[c][r] -= entry[k][r] * entry[c][k];
      });
    }
  }
};

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
