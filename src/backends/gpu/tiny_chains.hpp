#pragma once

// The recurrences of portable/cholesky.hpp for tiny blocks, in the masked rows of masked_rows.hpp: a lane holds one row
// of each block, and several chains share a warp. Only a kernel that is `Cut` takes separators.

#include "backends/gpu/masked_rows.hpp"
#include "backends/portable/cholesky.hpp"

namespace trellis::detail::gpu {

template <int W>
struct ChainSeat : LaneGroup<W> {
  std::int64_t position;
  Chain chain;
  bool has_chain = false;
  int longest;

  template <class T>
  TRELLIS_DEVICE ChainSeat(const CholeskyFactors<T>& factors, const Positions& all, std::int64_t pack, int lane_in_warp)
      : LaneGroup<W>(lane_in_warp),
        position(all.first + pack * this->systems + this->group),
        sizes_(factors.geometry.first_unknown) {
    if (this->row < W && position < all.end && factors.active.has(factors.chain(position).system)) {
      chain = factors.chain(position);
      has_chain = true;
      first_row_ = factors.geometry.first_row[chain.system];
      system_rows_ = factors.geometry.rows(chain.system);
    }
    longest = widest(static_cast<int>(chain.rows));
  }

  /// That of step k, and zero past the separators.
  TRELLIS_DEVICE int size(int k) const {
    const std::int64_t i = chain.row(k);
    return k <= chain.rows && i >= 0 && i < system_rows_ ? static_cast<int>(sizes_.length(first_row_ + i)) : 0;
  }

  /// The same, but zero for the separator ahead.
  TRELLIS_DEVICE int pivots(int k) const { return k >= 0 && k < chain.rows ? size(k) : 0; }

  TRELLIS_DEVICE int widest(int n) const { return static_cast<int>(warp_max(static_cast<unsigned>(n), this->lane)); }

 private:
  const Offsets& sizes_;
  std::int64_t first_row_ = 0;
  std::int64_t system_rows_ = 0;
};

template <class T, int W>
TRELLIS_DEVICE void read_input_row(const Input<T>& block, int r, const Size<W>& rows, const Size<W>& columns,
                                   T* values) {
  read_row(block.stored(), r, rows, columns, values);
  if (is_complex<T> && block.is_conjugated) columns.each_column([&](int c) { values[c] = conjugate(values[c]); });
}

/// Asks for the block before or after one of so many values, which is most likely that of the next step. Wider blocks
/// have enough loads under way without it.
template <int W, class T>
TRELLIS_DEVICE void prefetch_beside(const T* block, int count, int side, int r) {
  if (W <= 8 && r * W < count) prefetch(block + (side * count + r * W));
}

template <class T, int W, bool Cut>
struct MaskedCholesky {
  using R = RealOf<T>;
  using Seat = ChainSeat<W>;
  static constexpr int warps = 2;
  static constexpr int resident_teams = real_size<T, W> * (Cut ? 2 : 1) <= 5    ? 12
                                        : real_size<T, W> * (Cut ? 2 : 1) <= 10 ? 8
                                                                                : 4;
  /// A column of the panel is published in parts that each start on a whole word.
  static constexpr int part = pieces(W, word_values<T>) * word_values<T>;
  using Published = PivotRows<T, (Cut ? 3 : 2) * part, Seat::systems>;
  struct Shared {
    Published columns[warps];
  };

  portable::FactorChains<T> job;
  Positions positions;

  /// A lane's row of the panel, of the next one, and of the separator behind.
  struct Front {
    T top[W];
    T below[W];
    T next[W];
    T spike[Cut ? W : 1];
    T next_spike[Cut ? W : 1];
    T behind[Cut ? W : 1];
  };

  TRELLIS_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    const CholeskyFactors<T>& factors = job.factors;
    const MatrixAccess<T>& A = job.A;
    const Seat seat(factors, positions, thread.team * warps + thread.warp, thread.lane);
    const Chain& chain = seat.chain;
    const int r = seat.row;
    const Size<W> q(seat, Cut ? seat.size(-1) : 0);
    Size<W> m(seat, seat.size(0));
    Front front{};
    R next_diagonal = read_diagonal(seat, 0, m, front);
    if constexpr (Cut)
      read_input_row(q.own > 0 && m.own > 0 ? chain.coupling(A, -1).adjoint() : Input<T>(), r, q, m, front.next_spike);
    T* stored = factors.values + chain.first_value;
    Outcome outcome;
    int coming = seat.size(1);
    for (int k = 0;; ++k) {
      if (Cut && k == chain.rows) reach_separator(seat, m, q, front);
      if (k == seat.longest) break;
      const Size<W> n(seat, k < chain.rows ? m.own : 0);
      m = {seat, coming};
      coming = seat.size(k + 2);
      n.each_column([&](int c) {
        front.top[c] = front.next[c];
        if constexpr (Cut) front.spike[c] = front.next_spike[c];
      });
      if constexpr (Cut) m.each_column([&](int c) { front.next_spike[c] = T{}; });
      const R a_diagonal = next_diagonal;
      const Input<T> coupling = n.own > 0 && m.own > 0 ? chain.coupling(A, k) : Input<T>();
      read_input_row(coupling, r, m, n, front.below);
      if (k + 2 < chain.rows) prefetch_beside<W>(coupling.data, n.own * m.own, chain.step, r);
      next_diagonal = read_diagonal(seat, k + 1, m, front);
      R own_pivot = 1;
      n.each_step([&]<int K>(Constant<K>) {
        const R pivot = seat.from_row(real_part(front.top[K]), K);
        if (r == K) own_pivot = pivot;
        if (K < n.own && !is_positive_pivot(pivot) && outcome.status == Status::ok)
          outcome = failed_pivot(pivot, chain.row(k), K);
        eliminate<K>(seat, n, m, q, pivot, front, stored, shared.columns[thread.warp].rows[K % 2][seat.group]);
      });
      sync_warp();
      if (r < n.own && factors.has_cancelled(own_pivot, a_diagonal, chain.system, chain.row(k), r))
        outcome.nearly_singular = true;
      stored += n.own * (n.own + m.own + q.own);
    }
    outcome.nearly_singular = seat.any_in_system(outcome.nearly_singular) && outcome.status == Status::ok;
    if (seat.has_chain && r == 0) factors.record(seat.position, chain.system, outcome);
  }

