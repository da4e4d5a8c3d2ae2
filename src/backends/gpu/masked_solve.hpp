#pragma once

// Substitution for tiny blocks (see masked_rows.hpp), with a lane for each row and a warp for each pack and column:
//   [ y_i ; rest_i+1 ] = [ L_ii 0 ; L_i+1,i I ]^-1 P_i [ rest_i ; b_i+1 ],
//   x_i = U_ii^-1 (y_i - U_i,i+1 x_i+1 - U_i,i+2 x_i+2).
// Without pivots there is neither P_i nor U_i,i+2.

#include "backends/gpu/divisor.hpp"
#include "backends/gpu/masked_rows.hpp"

namespace trellis::detail::gpu {

template <class T, int W, bool Pivoted, bool Exact>
struct MaskedSolve {
  using Extent = Size<W, Exact>;
  using Seat = MaskedSeat<W>;
  static constexpr int warps = 2;
  static constexpr int resident_teams = (real_size<T, W> <= 8    ? 16
                                         : real_size<T, W> <= 10 ? 12
                                                                 : 8) *
                                        (Pivoted ? 3 : 4) / 4;
  /// Where b is asked for: about a cache line on.
  static constexpr int rows_ahead = 4;
  struct Shared {};

  Factors<T> factors;
  Positions positions;
  VectorAccess<const T> b;
  VectorAccess<T> x;
  bool looks_ahead;  ///< It costs a device that is full more than it saves.

  /// Where a sweep is in the factors, at a diagonal block, and in x, at this lane's row.
  struct Cursor {
    const T* stored;
    T* x;
  };

  TRELLIS_DEVICE void operator()(const Thread& thread, Shared& /*shared*/) const {
    const std::int64_t item = thread.team * warps + thread.warp;
    const std::int64_t column = item % b.columns;
    const Seat seat(factors, positions, item / b.columns, thread.lane,
                    [&](std::int64_t s) { return factors.answers(s); });
    const bool has_rows = seat.rows > 0;
    const auto own_row = [&](const auto& v) {
      return has_rows ? v.at(factors.geometry, seat.system, 0).from(seat.row, column).data : v.values.data;
    };
    Cursor at{has_rows ? factors.values_at(seat.position) : factors.values, own_row(x)};
    forward(seat, at, own_row(b), Pivoted && has_rows ? factors.pivots_at(seat.position) : nullptr);
    backward(seat, at, Pivoted && has_rows && factors.outcomes[seat.system].status != Status::ok);
  }

  /// Reads this lane's entries of a block, in the columns that `wants`, and zeros elsewhere.
  template <class Wants>
  static TRELLIS_DEVICE void read(const T* row, const Extent& rows, const Extent& columns, T (&values)[W],
                                  const Wants& wants) {
    columns.each_column([&](int c) { values[c] = wants(c) ? row[rows.start_of(c)] : T{}; });
  }

  /// Asks for so many values, from `first` on.
  TRELLIS_DEVICE void prefetch_values(const Seat& seat, const T* first, int count) const {
    if (!looks_ahead) return;
    constexpr int line = 128 / static_cast<int>(sizeof(T));
    TRELLIS_DEVICE_UNROLL
    for (int k = 0; k < pieces((Pivoted ? 4 : 3) * W, line); ++k) {
      if ((k * W + seat.row) * line < count) prefetch(first + static_cast<unsigned>((k * W + seat.row) * line));
    }
  }

  /// Applies a step's exchanges, of which lane k knows the k-th, to the 2 W values that the lanes hold.
  static TRELLIS_DEVICE void exchange(const Seat& seat, int partner, T& top, T& bottom) {
    int from[2] = {seat.row, W + seat.row};
    TRELLIS_DEVICE_UNROLL
    for (int k = W - 1; k >= 0; --k) {
      const int other = seat.from_row(partner, k);
      for (int& f : from) f = f == k ? other : f == other ? k : f;
    }
    const T before[2] = {top, bottom};
    TRELLIS_DEVICE_UNROLL
    for (int half = 0; half < 2; ++half) {
      const T from_top = seat.from_row(before[0], from[half] % W);
      const T from_bottom = seat.from_row(before[1], from[half] % W);
      (half == 0 ? top : bottom) = from[half] < W ? from_top : from_bottom;
    }
  }

