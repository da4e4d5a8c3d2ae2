#pragma once

// Factors systems without pivots, a team for each, with the steps of tile_steps.hpp. The order is left-looking
// throughout: a tile is read from A, gets all its updates, those from the block row before too, and is written once.

#include "backends/gpu/tile_steps.hpp"

namespace trellis::detail::gpu {

template <class T, int Size>
struct TeamFactor {
  static constexpr int warps = TeamTile<T, Size>::warps;
  static constexpr int resident_teams = resident_tile_warps<T> / warps;

  /// It is kept in shared memory, to leave the registers to the tile.
  struct BlockRow {
    Front<T> front;
    const T* diagonal;  ///< These three are in A.
    const T* lower;     ///< Of the next block row.
    const T* upper;
    RealOf<T>* u_sums;
  };
  /// Block rows use the two halves in turn.
  struct Shared {
    typename TileSteps<T, Size>::Shared tiles;
    BlockRow rows[2];
    unsigned findings[2][warps];
  };

  MatrixAccess<T> A;
  Factors<T> factors;
  std::int64_t first_position;
  RealOf<T>* u_sums;  ///< By unknown.

  TRELLIS_DEVICE void operator()(const Thread& given, Shared& shared) const {
    const Thread thread = with_uniform_warp(given);
    const bool leads = thread.warp == 0 && thread.lane == 0;
    const std::int64_t position = first_position + thread.team;
    const std::int64_t s = factors.schedule.system(position);
    const SystemSizes sizes(factors.geometry, s);
    if (leads) {
      shared.rows[0] = {Front<T>::at(sizes, 0, factors.values_at(position), false), A.on.block(s, 0, 0, 0).data,
                        A.below.block(s, 0, 0, 0).data, A.above.block(s, 0, 0, 0).data,
                        u_sums + sizes.first_unknown[sizes.first_row]};
    }
    sync_team();

    Verdict verdict;
    for (int i = 0; i < sizes.rows && !verdict.rejected(); ++i) {
      const BlockRow& row = shared.rows[i & 1];
      const int coming_size = sizes[std::int64_t{i} + 2];
      eliminate(row, thread, shared, verdict);
      if (leads) shared.rows[1 - (i & 1)] = after(row, coming_size);
      verdict = merged(verdict, thread, shared.findings[i & 1]);
    }
    if (leads) factors.record_attempt(s, verdict);
  }

 private:
  TRELLIS_DEVICE BlockRow after(const BlockRow& row, int coming_size) const {
    const int n = row.front.n;
    const int m = row.front.m;
    return {row.front.next(coming_size), A.on.after(row.diagonal, n, n), A.below.after(row.lower, m, n),
            A.above.after(row.upper, n, m), row.u_sums + n};
  }

  TRELLIS_DEVICE void eliminate(const BlockRow& row, const Thread& thread, Shared& shared, Verdict& verdict) const {
    const Front<T>& front = row.front;
    TRELLIS_DEVICE_NO_UNROLL
    for (int first = 0; first < front.n; first += Size) {
      const int count = PanelTasks<Size>(front, first, 0).count();
      TRELLIS_DEVICE_NO_UNROLL
      for (int t = 0; t < count; ++t) {
        const PanelTasks<Size> tasks(front, first, -front.previous);
        const TileTask task = t == 0 ? tasks.diagonal() : tasks.beside(t);
        const auto diagonal = [&] { return A.on.strided(row.diagonal, front.n, front.n); };
        const Block<const T> block = task.rows.past      ? A.below.strided(row.lower, front.m, front.n)
                                     : task.columns.past ? A.above.strided(row.upper, front.n, front.m)
                                                         : diagonal();
        TileSteps<T, Size>(front, thread, shared.tiles)
            .run(task, block.from(task.rows.start, task.columns.start), diagonal, row.u_sums, verdict);
      }
    }
  }

  static TRELLIS_DEVICE Verdict merged(Verdict own, const Thread& thread, unsigned (&by_warp)[warps]) {
    Verdict verdict;
    if (ballot(own.findings != 0) != 0)
      verdict = merge_verdicts<Verdict::unjudged>(own, [](bool vote) { return ballot(vote) != 0; });
    if (thread.lane == 0) by_warp[thread.warp] = verdict.findings;
    sync_team();
    for (const unsigned findings : by_warp) verdict.findings |= findings;
    return verdict;
  }
};

}  // namespace trellis::detail::gpu
