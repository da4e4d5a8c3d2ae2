#pragma once

// Block LU without pivoting for a small system, by one warp, into the storage of Format::block_rows. Step i works on
//   [ S_i        upper_i      ]
//   [ lower_i+1  diagonal_i+1 ]
// with the last block in registers and the others in shared memory, so A is read once and the factors are written once.
// It goes right-looking through panels of 8 columns. Sizes are rounded up to whole tiles; what lies beyond a block's
// edge is arbitrary, and never reaches an entry inside.

#include "backends/gpu/front.hpp"
#include "backends/gpu/lane_pack.hpp"
#include "backends/gpu/warp_tiles.hpp"
#include "storage/row_growth.hpp"

namespace trellis::detail::gpu {

/// The front of blocks of at most Max, in shared memory.
template <class T, int Max>
struct SharedFront {
  static constexpr int tall = WarpTiles<T, Max>::tall;
  static constexpr int wide = Max + 2;

  alignas(16) T left[Max * tall];  ///< S_i, then from the next whole tile on lower_i+1.
  alignas(16) T right[pieces(Max, slab_columns) * slab_columns * wide];
  RealOf<T> u_sums[Max];
  RealOf<T> lu_sums[2][Max];  ///< The part that is due to L_i,i-1, at index i % 2.
};

// Offsets stay within one small front, and 64-bit ones would cost registers.
// NOLINTBEGIN(bugprone-implicit-widening-of-multiplication-result)
template <class T, int Max>
class WarpFront : WarpTiles<T, Max> {
  using Tiles = WarpTiles<T, Max>;
  using Tiles::bottom_, Tiles::lane_, Tiles::m_, Tiles::n_, Tiles::tall;

 public:
  using Shared = SharedFront<T, Max>;

  TRELLIS_DEVICE WarpFront(Shared& shared, int lane) : Tiles(lane), shared_(shared) {}

  /// Makes the last step's Schur complement S_i, and brings in the other three blocks.
  TRELLIS_DEVICE void load(const Front<T>& front, const FrontSource<T>& source) {
    this->start_step(front.n, front.m, shared_.left, source.lower(front));
    if (n_ > 0 && m_ > 0) this->template copy_in<wide>(shared_.right, source.upper(front), n_, m_);
    this->template turn_corner<false>(shared_.left, source.diagonal(front));
  }

  TRELLIS_DEVICE void eliminate() {
    TRELLIS_DEVICE_NO_UNROLL
    for (int first = 0; first < n_; first += slab) {
      const int width = smaller(slab, n_ - first);
      factor_columns(first, width);
      sync_warp();
      finish_rows(first, width);
      sync_warp();
      update_shared(first);
      this->template each_corner_tile<false>(m_, [&](T(&tile)[2], int r, int c) {
        subtract_slab<tall>(tile, shared_.left + first * tall + bottom_ + r,
                            shared_.right + (c + lane_ / 4) * wide + first, width, lane_);
      });
      sync_warp();
    }
  }

  /// Stores U_i,i+1, and sums the rows of |U|.
  TRELLIS_DEVICE void store_upper(const Front<T>& front) const {
    for (int r = lane_; r < n_; r += warp_width) {
      RealOf<T> sum = 0;
      for (int c = 0; c < n_; ++c) sum += c >= r ? magnitude(shared_.left[c * tall + r]) : 0;
      T* stored = &front.top()(r, n_);
      for (int c = 0; c < m_; ++c) {
        const T value = shared_.right[c * wide + r];
        sum += magnitude(value);
        stored[c * n_] = value;
      }
      shared_.u_sums[r] = sum;
    }
    sync_warp();
  }

  /// Stores L_ii \ U_ii and L_i+1,i, and adds their part to the row sums of |L||U|.
  TRELLIS_DEVICE Verdict store_left(const Front<T>& front, int parity) const {
    Verdict verdict;
    for (int index = lane_; index < n_ + m_; index += warp_width) {
      const bool top = index < n_;
      const int r = top ? index : index - n_;
      const T* row = shared_.left + (top ? r : bottom_ + r);
      const Columns<T> stored = (top ? front.top() : front.bottom()).from(r, 0);
      RealOf<T> sum = top ? shared_.lu_sums[parity][r] + shared_.u_sums[r] : 0;
      for (int c = 0; c < n_; ++c) {
        const T value = row[c * tall];
        stored.data[c * stored.stride] = value;
        const T multiplier = c < index ? value : T{};
        sum += magnitude(multiplier) * shared_.u_sums[c];
        verdict.add_multiplier(multiplier);
      }
      shared_.lu_sums[top ? parity : 1 - parity][r] = sum;
    }
    sync_warp();
    return verdict;
  }

  TRELLIS_DEVICE T pivot(int r) const { return shared_.left[r * tall + r]; }

 private:
  static constexpr int wide = Shared::wide;