  /// Returns this lane's entry on the diagonal.
  TRELLIS_DEVICE R read_diagonal(const Seat& seat, int k, const Size<W>& m, Front& front) const {
    const bool reads = m.own > 0 && (seat.chain.step > 0 || k < seat.chain.rows);
    const Block<const T> block =
        reads ? job.A.on.block(seat.chain.system, seat.chain.row(k), m.own, m.own) : Block<const T>{};
    m.each_column(
        [&](int c) { front.next[c] = reads && seat.row < m.own && c <= seat.row ? block(seat.row, c) : T{}; });
    if (k + 1 < seat.chain.rows) prefetch_beside<W>(block.data, m.own * m.own, seat.chain.step, seat.row);
    return reads && seat.row < m.own ? real_part(block(seat.row, seat.row)) : 0;
  }

  template <int K>
  static TRELLIS_DEVICE void eliminate(const Seat& seat, const Size<W>& n, const Size<W>& m, const Size<W>& q, R pivot,
                                       Front& front, T* stored, T* published) {
    const int r = seat.row;
    const bool is_taken = K < n.own;
    const R scale = is_taken ? inverse_root(pivot) : 0;
    const T top = r > K && is_taken ? front.top[K] * scale : T{};
    const T below = is_taken ? front.below[K] * scale : T{};
    const T spike = Cut && is_taken ? front.spike[Cut ? K : 0] * scale : T{};
    if (r < W) {
      published[r] = conjugate(top);
      published[part + r] = conjugate(below);
      if constexpr (Cut) published[2 * part + r] = conjugate(spike);
    }
    T* const column = stored + (K * (n.own + m.own + q.own) + r);
    if (is_taken && r < n.own) column[0] = r == K ? from_real<T>(pivot * scale) : top;
    if (is_taken && r < m.own) column[n.own] = below;
    if (Cut && is_taken && r < q.own) column[n.own + m.own] = spike;
    sync_warp();
    n.template each_column<K>([&](int c) {
      if (c == K) return;
      front.top[c] = minus_product(front.top[c], top, published[c]);
      front.below[c] = minus_product(front.below[c], below, published[c]);
      if constexpr (Cut) front.spike[c] = minus_product(front.spike[c], spike, published[c]);
    });
    m.each_column([&](int c) {
      front.next[c] = minus_product(front.next[c], below, published[part + c]);
      if constexpr (Cut) front.next_spike[c] = minus_product(front.next_spike[c], spike, published[part + c]);
    });
    if constexpr (Cut)
      q.each_column([&](int c) { front.behind[c] = minus_product(front.behind[c], spike, published[2 * part + c]); });
  }

  TRELLIS_DEVICE void reach_separator(const Seat& seat, const Size<W>& m, const Size<W>& q, const Front& front) const {
    if constexpr (Cut) {
      const Chain& chain = seat.chain;
      const int r = seat.row;
      const auto write = [&](const Block<T>& to, const Size<W>& columns, const T* values, bool conjugates) {
        columns.each_column([&](int c) {
          if (c < columns.own) to(r, c) = conjugates ? conjugate(values[c]) : values[c];
        });
      };
      if (r < m.own) write(job.factors.share_ahead(chain), m, front.next, false);
      if (r < q.own) write(job.factors.fill_of(chain.system, chain.ahead - 1), q, front.behind, false);
      if (r < q.own && m.own > 0)
        write(transpose_of(writable(job.factors.reduced.lower(chain.system, chain.ahead))), m, front.next_spike, true);
    }
  }
};

/// A warp for each pack of chains and column.
template <class T, int W, bool Cut>
struct MaskedSweeps {
  using Seat = ChainSeat<W>;
  static constexpr int warps = 2;
  static constexpr int resident_teams = real_size<T, W> <= 8 ? 12 : 8;
  struct Shared {};

  portable::SweepChains<T> all;
  Positions positions;

