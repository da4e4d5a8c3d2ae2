#pragma once

// Crout elimination of the first columns of a window, a dense matrix in padded scratch, a group J of pivots at a time:
//   L[:, J] U[J, J] = A[:, J] - L[:, <J] U[<J, J];   U[J, >J] = L[J, J]^-1 (A[J, >J] - L[J, <J] U[<J, >J]).
// The window starts out by rows, and U stays so, while each group of columns is transposed when its turn comes. Both
// products then run along adjacent values, and so do the search for a pivot and the exchange of rows.

#include <trellis/tridiagonal/outcome.hpp>

#include "backends/cpu/tiles.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {

/// The pivot at which elimination with row exchanges had to stop, unless `status` is ok.
struct Breakdown {
  Status status = Status::ok;
  Index pivot = 0;
};

template <class T>
class Window {
 public:
  using V = Vector<T>;
  using R = RealOf<T>;
  static constexpr int group = group_size<T>;

  Lines<T> rows;     ///< A on entry. Afterwards the rows of U, and below them what the Schur complement starts from.
  Lines<T> columns;  ///< The eliminated columns in full, L \ U.

  /// The scratch for a window of at most this shape, with this many pivots.
  static constexpr Index values(Index height, Index length, Index pivots) {
    return (height + group) * padded_stride<T>(length + group) +
           round_up(pivots, group) * padded_stride<T>(height + group);
  }

  Window(T* scratch, Index height, Index length)
      : rows{scratch, padded_stride<T>(length + group)},
        columns{rows[height + group], padded_stride<T>(height + group)} {}

  /// Surrounds the window with zeros, so that whole vectors can run over its edges. Elimination needs this first.
  TRELLIS_INLINE void pad(Index height, Index length, Index count) const {
    const Lines<T> lines = rows;
    for (Index r = 0; r < height; ++r) {
      for (int v = 0; v < group; v += width<T>) store(lines[r] + length + v, V{});
    }
    for (Index v = 0; v < round_up(count, group); v += width<T>) {
      for (int r = 0; r < width<T> - 1; ++r) store(lines[height + r] + v, V{});
    }
  }

  void eliminate(Index height, Index length, Index count, StepPrefetcher* prefetcher) const {
    const Index end = round_up(height, width<T>);
    for (Index first = 0; first < count; first += group) {
      const Index size = std::min<Index>(group, count - first);
      const Index corner_end = std::min(first + group, end);
      update_columns(first, size, end, prefetcher);
      Array<T, group> inverses = {};
      for_each_fixed<group>([&]<int K>(Fixed<K>) TRELLIS_INLINE_LAMBDA {
        if (K >= size) return;
        inverses[K] = reciprocal(columns[first + K][first + K]);
        eliminate_column<K>(first, corner_end, inverses[K]);
      });
      divide_by_corner(first, corner_end, end, inverses);
      Tiles<T>::solve_lower(rows.from(0, first), first, first + size, length - first, columns, prefetcher);
    }
  }

  /// Row k is exchanged with row pivots[k]. U's triangle is complete only in `columns`.
  Breakdown eliminate_with_exchanges(Index height, Index length, Index count, int* pivots,
                                     StepPrefetcher* prefetcher) const {
    const Index end = round_up(height, width<T>);
    Breakdown breakdown;
    for (Index first = 0; first < count; first += group) {
      const Index size = std::min<Index>(group, count - first);
      update_columns(first, size, end, prefetcher);
      for_each_fixed<group>([&]<int K>(Fixed<K>) TRELLIS_INLINE_LAMBDA {
        if (K >= size || breakdown.status != Status::ok) return;
        const Index k = first + K;
        pivots[k] = find_pivot<K>(first, end);
        const T pivot = columns[k][pivots[k]];
        exchange_rows(k, pivots[k], first, size, length);
        if (has_safe_reciprocal(pivot)) [[likely]] {
          eliminate_column<K>(first, end, reciprocal(pivot));
        } else if (status_of_pivot(pivot) == Status::ok) {
          eliminate_by_division(k, first + size, height);
        } else {
          breakdown = {status_of_pivot(pivot), k};
        }
      });
      if (breakdown.status != Status::ok) break;
      const Index right = first + size - size % width<T>;
      Tiles<T>::solve_lower(rows.from(0, right), first, first + size, length - right, columns, prefetcher);
    }
    return breakdown;
  }