  /// LU of the panel's columns, top to bottom. Lane k has the pivot row k, and every lane a few rows more.
  /// A version for each height would run fewer instructions, but outgrow the instruction cache.
  TRELLIS_DEVICE void factor_columns(int first, int width) const {
    constexpr int sets = pieces(2 * Max, warp_width);
    T v[sets][slab];
    T* rows[sets];
    bool inside[sets];
    TRELLIS_DEVICE_UNROLL
    for (int t = 0; t < sets; ++t) {
      const int index = first + t * warp_width + lane_;
      inside[t] = index < n_ + m_;
      rows[t] = shared_.left + first * tall + (index < n_ ? index : index - n_ + bottom_);
      TRELLIS_DEVICE_UNROLL
      for (int j = 0; j < slab; ++j) v[t][j] = inside[t] ? rows[t][j * tall] : T{};
    }
    for_first<slab>(width, [&]<int k>(Constant<k>) {
      const T inverse = fast_reciprocal(shuffle(v[0][k], k));
      T multipliers[sets];
      TRELLIS_DEVICE_UNROLL
      for (int t = 0; t < sets; ++t) {
        const bool below = t > 0 || lane_ > k;
        multipliers[t] = below ? v[t][k] * inverse : T{};
        if (inside[t]) rows[t][k * tall] = below ? T{multipliers[t]} : T{v[t][k]};
      }
      TRELLIS_DEVICE_UNROLL
      for (int j = k + 1; j < slab; ++j) {
        const T u = shuffle(v[0][j], k);
        TRELLIS_DEVICE_UNROLL
        for (int t = 0; t < sets; ++t) v[t][j] = minus_product(v[t][j], multipliers[t], u);
      }
    });
  }

  /// The panel's rows of U, to the right of its diagonal tile, a lane for each column.
  TRELLIS_DEVICE void finish_rows(int first, int width) const {
    const T* l = shared_.left + first * tall + first;
    TRELLIS_DEVICE_NO_UNROLL
    for (int index = first + width + lane_; index < n_ + m_ && width > 1; index += warp_width) {
      T* column = (index < n_ ? shared_.left + index * tall : shared_.right + (index - n_) * wide) + first;
      T v[slab];
      TRELLIS_DEVICE_UNROLL
      for (int j = 0; j < slab; ++j) v[j] = column[j];
      TRELLIS_DEVICE_UNROLL
      for (int k = 0; k < slab; ++k) {
        TRELLIS_DEVICE_UNROLL
        for (int j = k + 1; j < slab; ++j) v[j] = minus_product(v[j], l[k * tall + j], v[k]);
      }
      TRELLIS_DEVICE_UNROLL
      for (int j = 0; j < slab; ++j) column[j] = v[j];
    }
  }

  /// Applies a whole panel to the rest of the three blocks in shared memory.
  TRELLIS_DEVICE void update_shared(int first) const {
    const int next = first + slab;
    const int left_tiles = pieces(larger(n_ - next, 0), slab_columns);
    TRELLIS_DEVICE_NO_UNROLL
    for (int t = 0; next < n_ && t < left_tiles + pieces(m_, slab_columns); ++t) {
      const bool in_left = t < left_tiles;
      const int c = (in_left ? next + t * slab_columns : (t - left_tiles) * slab_columns) + lane_ / 4;
      if (slab_columns > slab && in_left && c >= Max) continue;
      T* column = in_left ? shared_.left + c * tall : shared_.right + c * wide;
      this->update_column(column, shared_.left + first * tall, column + first, next, in_left ? bottom_ + m_ : n_);
    }
  }

  Shared& shared_;
};
// NOLINTEND(bugprone-implicit-widening-of-multiplication-result)

template <class T, int Max>
struct WarpFactor {
  using Shared = SharedFront<T, Max>;
  static constexpr int warps = 1;
  /// Only the smallest fronts gain from more than 16.
  static constexpr int resident_teams = smaller(warps_with_room_for<Shared>, real_size<T, Max> <= 16 ? 24 : 16);

  MatrixAccess<T> A;
  Factors<T> factors;
  std::int64_t first_position;

  TRELLIS_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    const std::int64_t position = first_position + thread.team;
    const std::int64_t s = factors.schedule.system(position);
    const SystemSizes sizes(factors.geometry, s);
    WarpFront<T, Max> work(shared, thread.lane);
    Front<T> front{factors.values_at(position), 0, 0, sizes[0], sizes[0]};
    FrontSource<T> source(A, s, -1);
    const T* diagonal = nullptr;
    int coming_size = 0;

    Verdict verdict;
    for (int i = -1; i < sizes.rows && !verdict.rejected(); ++i) {
      // The warp reads the table of sizes a lane's worth at a time, so that few steps wait for it.
      if ((i + 1) % warp_width == 0) coming_size = sizes[std::int64_t{i} + 2 + thread.lane];
      const int after_next = shuffle(coming_size, (i + 1) % warp_width);
      const Block<const T> block = A.on.strided(diagonal, front.n, front.n);
      T a_diagonal[pieces(Max, warp_width)];
      TRELLIS_DEVICE_UNROLL
      for (int t = 0; t < pieces(Max, warp_width); ++t) {
        const int r = t * warp_width + thread.lane;
        a_diagonal[t] = r < front.n ? block(r, r) : T{};
      }
      work.load(front, source);

      work.eliminate();
      work.store_upper(front);
      Verdict found = work.store_left(front, i & 1);
      TRELLIS_DEVICE_NO_UNROLL
      for (int r = thread.lane; r < front.n; r += warp_width) {
        const T a = r < warp_width ? T{a_diagonal[0]} : T{a_diagonal[pieces(Max, warp_width) - 1]};
        found.add_row(row_growth(A, s, i, front.top().data, front.previous, front.n, front.m, r, magnitude(a),
                                 shared.lu_sums[i & 1][r]),
                      work.pivot(r));
      }
      if (ballot((found.findings & ~verdict.findings) != 0) != 0) {
        verdict.findings |= merge_verdicts(found, [](bool vote) { return ballot(vote) != 0; }).findings;
      }
      sync_warp();
      diagonal = source.diagonal(front).data;
      source = source.next(front, i);
      front = front.next(after_next);
    }
    if (thread.lane == 0) factors.record_attempt(s, verdict);
  }
};

}  // namespace trellis::detail::gpu
