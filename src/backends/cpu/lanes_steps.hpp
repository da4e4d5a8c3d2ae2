#pragma once

// The dense steps of portable/steps.hpp on blocks whose entries are vectors, with a system in each lane.

#include "backends/cpu/dense_steps.hpp"
#include "backends/cpu/entries.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {

/// Up to this size, a pack's steps have code of their own: setting up a tile would cost as much as its arithmetic.
inline constexpr int largest_unrolled_step = 6;

template <int N>
inline constexpr int largest_of_step = N > 0 ? N : largest_lane_block;

/// Calls body(Fixed<n>), or body(Fixed<0>) for a size that is left to run time.
template <class Body>
TRELLIS_INLINE void with_step_size(int n, const Body& body) {
  n > largest_unrolled_step ? body(Fixed<0>{}) : with_fixed<largest_unrolled_step>(n, body);
}

/// A triangle holds the reciprocals of its diagonal. Every extent is N, or a depth may be zero.
template <class T, int N>
class LaneSteps : public ThreadSteps<Vector<T>> {
  using V = Vector<T>;

 public:
  TRELLIS_INLINE void subtract(const Block<V>& out, const Input<V>& from, const Input<V>& left, const Input<V>& right,
                               const Extents& extents) {
    TRELLIS_NO_UNROLL
    for (int c = 0; c < N; ++c) {
      Array<V, N> sums;
      for_range<true>(0, N, 1, [&](int r) { sums[r] = from.data != nullptr ? from(r, c) : V{}; });
      for (int k = 0; k < N && extents.depth > 0; ++k)
        for_range<true>(0, N, 1, [&](int r) { sums[r] -= left(r, k) * right(k, c); });
      for_range<true>(0, N, 1, [&](int r) { out(r, c) = sums[r]; });
    }
  }

  TRELLIS_INLINE void divide(const Block<V>& X, const Input<V>& triangle, Divisor kind, int /*rows*/, int /*n*/) {
    const Block<V> Y = is_lower(kind) ? reversed_columns(X, N) : X;
    const Input<V> U = is_lower(kind) ? triangle.reversed(N) : triangle;
    TRELLIS_NO_UNROLL
    for (int r = 0; r < N; ++r) {
      Array<V, N> row;
      for_each_fixed<N>([&]<int C>(Fixed<C>) TRELLIS_INLINE_LAMBDA {
        row[C] = Y(r, C);
        for_range<true>(0, C, 1, [&](int k) { row[C] -= row[k] * U(k, C); });
        if (kind != Divisor::unit_lower) row[C] *= U(C, C);
        Y(r, C) = row[C];
      });
    }
  }

  TRELLIS_INLINE void expect(const V* first, Index count) {
    for (Index byte = 0; byte < count * bytes_of<V>; byte += cache_line_bytes) prefetch(first, byte);
  }
};

/// For any size. The operands of one step have one row stride.
template <class T>
class LaneSteps<T, 0> : public ThreadSteps<Vector<T>> {
  using V = Vector<T>;

 public:
  void subtract(const Block<V>& out, const Input<V>& from, const Input<V>& left, const Input<V>& right,
                const Extents& extents) {
    for_row_runs(extents.rows, 1, tile_vectors<T>, [&](Index first, Index rows) TRELLIS_INLINE_LAMBDA {
      run({lines_of(out.from(first, 0)), lines_of(from.from(first, 0).stored()), lines_of(left.from(first, 0).stored()),
           right, extents.is_lower ? first + rows : extents.columns, extents.depth},
          out, rows);
    });
  }

  void divide(const Block<V>& X, const Input<V>& triangle, Divisor kind, int rows, int n) {
    const Block<V> Y = is_lower(kind) ? reversed_columns(X, n) : X;
    const Input<V> U = is_lower(kind) ? triangle.reversed(n) : triangle;
    Array<V, largest_lane_block> inverses;
    for (int c = 0; c < n; ++c) inverses[c] = kind == Divisor::unit_lower ? splat(T{1}) : U(c, c);
    for_row_runs(rows, 1, tile_vectors<T>, [&](Index first, Index count) TRELLIS_INLINE_LAMBDA {
      const Index zeros = kind == Divisor::upper_of_upper ? first : 0;
      const Lines<T> lines = lines_of(Y.from(first, zeros));
      run({lines, lines, lines, U.from(zeros, zeros), n - zeros, 0, inverses + zeros}, Y, count);
    });
  }

 private:
  template <class Value, class Lane = std::conditional_t<std::is_const_v<Value>, const T, T>>
  static Lines<Lane> lines_of(const Block<Value>& block) {
    return {reinterpret_cast<Lane*>(block.data), block.column_stride * width<T>};
  }

  TRELLIS_INLINE void run(RowTiles<T, V> tiles, const Block<V>& out, Index rows) {
    tiles.step = out.row_stride * width<T>;
    tiles.last = (rows - 1) * tiles.step;
    tiles.run(rows, this->expected_);
  }
};

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