 private:
  /// Transposes a group of columns, and applies the pivots before it.
  TRELLIS_INLINE void update_columns(Index first, Index size, Index end, StepPrefetcher* prefetcher) const {
    const Lines<T> from = rows.from(0, first);
    const Lines<T> to = columns.from(first, 0);
    for (Index r = 0; r < end; r += width<T>) {
      for (int c = 0; c < group; c += width<T>) transpose_square<T>(from.from(r, c), to.from(c, r));
    }
    if (first > 0)
      Tiles<T>::subtract(to.from(0, first), size, end - first, columns.from(0, first), from, first, prefetcher);
  }

  /// The first of the largest entries of column first + K, from the diagonal down. A NaN is never preferred.
  template <int K>
  TRELLIS_INLINE int find_pivot(Index first, Index end) const {
    const T* column = columns[first + K] + first;
    constexpr int start = K - K % width<T>;
    V position = positions<T>(start);
    V best = position >= R{K} ? greater(magnitudes<T>(load(column + start)), V{}) : V{};
    V best_position = greater(position, splat(R{K}));
    for (Index r = start + width<T>; r < end - first; r += width<T>) {
      const V candidate = magnitudes<T>(load(column + r));
      position += R{width<T>};
      best_position = candidate > best ? position : best_position;
      best = greater(candidate, best);
    }
    const V found = best == greatest_lane(best) ? best_position : splat(largest<R>);
    return static_cast<int>(first) + static_cast<int>(reduce_lanes(found, [](V a, V b) { return a < b ? a : b; })[0]);
  }

  TRELLIS_INLINE void exchange_rows(Index k, Index other, Index first, Index size, Index length) const {
    const Lines<T> lines = columns;
    for (Index c = first + size - 1; c >= 0; --c) std::swap(lines[c][k], lines[c][other]);
    swap_lines(rows[k] + first, rows[other] + first, length - first);
  }

  /// Turns column first + K into multipliers above row `end`, and applies them to the rest of its group.
  template <int K>
  TRELLIS_INLINE void eliminate_column(Index first, Index end, T inverse) const {
    const Lines<T> corner = columns.from(first, first);
    Array<T, group> pivot_row;
    TRELLIS_UNROLL
    for (int c = K + 1; c < group; ++c) pivot_row[c] = corner[c][K];
    const auto apply = [&](Index r, V l) TRELLIS_INLINE_LAMBDA {
      TRELLIS_UNROLL
      for (int c = K + 1; c < group; ++c) store(corner[c] + r, minus_scaled(load(corner[c] + r), l, pivot_row[c]));
    };
    constexpr int start = K - K % width<T>;
    if constexpr ((K + 1) % width<T> != 0) {
      const auto below = positions<T>(start) > R{K};
      const V entries = load(corner[K] + start);
      const V l = below ? scaled(entries, inverse) : V{};
      store(corner[K] + start, below ? l : entries);
      apply(start, l);
    }
    for (Index r = start + width<T>; r < end - first; r += width<T>) {
      const V l = scaled(load(corner[K] + r), inverse);
      store(corner[K] + r, l);
      apply(r, l);
    }
  }

  /// `eliminate_column` for a pivot that has no safe reciprocal.
  __attribute__((noinline)) void eliminate_by_division(Index k, Index group_end, Index height) const {
    for (Index r = k + 1; r < height; ++r) {
      const T l = columns[k][r] = divide(columns[k][r], columns[k][k]);
      for (Index c = k + 1; c < group_end; ++c) columns[c][r] = minus_product(columns[c][r], l, columns[c][k]);
    }
  }

  /// Multiplies the rows under a group's corner by the inverse of its upper triangle.
  TRELLIS_INLINE void divide_by_corner(Index first, Index begin, Index end, const T* inverses) const {
    const Lines<T> lines = columns.from(first, 0);
    for (Index r = begin; r < end; r += width<T>) {
      Array<V, group> l;
      TRELLIS_UNROLL
      for (int c = 0; c < group; ++c) {
        l[c] = load(lines[c] + r);
        TRELLIS_UNROLL
        for (int k = 0; k < c; ++k) l[c] = minus_scaled(l[c], l[k], lines[c][first + k]);
        l[c] = scaled(l[c], inverses[c]);
      }
      TRELLIS_UNROLL
      for (int c = 0; c < group; ++c) store(lines[c] + r, l[c]);
    }
  }
};

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
