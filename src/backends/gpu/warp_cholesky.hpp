#pragma once

// Cholesky factorization of a whole small system by one warp, with the tiles of warp_tiles.hpp. Step i holds
//   [ S_i                     ]
//   [ lower_i+1  diagonal_i+1 ]
// with the last block in registers and the others in shared memory, and goes right-looking through panels of 8 columns.

#include "backends/gpu/crew_steps.hpp"
#include "backends/gpu/masked_rows.hpp"
#include "backends/gpu/warp_tiles.hpp"
#include "backends/portable/cholesky.hpp"

namespace trellis::detail::gpu {

template <class T, int Max>
struct SharedPanel {
  static constexpr int tall = WarpTiles<T, Max>::tall;
  static constexpr int short_side = slab + 2;

  alignas(16) T left[Max * tall];
  alignas(16) T adjoint[(2 * Max + slab_columns) * short_side];  ///< Of the 8 columns at hand.
};

// Offsets stay within one small front, and 64-bit ones would cost registers.
// NOLINTBEGIN(bugprone-implicit-widening-of-multiplication-result)
template <class T, int Max>
class WarpPanel : WarpTiles<T, Max> {
  using Tiles = WarpTiles<T, Max>;
  using Shared = SharedPanel<T, Max>;
  using Tiles::bottom_, Tiles::lane_, Tiles::m_, Tiles::n_, Tiles::tall;

 public:
  TRELLIS_DEVICE WarpPanel(Shared& shared, int lane) : Tiles(lane), shared_(shared) {}

  TRELLIS_DEVICE void load(int n, int m, const Block<const T>& lower, const Block<const T>& diagonal) {
    this->start_step(n, m, shared_.left, lower);
    this->template turn_corner<true>(shared_.left, diagonal);
  }

  TRELLIS_DEVICE void eliminate() {
    TRELLIS_DEVICE_NO_UNROLL
    for (int first = 0; first < n_; first += slab) {
      const int width = smaller(slab, n_ - first);
      factor_columns(first, width);
      sync_warp();
      update_shared(first);
      this->template each_corner_tile<true>(m_, [&](T(&tile)[2], int r, int c) {
        subtract_slab<tall>(tile, shared_.left + first * tall + bottom_ + r, adjoint(bottom_ + c + lane_ / 4), width,
                            lane_);
      });
      sync_warp();
    }
  }

  TRELLIS_DEVICE void store(T* panel) const {
    for (int index = lane_; index < n_ + m_; index += warp_width) {
      const T* const row = shared_.left + place_of(index);
      for (int c = 0; c < n_; ++c) panel[c * (n_ + m_) + index] = c <= index ? row[c * tall] : T{};
    }
  }

  TRELLIS_DEVICE Block<T> factors() const { return {shared_.left, 1, tall}; }

 private:
  TRELLIS_DEVICE int place_of(int index) const { return index < n_ ? index : index - n_ + bottom_; }
  TRELLIS_DEVICE T* adjoint(int place) const { return shared_.adjoint + place * Shared::short_side; }

  /// Lane k has the pivot row k, and every lane a few rows more.
  TRELLIS_DEVICE void factor_columns(int first, int width) const {
    constexpr int sets = pieces(2 * Max, warp_width);
    T* const columns = shared_.left + first * tall;
    T v[sets][slab];
    int places[sets];
    TRELLIS_DEVICE_UNROLL
    for (int t = 0; t < sets; ++t) {
      const int index = first + t * warp_width + lane_;
      places[t] = index < n_ + m_ ? place_of(index) : -1;
      TRELLIS_DEVICE_UNROLL
      for (int j = 0; j < slab; ++j) v[t][j] = places[t] >= 0 ? columns[j * tall + places[t]] : T{};
    }
    for_first<slab>(width, [&]<int k>(Constant<k>) {
      const RealOf<T> pivot = shuffle(real_part(v[0][k]), k);
      const RealOf<T> inverse = inverse_root(pivot);
      const T root = from_real<T>(is_positive_pivot(pivot) ? pivot * inverse : pivot);
      TRELLIS_DEVICE_UNROLL
      for (int t = 0; t < sets; ++t) {
        v[t][k] = t > 0 || lane_ > k ? v[t][k] * inverse : T{};
        if (places[t] < 0) continue;
        columns[k * tall + places[t]] = t == 0 && lane_ == k ? T{root} : T{v[t][k]};
        adjoint(places[t])[k] = conjugate(v[t][k]);
      }
      TRELLIS_DEVICE_UNROLL
      for (int j = k + 1; j < slab; ++j) {
        const T u = conjugate(shuffle(v[0][k], j));
        TRELLIS_DEVICE_UNROLL
        for (int t = 0; t < sets; ++t) v[t][j] = minus_product(v[t][j], v[t][k], u);
      }
    });
  }

  /// Applies a whole panel to the later columns, from their diagonal down.
  TRELLIS_DEVICE void update_shared(int first) const {
    TRELLIS_DEVICE_NO_UNROLL
    for (int start = first + slab; start < n_; start += slab_columns) {
      const int c = start + lane_ / 4;
      if (slab_columns > slab && c >= Max) continue;
      this->update_column(shared_.left + c * tall, shared_.left + first * tall, adjoint(c), start, bottom_ + m_);
    }
  }

  Shared& shared_;
};
// NOLINTEND(bugprone-implicit-widening-of-multiplication-result)

template <class T, int Max>
struct WarpCholesky {
  using Shared = SharedPanel<T, Max>;
  static constexpr int warps = 1;
  static constexpr int resident_teams = smaller(warps_with_room_for<Shared>, 16);

  portable::FactorChains<T> job;
  std::int64_t first_position;

  TRELLIS_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    const std::int64_t position = first_position + thread.team;
    const std::int64_t s = job.factors.schedule.system(position);
    if (!job.factors.active.has(s)) return;
    const SystemSizes sizes(job.A.geometry, s);
    BlockStream<T> lower(job.A.below, s, sizes.rows - 1);
    BlockStream<T> diagonal(job.A.on, s, sizes.rows);
    T* stored = job.factors.values + job.factors.schedule.first_value[s];
    const CrewSteps<T> steps({0, 1, thread.lane});
    WarpPanel<T, Max> panel(shared, thread.lane);
    Block<const T> given;
    Outcome outcome;
    int n = 0;
    int m = sizes[0];
    for (int i = -1; i < sizes.rows && outcome.status == Status::ok; ++i) {
      const int coming = sizes[std::int64_t{i} + 2];
      const Block<const T> next = diagonal.take(m, m);
      panel.load(n, m, i >= 0 ? lower.take(m, n) : Block<const T>{}, next);
      panel.eliminate();
      panel.store(stored);
      job.judge(steps, panel.factors(), given, n, s, i, outcome);
      sync_warp();
      stored += n * (n + m);
      given = next;
      n = m;
      m = coming;
    }
    if (thread.lane == 0) job.factors.record(position, s, outcome);
  }
};

}  // namespace trellis::detail::gpu
