#pragma once

// The strips of team_solve.hpp for many right-hand sides: the product is a tile in registers, whose depth the crew's
// warps share, and the first warp substitutes with a lane for each column.

#include "backends/gpu/team_solve.hpp"

namespace trellis::detail::gpu {

template <class T, bool Pivoted>
struct TileStrips {
  static constexpr int warps = 4;
  static constexpr int resident_teams = sizeof(T) <= 8 ? 4 : 2;
  static constexpr int columns = 2 * panel_width;
  static constexpr int height = panel_width;
  struct Shared {
    Triangle<T> triangles[warps];
    T stages[warps][stage_values];
  };

  Crew crew;
  int live_columns;
  Shared& shared;
  int warp_in_team;

  TRELLIS_DEVICE int count() const { return live_columns; }

  template <Side S, class Input, class Output>
  TRELLIS_DEVICE void solve(Columns<T> lu, const Strip& strip, const Input& input, const Output& x) const {
    // Back substitution is forward substitution on the rows in reverse.
    constexpr int direction = S == Side::upper ? -1 : 1;
    const int origin = S == Side::upper ? strip.rows - 1 : 0;
    const Staged<T, direction, stage_stride> stage{shared.stages[warp_in_team] + origin};

    Tile<T, height, columns> tile(strip.rows, live_columns, crew.lane);
    if (crew.warp == 0) {
      tile.load(input.from(strip.first, 0));
      load_triangle<S>(lu.from(strip.first + origin, strip.first + origin), strip.rows);
    }
    const int share = pieces(pieces(strip.to - strip.from, crew.warps), 4) * 4;
    const int from = strip.from + crew.warp * share;
    tile.subtract_product(lu.from(strip.first, from), x.from(from, 0), smaller(share, strip.to - from));
    tile.store(stage);
    crew.sync();
    if (crew.warp == 0) {
      finish_columns<S>(strip.rows);
      tile.load(stage);
      tile.store(x.from(strip.first, 0));
    }
    crew.sync();
  }

  template <Side S>
  TRELLIS_DEVICE void load_triangle(Columns<T> corner, int rows) const {
    Triangle<T>& triangle = shared.triangles[warp_in_team];
    if constexpr (S == Side::lower) triangle.fill_from_lower(corner, rows, crew.lane);
    if constexpr (S == Side::upper) triangle.fill(rows, crew.lane, [&](int k, int j) { return corner(-j, -k); });
  }

  template <Side S>
  TRELLIS_DEVICE void finish_columns(int rows) const {
    Triangle<T>& triangle = shared.triangles[warp_in_team];
    bool safe = true;
    if constexpr (S == Side::upper) {
      if constexpr (Pivoted)
        safe = ballot(crew.lane < rows && !has_safe_reciprocal(triangle(crew.lane, crew.lane))) == 0;
      if (safe) triangle.invert_diagonal(rows, crew.lane);
      sync_warp();
    }
    if (crew.lane < live_columns) {
      T* column = shared.stages[warp_in_team] + crew.lane * stage_stride;
      for (int w = 1; w < crew.warps; ++w) {
        for (int r = 0; r < rows; ++r) column[r] = column[r] + shared.stages[w][crew.lane * stage_stride + r];
      }
      if (!safe) {
        substitute_by_division(triangle, rows, column);
      } else if constexpr (S != Side::none) {
        substitute(triangle, rows, column);
      }
    }
    sync_warp();
  }
};

}  // namespace trellis::detail::gpu
