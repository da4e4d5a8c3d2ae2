#pragma once

// Factors systems with partial pivoting, a team for each, with the steps of wide_panel.hpp and tile_steps.hpp.

#include "backends/gpu/wide_panel.hpp"

namespace trellis::detail::gpu {

template <class T>
struct TeamPivoting {
  static constexpr int size = full_tile<T>;
  static constexpr int warps = TeamTile<T, size>::warps;
  static constexpr int resident_teams = resident_tile_warps<T> / warps;
  using Panels = WidePanel<T, size, warps>;
  union Shared {
    typename TileSteps<T, size>::Shared tiles;
    typename Panels::Shared panel;
  };

  MatrixAccess<T> A;
  Factors<T> factors;
  std::int64_t first_position;

  TRELLIS_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    const std::int64_t position = first_position + thread.team;
    const Outcome outcome = factor_system(position, with_uniform_warp(thread), shared);
    if (thread.warp == 0 && thread.lane == 0) factors.outcomes[factors.schedule.system(position)] = outcome;
  }

  TRELLIS_DEVICE Outcome factor_system(std::int64_t position, const Thread& thread, Shared& shared) const {
    const Crew crew{thread.warp, warps, thread.lane};
    const std::int64_t s = factors.schedule.system(position);
    const SystemSizes sizes(factors.geometry, s);
    T* block_row = factors.values_at(position);
    int* pivots = factors.pivots_at(position);

    for (std::int64_t i = -1; i < sizes.rows; ++i) {
      const Front<T> front = Front<T>::at(sizes, i, block_row, true);
      load_block_row(A, s, i, front, crew);
      sync_team();
      TRELLIS_DEVICE_NO_UNROLL
      for (int first = 0; first < front.n; first += size) {
        const Outcome outcome = Panels::factor(front, first, i, pivots, crew, shared.panel);
        if (outcome.status != Status::ok) return outcome;
        finish_panel(front, first, pivots, thread, shared);
      }
      block_row = front.bottom().data;
      pivots += front.n;
    }
    return pivoted_outcome(true);
  }

  /// Finishes the panel's rows, and brings up to date the next panel's columns or, after the last, all that is left.
  static TRELLIS_DEVICE void finish_panel(const Front<T>& front, int first, const int* pivots, const Thread& thread,
                                          Shared& shared) {
    const Crew crew{thread.warp, warps, thread.lane};
    const int end = smaller(first + size, front.n);
    const Permutation<T, size, warps> permutation(front, pivots, first, end, crew);
    TRELLIS_DEVICE_NO_UNROLL
    for (int side = 0; side < 2; ++side)
      permutation.apply(side == 0 ? 0 : end, side == 0 ? first : front.n + front.right);
    sync_team();
    const TrailingTasks<size> trailing(front, 0, end);
    const int uppers = trailing.across.count();
    const int count = uppers + (end < front.n ? trailing.down.count() : trailing.count());
    TRELLIS_DEVICE_NO_UNROLL
    for (int t = 0; t < count; ++t) {
      const TileTask task = t < uppers ? upper_task<size>(front, 0, first, trailing.across[t]) : trailing[t - uppers];
      TileSteps<T, size>(front, thread, shared.tiles).run(task, stored(front, task.rows, task.columns));
    }
    sync_team();
  }
};

}  // namespace trellis::detail::gpu
