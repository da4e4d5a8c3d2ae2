#pragma once

// Factors systems whole in one launch, with the steps of panel_steps.hpp: a team for each medium system, and with
// pivots also a warp for each small one.

#include "backends/gpu/growth.hpp"
#include "backends/gpu/pivot_steps.hpp"

namespace trellis::detail::gpu {

template <class T>
struct TeamFactor {
  static constexpr int warps = 4;
  static constexpr int resident_teams = sizeof(T) <= 8 ? 4 : 2;
  struct Shared {
    Triangles<T> triangles;
    T stages[warps][stage_values];
    unsigned findings[warps];
  };

  MatrixAccess<T> A;
  Factors<T> factors;
  std::int64_t first_position;
  RealOf<T>* u_sums;  ///< By unknown.

  TRELLIS_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    const Crew crew{thread.warp, warps, thread.lane};
    const std::int64_t position = first_position + thread.team;
    const std::int64_t s = factors.schedule.system(position);
    const SystemSizes sizes(factors.geometry, s);
    RealOf<T>* sums = u_sums + sizes.first_unknown[sizes.first_row];
    Front<T> front = Front<T>::at(sizes, -1, factors.values_at(position), false);
    FrontSource<T> source(A, s, -1);

    Verdict verdict;
    for (int i = -1; i < sizes.rows && !verdict.rejected(); ++i) {
      for (int first = 0; first < front.n; first += panel_width) {
        const Panel panel{0, first, smaller(panel_width, front.n - first)};
        if (crew.warp == 0) factor_diagonal(front, panel, crew.lane, shared.stages[0], shared.triangles);
        sync_team();
        finish_strips(front, source, panel, crew, shared.stages[crew.warp], shared.triangles);
        sync_team();
      }
      sum_upper_rows(front, crew, sums);
      update_trailing<panel_width, panel_width>(front, source, 0, front.n, crew);
      sync_team();
      verdict.findings |= merged(check_rows(A, s, i, front, crew, sums), crew, shared).findings;
      sums += front.n;
      source = source.next(front, i);
      front = front.next(sizes[std::int64_t{i} + 2]);
    }
    if (crew.thread() == 0) factors.record_attempt(s, verdict);
  }

  static TRELLIS_DEVICE Verdict merged(Verdict own, const Crew& crew, Shared& shared) {
    Verdict verdict = merge_verdicts(own, [](bool vote) { return ballot(vote) != 0; });
    if (crew.lane == 0) shared.findings[crew.warp] = verdict.findings;
    sync_team();
    for (const unsigned findings : shared.findings) verdict.findings |= findings;
    return verdict;
  }
};

template <class T>
struct TeamPivoting {
  /// As many as keep a team's shared memory under the 48 KiB that every device grants.
  static constexpr int warps = sizeof(T) <= 8 ? 4 : 2;
  static constexpr int resident_teams = 4;
  /// A warp stages panels of up to this many rows, and a team `warps` times as many.
  static constexpr int staged_rows = 65;
  struct Shared {
    Triangles<T> triangles[warps];
    T stages[warps * staged_rows * panel_width];
    Candidate candidates[warps];
  };

  MatrixAccess<T> A;
  Factors<T> factors;
  Assignment assignment;

  TRELLIS_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    const std::int64_t position = assignment.position(thread.team, thread.warp, warps);
    if (position >= assignment.end) return;
    const Crew crew = assignment.crew(position, thread, warps);
    const Outcome outcome = factor_system(position, crew, thread.warp - crew.warp, shared);
    if (crew.thread() == 0) factors.outcomes[factors.schedule.system(position)] = outcome;
  }

  /// `leader` is the crew's first warp within the team.
  TRELLIS_DEVICE Outcome factor_system(std::int64_t position, const Crew& crew, int leader, Shared& shared) const {
    constexpr int per_warp = staged_rows * panel_width;
    const std::int64_t s = factors.schedule.system(position);
    const FrontSource<T> source(A);
    T* stages = shared.stages + leader * per_warp;
    Triangles<T>& triangles = shared.triangles[leader];
    T* block_row = factors.values_at(position);
    int* pivots = factors.pivots_at(position);

    const SystemSizes sizes(factors.geometry, s);
    for (std::int64_t i = -1; i < sizes.rows; ++i) {
      const Front<T> front = Front<T>::at(sizes, i, block_row, true);
      load_block_row(A, s, i, front, crew);
      crew.sync();
      for (int first = 0; first < front.n; first += panel_width) {
        const Panel panel{0, first, smaller(panel_width, front.n - first)};
        const int rows = front.n + front.m - first;
        const Stacked<T> columns = staged_if_possible(front, panel, stages, crew.warps * per_warp);
        update_panel(front, panel, crew, columns);
        crew.sync();
        const Outcome outcome = factor_panel(columns, rows, panel, i, pivots, crew, shared.candidates);
        if (outcome.status != Status::ok) return outcome;
        copy_panel(in_place(front, panel), columns, rows, panel.width, crew);
        crew.sync();
        const Exchange exchange(pivots, panel.first, panel.width, crew.lane);
        if (crew.warp == crew.warps - 1) triangles.of[1].fill_from_lower(columns.top, panel.width, crew.lane);
        exchange_left(front, panel, exchange, crew);
        crew.sync();
        finish_rows(front, source, panel, exchange, crew, stages + crew.warp * per_warp, triangles);
        crew.sync();
      }
      if (front.n > 0) update_trailing<2 * panel_width, panel_width>(front, source, 0, front.n, crew);
      crew.sync();
      block_row = front.bottom().data;
      pivots += front.n;
    }
    return {Status::ok, true};
  }
};

}  // namespace trellis::detail::gpu
