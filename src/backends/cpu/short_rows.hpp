#pragma once

// Right-looking elimination with row exchanges, for a window so small that setting up tiles would cost more than the
// arithmetic. The pivot row stays in registers while every row under it is updated: a_r -= (a_rk / a_kk) a_k. The
// window is left as L \ U by rows, with its Schur complement formed.

#include "backends/cpu/window.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {

/// The longest row, in vectors. Beyond it tiles win, since they store each entry once.
inline constexpr int short_row_vectors = 6;

/// The first of the largest entries of column k, from the diagonal down. All lanes do the same: compilers turn the
/// scalar form into a branch that cannot be predicted.
template <class T>
TRELLIS_INLINE Index find_pivot_in_rows(Lines<const T> rows, Index k, Index height) {
  using V = Vector<T>;
  V best{};
  Mask<T> position{};
  Mask<T> best_position{};
  for (const T* entry = rows[k] + k; entry != rows[height] + k; entry += rows.stride, position += 1) {
    V candidate;
    if constexpr (is_complex<T>) {
      candidate = splat(magnitude(*entry));
    } else {
      candidate = absolute(splat(*entry));
    }
    best_position = candidate > best ? position : best_position;
    best = greater(candidate, best);
  }
  return k + best_position[0];
}

template <int Vectors, class T>
__attribute__((noinline)) Breakdown eliminate_short_rows(Lines<T> rows, Index height, Index count, int* pivots) {
  using V = Vector<T>;
  for (Index k = 0; k < count; ++k) {
    const Index other = find_pivot_in_rows<T>(rows, k, height);
    const T pivot = rows[other][k];
    pivots[k] = static_cast<int>(other);
    const bool safe = has_safe_reciprocal(pivot);
    if (!safe && status_of_pivot(pivot) != Status::ok) return {status_of_pivot(pivot), k};

    Array<V, Vectors> right_of_pivot;
    const V column = splat(static_cast<RealOf<T>>(k));
    TRELLIS_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      const Index c = Index{v} * width<T>;
      const V entries = load(rows[other] + c);
      store(rows[other] + c, load(rows[k] + c));
      store(rows[k] + c, entries);
      right_of_pivot[v] = positions<T>(c) > column ? entries : V{};
    }

    const auto update_rows = [&](const auto& multiplier) TRELLIS_INLINE_LAMBDA {
      for (T* row = rows[k + 1]; row != rows[height]; row += rows.stride) {
        const T l = multiplier(row[k]);
        TRELLIS_UNROLL
        for (int v = 0; v < Vectors; ++v) {
          T* const entries = row + Index{v} * width<T>;
          store(entries, minus_scaled(load(entries), right_of_pivot[v], l));
        }
        row[k] = l;
      }
    };
    if (safe) [[likely]] {
      update_rows([inverse = reciprocal(pivot)](T a) { return a * inverse; });
    } else {
      update_rows([pivot](T a) { return divide(a, pivot); });
    }
  }
  return {};
}

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
