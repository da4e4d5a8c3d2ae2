#pragma once

// Substitution with the factors of either format of block rows, by a crew for each system and group of columns:
//   y_i = L_ii^-1 P_i (b_i - L_i,i-1 y_i-1),   x_i = U_ii^-1 (y_i - U_i,i+1 x_i+1 - U_i,i+2 x_i+2).
// A block row is stored as one matrix and its unknowns are consecutive, so both sweeps are strips of rows: subtract one
// product, then substitute with a diagonal tile. `Strips` does that for one column or for many.

#include "backends/gpu/exchange.hpp"
#include "backends/gpu/front.hpp"

namespace trellis::detail::gpu {

/// Which triangle of its diagonal tile a strip substitutes with.
enum class Side : std::uint8_t { none, lower, upper };

/// Rows [first, first + rows) of a block row, and the columns [from, to) whose unknowns are already known.
struct Strip {
  int first;
  int rows;
  int from;
  int to;
};

/// Substitutes down the rows [first, end) of L, with the columns from `from` on.
template <class Strips, class T, class Input, class Output>
TRELLIS_DEVICE void substitute_down(const Strips& strips, Columns<T> lu, int from, int first, int end,
                                    const Input& input, const Output& y) {
  for (int r = first; r < end; r += Strips::height)
    strips.template solve<Side::lower>(lu, {r, smaller(Strips::height, end - r), from, r}, input, y);
}

/// Substitutes up the rows [first, end) of U, with the columns before `to`.
template <class Strips, class T, class Output>
TRELLIS_DEVICE void substitute_up(const Strips& strips, Columns<T> lu, int first, int end, int to, const Output& x) {
  for (int r = first + (pieces(end - first, Strips::height) - 1) * Strips::height; r >= first; r -= Strips::height) {
    const int rows = smaller(Strips::height, end - r);
    strips.template solve<Side::upper>(lu, {r, rows, r + rows, to}, x, x);
  }
}

/// A block row of vectors that have a gap after each block row, indexed as if its neighbours followed without one: the
/// block row before it and the two after it can be reached.
template <class T>
struct GappedRows {
  Block<T> rows;
  std::int64_t gap;
  int size;        ///< Of this block row.
  int both_sizes;  ///< With that of the next.
  int origin = 0;

  TRELLIS_DEVICE T& operator()(int r, int c) const {
    const int row = origin + r;
    const std::int64_t gaps = row < 0 ? -gap : row < size ? 0 : row < both_sizes ? gap : 2 * gap;
    return rows.data[row * rows.row_stride + c * rows.column_stride + gaps];
  }
  TRELLIS_DEVICE GappedRows from(int r, int c) const { return {rows.from(0, c), gap, size, both_sizes, origin + r}; }
};

/// Vectors with gaps between their block rows have a kernel of their own, so that others do not pay for its registers.
template <class T, bool Pivoted, class Strips, bool Gapped>
struct TeamSolve {
  static constexpr int warps = Strips::warps;
  static constexpr int resident_teams = Strips::resident_teams;
  using Shared = typename Strips::Shared;

  Factors<T> factors;
  VectorAccess<const T> b;
  VectorAccess<T> x;
  Assignment assignment;
  bool looks_ahead;  ///< It costs a device that is full more than it saves.

  TRELLIS_INLINE std::int64_t groups() const { return (b.columns + Strips::columns - 1) / Strips::columns; }

  TRELLIS_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    // The groups of a system run side by side, so all but one find its factors in cache.
    const std::int64_t position = assignment.position(thread.team / groups(), thread.warp, warps);
    if (position >= assignment.end) return;
    const std::int64_t s = factors.schedule.system(position);
    if (!factors.answers(s)) return;
    const Crew crew = assignment.crew(position, thread, warps);
    const std::int64_t column = thread.team % groups() * Strips::columns;
    const auto columns = static_cast<int>(b.columns - column < Strips::columns ? b.columns - column : Strips::columns);
    if constexpr (Gapped) {
      solve_with_gaps(position, s, Strips{crew, columns, shared, thread.warp}, column);
    } else {
      solve_consecutive(position, s, Strips{crew, columns, shared, thread.warp}, column);
    }
  }

  TRELLIS_DEVICE void solve_consecutive(std::int64_t position, std::int64_t s, const Strips& strips,
                                        std::int64_t column) const {
    Block<const T> input = b.at(factors.geometry, s, 0).from(0, column);
    const Block<T> output = x.at(factors.geometry, s, 0).from(0, column);

    if constexpr (Pivoted) {
      // Exchanges reach into the next block row, so all of b moves first.
      const Crew& crew = strips.crew;
      const bool failed = factors.outcomes[s].status != Status::ok;
      for (int c = 0; c < strips.count() && (failed || input.data != output.data); ++c) {
        for (std::int64_t r = crew.thread(); r < factors.geometry.unknowns(s); r += crew.threads()) {
          output(r, c) = failed ? not_a_number<T>() : input(r, c);
        }
      }
      if (failed) return;
      crew.sync();
      input = {output.data, output.row_stride, output.column_stride};
    }
    solve_system(position, s, strips, input, output);
  }