  TRELLIS_DEVICE void forward(const Seat& seat, Cursor& at, const T* rhs, [[maybe_unused]] const int* pivots) const {
    const int r = seat.row;
    Extent m(seat, seat.size(0));
    int coming = seat.size(1);
    SizeStream<1> sizes(seat, 2);
    T bottom = m.has(r) ? *rhs : T{};
    for (int i = 0; i < seat.longest; ++i) {
      const Extent n = m;
      m = {seat, coming};
      const int after = coming = sizes.take(seat, i + 2);
      const T* const lower = at.stored + static_cast<unsigned>(n.own * (n.own + m.own + (Pivoted ? after : 0)));
      T triangle[W];
      T below[W];
      const int left = n.has(r) ? r : 0;
      read(at.stored + r, n, n, triangle, [&](int c) { return c < left; });
      read(lower + r, m, n, below, [&](int c) { return m.has(r) && n.has(c); });
      at.stored = lower + static_cast<unsigned>(n.own * m.own);
      if (looks_ahead) prefetch(rhs + rows_ahead * b.step(W));
      prefetch_values(seat, at.stored, m.own * (m.own + 2 * after));
      if (i < seat.rows) rhs += b.step(n.own);
      T top = bottom;
      bottom = m.has(r) ? *rhs : T{};
      if constexpr (Pivoted) {
        const int partner = r < n.own ? pivots[r] : r;
        exchange(seat, r < n.own && partner >= n.own ? partner - n.own + W : partner, top, bottom);
        pivots += n.own;
      }
      n.each_column([&](int k) {
        const T known = seat.from_row(top, k);
        if (k < left) top = minus_product(top, triangle[k], known);
        bottom = minus_product(bottom, below[k], known);
      });
      if (!m.has(r)) bottom = T{};
      if (n.has(r)) *at.x = top;
      if (i < seat.rows) at.x += x.step(n.own);
    }
  }

  TRELLIS_DEVICE void backward(const Seat& seat, Cursor& at, bool failed) const {
    const int r = seat.row;
    T next{};
    T after_next{};
    Extent m;
    Extent fill;
    int coming = seat.size(seat.longest - 1);
    SizeStream<-1> sizes(seat, seat.longest - 2);
    for (int i = seat.longest - 1; i >= 0; --i) {
      const Extent n(seat, coming);
      coming = sizes.take(seat, i - 1);
      at.stored -= static_cast<unsigned>(n.own * (n.own + 2 * m.own + fill.own));
      if (i < seat.rows) at.x -= x.step(n.own);
      const bool has_row = n.has(r);
      const T* const row = at.stored + r;
      T triangle[W];
      T upper[W];
      [[maybe_unused]] T far[W];
      read(row, n, n, triangle, [&](int c) { return c > r && n.has(c); });
      read(row + n.start_of(n.own), n, m, upper, [&](int c) { return has_row && m.has(c); });
      if constexpr (Pivoted)
        read(row + n.start_of(n.own + m.own), n, fill, far, [&](int c) { return has_row && fill.has(c); });
      const Divisor<T, Pivoted> over_pivot(has_row ? row[n.start_of(r)] : from_real<T>(1));
      T value = has_row ? *at.x : T{};
      const int earlier = coming * (coming + 2 * n.own + (Pivoted ? m.own : 0));
      prefetch_values(seat, at.stored - static_cast<unsigned>(earlier), earlier - coming * n.own);

      m.each_column([&](int k) { value = minus_product(value, upper[k], seat.from_row(next, k)); });
      if constexpr (Pivoted) {
        fill.each_column([&](int k) { value = minus_product(value, far[k], seat.from_row(after_next, k)); });
        fill = m;
      }
      TRELLIS_DEVICE_UNROLL
      for (int k = W - 1; k > 0; --k) {
        if (k >= n.most) continue;
        const T known = seat.from_row(over_pivot(value), k);
        if (k > r && n.has(k)) value = minus_product(value, triangle[k], known);
      }
      after_next = next;
      next = has_row ? over_pivot(value) : T{};
      if (has_row) *at.x = failed ? not_a_number<T>() : next;
      m = n;
    }
  }
};

}  // namespace trellis::detail::gpu
