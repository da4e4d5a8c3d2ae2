#pragma once

// Blocked LU of a front (see front.hpp), as steps that a crew runs with a synchronization after each.
//
// The n columns are taken in sweeps of `sweep_width`, and a sweep in panels of `panel_width`. Within a sweep the order
// is Crout's: a panel's tiles get all the updates of the sweep's earlier panels at once, in registers, just before they
// are finished, so each is read and written once. What is left of the front is updated after the sweep.

#include "backends/gpu/front.hpp"
#include "backends/gpu/triangle.hpp"

namespace trellis::detail::gpu {

/// Deep enough that the trailing update is bound by arithmetic, and shallow enough that a panel's updates stay short.
inline constexpr int sweep_width = 128;

struct Panel {
  int sweep;  ///< The first column of its sweep.
  int first;
  int width;

  TRELLIS_DEVICE Run run() const { return {false, first, width}; }
  TRELLIS_DEVICE int end() const { return first + width; }
};

template <class T>
using PanelTile = Tile<T, panel_width, panel_width>;

/// Subtracts the contributions of columns [from, to) of L from a tile.
template <class T, int Height, int Width>
TRELLIS_DEVICE void update(Tile<T, Height, Width>& tile, const Front<T>& front, const Run& rows, const Run& columns,
                           int from, int to) {
  tile.subtract_product(rows_of(front, rows).from(0, from), front.top().from(from, first_column(front, columns)),
                        to - from);
}

/// By one warp: factors the panel's diagonal tile, and leaves its triangles for `finish_strips`.
template <class T>
TRELLIS_DEVICE void factor_diagonal(const Front<T>& front, const Panel& panel, int lane, T* stage,
                                    Triangles<T>& triangles) {
  const Columns<T> place = front.top().from(panel.first, panel.first);
  PanelTile<T> tile(panel.width, panel.width, lane);
  tile.load(place);
  update(tile, front, panel.run(), panel.run(), panel.sweep, panel.first);
  tile.store(RowPerLane<T>{stage});
  sync_warp();
  factor_tile(RowPerLane<T>{stage}, panel.width, lane, triangles, place);
}

/// By one warp: finishes the tile of U in the panel's rows and the columns `run`. With `WithLower`, the other half of
/// the warp finishes the tile of L opposite.
template <bool WithLower, class T>
TRELLIS_DEVICE void finish_tiles(const Front<T>& front, const FrontSource<T>& source, const Panel& panel,
                                 const Run& run, int lane, T* stage, const Triangles<T>& triangles) {
  const RowPerLane<T> lower_stage{stage};
  const ColumnPerLane<T> upper_stage{stage + panel_width * stage_stride};
  PanelTile<T> lower(run.size, panel.width, lane);
  PanelTile<T> upper(panel.width, run.size, lane);
  if constexpr (WithLower) lower.load(source(front, run, panel.run()));
  upper.load(source(front, panel.run(), run));
  if constexpr (WithLower) {
    update(lower, front, run, panel.run(), panel.sweep, panel.first);
    lower.store(lower_stage);
  }
  update(upper, front, panel.run(), run, panel.sweep, panel.first);
  upper.store(upper_stage);
  sync_warp();

  const int half = lane / panel_width;
  if ((half == 1 || (WithLower && half == 0)) && lane % panel_width < run.size) {
    substitute(triangles.of[half], panel.width, stage + lane * stage_stride);
  }
  sync_warp();

  if constexpr (WithLower) {
    lower.load(lower_stage);
    lower.store(rows_of(front, run).from(0, panel.first));
  }
  upper.load(upper_stage);
  upper.store(front.top().from(panel.first, first_column(front, run)));
}

/// Finishes the panel's columns of L and rows of U beyond the diagonal tile. `stage` is the warp's own.
template <class T>
TRELLIS_DEVICE void finish_strips(const Front<T>& front, const FrontSource<T>& source, const Panel& panel,
                                  const Crew& crew, T* stage, const Triangles<T>& triangles) {
  const Runs<panel_width> runs{panel.end(), front.n, front.m};
  for (int t = crew.warp; t < runs.count(); t += crew.warps) {
    finish_tiles<true>(front, source, panel, runs[t], crew.lane, stage, triangles);
  }
}

/// Applies the sweep of columns [from, to) to all that lies below and to the right of it.
template <int Height, int Width, class T>
TRELLIS_DEVICE void update_trailing(const Front<T>& front, const FrontSource<T>& source, int from, int to,
                                    const Crew& crew) {
  const Runs<Height> down{to, front.n, front.m};
  const Runs<Width> across{to, front.n, front.right};
  const int height = down.count();
  for (int t = crew.warp; t < height * across.count(); t += crew.warps) {
    const Run rows = down[t % height];
    const Run columns = across[t / height];
    Tile<T, Height, Width> tile(rows.size, columns.size, crew.lane);
    tile.load(source(front, rows, columns));
    update(tile, front, rows, columns, from, to);
    tile.store(rows_of(front, rows).from(0, first_column(front, columns)));
  }
}

}  // namespace trellis::detail::gpu
