#pragma once

// The steps of a blocked LU of a front (see front.hpp) in which a warp has a Tile to itself.
//
// Columns are taken in panels of `panel_width`, and the order is Crout's: a panel's tiles get all the updates of the
// earlier panels of their sweep at once, in registers, just before they are finished.

#include "backends/gpu/front.hpp"
#include "backends/gpu/triangle.hpp"

namespace trellis::detail::gpu {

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

/// By one warp: finishes the tile of U in the panel's rows and the columns `run`. `lower` is the panel's L transposed.
template <class T>
TRELLIS_DEVICE void finish_upper(const Front<T>& front, const Panel& panel, const Run& run, int lane, T* stage,
                                 const Triangle<T>& lower) {
  const Columns<T> place = front.top().from(panel.first, first_column(front, run));
  PanelTile<T> tile(panel.width, run.size, lane);
  tile.load(place);
  update(tile, front, panel.run(), run, panel.sweep, panel.first);
  tile.store(ColumnPerLane<T>{stage});
  sync_warp();
  if (lane < run.size) substitute(lower, panel.width, stage + lane * stage_stride);
  sync_warp();
  tile.load(ColumnPerLane<T>{stage});
  tile.store(place);
  sync_warp();
}

/// Applies all n columns to the bottom right of the front.
template <class T>
TRELLIS_DEVICE void update_trailing(const Front<T>& front, const Crew& crew) {
  const Runs<2 * panel_width> down{front.n, front.n, front.m};
  const Runs<panel_width> across{front.n, front.n, front.right};
  const int height = down.count();
  for (int t = crew.warp; t < height * across.count(); t += crew.warps) {
    const Run rows = down[t % height];
    const Run columns = across[t / height];
    const Columns<T> place = rows_of(front, rows).from(0, first_column(front, columns));
    Tile<T, 2 * panel_width, panel_width> tile(rows.size, columns.size, crew.lane);
    tile.load(place);
    update(tile, front, rows, columns, 0, front.n);
    tile.store(place);
  }
}

}  // namespace trellis::detail::gpu
