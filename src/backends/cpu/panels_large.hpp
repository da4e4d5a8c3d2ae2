#pragma once

// Factors a system with blocks of any size in the place of its factors, by right-looking LU over block rows i and
// i + 1. A panel of columns is eliminated in a window. Then each chunk of the columns to its right, independently,
//   exchanges rows;   U_12 = L_11^-1 A_12;   A_22 -= L_21 U_12.
// Chunks are the tasks when threads share a system, and their arithmetic is the same whoever does them.

#include "backends/cpu/growth.hpp"
#include "backends/cpu/panels_small.hpp"
#include "runtime/tasks.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {

template <class T>
class LargeBlocks {
 public:
  /// The depth of the products. A chunk of U and a strip of L then share the L1 cache.
  static constexpr Index panel_columns = 64;

  static constexpr Index scratch_values(Index n) {
    return Growth<T>::values(2 * n) + chunk_sum_values(n) +
           Window<T>::values(window_height(n), panel_columns, panel_columns);
  }

  /// For system s, whose blocks are at most n. `team` is null when the calling thread works alone.
  LargeBlocks(const MatrixAccess<T>& A, Index s, T* values, T* scratch, Index n, const Instance* team)
      : A_(A),
        s_(s),
        team_(team),
        top_{values, 0},
        bottom_{values, 0},
        growth_(scratch, 2 * n),
        chunk_sums_{scratch + Growth<T>::values(2 * n)},
        window_(chunk_sums_.data + chunk_sum_values(n), window_height(n), panel_columns) {}

  Verdict factor() {
    Verdict verdict;
    for (Index i = -1; i < A_.geometry.rows(s_); ++i) {
      const Step step(A_.geometry, s_, i, false);
      load_bottom(step, i, false);
      for (Index first = 0; first < step.top; first += panel_columns) {
        const Panel panel(step, first, nullptr);
        load_panel(panel);
        window_.eliminate(panel.height, panel.size, panel.size, nullptr);
        Growth<T> growth = growth_.from(first);
        growth.sum_upper(window_.rows, panel.size, panel.size);
        growth.template add_pivots<true, false>(window_.columns, window_.rows, panel.size, 0, panel.size);
        apply_panel(panel);
        for (Index chunk = 0; chunk < panel.chunks(); ++chunk) {
          for (Index k = 0; k < panel.size; ++k) growth.u_sum[k] += chunk_sums_[chunk * panel_columns + k];
        }
        growth.template add_pivots<false, true>(window_.columns, {}, panel.size, 0, panel.height);
        growth.judge(window_.columns, panel.size, verdict);
        if (verdict.rejected()) return verdict;
      }
      if (step.top > 0) growth_.drop_rows(step.top, step.bottom);
    }
    return verdict;
  }

  Outcome factor_with_exchanges(int* pivots) {
    for (Index i = -1; i < A_.geometry.rows(s_); ++i) {
      const Step step(A_.geometry, s_, i, true);
      load_bottom(step, i, true);
      for (Index first = 0; first < step.top; first += panel_columns) {
        const Panel panel(step, first, pivots);
        load_panel(panel);
        const Breakdown breakdown =
            window_.eliminate_with_exchanges(panel.height, panel.size, panel.size, pivots, nullptr);
        if (breakdown.status != Status::ok) return failure({breakdown.status, first + breakdown.pivot}, i);
        for (Index k = 0; k < panel.size; ++k) *pivots++ += static_cast<int>(first);
        exchange_rows(panel, 0, first);
        apply_panel(panel);
      }
    }
    return {.pivoted = true};
  }

 private:
  struct Panel {
    Step step;
    Index first;
    Index size;
    Index height;
    const int* pivots;  ///< Null without row exchanges.

    Panel(const Step& of, Index column, const int* exchanges)
        : step(of),
          first(column),
          size(std::min(panel_columns, of.top - column)),
          height(of.height() - column),
          pivots(exchanges) {}

