#pragma once

// Partial pivoting for real blocks of one small size N, in registers, into the storage of Format::pivoted_rows. A
// system takes 2 N lanes, each with one row of
//   [ S_i        T_i           0         ]
//   [ lower_i+1  diagonal_i+1  upper_i+1 ]
// Rows never move between lanes: an exchange swaps two lanes' positions. After a step the lanes that gave the pivots
// store their rows and load new ones, and the others shift theirs left by N. Each lane also watches columns of U, so
// that few systems need a second look.

#include "backends/gpu/divisor.hpp"
#include "backends/gpu/lane_pack.hpp"

namespace trellis::detail::gpu {

template <class T, int N>
struct LanePivoting {
  using Seat = LaneSeat<2 * N>;
  using Rows = PivotRows<T, 3 * N, Seat::systems>;
  static constexpr int warps = 4;
  static constexpr int resident_teams = N <= 3 ? 6 : N <= 10 ? 4 : 3;
  struct Shared {
    Rows rows[warps];
  };

  MatrixAccess<T> A;
  Factors<T> factors;

  struct Row {
    T values[3 * N];
    int position;
    int exchange;  ///< What step `seat.row` of this block row exchanged with.
  };

  /// The largest magnitudes so far in columns `seat.row` and 2 N + `seat.row` of U.
  struct Heights {
    T near = 0;
    T far = 0;
    T pivot = 0;  ///< Of the first of them.
    bool plain = true;
  };

  TRELLIS_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    const std::int64_t pack = thread.team * warps + thread.warp;
    if (pack * Seat::systems >= factors.schedule.count) return;
    const Seat seat(factors.geometry, factors.schedule, pack, thread.lane);
    RowStream<T, N> lower(A.below, seat.system, seat.rows - 1);
    RowStream<T, N> diagonal(A.on, seat.system, seat.rows);
    RowStream<T, N> upper(A.above, seat.system, seat.rows - 1);
    const std::int64_t place = seat.system >= 0 ? seat.position : 0;
    T* stored = factors.values + factors.schedule.first_value[place];
    int* exchanges = factors.pivots + factors.schedule.first_pivot[place];

    Row row{};
    row.position = seat.row;
    if (row.position < N) {
      diagonal.read(row.position, row.values);
      upper.read(row.position, row.values + N);
    }
    Outcome outcome{Status::ok, true};
    Heights heights;
    for (int i = 0; i < seat.longest; ++i) {
      diagonal.advance();
      upper.advance();
      if (row.position >= N) {
        lower.read(row.position - N, row.values);
        diagonal.read(row.position - N, row.values + N);
        upper.read(row.position - N, row.values + 2 * N);
      } else {
        lower.prefetch_next(row.position);
        diagonal.prefetch_next(row.position);
        upper.prefetch_next(row.position);
      }
      lower.advance();

      const int left = seat.rows - i;
      eliminate(seat, left, i, row, heights, outcome, shared.rows[thread.warp]);
      if (left > 0) {
        if (seat.row < N) exchanges[std::int64_t{i} * N + seat.row] = row.exchange;
        stored = store(row, smaller(left, 3), stored);
      }
      shift(row);
      if (seat.row < N && left > 0 && heights.plain) heights.plain = is_plain(seat, i, heights);
      heights.near = seat.from_row(seat.row < N ? heights.far : heights.near, (seat.row + N) % (2 * N));
      heights.far = 0;
    }
    const bool plain = !seat.any_in_system(!heights.plain);
    if (outcome.status == Status::ok) outcome = pivoted_outcome(plain);
    if (seat.system >= 0 && seat.row == 0) factors.outcomes[seat.system] = outcome;
  }

  /// The diagonal block of A nearly always settles it. But one system that needs a second look delays the whole batch.
  TRELLIS_DEVICE bool is_plain(const Seat& seat, int i, const Heights& heights) const {
    const auto by = [&](const Band<T>& band, int j) {
      const Block<const T> block = band.block(seat.system, j, N, N);
      T in_a = 0;
      TRELLIS_DEVICE_UNROLL
      for (int r = 0; r < N; ++r) in_a = greater(magnitude(block(r, seat.row)), in_a);
      return is_plain_pivoted_column<RealOf<T>>(heights.near, magnitude(heights.pivot), in_a, N);
    };
    return by(A.on, i) || (i + 1 < seat.rows && by(A.below, i)) || (i > 0 && by(A.above, i - 1));
  }