  TRELLIS_DEVICE void operator()(const Thread& thread, Shared& /*shared*/) const {
    const std::int64_t item = thread.team * warps + thread.warp;
    const std::int64_t column = item % all.job.x.columns;
    const Seat seat(all.factors, positions, item / all.job.x.columns, thread.lane);
    const bool failed = seat.has_chain && all.factors.outcomes[seat.chain.system].status != Status::ok;
    const Size<W> q(seat, Cut ? seat.size(-1) : 0);
    if (all.job.forward) forward(seat, q, column, failed);
    if (all.job.backward) backward(seat, q, column, failed);
  }

  template <class Value>
  TRELLIS_DEVICE Value& entry(const VectorAccess<Value>& v, const Seat& seat, int k, std::int64_t column) const {
    return v.at(all.factors.geometry, seat.chain.system, seat.chain.row(k))(seat.row, column);
  }

  TRELLIS_DEVICE T& share(int side, const Seat& seat, std::int64_t separator, std::int64_t column) const {
    return all.job.share(side).at(all.factors.reduced.geometry, seat.chain.system, separator)(seat.row, column);
  }

  TRELLIS_DEVICE void forward(const Seat& seat, const Size<W>& q, std::int64_t column, bool failed) const {
    const Chain& chain = seat.chain;
    const int r = seat.row;
    const T* stored = all.factors.values + chain.first_value + r;
    int m = seat.size(0);
    T rest{};
    T behind{};
    for (int k = 0;; ++k) {
      if (Cut && k == chain.rows && r < m) share(chain.step > 0 ? 0 : 1, seat, chain.ahead, column) = rest;
      if (k == seat.longest) break;
      const Size<W> n(seat, k < chain.rows ? m : 0);
      m = seat.size(k + 1);
      const int height = n.own + m + q.own;
      T top[W];
      T below[W];
      [[maybe_unused]] T spike[W];
      n.each_column([&](int c) {
        top[c] = r < n.own && c < r ? stored[std::int64_t{c} * height] : T{};
        below[c] = r < m && c < n.own ? stored[c * height + n.own] : T{};
        if constexpr (Cut) spike[c] = r < q.own && c < n.own ? stored[c * height + n.own + m] : T{};
      });
      const RealOf<T> inverse = r < n.own ? fast_reciprocal(real_part(stored[std::int64_t{r} * height])) : 0;
      T value = r < n.own ? entry(all.job.b, seat, k, column) + rest : T{};
      rest = T{};
      n.each_column([&](int c) {
        const T known = seat.from_row(value * inverse, c);
        if (c < r && r < n.own) value = minus_product(value, top[c], known);
        rest = minus_product(rest, below[c], known);
        if constexpr (Cut) behind = minus_product(behind, spike[c], known);
      });
      if (r < n.own) entry(all.job.x, seat, k, column) = failed ? not_a_number<T>() : value * inverse;
      stored += n.own * height;
    }
    if (Cut && r < q.own) share(1, seat, chain.ahead - 1, column) = behind;
  }

  /// A lane reads a column of each panel.
  TRELLIS_DEVICE void backward(const Seat& seat, const Size<W>& q, std::int64_t column, bool failed) const {
    const Chain& chain = seat.chain;
    const int r = seat.row;
    const int rows = static_cast<int>(chain.rows);
    const T* stored = all.factors.values + chain.end_value;
    Size<W> m(seat, seat.size(rows));
    T next = r < m.own ? entry(all.job.x, seat, rows, column) : T{};
    const T behind = r < q.own ? entry(all.job.x, seat, -1, column) : T{};
    for (int k = rows - 1; k >= rows - seat.longest; --k) {
      const Size<W> n(seat, seat.pivots(k));
      const int height = n.own + m.own + q.own;
      stored -= n.own * height;
      const T* const own = stored + r * height;
      const bool has_row = r < n.own;
      T top[W];
      n.each_column([&](int c) { top[c] = c > r && c < n.own ? conjugate(own[c]) : T{}; });
      const RealOf<T> inverse = has_row ? fast_reciprocal(real_part(own[r])) : 0;
      T value{};
      if (has_row) value = all.job.forward ? entry(all.job.x, seat, k, column) : entry(all.job.b, seat, k, column);
      const auto subtract = [&](const Size<W>& size, int first, T known) {
        size.each_column([&](int c) {
          value =
              minus_product(value, has_row && c < size.own ? conjugate(own[first + c]) : T{}, seat.from_row(known, c));
        });
      };
      subtract(m, n.own, next);
      if constexpr (Cut) subtract(q, n.own + m.own, behind);
      TRELLIS_DEVICE_UNROLL
      for (int c = W - 1; c > 0; --c) {
        if (c >= n.most) continue;
        const T known = seat.from_row(value * inverse, c);
        if (c > r && c < n.own) value = minus_product(value, top[c], known);
      }
      next = has_row ? value * inverse : T{};
      if (has_row) entry(all.job.x, seat, k, column) = failed ? not_a_number<T>() : next;
      m = n;
    }
  }
};

}  // namespace trellis::detail::gpu
