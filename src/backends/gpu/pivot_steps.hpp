#pragma once

// What partial pivoting adds to the steps of panel_steps.hpp. Rows move, so a block row is copied into the front before
// it is used, and a panel's columns are updated and factored whole before its rows of U are known.

#include "backends/gpu/divisor.hpp"
#include "backends/gpu/exchange.hpp"
#include "backends/gpu/panel_steps.hpp"

namespace trellis::detail::gpu {

/// Rows counted through both halves of a front.
template <class T>
struct Stacked {
  Columns<T> top;
  Columns<T> bottom;
  int top_rows;

  TRELLIS_DEVICE Columns<T> row(int r) const { return r < top_rows ? top.from(r, 0) : bottom.from(r - top_rows, 0); }
  TRELLIS_DEVICE T& operator()(int r, int c) const { return row(r)(0, c); }

  /// Only its first row can be reached.
  TRELLIS_DEVICE Columns<T> from(int r, int c) const { return row(r).from(0, c); }
};

template <class T>
TRELLIS_DEVICE Stacked<T> whole(const Front<T>& front) {
  return {front.top(), front.bottom(), front.n};
}

/// The panel's columns from its diagonal down, where they are stored.
template <class T>
TRELLIS_DEVICE Stacked<T> in_place(const Front<T>& front, const Panel& panel) {
  return {front.top().from(panel.first, panel.first), front.bottom().from(0, panel.first), front.n - panel.first};
}

/// The same in `capacity` values of shared memory, if they fit, and in place if not.
template <class T>
TRELLIS_DEVICE Stacked<T> staged_if_possible(const Front<T>& front, const Panel& panel, T* stage, int capacity) {
  const int top_rows = front.n - panel.first;
  const int stride = (top_rows + front.m) | 1;
  if (stride > capacity / panel.width) return in_place(front, panel);
  return {{stage, stride}, {stage + top_rows, stride}, top_rows};
}

/// Copies block row i + 1 of A into the bottom of the front, and zeroes its fill.
template <class T>
TRELLIS_DEVICE void load_block_row(const MatrixAccess<T>& A, std::int64_t s, std::int64_t i, const Front<T>& front,
                                   const Crew& crew) {
  const int height = pieces(front.m, panel_width);
  int column = 0;
  TRELLIS_DEVICE_NO_UNROLL
  for (int b = 0; b < 4 && height > 0; ++b) {
    const int width = A.geometry.size(s, i + b);
    if (width == 0) continue;
    const Block<const T> block = b < 3 ? A.block(s, i + 1, i + b) : Block<const T>{};
    for (int t = crew.warp; t < height * pieces(width, 2 * panel_width); t += crew.warps) {
      const int r = t % height * panel_width;
      const int c = t / height * 2 * panel_width;
      Tile<T, panel_width, 2 * panel_width> tile(front.m - r, width - c, crew.lane);
      if (b < 3) tile.load(block.from(r, c));
      tile.store(front.bottom().from(r, column + c));
    }
    column += width;
  }
}

/// Brings the panel's columns up to date, into `result`.
template <class T>
TRELLIS_DEVICE void update_panel(const Front<T>& front, const Panel& panel, const Crew& crew,
                                 const Stacked<T>& result) {
  const Runs<panel_width> runs{panel.first, front.n, front.m};
  for (int t = crew.warp; t < runs.count(); t += crew.warps) {
    const Run rows = runs[t];
    PanelTile<T> tile(rows.size, panel.width, crew.lane);
    tile.load(rows_of(front, rows).from(0, panel.first));
    update(tile, front, rows, panel.run(), panel.sweep, panel.first);
    tile.store(result.row((rows.past ? front.n : 0) + rows.start - panel.first));
  }
}

/// Copies a panel between shared memory and its place; a thread takes the rows that it has in `factor_panel`.
template <class T>
TRELLIS_DEVICE void copy_panel(const Stacked<T>& to, const Stacked<T>& from, int rows, int width, const Crew& crew) {
  if (to.top.data == from.top.data) return;
  for (int r = crew.thread(); r < rows; r += crew.threads()) {
    const Columns<T> source = from.row(r);
    const Columns<T> target = to.row(r);
    for (int c = 0; c < width; ++c) target(0, c) = source(0, c);
  }
}

/// An entry that could be the pivot. Larger magnitudes win, and then earlier rows.
struct Candidate {
  std::uint64_t bits;
  int row;

