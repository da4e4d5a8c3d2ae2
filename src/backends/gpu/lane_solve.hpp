#pragma once

// Substitution for a pack (see lane_pack.hpp), a warp for each pack and column:
//   y_i = L_ii^-1 (b_i - L_i,i-1 y_i-1),   x_i = U_ii^-1 (y_i - U_i,i+1 x_i+1).
// Every lane keeps the whole of the previous block of the vector, which it saw go by in the shuffles.

#include "backends/gpu/lane_vectors.hpp"

namespace trellis::detail::gpu {

/// Small blocks are read several block rows at a time, to keep enough bytes in flight and to fill whole sectors of x.
TRELLIS_INLINE constexpr int rows_read_together(int n) { return n <= 4 ? 8 : n <= 6 ? 4 : n <= 10 ? 2 : 1; }

template <class T, int N, class Input, class Output>
TRELLIS_DEVICE void substitute_forward(const LaneSeat<N>& seat, const T* records, Input b, Output y) {
  constexpr int together = rows_read_together(real_size<T, N>);
  T previous[N] = {};
  for (int first = 0; first < seat.longest; first += together, records += together * forward_record(N)) {
    T block[together][N];
    T triangle[together][N];
    T value[together];
    TRELLIS_DEVICE_UNROLL
    for (int t = 0; t < together; ++t) {
      const bool live = t < seat.rows - first;
      const T* record = records + t * forward_record(N);
      TRELLIS_DEVICE_UNROLL
      for (int k = 0; k < N; ++k) {
        block[t][k] = live && first + t > 0 ? record[seat.in_block(k)] : T{};
        triangle[t][k] = live && k < seat.row && k < N - 1 ? record[seat.in_lower_triangle(k)] : T{};
      }
    }
    b.read(first, seat.rows, value);
    TRELLIS_DEVICE_UNROLL
    for (int t = 0; t < together; ++t) {
      TRELLIS_DEVICE_UNROLL
      for (int k = 0; k < N; ++k) value[t] = minus_product(value[t], block[t][k], previous[k]);
      TRELLIS_DEVICE_UNROLL
      for (int k = 0; k < N; ++k) {
        previous[k] = seat.from_row(value[t], k);
        if (k < seat.row) value[t] = minus_product(value[t], triangle[t][k], previous[k]);
      }
    }
    y.write(first, seat.rows, value);
  }
}

/// The backward records are `Stride` values apart. Returns the first entry of x, which is finite only if all are.
/// `Prefetches` is for a kernel with too few warps to hide the wait for them.
template <int Stride, bool Prefetches = false, class T, int N, class Vector>
TRELLIS_DEVICE T substitute_backward(const LaneSeat<N>& seat, const T* records, Vector y, Vector x) {
  constexpr int together = rows_read_together(real_size<T, N>);
  T next[N] = {};
  for (int first = (seat.longest - 1) / together * together; first >= 0; first -= together) {
    if (Prefetches && first > 0) {
      constexpr int cache_line = 128 / static_cast<int>(sizeof(T));
      for (int k = seat.lane * cache_line; k < together * Stride; k += warp_width * cache_line)
        prefetch(records + std::int64_t{first - together} * Stride + k);
    }
    T block[together][N];
    T triangle[together][N];
    T value[together];
    TRELLIS_DEVICE_UNROLL
    for (int t = together - 1; t >= 0; --t) {
      const bool live = t < seat.rows - first;
      const T* record = records + std::int64_t{first} * Stride + t * Stride;
      TRELLIS_DEVICE_UNROLL
      for (int k = 0; k < N; ++k) {
        block[t][k] = live ? record[seat.in_block(k)] : T{};
        triangle[t][k] = live && k >= seat.row ? record[seat.in_upper_triangle(k)] : T{};
      }
    }
    y.read(first, seat.rows, value);
    TRELLIS_DEVICE_UNROLL
    for (int t = together - 1; t >= 0; --t) {
      TRELLIS_DEVICE_UNROLL
      for (int k = N - 1; k >= 0; --k) value[t] = minus_product(value[t], block[t][k], next[k]);
      TRELLIS_DEVICE_UNROLL
      for (int k = N - 1; k >= 0; --k) {
        if (k == seat.row) value[t] = value[t] * triangle[t][k];
        next[k] = seat.from_row(value[t], k);
        if (k > seat.row) value[t] = minus_product(value[t], triangle[t][k], next[k]);
      }
    }
    x.write(first, seat.rows, value);
  }
  return next[0];
}

template <class T, int N, bool Staged = false>
struct LaneSolve {
  static constexpr int warps = 4;
  static constexpr int resident_teams = 3;
  static constexpr int run = rows_read_together(real_size<T, N>);
  struct Nothing {};
  struct Shared {
    std::conditional_t<Staged, StrandTile<T, run, warp_width>, Nothing> tiles[warps];
  };

  Factors<T> factors;
  VectorAccess<const T> b;
  VectorAccess<T> x;

  TRELLIS_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    // The columns of a pack run side by side, so all but one find its factors in cache.
    const std::int64_t item = thread.team * warps + thread.warp;
    const std::int64_t pack = item / b.columns;
    const std::int64_t column = item % b.columns;
    if (pack * systems_per_pack(N) >= factors.schedule.count) return;
    LaneSeat<N> seat(factors.geometry, factors.schedule, pack, thread.lane);
    if (seat.rows > 0 && !factors.answers(seat.system)) seat.rows = 0;
    if (ballot(seat.rows > 0) == 0) return;

    const T* records = factors.values + factors.schedule.first_value[pack];
    const auto solution = column_of(x, column, seat, shared.tiles[thread.warp]);
    substitute_forward(seat, records, column_of(b, column, seat, shared.tiles[thread.warp]), solution);
    substitute_backward<backward_record(N)>(seat, records + std::int64_t{seat.longest} * forward_record(N), solution,
                                            solution);
  }

  template <class Value, class Room>
  TRELLIS_DEVICE auto column_of(VectorAccess<Value> v, std::int64_t column, const LaneSeat<N>& seat,
                                [[maybe_unused]] Room& room) const {
    if constexpr (Staged) {
      v.values = v.values.from(0, column);
      return StagedVector<Value, run>{strand_of<N>(v, factors.geometry, seat.system, seat.row, seat.rows), room,
                                      seat.lane};
    } else {
      return lane_vector(v, factors.geometry, seat, column);
    }
  }
};

}  // namespace trellis::detail::gpu
