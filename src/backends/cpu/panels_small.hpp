#pragma once

// Factors, with row exchanges, a system whose steps fit in cache. Step i eliminates block column i of the window
//   [ S_i       A_i,i+1     0         ]
//   [ A_i+1,i   A_i+1,i+1   A_i+1,i+2 ]
// and moves the Schur complement to the corner as S_i+1. What a step completes is adjacent in the factors:
// L_ii \ U_ii, the rest of that row of U, and L_i+1,i.

#include "backends/cpu/column_heights.hpp"
#include "backends/cpu/short_rows.hpp"
#include "backends/cpu/window.hpp"
#include "storage/factors.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {

/// The sizes of block rows i and i + 1, and the columns of fill.
struct Step {
  Index top = 0;
  Index bottom = 0;
  Index fill = 0;

  TRELLIS_INLINE Step(const Geometry& geometry, Index s, Index i, bool pivoting)
      : top(geometry.size(s, i)), bottom(geometry.size(s, i + 1)), fill(pivoting ? geometry.size(s, i + 2) : 0) {}

  Index height() const { return top + bottom; }
  Index length() const { return top + bottom + fill; }
};

/// The outcome of a system whose step i broke down.
inline Outcome failure(const Breakdown& breakdown, Index i) {
  return {.status = breakdown.status, .pivoted = true, .row = static_cast<int>(breakdown.pivot), .block_row = i};
}

/// Where the next block of a band most likely is, for prefetching.
template <class T>
TRELLIS_INLINE const T* following(const MatrixAccess<T>& A, int band, const Block<const T>& block, Index values) {
  const Offsets& offset = (band == 0 ? A.below : band == 1 ? A.on : A.above).offset;
  return block.data + (offset.table == nullptr ? offset.step : values);
}

template <class T>
class SmallBlocks {
 public:
  static constexpr Index scratch_values(Index n) { return measure_values(n) + Window<T>::values(2 * n, 3 * n, n); }

  /// For system s, whose blocks are at most n.
  SmallBlocks(const MatrixAccess<T>& A, Index s, T* values, T* scratch, Index n)
      : A_(A), s_(s), n_(n), out_(values), measures_(scratch), window_(scratch + measure_values(n), 2 * n, 3 * n) {}

  /// `largest_block` is the batch's.
  Outcome factor_with_exchanges(int* pivots, int largest_block) {
    const ColumnHeights<T> heights(measures_, n_);
    bool plain = true;
    for (Index i = -1; i < A_.geometry.rows(s_); ++i) {
      const Step step(A_.geometry, s_, i, true);
      clear_fill(step);
      load_bottom(step, i);
      window_.pad(step.height(), step.length(), step.top);
      if (plain) heights.add_rows_of_a(window_.rows.from(step.top, 0), step.bottom, step.length());
      if (step.top == 0) continue;
      const T* const triangle = out_;
      const Breakdown breakdown =
          step.length() <= short_row_vectors * width<T> ? step_by_rows(step, pivots) : step_by_tiles(step, pivots);
      if (breakdown.status != Status::ok) return failure(breakdown, i);
      plain = plain && heights.pass(window_.rows, triangle, step.top, step.length(), largest_block);
      move_complement(step);
      pivots += step.top;
    }
    return pivoted_outcome(plain);
  }

 private:
  static constexpr Index measure_values(Index n) { return padded_stride<T>(ColumnHeights<T>::values(n)); }

  /// Copies a block to (r, c) of the window. `band` is 0, 1 or 2 from left to right.
  TRELLIS_INLINE void load_block(int band, const Block<const T>& block, Index r, Index c, Index rows, Index columns) {
    Tiles<T>::copy(block, window_.rows.from(r, c).as_rows(), rows, columns);
    prefetcher_.bands[band] = following(A_, band, block, rows * columns);
  }

  TRELLIS_INLINE void load_bottom(const Step& step, Index i) {
    prefetcher_.factors = out_;
    prefetcher_.tiles = 0;
    if (step.bottom == 0) return;
    if (step.top > 0) load_block(0, A_.lower(s_, i + 1), step.top, 0, step.bottom, step.top);
    load_block(1, A_.diagonal(s_, i + 1), step.top, step.top, step.bottom, step.bottom);
    if (step.fill > 0) load_block(2, A_.upper(s_, i + 1), step.top, step.height(), step.bottom, step.fill);
  }

  void clear_fill(const Step& step) const {
    const Lines<T> fill = window_.rows.from(0, step.height());
    for (Index v = 0; v < step.fill; v += width<T>) {
      for (Index r = 0; r < step.top; ++r) store(fill[r] + v, Vector<T>{});
    }
  }

  Breakdown step_by_tiles(const Step& step, int* pivots) {
    const Breakdown breakdown =
        window_.eliminate_with_exchanges(step.height(), step.length(), step.top, pivots, &prefetcher_);
    if (breakdown.status == Status::ok) finish(step);
    return breakdown;
  }

  TRELLIS_INLINE Breakdown step_by_rows(const Step& step, int* pivots) {
    const Lines<T> rows = window_.rows;
    Breakdown breakdown;
    prefetcher_.advance();
    with_fixed<short_row_vectors>(divide_up(step.length(), width<T>),
                                  [&]<int Vectors>(Fixed<Vectors>) TRELLIS_INLINE_LAMBDA {
                                    breakdown = eliminate_short_rows<Vectors>(rows, step.height(), step.top, pivots);
                                  });
    store_block(rows.as_rows(), step.top, step.length());
    store_block(rows.from(step.top, 0).as_rows(), step.bottom, step.top);
    return breakdown;
  }

  /// Forms the Schur complement, and stores the factors.
  void finish(const Step& step) {
    const Index n = step.top;
    const Index right = step.length() - n;
    const Lines<T> U = window_.rows.from(0, n);
    const Lines<T> L = window_.columns.from(0, n);
    Tiles<T>::subtract(U.from(n, 0), step.bottom, right, U, L, n, &prefetcher_);
    store_block(window_.columns.as_columns(), n, n);
    store_block(U.as_rows(), n, right);
    store_block(L.as_columns(), step.bottom, n);
  }

  TRELLIS_INLINE void move_complement(const Step& step) const {
    const Lines<T> rows = window_.rows;
    Tiles<T>::copy_lines(rows.from(step.top, step.top), rows, step.bottom, round_up(step.bottom + step.fill, width<T>));
  }

  TRELLIS_INLINE void store_block(const Block<T>& block, Index rows, Index columns) {
    Tiles<T>::copy(block, {out_, 1, rows}, rows, columns);
    out_ += rows * columns;
  }

  const MatrixAccess<T>& A_;
  Index s_;
  Index n_;
  T* out_;
  T* measures_;  ///< Scratch for ColumnHeights.
  Window<T> window_;
  StepPrefetcher prefetcher_;
};

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
