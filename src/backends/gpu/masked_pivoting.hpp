#pragma once

// Partial pivoting for tiny blocks (see masked_rows.hpp), in registers. A system takes 2 W lanes, each with one row of
//   [ S_i        T_i           0         ]
//   [ lower_i+1  diagonal_i+1  upper_i+1 ]
// in which every block is padded to W x W. Rows never move between lanes: an exchange swaps two lanes' positions. After
// a step the lanes that gave the pivots store their rows and load new ones, and the others shift theirs left by W. Each
// lane also watches columns of U, so that few systems need a second look.

#include "backends/gpu/divisor.hpp"
#include "backends/gpu/masked_rows.hpp"

namespace trellis::detail::gpu {

template <class T, int W, bool Exact>
struct MaskedPivoting {
  using Extent = Size<W, Exact>;
  using Real = RealOf<T>;
  using Seat = MaskedSeat<2 * W>;
  using Rows = PivotRows<T, 3 * W, Seat::systems>;
  static constexpr int warps = 2;
  static constexpr int resident_teams = real_size<T, W> <= 3 ? 10 : real_size<T, W> <= 8 ? 8 : 4;
  struct Shared {
    Rows rows[warps];
  };

  MatrixAccess<T> A;
  Factors<T> factors;
  Positions positions;

  /// Of block rows i, i + 1 and i + 2.
  struct Sizes {
    Extent n;
    Extent m;
    Extent fill;

    /// Calls body(j) for the places of a row from column K on.
    template <int K, class Body>
    TRELLIS_DEVICE void each_place(const Body& body) const {
      n.template each_column<K>(body);
      m.each_column([&](int c) { body(W + c); });
      fill.each_column([&](int c) { body(2 * W + c); });
    }
  };

  struct Row {
    T values[3 * W];
    int position;
    int exchange;  ///< What step `seat.row` of this block row exchanged with.
  };

  /// The largest magnitudes so far in columns `seat.row` and 2 W + `seat.row` of U.
  struct Heights {
    Real near = 0;
    Real far = 0;
    Real pivot = 0;  ///< Of the first of them.
    bool plain = true;
  };

  TRELLIS_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    const Seat seat(factors, positions, thread.team * warps + thread.warp, thread.lane,
                    [](std::int64_t) { return true; });
    BlockStream<T> lower(A.below, seat.system, seat.rows - 1);
    BlockStream<T> diagonal(A.on, seat.system, seat.rows);
    BlockStream<T> upper(A.above, seat.system, seat.rows - 1);
    T* stored = seat.system >= 0 ? factors.values_at(seat.position) : factors.values;
    int* exchanges = seat.system >= 0 ? factors.pivots_at(seat.position) : factors.pivots;

    Sizes sizes{{}, {seat, seat.size(0)}, {seat, seat.size(1)}};
    int coming = seat.size(2);
    Row row{};
    row.position = seat.row;
    Block<const T> own_diagonal = diagonal.take(sizes.m.own, sizes.m.own);
    read_row(own_diagonal, row.position, sizes.m, sizes.m, row.values);
    read_row(upper.take(sizes.m.own, sizes.fill.own), row.position, sizes.m, sizes.fill, row.values + W);
    Outcome outcome{Status::ok, true};
    Heights heights;
    for (int i = 0; i < seat.longest; ++i) {
      sizes = {sizes.m, sizes.fill, {seat, coming}};
      coming = seat.size(i + 3);
      const auto& [n, m, fill] = sizes;
      const Block<const T> blocks[] = {lower.take(m.own, n.own), diagonal.take(m.own, m.own),
                                       upper.take(m.own, fill.own)};
      Real in_a = 0;
      if (row.position >= W) {
        read_row(blocks[0], row.position - W, m, n, row.values);
        read_row(blocks[1], row.position - W, m, m, row.values + W);
        read_row(blocks[2], row.position - W, m, fill, row.values + 2 * W);
      } else {
        lower.prefetch_next(row.position, fill.own, m.own);
        diagonal.prefetch_next(row.position, fill.own, fill.own);
        upper.prefetch_next(row.position, fill.own, coming);
      }
      if (seat.row < n.own) in_a = tallest(own_diagonal, n.own, seat.row);
      own_diagonal = blocks[1];

      n.each_step(
          [&]<int K>(Constant<K>) { eliminate<K>(seat, sizes, i, row, heights, outcome, shared.rows[thread.warp]); });
      sync_warp();
      if (seat.row < n.own) {
        exchanges[seat.row] = row.exchange < W ? row.exchange : row.exchange - W + n.own;
        heights.plain = heights.plain && is_plain(seat, i, heights, in_a);
      }
      exchanges += n.own;
      stored = store(row, sizes, stored);
      shift(row);
      heights.near = seat.from_row(seat.row < W ? heights.far : heights.near, (seat.row + W) % (2 * W));
      heights.far = 0;
    }
    const bool plain = !seat.any_in_system(!heights.plain);
    if (outcome.status == Status::ok) outcome = pivoted_outcome(plain);
    if (seat.system >= 0 && seat.row == 0) factors.outcomes[seat.system] = outcome;
  }

