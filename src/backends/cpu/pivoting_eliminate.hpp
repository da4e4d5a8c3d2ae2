#pragma once

// Partial pivoting on a pack, as Format::pivoted_rows describes it. Step i works on block rows i and i + 1, in the
// columns of blocks i to i + 2 and one right-hand side. Each lane chooses its own pivots, and rows are exchanged by
// selects: once for each row that some lane chose, so lanes that agree pay for one exchange.

#include <bit>

#include "backends/cpu/lanes_pack.hpp"
#include "backends/cpu/lanes_tile.hpp"
#include "numerics/stability.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {

/// A block row as a step sees it, by columns.
template <class T, int N>
struct PivotedRow {
  static constexpr int columns = 3 * N + 1;

  Array<Vector<T>, Index{columns} * N> entry;
  Array<Vector<T>, N> inverse_pivots;

  TRELLIS_INLINE Vector<T>* column(int c) { return entry + Index{c} * N; }
  TRELLIS_INLINE Vector<T>* right_side() { return column(3 * N); }
};

template <class T, int N>
class LanePivoting {
 public:
  using V = Vector<T>;
  using Row = PivotedRow<T, N>;

  Row below;                 ///< After a step, its first block holds the multipliers L_i+1,i.
  Array<Mask<T>, N> pivots;  ///< The exchanges of the latest step.

  /// Loads the first block row into `top`, all but its right-hand side.
  LanePivoting(const MatrixAccess<T>& A, const Factors<T>& factors, Index pack, Row& top)
      : pack_(factors, pack), rows_(pack_.longest()), A_(pack_, A, N), next_(Pack<T>(factors, pack + 1), A, N) {
    load_block(A_.on, 0, rows_, top, 0, 1);
    load_block(A_.above, 0, rows_ - 1, top, 1, 0);
    std::fill_n(top.column(2 * N), N * N, V{});
  }

  const Pack<T>& pack() const { return pack_; }
  Index rows() const { return rows_; }

  /// Whether every column so far `is_plain_pivoted_column`, with a pivot that can be inverted.
  bool is_plain(int lane) const { return plain_[lane] != 0; }

  /// Step i. It turns `top` into L_ii \ U_ii, U_i,i+1, U_i,i+2 and y_i, and leaves the rest of block row i + 1 in
  /// `next`. The caller has set the right-hand side of `below`.
  __attribute__((noinline)) void advance(Index i, Row& top, Row& next) {
    load_block(A_.below, i, rows_ - 1, below, 0, 0);
    load_block(A_.on, i + 1, rows_, below, 1, 1);
    load_block(A_.above, i + 1, rows_ - 1, below, 2, 0);
    for_range<unrolled>(0, N, 1, [&](int k) TRELLIS_INLINE_LAMBDA {
      prefetch_column(i + 1 + rows_ahead, k);
      choose_pivot(top, k);
      exchange_rows(top, k);
      eliminate_column(top, k);
    });
    screen_columns(top);
    TRELLIS_NO_UNROLL
    for (int c = N; c < 3 * N; ++c)
      in_u_[c - N] = greater(update_column(top, c, next.column(c - N)), c < 2 * N ? in_u_[c] : V{});
    update_column(top, 3 * N, next.right_side());
    TRELLIS_UNROLL
    for (int e = 0; e < N * N; ++e) next.column(2 * N)[e] = V{};
  }

 private:
  static constexpr bool unrolled = N <= largest_unrolled_block;
  static constexpr Index rows_ahead = PackMatrix<T>::rows_ahead(N);

  static TRELLIS_INLINE V tallest(const V* column, int count) {
    V most = absolute(column[0]);
    TRELLIS_UNROLL
    for (int r = 1; r < count; ++r) most = greater(absolute(column[r]), most);
    return most;
  }

  /// Block j of a band that has `count`, into one of the three places of a block row.
  __attribute__((noinline)) void load_block(const LaneBlocks<const T>& band, Index j, Index count, Row& row, int place,
                                            T absent) {
    V* const block = row.column(place * N);
    if (j < count) {
      band.template gather_block<N>(j, block, absent);
    } else {
      std::fill_n(block, N * N, V{});
    }
    for_range<unrolled>(0, N, 1, [&](int c) TRELLIS_INLINE_LAMBDA {
      in_a_[place * N + c] = greater(tallest(block + c * N, N), in_a_[place * N + c]);
    });
  }

  /// A share of a later block row, so that memory is read while the arithmetic runs.
  TRELLIS_INLINE void prefetch_column(Index i, int k) const {
    constexpr int line = cache_line_bytes / bytes_of<T>;
    for (int first = static_cast<int>(round_up(Index{k} * N, line)); first < (k + 1) * N; first += line) {
      A_.below.upcoming(i - 1, next_.below).template prefetch_values<1>(first);
      A_.on.upcoming(i, next_.on).template prefetch_values<1>(first);
      A_.above.upcoming(i, next_.above).template prefetch_values<1>(first);
    }
  }

