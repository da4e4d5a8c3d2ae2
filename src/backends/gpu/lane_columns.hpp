#pragma once

// The substitution of lane_solve.hpp for many right-hand sides: a warp takes a group of columns through one reading of
// the factors. Each unknown is applied to the neighbouring block row as it goes by in the shuffles, so a lane holds two
// values for each column. The operations and their order are those for one column.

#include "backends/gpu/lane_vectors.hpp"

namespace trellis::detail::gpu {

/// One lane's entries of up to `Width` columns in one block row.
template <class T, int Width>
struct LaneColumns {
  T values[Width];

  /// Zeros if there is no such block row, and in the columns from `count` on.
  TRELLIS_DEVICE void load(bool exists, LaneVector<const T> from, int i, std::int64_t stride, int count) {
    TRELLIS_DEVICE_UNROLL
    for (int c = 0; c < Width; ++c) values[c] = exists && c < count ? (&from[i])[c * stride] : T{};
  }

  TRELLIS_DEVICE void store(LaneVector<T> to, int i, std::int64_t stride, int count) const {
    TRELLIS_DEVICE_UNROLL
    for (int c = 0; c < Width; ++c) {
      if (c < count) (&to[i])[c * stride] = values[c];
    }
  }
};

template <class T, int N>
struct LaneSolveColumns {
  static constexpr int warps = 4;
  static constexpr int resident_teams = real_size<T, N> <= 8 ? 4 : 3;
  static constexpr int width = is_complex<T> ? 4 : 8;
  using Columns = LaneColumns<T, width>;
  struct Shared {};

  Factors<T> factors;
  VectorAccess<const T> b;
  VectorAccess<T> x;

  TRELLIS_INLINE std::int64_t groups() const { return (b.columns + width - 1) / width; }

  TRELLIS_DEVICE void operator()(const Thread& thread, Shared& /*shared*/) const {
    // The groups of a pack run side by side, so all but one find its factors in cache.
    const std::int64_t item = thread.team * warps + thread.warp;
    const std::int64_t pack = item / groups();
    const std::int64_t column = item % groups() * width;
    if (pack * systems_per_pack(N) >= factors.schedule.count) return;
    LaneSeat<N> seat(factors.geometry, factors.schedule, pack, thread.lane);
    if (seat.rows > 0 && !factors.answers(seat.system)) seat.rows = 0;
    if (ballot(seat.rows > 0) == 0) return;

    const int count = b.columns - column < width ? static_cast<int>(b.columns - column) : width;
    const T* records = factors.values + factors.schedule.first_value[pack];
    const LaneVector<T> solution = lane_vector(x, factors.geometry, seat, column);
    forward(seat, records, lane_vector(b, factors.geometry, seat, column), solution, count);
    backward(seat, records + std::int64_t{seat.longest} * forward_record(N), solution, count);
  }

  TRELLIS_DEVICE void forward(const LaneSeat<N>& seat, const T* record, LaneVector<const T> input, LaneVector<T> y,
                              int count) const {
    Columns next;
    next.load(seat.rows > 0, input, 0, b.values.column_stride, count);
    for (int i = 0; i < seat.longest; ++i, record += forward_record(N)) {
      const bool has_next = i + 1 < seat.rows;
      Columns own = next;
      next.load(has_next, input, i + 1, b.values.column_stride, count);
      T triangle[N];
      T block[N];
      TRELLIS_DEVICE_UNROLL
      for (int k = 0; k < N; ++k) {
        triangle[k] = i < seat.rows && k < seat.row && k < N - 1 ? record[seat.in_lower_triangle(k)] : T{};
        block[k] = has_next ? record[forward_record(N) + seat.in_block(k)] : T{};
      }
      TRELLIS_DEVICE_UNROLL
      for (int k = 0; k < N; ++k) apply(seat, k, k < seat.row, triangle[k], block[k], own, next);
      if (i < seat.rows) own.store(y, i, x.values.column_stride, count);
    }
  }

  TRELLIS_DEVICE void backward(const LaneSeat<N>& seat, const T* records, LaneVector<T> y, int count) const {
    const LaneVector<const T> input{y.first, y.step};
    Columns previous;
    previous.load(seat.rows == seat.longest, input, seat.longest - 1, x.values.column_stride, count);
    for (int i = seat.longest - 1; i >= 0; --i) {
      const T* record = records + std::int64_t{i} * backward_record(N);
      const bool has_previous = i > 0 && i <= seat.rows;
      Columns own = previous;
      previous.load(has_previous, input, i - 1, x.values.column_stride, count);
      T triangle[N];
      T block[N];
      TRELLIS_DEVICE_UNROLL
      for (int k = 0; k < N; ++k) {
        triangle[k] = i < seat.rows && k >= seat.row ? record[seat.in_upper_triangle(k)] : T{};
        block[k] = has_previous ? record[seat.in_block(k) - backward_record(N)] : T{};
      }
      TRELLIS_DEVICE_UNROLL
      for (int k = N - 1; k >= 0; --k) {
        TRELLIS_DEVICE_UNROLL
        for (int c = 0; c < width; ++c) {
          if (k == seat.row) own.values[c] = own.values[c] * triangle[k];
        }
        apply(seat, k, k > seat.row, triangle[k], block[k], own, previous);
      }
      if (i < seat.rows) own.store(y, i, x.values.column_stride, count);
    }
  }

  /// Subtracts the multiples of unknown k from the neighbouring block row, and from this lane's own if it is `pending`.
  static TRELLIS_DEVICE void apply(const LaneSeat<N>& seat, int k, bool pending, T in_triangle, T in_block,
                                   Columns& own, Columns& neighbour) {
    TRELLIS_DEVICE_UNROLL
    for (int c = 0; c < width; ++c) {
      const T known = seat.from_row(own.values[c], k);
      if (pending) own.values[c] = minus_product(own.values[c], in_triangle, known);
      neighbour.values[c] = minus_product(neighbour.values[c], in_block, known);
    }
  }
};

}  // namespace trellis::detail::gpu
