#pragma once

// Substitution with the factors that lane_pivoting.hpp leaves, a lane for each row and a warp for each pack and column:
//   [ y_i ; rest_i+1 ] = [ L_ii 0 ; L_i+1,i I ]^-1 P_i [ rest_i ; b_i+1 ],
//   x_i = U_ii^-1 (y_i - U_i,i+1 x_i+1 - U_i,i+2 x_i+2).

#include "backends/gpu/divisor.hpp"
#include "backends/gpu/lane_pack.hpp"

namespace trellis::detail::gpu {

template <class T, int N>
struct LanePivotedSolve {
  using Seat = LaneSeat<N>;
  static constexpr int warps = 4;
  static constexpr int resident_teams = N <= 5 ? 6 : N <= 8 ? 4 : 2;
  struct Shared {};

  Factors<T> factors;
  VectorAccess<const T> b;
  VectorAccess<T> x;

  TRELLIS_DEVICE void operator()(const Thread& thread, Shared& /*shared*/) const {
    const std::int64_t item = thread.team * warps + thread.warp;
    const std::int64_t pack = item / b.columns;
    if (pack * Seat::systems >= factors.schedule.count) return;
    Seat seat(factors.geometry, factors.schedule, pack, thread.lane);
    if (seat.rows > 0 && !factors.answers(seat.system)) seat.rows = 0;
    const std::int64_t place = seat.rows > 0 ? seat.position : 0;
    const T* row = factors.values + factors.schedule.first_value[place] + seat.row;
    const LaneVector<T> solution = lane_vector(x, factors.geometry, seat, item % b.columns);

    forward(seat, row, factors.pivots + factors.schedule.first_pivot[place],
            lane_vector(b, factors.geometry, seat, item % b.columns), solution);
    backward(seat, row, seat.rows > 0 && factors.outcomes[seat.system].status != Status::ok, solution);
  }

  /// Where L_ii \ U_ii is stored. Block rows hold four blocks, but there is none before the first or after the last.
  static TRELLIS_DEVICE std::int64_t diagonal_at(int i, int rows) {
    return (std::int64_t{4} * i - (i > 0 && i == rows - 1 ? 1 : 0)) * N * N;
  }

  /// Reads this lane's entries in columns [first, end) of a block, and zeros elsewhere.
  static TRELLIS_DEVICE void read(const T* row, int first, int end, T (&values)[N]) {
    TRELLIS_DEVICE_UNROLL
    for (int k = 0; k < N; ++k) values[k] = k >= first && k < end ? row[std::int64_t{k} * N] : T{};
  }

  /// Applies a step's exchanges, of which lane k knows the k-th, to the 2 N values that the lanes hold.
  static TRELLIS_DEVICE void exchange(const Seat& seat, int partner, T (&values)[2]) {
    int from[2] = {seat.row, N + seat.row};
    TRELLIS_DEVICE_UNROLL
    for (int k = N - 1; k >= 0; --k) {
      const int other = seat.from_row(partner, k);
      for (int& f : from) f = f == k ? other : f == other ? k : f;
    }
    const T top = values[0];
    const T bottom = values[1];
    TRELLIS_DEVICE_UNROLL
    for (int half = 0; half < 2; ++half) {
      const T from_top = seat.from_row(top, from[half] % N);
      const T from_bottom = seat.from_row(bottom, from[half] % N);
      values[half] = from[half] < N ? from_top : from_bottom;
    }
  }

  static TRELLIS_DEVICE void forward(const Seat& seat, const T* row, const int* pivots, LaneVector<const T> rhs,
                                     LaneVector<T> y) {
    T values[2] = {T{}, seat.rows > 0 ? rhs[0] : T{}};
    for (int i = 0; i < seat.longest; ++i) {
      const bool live = i < seat.rows;
      const bool has_next = i + 1 < seat.rows;
      T triangle[N];
      T below[N];
      read(row + diagonal_at(i, seat.rows), 0, live ? seat.row : 0, triangle);
      read(row + diagonal_at(i + 1, seat.rows) - N * N, 0, has_next ? N : 0, below);
      values[0] = values[1];
      values[1] = has_next ? rhs[i + 1] : T{};
      exchange(seat, live ? pivots[std::int64_t{i} * N + seat.row] : 0, values);
      TRELLIS_DEVICE_UNROLL
      for (int k = 0; k < N; ++k) {
        const T known = seat.from_row(values[0], k);
        if (k < seat.row) values[0] -= triangle[k] * known;
        values[1] -= below[k] * known;
      }
      if (live) y[i] = values[0];
    }
  }

  static TRELLIS_DEVICE void backward(const Seat& seat, const T* row, bool failed, LaneVector<T> solution) {
    T next = 0;
    T after_next = 0;
    for (int i = seat.longest - 1; i >= 0; --i) {
      const int left = seat.rows - i;
      const T* diagonal = row + diagonal_at(i, seat.rows);
      T triangle[N];
      T upper[N];
      T fill[N];
      read(diagonal, seat.row + 1, left > 0 ? N : 0, triangle);
      read(diagonal + N * N, 0, left > 1 ? N : 0, upper);
      read(diagonal + 2 * N * N, 0, left > 2 ? N : 0, fill);
      const Divisor<T, true> over_pivot(left > 0 ? diagonal[std::int64_t{seat.row} * N] : T{1});
      T value = left > 0 ? solution[i] : T{};
      TRELLIS_DEVICE_UNROLL
      for (int k = 0; k < N; ++k) value -= upper[k] * seat.from_row(next, k) + fill[k] * seat.from_row(after_next, k);
      TRELLIS_DEVICE_UNROLL
      for (int k = N - 1; k > 0; --k) {
        const T known = seat.from_row(over_pivot(value), k);
        if (k > seat.row) value -= triangle[k] * known;
      }
      after_next = next;
      next = over_pivot(value);
      if (left > 0) solution[i] = failed ? not_a_number<T>() : next;
    }
  }
};

}  // namespace trellis::detail::gpu