    Index end() const { return first + size; }
    Index chunks() const { return divide_up(step.length() - end(), chunk_columns); }
  };

  /// Below this many multiply-adds, about 50 microseconds, waking other threads for a panel does not pay.
  static constexpr Index least_shared_work = Index{1} << 20;

  /// Of each block of the next block row, so that all stays in a thread's part of an L3 cache.
  static constexpr Index most_prefetched_bytes = Index{1} << 20;

  /// The window's rows also hold L_21 in strips, where each of two block rows may end in a partial strip.
  static constexpr Index window_height(Index n) { return 2 * (n + tile_length<T>); }
  static constexpr Index chunk_sum_values(Index n) { return divide_up(2 * n, chunk_columns) * panel_columns; }

  /// Copies block row i + 1 of A to its place in the factors, and turns `top_` and `bottom_` to step i.
  void load_bottom(const Step& step, Index i, bool pivoting) {
    const Index n = step.bottom;
    const Index after = A_.geometry.size(s_, i + 2);
    top_ = bottom_.from(A_.geometry.size(s_, i - 1), 0);
    bottom_ = {top_[step.length()], n};
    if (!pivoting) growth_.start_rows(step.top, n);
    prefetcher_.factors = bottom_[step.height() + after];
    prefetcher_.tiles = 0;
    prefetcher_.most_tiles = std::min(after * std::max(n, after) * bytes_of<T>, most_prefetched_bytes) /
                             (StepPrefetcher::band_lines * cache_line_bytes);
    if (n == 0) return;
    const Growth<T> growth = growth_.from(step.top);
    if (!pivoting) std::fill_n(growth.a_sum.data, n, T{});
    const auto load_block = [&](int band, const Block<const T>& block, Index first, Index columns) {
      prefetcher_.bands[band] = following(A_, band, block, n * columns);
      // A few columns at a time, so that they are summed while still in cache.
      for (Index c = 0; c < columns; c += group_size<T>) {
        const Index count = std::min<Index>(group_size<T>, columns - c);
        const Lines<T> to = bottom_.from(first + c, 0);
        Tiles<T>::copy(block.from(0, c), to.as_columns(), n, count);
        if (!pivoting) growth.add_columns_of_a(to, count, n);
      }
    };
    if (step.top > 0) load_block(0, A_.lower(s_, i + 1), 0, step.top);
    load_block(1, A_.diagonal(s_, i + 1), step.top, n);
    if (after > 0) load_block(2, A_.upper(s_, i + 1), step.height(), after);
    if (pivoting) {
      std::fill_n(bottom_[step.length()], n * A_.geometry.size(s_, i + 3), T{});
    } else {
      for (Index r = 0; r < n; ++r) growth.a_diagonal[r] = magnitude(bottom_[step.top + r][r]);
    }
  }

  void load_panel(const Panel& panel) const {
    const Index in_top = panel.step.top - panel.first;
    Tiles<T>::copy(top_.from(panel.first, panel.first).as_columns(), window_.rows.as_rows(), in_top, panel.size);
    Tiles<T>::copy(bottom_.from(panel.first, 0).as_columns(), window_.rows.from(in_top, 0).as_rows(), panel.step.bottom,
                   panel.size);
    window_.pad(panel.height, panel.size, panel.size);
  }

  /// Calls body(strip, row of the window, rows, destination) for each strip of L_21. A destination starts at column 0.
  template <class Body>
  TRELLIS_INLINE void for_each_strip(const Panel& panel, const Body& body) const {
    constexpr Index rows = tile_length<T>;
    T* strip = window_.rows.data;
    for (Index r = panel.end(); r < panel.step.top; r += rows, strip += rows * panel.size) {
      body(strip, r - panel.first, std::min(rows, panel.step.top - r), top_.from(0, r));
    }
    for (Index r = 0; r < panel.step.bottom; r += rows, strip += rows * panel.size) {
      body(strip, panel.step.top - panel.first + r, std::min(rows, panel.step.bottom - r), bottom_.from(0, r));
    }
  }