  /// Here b always moves first, so that only x has gaps.
  TRELLIS_DEVICE void solve_with_gaps(std::int64_t position, std::int64_t s, const Strips& strips,
                                      std::int64_t column) const {
    const Geometry& geometry = factors.geometry;
    const bool failed = Pivoted && factors.outcomes[s].status != Status::ok;
    const bool moves = failed || b.values.data != x.values.data;
    for (std::int64_t i = 0; moves && i < geometry.rows(s); ++i) {
      const Block<const T> from = b.at(geometry, s, i).from(0, column);
      const Block<T> to = x.at(geometry, s, i).from(0, column);
      const int n = geometry.size(s, i);
      for (int c = 0; c < strips.count(); ++c) {
        for (int r = strips.crew.thread(); r < n; r += strips.crew.threads()) {
          to(r, c) = failed ? not_a_number<T>() : from(r, c);
        }
      }
    }
    if (failed) return;
    strips.crew.sync();
    solve_system(position, s, strips, {}, x.at(geometry, s, 0).from(0, column));
  }

  TRELLIS_DEVICE void solve_system(std::int64_t position, std::int64_t s, const Strips& strips, Block<const T> input,
                                   Block<T> output) const {
    const SystemSizes sizes(factors.geometry, s);
    const int* pivots = Pivoted ? factors.pivots_at(position) : nullptr;

    Front<T> front{factors.values_at(position), 0, 0, sizes[0], 0};
    for (int i = 0; i < sizes.rows; ++i) {
      const int m = sizes[i + 1];
      front = {front.bottom().data, front.n, front.m, m, Pivoted ? m + sizes[std::int64_t{i} + 2] : m};
      prefetch_values(strips.crew, front.block_row, front.n, front.previous + front.n);
      if constexpr (Gapped) {
        forward(front, pivots, strips, output, with_gaps(front, output));
        output.data += x.step(front.n);
      } else {
        forward(front, pivots, strips, input, output);
        input = input.from(front.n, 0);
        output = output.from(front.n, 0);
      }
      if constexpr (Pivoted) pivots += front.n;
    }
    for (int i = sizes.rows - 1; i >= 0; --i) {
      const int before_previous = sizes[i - 2];
      prefetch_values(strips.crew, front.top().data, front.n, front.n + front.right);
      if constexpr (Gapped) {
        output.data -= x.step(front.n);
        backward(front, strips, with_gaps(front, output));
      } else {
        output = output.from(-front.n, 0);
        backward(front, strips, output);
      }
      front = {front.block_row, before_previous, front.previous, front.n, Pivoted ? front.n + front.m : front.n};
      front.block_row -= front.stored_values();
    }
  }

  /// Asks for a step's factors at once, where its strips would wait for them in turn.
  TRELLIS_DEVICE void prefetch_values(const Crew& crew, const T* first, int rows, int columns) const {
    constexpr int line = 128 / static_cast<int>(sizeof(T));
    if (!looks_ahead || columns > 256) return;
    for (int k = crew.thread() * line; k < rows * columns; k += crew.threads() * line) prefetch(first + k);
  }

  TRELLIS_DEVICE GappedRows<T> with_gaps(const Front<T>& front, const Block<T>& rows) const {
    return {rows, x.block_row_gap, front.n, front.n + front.m};
  }

  template <class Input, class Output>
  static TRELLIS_DEVICE void forward(const Front<T>& front, [[maybe_unused]] const int* pivots, const Strips& strips,
                                     const Input& input, const Output& y) {
    if constexpr (Pivoted) {
      for (int first = 0; first < front.n && front.previous > 0; first += Strips::height) {
        const Strip strip{first, smaller(Strips::height, front.n - first), -front.previous, 0};
        strips.template solve<Side::none>(front.top(), strip, input, y);
      }
      for (int first = 0; first < front.n && strips.crew.warp == 0; first += panel_width) {
        Exchange(pivots, first, smaller(panel_width, front.n - first), strips.crew.lane).apply<T>(y, 0, strips.count());
      }
      strips.crew.sync();
    }
    substitute_down(strips, front.top(), Pivoted ? 0 : -front.previous, 0, front.n, input, y);
  }

  template <class Output>
  static TRELLIS_DEVICE void backward(const Front<T>& front, const Strips& strips, const Output& x) {
    substitute_up(strips, front.top(), 0, front.n, front.n + front.right, x);
  }
};

}  // namespace trellis::detail::gpu
