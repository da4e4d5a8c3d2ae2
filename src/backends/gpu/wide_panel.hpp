#pragma once

// Partial pivoting for a panel as wide as a TeamTile. One team factors it in narrow panels, with the steps of
// pivot_steps.hpp kept to its columns. The rest of the front then takes all its exchanges at once, tile by tile.

#include "backends/gpu/held_panel.hpp"
#include "backends/gpu/permutation.hpp"
#include "backends/gpu/tile_steps.hpp"

namespace trellis::detail::gpu {

template <class T, int Size, int Warps>
struct WidePanel {
  static constexpr int narrow_panels = Size / panel_width;

  /// Two rows of real numbers fill half of the registers that a thread of the largest team has.
  using Held = HeldPanel<T, Warps, (sizeof(T) <= 8 || Warps * warp_width <= 256 ? 2 : 1)>;

  /// For panels too tall for the registers. Only those of floats fit, and the last of a block if it has few columns.
  static constexpr int staged_values = 32 * 1024 / static_cast<int>(sizeof(T));

  union Shared {
    typename Held::Shared held;
    struct {
      T values[staged_values];
      Candidate candidates[Warps];
    } staged;
    struct {
      Triangle<T> lower;
      T stage[panel_width * stage_stride];
    } by_warp[narrow_panels - 1];
  };

  /// Factors the columns from `start` on, which are up to date. Returns the outcome so far to every thread.
  static TRELLIS_DEVICE Outcome factor(const Front<T>& front, int start, std::int64_t i, int* pivots, const Crew& crew,
                                       Shared& shared) {
    const int end = smaller(start + Size, front.n);
    TRELLIS_DEVICE_NO_UNROLL
    for (int first = start; first < end; first += panel_width) {
      const Panel panel{start, first, smaller(panel_width, end - first)};
      if (first > start) {
        update_panel(front, panel, crew, in_place(front, panel));
        sync_team();
      }
      const Outcome outcome = factor_narrow(front, panel, i, pivots, crew, shared);
      if (outcome.status != Status::ok) return outcome;
      sync_team();
      finish_rows(front, panel, end, pivots, crew, shared);
    }
    return {Status::ok, true};
  }

 private:
  static TRELLIS_DEVICE bool is_held(const Front<T>& front, const Panel& panel) {
    return front.n + front.m - panel.first <= Held::most_rows;
  }

  /// A warp exchanges the rows of each narrow panel, and finishes its tile of U if it has one.
  static TRELLIS_DEVICE void finish_rows(const Front<T>& front, const Panel& panel, int end, const int* pivots,
                                         const Crew& crew, Shared& shared) {
    static_assert(narrow_panels <= Warps);
    const int column = panel.sweep + crew.warp * panel_width;
    const Run run{false, column, smaller(panel_width, end - column)};
    if (column < end && (column != panel.first || is_held(front, panel)))
      Exchange(pivots, panel.first, panel.width, crew.lane)
          .apply<T, sizeof(T) <= 8 ? 16 : 8>(whole(front), column, column + run.size);
    sync_team();
    if (column > panel.first && column < end) {
      auto& own = shared.by_warp[crew.warp - 1];
      own.lower.fill_from_lower(in_place(front, panel).top, panel.width, crew.lane);
      finish_upper(front, panel, run, crew.lane, own.stage, own.lower);
    }
    sync_team();
  }

  static TRELLIS_DEVICE Outcome factor_narrow(const Front<T>& front, const Panel& panel, std::int64_t i, int* pivots,
                                              const Crew& crew, Shared& shared) {
    const int rows = front.n + front.m - panel.first;
    const Stacked<T> place = in_place(front, panel);
    if (is_held(front, panel)) return Held(crew, shared.held).factor(place, rows, panel, i, pivots);
    const Stacked<T> columns = staged_if_possible(front, panel, shared.staged.values, staged_values);
    copy_panel(columns, place, rows, panel.width, crew);
    const Outcome outcome = factor_panel(columns, rows, panel, i, pivots, crew, shared.staged.candidates);
    copy_panel(place, columns, rows, panel.width, crew);
    return outcome;
  }
};

/// The tile of U in the rows of the wide panel at `first` and in these columns, in a sweep that starts at `from`.
template <int Size, class T>
TRELLIS_DEVICE TileTask upper_task(const Front<T>& front, int from, int first, const Run& columns) {
  return {Finish::upper, {false, first, smaller(Size, front.n - first)}, columns, from, first};
}

}  // namespace trellis::detail::gpu