  TRELLIS_DEVICE void consider(const Candidate& other) {
    if (other.bits > bits || (other.bits == bits && other.row < row)) *this = other;
  }
};

TRELLIS_DEVICE Candidate best_in_warp(const Candidate& own, int lane) {
  const auto high = static_cast<unsigned>(own.bits >> 32);
  const auto low = static_cast<unsigned>(own.bits);
  const unsigned best_high = warp_max(high, lane);
  const unsigned best_low = warp_max(high == best_high ? low : 0, lane);
  const unsigned row = ~warp_max(high == best_high && low == best_low ? ~static_cast<unsigned>(own.row) : 0, lane);
  return {std::uint64_t{best_high} << 32 | best_low, static_cast<int>(row)};
}

/// The best of the crew's candidates. `by_warp` is shared memory. It synchronizes the crew.
TRELLIS_DEVICE int elect(const Candidate& own, const Crew& crew, Candidate* by_warp) {
  Candidate best = best_in_warp(own, crew.lane);
  if (crew.warps > 1 && crew.lane == 0) by_warp[crew.warp] = best;
  crew.sync();
  for (int w = 0; crew.warps > 1 && w < crew.warps; ++w) best.consider(by_warp[w]);
  return best.row;
}

/// LU with partial pivoting of an updated panel, a thread for each row. Returns the outcome so far to every thread.
template <class T>
TRELLIS_DEVICE Outcome factor_panel(const Stacked<T>& columns, int rows, const Panel& panel, std::int64_t i,
                                    int* pivots, const Crew& crew, Candidate* by_warp) {
  TRELLIS_DEVICE_NO_UNROLL
  for (int k = 0; k < panel.width; ++k) {
    Candidate own{0, rows};
    for (int r = crew.thread(); r < rows; r += crew.threads()) {
      if (r >= k) own.consider({ordered_bits(magnitude(columns(r, k))), r});
    }
    const int chosen = elect(own, crew, by_warp);
    const Columns<T> pivot_row = columns.top.from(k, 0);
    if (const int c = crew.thread(); c < panel.width) {
      const T moved = pivot_row(0, c);
      pivot_row(0, c) = columns(chosen, c);
      columns(chosen, c) = moved;
      if (c == 0) pivots[panel.first + k] = panel.first + chosen;
    }
    crew.sync();

    const T pivot = pivot_row(0, k);
    if (const Status status = status_of_pivot(pivot); status != Status::ok) return {status, true, panel.first + k, i};
    const Divisor<T, true> over_pivot(pivot);
    for (int r = crew.thread(); r < rows; r += crew.threads()) {
      if (r <= k) continue;
      const Columns<T> row = columns.row(r);
      const T multiplier = over_pivot(row(0, k));
      row(0, k) = multiplier;
      constexpr int together = 4;
      for (int first = k + 1; first < panel.width; first += together) {
        T values[together];
        TRELLIS_DEVICE_UNROLL
        for (int j = 0; j < together; ++j) {
          const int c = smaller(first + j, panel.width - 1);
          values[j] = minus_product(row(0, c), multiplier, pivot_row(0, c));
        }
        TRELLIS_DEVICE_UNROLL
        for (int j = 0; j < together; ++j) {
          if (first + j < panel.width) row(0, first + j) = values[j];
        }
      }
    }
  }
  return {Status::ok, true};
}

}  // namespace trellis::detail::gpu