  /// Stores an eliminated panel, and updates the columns to its right.
  void apply_panel(const Panel& panel) {
    const Lines<T> L = window_.columns;
    const Index in_top = panel.step.top - panel.first;
    Tiles<T>::copy(L.as_columns(), top_.from(panel.first, panel.first).as_columns(), in_top, panel.size);
    Tiles<T>::copy(L.from(0, in_top).as_columns(), bottom_.from(panel.first, 0).as_columns(), panel.step.bottom,
                   panel.size);
    for_each_strip(panel, [&](T* strip, Index r, Index, Lines<T>) {
      for (Index k = 0; k < panel.size; ++k) {
        for (Index v = 0; v < tile_length<T>; v += width<T>) store(strip + k * tile_length<T> + v, load(L[k] + r + v));
      }
    });

    if (team_ != nullptr && panel.height * panel.size * (panel.step.length() - panel.end()) >= least_shared_work) {
      for_each_task(*team_, "trellis::panels::update", team_->units(), panel.chunks(),
                    [&](Index chunk, int) { update_chunk(panel, chunk, nullptr); });
    } else {
      for (Index chunk = 0; chunk < panel.chunks(); ++chunk) update_chunk(panel, chunk, &prefetcher_);
    }
  }

  void exchange_rows(const Panel& panel, Index first_column, Index columns) const {
    for (Index c = first_column; c < first_column + columns; ++c) {
      T* const top = top_[c];
      T* const bottom = bottom_[c];
      for (Index k = 0; k < panel.size; ++k) {
        const Index other = panel.pivots[k];
        std::swap(top[panel.first + k], other < panel.step.top ? top[other] : bottom[other - panel.step.top]);
      }
    }
  }

  void update_chunk(const Panel& panel, Index chunk, StepPrefetcher* prefetcher) const {
    const Index first = panel.end() + chunk * chunk_columns;
    const Index columns = std::min(chunk_columns, panel.step.length() - first);
    if (panel.pivots != nullptr) exchange_rows(panel, first, columns);

    alignas(cache_line_bytes) Array<T, panel_columns * chunk_columns> buffer;
    const Lines<T> U{buffer, chunk_columns};
    const Block<T> home = top_.from(first, panel.first).as_columns();
    if (columns % width<T> != 0 || panel.size % width<T> != 0) std::fill_n(buffer, panel_columns * chunk_columns, T{});
    Tiles<T>::copy(home, U.as_rows(), panel.size, columns);
    Tiles<T>::solve_lower(U, 0, panel.size, columns, window_.columns);
    Tiles<T>::copy(U.as_rows(), home, panel.size, columns);

    if (panel.pivots == nullptr) {
      for (Index k = 0; k < panel.size; k += width<T>)
        store(chunk_sums_.data + chunk * panel_columns + k, row_sums<T>(U.from(k, 0), 0, columns));
      const Index row = first - panel.first;
      growth_.from(panel.first).template add_pivots<true, false>(window_.columns, U, panel.size, row, row + columns);
    }
    for_each_strip(panel, [&](const T* strip, Index, Index rows, Lines<T> to) {
      Tiles<T>::subtract_strip(to.from(first, 0), columns, rows, strip, buffer, panel.size, prefetcher);
    });
  }

  const MatrixAccess<T>& A_;
  Index s_;
  const Instance* team_;
  // The columns of block rows i and i + 1, both from block column i on.
  Lines<T> top_;
  Lines<T> bottom_;
  Growth<T> growth_;
  RowValues<T> chunk_sums_;  ///< Each chunk's part of the row sums of |U|, to be added in a fixed order.
  Window<T> window_;
  StepPrefetcher prefetcher_;
};

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
