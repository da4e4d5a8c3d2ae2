#pragma once

// Two ways for lane_factor.hpp to read a pack. Step i takes this lane's row of upper_i, and of lower_i+1, diagonal_i+1
// and b_i+1, with zeros where the system has none. `start` is step -1, and both return the entry on A's diagonal.

#include "backends/gpu/lane_vectors.hpp"

namespace trellis::detail::gpu {

/// A step on larger blocks has enough loads of its own in flight.
inline constexpr int largest_prefetched_block = 8;

/// Each lane reads its own rows.
template <class T, int N, bool Fused>
class DirectInput {
 public:
  struct Room {};

  TRELLIS_DEVICE DirectInput(const MatrixAccess<T>& A, const VectorAccess<const T>& b, const LaneSeat<N>& seat,
                             Room& /*room*/)
      : lower_(A.below, seat.system, seat.rows - 1),
        diagonal_(A.on, seat.system, seat.rows),
        upper_(A.above, seat.system, seat.rows - 1),
        b_(Fused ? lane_vector(b, A.geometry, seat, 0) : LaneVector<const T>{}) {}

  template <class Front>
  TRELLIS_DEVICE T start(const LaneSeat<N>& seat, Front& front) {
    diagonal_.read(seat.row, front.next);
    if (Fused && seat.rows > 0) front.next_y = b_[0];
    return diagonal_.read_diagonal(seat.row);
  }

  template <class Front>
  TRELLIS_DEVICE T step(const LaneSeat<N>& seat, int i, Front& front) {
    diagonal_.advance();
    upper_.read(seat.row, front.upper);
    lower_.read(seat.row, front.lower);
    diagonal_.read(seat.row, front.next);
    if (Fused && i + 1 < seat.rows) front.next_y = b_[i + 1];
    if constexpr (N <= largest_prefetched_block) {
      upper_.prefetch_next(seat.row);
      lower_.prefetch_next(seat.row);
      diagonal_.prefetch_next(seat.row);
    }
    const T on_diagonal = diagonal_.read_diagonal(seat.row);
    upper_.advance();
    lower_.advance();
    return on_diagonal;
  }

  TRELLIS_DEVICE void finish() const {}

 private:
  RowStream<T, N> lower_;
  RowStream<T, N> diagonal_;
  RowStream<T, N> upper_;
  LaneVector<const T> b_;
};

/// For a matrix in which the same entries of consecutive blocks lie together: the warp fetches runs of them, as
/// strands.
template <class T, int N, bool Fused>
class StagedInput {
 public:
  /// A whole burst, or as much of one as leaves room for several warps on a multiprocessor.
  static constexpr int run = [] {
    constexpr int most_bytes = 40 << 10;
    int bytes = burst_bytes;
    while ((3 * N + 1) * (LaneSeat<N>::lanes + 2) * bytes > most_bytes) bytes /= 2;
    return bytes / static_cast<int>(sizeof(T));
  }();
  using Tile = StrandTile<T, run, LaneSeat<N>::lanes, word_values<T>>;
  struct Room {
    Tile bands[3][N];
    Tile b;
  };

  TRELLIS_DEVICE StagedInput(const MatrixAccess<T>& A, const VectorAccess<const T>& b, const LaneSeat<N>& seat,
                             Room& room)
      : A_(A),
        room_(room),
        lower_(strand_of<N>(A.below, seat.system, seat.row, 1, seat.rows)),
        diagonal_(strand_of<N>(A.on, seat.system, seat.row, 0, seat.rows)),
        upper_(strand_of<N>(A.above, seat.system, seat.row, 0, seat.rows - 1)),
        b_(strand_of<N>(b, A.geometry, seat.system, seat.row, Fused ? seat.rows : 0)) {}

  template <class Front>
  TRELLIS_DEVICE T start(const LaneSeat<N>& seat, Front& front) {
    fetch(seat.lane, 0);
    return step(seat, -1, front);
  }

  template <class Front>
  TRELLIS_DEVICE T step(const LaneSeat<N>& seat, int i, Front& front) {
    const int k = i + 1;
    const int t = k % run;
    if (t == 0) finish();
    TRELLIS_DEVICE_UNROLL
    for (int j = 0; j < N; ++j) {
      front.upper[j] = next_upper_[j];
      front.lower[j] = lower_.has(k) ? room_.bands[0][j](t, seat.lane) : T{};
      front.next[j] = diagonal_.has(k) ? room_.bands[1][j](t, seat.lane) : T{};
      next_upper_[j] = upper_.has(k) ? room_.bands[2][j](t, seat.lane) : T{};
    }
    if (b_.has(k)) front.next_y = room_.b(t, seat.lane);
    const T on_diagonal = diagonal_.has(k) ? room_.bands[1][seat.row](t, seat.lane) : T{};
    if (t == run - 1) fetch(seat.lane, k + 1);
    return on_diagonal;
  }

  /// Waits for what is on its way.
  TRELLIS_DEVICE void finish() const {
    wait_for_copies();
    sync_warp();
  }

 private:
  TRELLIS_DEVICE void fetch(int lane, int first) {
    sync_warp();
    fetch_band(A_.below, lower_, room_.bands[0], lane, first);
    fetch_band(A_.on, diagonal_, room_.bands[1], lane, first);
    fetch_band(A_.above, upper_, room_.bands[2], lane, first);
    if constexpr (Fused) {
      b_.template share_run<run>(first, lane,
                                 [&](const T* value, int t, int owner) { start_copy(&room_.b(t, owner), value); });
    }
  }

  static TRELLIS_DEVICE void fetch_band(const Band<T>& band, const Strand<const T>& strand, Tile* tiles, int lane,
                                        int first) {
    const std::int64_t stride = band.strided(nullptr, N, N).column_stride;
    if (stride % word_values<T> == 0 && strand.template is_in_words<run>(first)) {
      return strand.template share_along<run, word_values<T>>(first, lane, [&](const T* value, int t, int owner) {
        TRELLIS_DEVICE_UNROLL
        for (int j = 0; j < N; ++j, value += stride) start_word_copy(&tiles[j](t, owner), value);
      });
    }
    strand.template share_run<run>(first, lane, [&](const T* value, int t, int owner) {
      TRELLIS_DEVICE_UNROLL
      for (int j = 0; j < N; ++j, value += stride) start_copy(&tiles[j](t, owner), value);
    });
  }

  const MatrixAccess<T>& A_;
  Room& room_;
  Strand<const T> lower_;
  Strand<const T> diagonal_;
  Strand<const T> upper_;
  Strand<const T> b_;
  T next_upper_[N] = {};
};

}  // namespace trellis::detail::gpu