  /// The first of the largest entries, as in LAPACK.
  TRELLIS_INLINE void choose_pivot(Row& top, int k) {
    const V* const upper = top.column(k);
    const V* const lower = below.column(k);
    const V most = greater(tallest(lower, N), tallest(upper + k, N - k));
    Mask<T> chosen = Mask<T>{} + k;
    V pivot = upper[k];
    const auto consider = [&](V entry, int r) TRELLIS_INLINE_LAMBDA {
      const Mask<T> is_largest = absolute(entry) == most;
      chosen = is_largest ? Mask<T>{} + r : chosen;
      pivot = is_largest ? entry : pivot;
    };
    TRELLIS_UNROLL
    for (int r = N - 1; r >= 0; --r) consider(lower[r], N + r);
    TRELLIS_UNROLL
    for (int r = N - 1; r >= k; --r) consider(upper[r], r);
    pivots[k] = chosen;
    top.inverse_pivots[k] = 1 / pivot;
  }

  TRELLIS_INLINE void exchange_rows(Row& top, int k) {
    const Mask<T> chosen = pivots[k];
    const Mask<T> bits = (Mask<T>{} + 1) << chosen;
    const auto any = reduce_lanes(bits, [](Mask<T> a, Mask<T> b) TRELLIS_INLINE_LAMBDA { return a | b; })[0];
    for (auto left = static_cast<unsigned>(any) & ~(1U << k); left != 0; left &= left - 1) {
      const int r = std::countr_zero(left);
      exchange(top.entry + k, r < N ? top.entry + r : below.entry + (r - N), chosen == r);
    }
  }

  __attribute__((noinline)) static void exchange(V* first, V* second, Mask<T> lanes) {
    _Pragma("GCC unroll 32") for (int e = 0; e < Row::columns * N; e += N) {
      const V a = first[e];
      const V b = second[e];
      first[e] = lanes != 0 ? b : a;
      second[e] = lanes != 0 ? a : b;
    }
  }

  /// Within the first block column.
  TRELLIS_INLINE void eliminate_column(Row& top, int k) {
    const V inverse = top.inverse_pivots[k];
    const auto eliminate = [&](V* row) TRELLIS_INLINE_LAMBDA {
      const V l = row[Index{k} * N] *= inverse;
      TRELLIS_UNROLL
      for (int c = k + 1; c < N; ++c) row[Index{c} * N] -= l * top.column(c)[k];
    };
    for_range<unrolled>(k + 1, N, 1, [&](int r) TRELLIS_INLINE_LAMBDA { eliminate(top.entry + r); });
    for_range<unrolled>(0, N, 1, [&](int r) TRELLIS_INLINE_LAMBDA { eliminate(below.entry + r); });
  }

  /// Applies the step to a later column. Returns the largest entry that it leaves in U.
  TRELLIS_INLINE V update_column(Row& top, int c, V* rest) {
    Array<V, N> upper;
    Array<V, N> lower;
    TRELLIS_UNROLL
    for (int r = 0; r < N; ++r) {
      upper[r] = top.column(c)[r];
      lower[r] = below.column(c)[r];
    }
    TRELLIS_UNROLL
    for (int k = 0; k < N; ++k) {
      TRELLIS_UNROLL
      for (int r = k + 1; r < N; ++r) upper[r] -= top.column(k)[r] * upper[k];
      TRELLIS_UNROLL
      for (int r = 0; r < N; ++r) lower[r] -= below.column(k)[r] * upper[k];
    }
    TRELLIS_UNROLL
    for (int r = 0; r < N; ++r) {
      top.column(c)[r] = upper[r];
      rest[r] = lower[r];
    }
    return tallest(upper, N);
  }

  /// Judges the columns that the step finished, and moves the heights of A on by a block.
  TRELLIS_INLINE void screen_columns(Row& top) {
    Mask<T> plain = plain_;
    for_range<unrolled>(0, N, 1, [&](int c) TRELLIS_INLINE_LAMBDA {
      const V pivot = absolute(top.column(c)[c]);
      plain &= is_plain_pivoted_column<T>(greater(tallest(top.column(c), c + 1), in_u_[c]), pivot, in_a_[c], N) &
               is_safe_size<T>(pivot);
      in_a_[c] = std::exchange(in_a_[N + c], std::exchange(in_a_[2 * N + c], V{}));
    });
    plain_ = plain;
  }

  Pack<T> pack_;
  Index rows_;
  PackMatrix<T> A_;
  PackMatrix<T> next_;
  // The largest entries so far in the columns of a step.
  Array<V, Index{3} * N> in_a_ = {};
  Array<V, Index{2} * N> in_u_ = {};
  Mask<T> plain_ = ~Mask<T>{};
};

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