  /// The position of the largest candidate. The position rides in the low bits of the magnitude, so candidates that
  /// agree to 46 bits tie, and the first wins.
  static TRELLIS_DEVICE int find_pivot(const Seat& seat, bool candidate, T value, int position) {
    constexpr std::uint64_t low = 63;
    std::uint64_t key =
        candidate ? ((ordered_bits(magnitude(value)) + low) & ~low) | (low - static_cast<std::uint64_t>(position)) : 0;
    TRELLIS_DEVICE_UNROLL
    for (int distance = 1; distance < 2 * N; distance *= 2) {
      const std::uint64_t other = seat.from_row(key, (seat.row + distance) % (2 * N));
      if (other > key) key = other;
    }
    return static_cast<int>(low - (key & low));
  }

  static TRELLIS_DEVICE void eliminate(const Seat& seat, int left, int i, Row& row, Heights& heights, Outcome& outcome,
                                       Rows& shared) {
    const bool seated = seat.lane < Seat::lanes;
    const int candidates = left > 1 ? 2 * N : N;
    TRELLIS_DEVICE_UNROLL
    for (int k = 0; k < N; ++k) {
      const int chosen = find_pivot(seat, row.position >= k && row.position < candidates, row.values[k], row.position);
      if (seat.row == k) row.exchange = chosen;
      if (seated) row.position = row.position == chosen ? k : row.position == k ? chosen : row.position;
      T* pivot_row = shared.rows[k % 2][seat.group];
      if (seated && row.position == k) {
        TRELLIS_DEVICE_UNROLL
        for (int j = k; j < 3 * N; ++j) pivot_row[j] = row.values[j];
      }
      sync_warp();

      if (seated && seat.row >= k) heights.near = greater(magnitude(pivot_row[seat.row]), heights.near);
      if (seat.row < N) heights.far = greater(magnitude(pivot_row[2 * N + seat.row]), heights.far);
      if (seat.row == k) heights.pivot = pivot_row[k];

      T multiplier = row.values[k] * fast_reciprocal(pivot_row[k]);
      if (!has_safe_reciprocal(pivot_row[k]) && left > 0) [[unlikely]] {
        multiplier = row.values[k] / pivot_row[k];
        const Status status = status_of_pivot(pivot_row[k]);
        if (outcome.status == Status::ok && status != Status::ok) outcome = {status, true, k, i};
      }
      if (row.position > k) {
        row.values[k] = multiplier;
        TRELLIS_DEVICE_UNROLL
        for (int j = k + 1; j < 3 * N; ++j) row.values[j] -= multiplier * pivot_row[j];
      }
    }
    if constexpr (N % 2 == 1) sync_warp();
  }

  /// `stored` is at L_ii, which has `blocks` - 1 blocks to its right and then L_i+1,i. Returns where L_i+1,i+1 goes.
  static TRELLIS_DEVICE T* store(const Row& row, int blocks, T* stored) {
    const bool gave_pivot = row.position < N;
    T* first = stored + (gave_pivot ? row.position : blocks * N * N + row.position - N);
    const int count = gave_pivot ? blocks : smaller(blocks - 1, 1);
    TRELLIS_DEVICE_UNROLL
    for (int j = 0; j < 3 * N; ++j) {
      if (j / N < count) first[std::int64_t{j} * N] = row.values[j];
    }
    return stored + (blocks + 1) * N * N;
  }

  static TRELLIS_DEVICE void shift(Row& row) {
    row.position += row.position < N ? N : -N;
    TRELLIS_DEVICE_UNROLL
    for (int j = 0; j < 3 * N; ++j) row.values[j] = j < 2 * N ? row.values[j + N] : T{};
  }
};

}  // namespace trellis::detail::gpu
