#pragma once

// Block LU without pivoting for tiny ragged blocks (see masked_rows.hpp), in registers. Step i eliminates the first
// block column of
//   [ S_i        upper_i      ]
//   [ lower_i+1  diagonal_i+1 ]
// A lane holds one row of each of the four blocks, and the pivot's row goes to the others through shared memory. There
// lane k also sums column k of |U|, for screening.

#include "backends/gpu/masked_rows.hpp"

namespace trellis::detail::gpu {

template <class T, int W>
struct MaskedFront {
  using Real = RealOf<T>;
  using Seat = MaskedSeat<W>;
  /// A pivot row is published as its entries of `upper`, and from the next whole word on those of `pivots`.
  static constexpr int pivots_column = pieces(W, word_values<T>) * word_values<T>;
  using Rows = PivotRows<T, pivots_column + W, Seat::systems>;

  T pivots[W];
  T upper[W];
  T lower[W];
  T next[W];
  T pivot;
  Real u_sum;
  Real next_u_sum;
  bool has_large_multiplier;

  template <int K>
  TRELLIS_DEVICE void eliminate(const Seat& seat, const Size<W>& n, const Size<W>& m, Rows& shared) {
    T* const row = shared.rows[K % 2][seat.group];
    if (seat.row == K) {
      n.template each_column<K>([&](int c) { row[pivots_column + c] = pivots[c]; });
      m.each_column([&](int c) { row[c] = upper[c]; });
    }
    sync_warp();

    const int r = smaller(seat.row, W - 1);
    const T u = row[pivots_column + K];
    const T scale = K < n.own ? fast_reciprocal(u) : T{};
    const T entry = pivots[K];
    const T below = r > K ? entry * scale : T{};
    pivots[K] = r > K ? below : entry;
    pivot = r == K ? u : T{pivot};
    lower[K] = lower[K] * scale;
    has_large_multiplier |= magnitude(below) > 1;
    has_large_multiplier |= magnitude(lower[K]) > 1;
    if (r >= K) u_sum += magnitude(row[pivots_column + r]);
    next_u_sum += magnitude(row[r]);

    n.template each_column<K>([&](int c) {
      if (c == K) return;
      pivots[c] = minus_product(pivots[c], below, row[pivots_column + c]);
      lower[c] = minus_product(lower[c], lower[K], row[pivots_column + c]);
      finish_now(pivots[c]);
      finish_now(lower[c]);
    });
    m.each_column([&](int c) {
      upper[c] = minus_product(upper[c], below, row[c]);
      next[c] = minus_product(next[c], lower[K], row[c]);
      finish_now(upper[c]);
      finish_now(next[c]);
    });
  }

  /// Returns where the next step's go.
  TRELLIS_DEVICE T* store(int r, const Size<W>& n, const Size<W>& m, T* stored) const {
    write_row(pivots, r, n, n, stored);
    stored += static_cast<unsigned>(n.own * n.own);
    write_row(upper, r, n, m, stored);
    stored += static_cast<unsigned>(n.own * m.own);
    write_row(lower, r, m, n, stored);
    return stored + static_cast<unsigned>(n.own * m.own);
  }
};

template <class T, int W>
struct MaskedFactor {
  using Front = MaskedFront<T, W>;
  using Seat = MaskedSeat<W>;
  static constexpr int warps = 2;
  /// As measured. Where the bound makes the compiler spill, that costs more than the extra teams gain.
  static constexpr int resident_teams = real_size<T, W> <= 4 ? 6 : real_size<T, W> == 6 || real_size<T, W> == 8 ? 8 : 4;
  struct Shared {
    typename Front::Rows rows[warps];
  };

  MatrixAccess<T> A;
  Factors<T> factors;
  Positions positions;

  TRELLIS_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    Seat seat(factors, positions, thread.team * warps + thread.warp, thread.lane, [](std::int64_t) { return true; });
    BlockStream<T> lower(A.below, seat.system, seat.rows - 1);
    BlockStream<T> diagonal(A.on, seat.system, seat.rows);
    BlockStream<T> upper(A.above, seat.system, seat.rows - 1);
    T* stored = seat.system >= 0 ? factors.values_at(seat.position) : factors.values;

    Front front{};
    const auto read_diagonal = [&](const Size<W>& size) {
      const Block<const T> block = diagonal.take(size.own, size.own);
      read_row(block, seat.row, size, size, front.next);
      return seat.row < size.own ? block(seat.row, seat.row) : T{};
    };
    Size<W> m(seat, seat.size(0));
    int coming = seat.size(1);
    SizeStream<1> sizes(seat, 2);
    T next_a_diagonal = read_diagonal(m);
    Verdict verdict;
    for (int i = 0; i < seat.longest; ++i) {
      // Or else the masks and offsets of every column would be computed once, and held in registers throughout.
      finish_now(seat.row);
      const Size<W> n = m;
      m = {seat, coming};
      coming = sizes.take(seat, i + 2);
      n.each_column([&](int c) { front.pivots[c] = front.next[c]; });
      front.u_sum = front.next_u_sum;
      front.next_u_sum = 0;
      const T a_diagonal = next_a_diagonal;
      read_row(lower.take(m.own, n.own), seat.row, m, n, front.lower);
      read_row(upper.take(n.own, m.own), seat.row, n, m, front.upper);
      next_a_diagonal = read_diagonal(m);
      lower.prefetch_next(seat.row, coming, m.own);
      upper.prefetch_next(seat.row, m.own, coming);
      diagonal.prefetch_next(seat.row, coming, coming);

      n.each_step([&]<int K>(Constant<K>) { front.template eliminate<K>(seat, n, m, shared.rows[thread.warp]); });
      sync_warp();
      stored = front.store(seat.row, n, m, stored);
      if (seat.row < n.own) verdict.screen_column(front.u_sum, front.pivot, magnitude(a_diagonal));
      if (ballot(verdict.has(Verdict::unsound | Verdict::grown)) == 0) continue;
      if (ballot(!merged(seat, front, verdict).rejected() && i + 1 < seat.rows) == 0) break;
    }
    verdict = merged(seat, front, verdict);
    if (seat.system >= 0 && seat.row == 0) factors.record_attempt(seat.system, verdict);
  }

  static TRELLIS_DEVICE Verdict merged(const Seat& seat, const Front& front, Verdict own) {
    own.screen_multipliers(front.has_large_multiplier);
    return merge_verdicts<Verdict::unjudged>(own, [&](bool vote) { return seat.any_in_system(vote); });
  }
};

}  // namespace trellis::detail::gpu