  static TRELLIS_DEVICE Real tallest(const Block<const T>& block, int rows, int c) {
    Real most = 0;
    const T* entry = &block(0, c);
    TRELLIS_DEVICE_UNROLL
    for (int r = 0; r < W; ++r, entry += block.row_stride) most = greater(r < rows ? magnitude(*entry) : Real{}, most);
    return most;
  }

  /// The diagonal block of A nearly always settles it. But one system that needs a second look delays the whole batch.
  TRELLIS_DEVICE bool is_plain(const Seat& seat, int i, const Heights& heights, Real in_diagonal) const {
    const auto by = [&](Real in_a) {
      return is_plain_pivoted_column<Real>(heights.near, heights.pivot, in_a, factors.largest_block);
    };
    if (by(in_diagonal)) [[likely]] {
      return true;
    }
    bool plain = false;
    TRELLIS_DEVICE_NO_UNROLL
    for (int j = i - 1; j <= i + 1; j += 2) {
      if (seat.size(j) > 0) plain |= by(tallest(A.block(seat.system, j, i), seat.size(j), seat.row));
    }
    return plain;
  }

  /// The position of the largest candidate. The position rides in the low bits of the magnitude, so candidates that
  /// agree to 46 bits tie, and the first wins.
  static TRELLIS_DEVICE int find_pivot(const Seat& seat, bool candidate, T value, int position) {
    constexpr std::uint64_t low = 63;
    std::uint64_t key =
        candidate ? ((ordered_bits(magnitude(value)) + low) & ~low) | (low - static_cast<std::uint64_t>(position)) : 0;
    TRELLIS_DEVICE_UNROLL
    for (int distance = 1; distance < 2 * W; distance *= 2) {
      const std::uint64_t other = seat.from_row(key, (seat.row + distance) % (2 * W));
      if (other > key) key = other;
    }
    return static_cast<int>(low - (key & low));
  }

  /// A system whose block is too small for step K sits it out.
  template <int K>
  static TRELLIS_DEVICE void eliminate(const Seat& seat, const Sizes& sizes, int i, Row& row, Heights& heights,
                                       Outcome& outcome, Rows& shared) {
    const bool takes_part = sizes.n.has(K);
    const bool exists = row.position < W ? sizes.n.has(row.position) : sizes.m.has(row.position - W);
    const int chosen = find_pivot(seat, exists && row.position >= K, row.values[K], row.position);
    if (seat.row == K) row.exchange = chosen;
    if (takes_part) row.position = row.position == chosen ? K : row.position == K ? chosen : row.position;
    T* const pivot_row = shared.rows[K % 2][seat.group];
    if (takes_part && row.position == K) sizes.template each_place<K>([&](int j) { pivot_row[j] = row.values[j]; });
    sync_warp();
    if (!takes_part) return;

    const T pivot = pivot_row[K];
    if (seat.row >= K) heights.near = greater(magnitude(pivot_row[seat.row]), heights.near);
    if (seat.row < W) heights.far = greater(magnitude(pivot_row[2 * W + seat.row]), heights.far);
    if (seat.row == K) heights.pivot = magnitude(pivot);

    T multiplier = row.values[K] * fast_reciprocal(pivot);
    if (!has_safe_reciprocal(pivot)) [[unlikely]] {
      multiplier = divide(row.values[K], pivot);
      const Status status = status_of_pivot(pivot);
      if (outcome.status == Status::ok && status != Status::ok) outcome = {status, true, K, i};
    }
    if (row.position <= K) return;
    sizes.template each_place<K>(
        [&](int j) { row.values[j] = j == K ? multiplier : minus_product(row.values[j], multiplier, pivot_row[j]); });
  }

  /// `stored` is at L_ii, which has two blocks to its right and then L_i+1,i. Returns where L_i+1,i+1 goes.
  static TRELLIS_DEVICE T* store(const Row& row, const Sizes& sizes, T* stored) {
    const int n = sizes.n.own;
    T* const upper = stored + static_cast<unsigned>(n * n);
    T* const fill = upper + static_cast<unsigned>(n * sizes.m.own);
    T* const lower = fill + static_cast<unsigned>(n * sizes.fill.own);
    const bool gave_pivot = row.position < W;
    write_row(row.values, row.position - (gave_pivot ? 0 : W), gave_pivot ? sizes.n : sizes.m, sizes.n,
              gave_pivot ? stored : lower);
    write_row(row.values + W, row.position, sizes.n, sizes.m, upper);
    write_row(row.values + 2 * W, row.position, sizes.n, sizes.fill, fill);
    return lower + static_cast<unsigned>(n * sizes.m.own);
  }

  static TRELLIS_DEVICE void shift(Row& row) {
    row.position += row.position < W ? W : -W;
    TRELLIS_DEVICE_UNROLL
    for (int j = 0; j < 3 * W; ++j) row.values[j] = j < 2 * W ? row.values[j + W] : T{};
  }
};

}  // namespace trellis::detail::gpu
