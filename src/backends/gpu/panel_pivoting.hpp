#pragma once

// Factors systems with partial pivoting, with the steps of pivot_steps.hpp and a warp or a team for each. It needs
// fewer registers than team_pivoting.hpp, so a multiprocessor works on more systems, but each takes longer.

#include "backends/gpu/pivot_steps.hpp"

namespace trellis::detail::gpu {

template <class T>
struct PanelPivoting {
  /// As many as keep a team's shared memory under the 48 KiB that every device grants.
  static constexpr int warps = sizeof(T) <= 8 ? 4 : 2;
  static constexpr int resident_teams = 4;
  /// A warp stages panels of up to 65 rows, and a team `warps` times as many.
  static constexpr int staged_values = 65 * panel_width;
  struct Shared {
    Triangle<T> triangles[warps];
    T stages[warps * staged_values];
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
    const std::int64_t s = factors.schedule.system(position);
    const SystemSizes sizes(factors.geometry, s);
    T* stages = shared.stages + leader * staged_values;
    Triangle<T>& lower = shared.triangles[leader];
    T* block_row = factors.values_at(position);
    int* pivots = factors.pivots_at(position);

    for (std::int64_t i = -1; i < sizes.rows; ++i) {
      const Front<T> front = Front<T>::at(sizes, i, block_row, true);
      load_block_row(A, s, i, front, crew);
      crew.sync();
      for (int first = 0; first < front.n; first += panel_width) {
        const Panel panel{0, first, smaller(panel_width, front.n - first)};
        const int rows = front.n + front.m - first;
        const Stacked<T> columns = staged_if_possible(front, panel, stages, crew.warps * staged_values);
        update_panel(front, panel, crew, columns);
        crew.sync();
        const Outcome outcome = factor_panel(columns, rows, panel, i, pivots, crew, shared.candidates);
        if (outcome.status != Status::ok) return outcome;
        copy_panel(in_place(front, panel), columns, rows, panel.width, crew);
        crew.sync();
        if (crew.warp == crew.warps - 1) lower.fill_from_lower(columns.top, panel.width, crew.lane);
        finish_rows(front, panel, pivots, crew, stages + crew.warp * staged_values, lower);
      }
      if (front.n > 0) update_trailing(front, crew);
      crew.sync();
      block_row = front.bottom().data;
      pivots += front.n;
    }
    return pivoted_outcome(true);
  }

  /// Applies the panel's exchanges to the columns on both sides, and finishes its rows of U.
  static TRELLIS_DEVICE void finish_rows(const Front<T>& front, const Panel& panel, const int* pivots, const Crew& crew,
                                         T* stage, const Triangle<T>& lower) {
    const Exchange exchange(pivots, panel.first, panel.width, crew.lane);
    for (int c = crew.warp * panel_width; c < panel.first; c += crew.warps * panel_width)
      exchange.apply<T>(whole(front), c, c + panel_width);
    crew.sync();
    const Runs<panel_width> runs{panel.end(), front.n, front.right};
    for (int t = crew.warp; t < runs.count(); t += crew.warps) {
      const Run run = runs[t];
      exchange.apply<T>(whole(front), first_column(front, run), first_column(front, run) + run.size);
      finish_upper(front, panel, run, crew.lane, stage, lower);
    }
    crew.sync();
  }
};

}  // namespace trellis::detail::gpu
