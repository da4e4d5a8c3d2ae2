#pragma once

// Blocked LU of a front (see front.hpp) in Crout's order, a TeamTile at a time. A tile gets the updates of many earlier
// columns at once, in registers, and is finished before it is stored. Tiles of U are worked on as their transposes,
// so that they take the same code as those of L. Without pivots the steps also screen the columns for stability.

#include "backends/gpu/factor_tile.hpp"
#include "backends/gpu/front.hpp"

namespace trellis::detail::gpu {

/// What becomes of a tile once it is up to date.
enum class Finish : std::uint8_t { nothing, diagonal, lower, upper };

struct TileTask {
  Finish finish;
  Run rows;
  Run columns;
  int from;  ///< It gets the updates of columns [from, to) of L. All of L_i,i-1 is among them if `from` is negative.
  int to;
};

/// The tiles that a panel of Size columns finishes: first its diagonal, and then one of L and one of U in turn.
template <int Size>
struct PanelTasks {
  Run panel;
  Runs<Size> beyond;
  int from;

  template <class T>
  TRELLIS_DEVICE PanelTasks(const Front<T>& front, int first, int updates_from)
      : panel{false, first, smaller(Size, front.n - first)},
        beyond{first + panel.size, front.n, front.m},
        from(updates_from) {}

  TRELLIS_DEVICE int count() const { return 1 + 2 * beyond.count(); }

  TRELLIS_DEVICE TileTask diagonal() const { return {Finish::diagonal, panel, panel, from, panel.start}; }

  /// For an index from 1 on.
  TRELLIS_DEVICE TileTask beside(int index) const {
    const Run run = beyond[(index - 1) >> 1];
    const bool is_lower = (index & 1) != 0;
    return {is_lower ? Finish::lower : Finish::upper, is_lower ? run : panel, is_lower ? panel : run,
            run.past ? larger(from, 0) : from, panel.start};
  }
};

/// The tiles below and to the right of column `to`.
template <int Size>
struct TrailingTasks {
  Runs<Size> down;
  Runs<Size> across;
  int from;

  template <class T>
  TRELLIS_DEVICE TrailingTasks(const Front<T>& front, int updates_from, int to)
      : down{to, front.n, front.m}, across{to, front.n, front.right}, from(updates_from) {}

  TRELLIS_DEVICE int count() const { return down.count() * across.count(); }

  TRELLIS_DEVICE TileTask operator[](int index) const {
    return {Finish::nothing, down[index % down.count()], across[index / down.count()], from, down.first};
  }
};

template <class T, int Size>
class TileSteps {
 public:
  using Shared = typename TeamTile<T, Size>::Shared;

  TRELLIS_DEVICE TileSteps(const Front<T>& front, const Thread& thread, Shared& shared)
      : front_(front), thread_(thread), shared_(shared) {}

  /// A task for pivoted factors, or one that finishes nothing. `source` has the tile's present values.
  TRELLIS_DEVICE void run(const TileTask& task, const Block<const T>& source) const {
    FactorTile<T, Size> tile = updated(task, source);
    if (task.finish == Finish::nothing) return tile.store(place(task));
    tile.template solve<false>(triangle(task), true, place(task));
  }

  /// A task that finishes a tile without pivots. `diagonal()` is that block of A, and `u_sums` has the sums of the
  /// columns of |U| so far, from this block row's first unknown on.
  template <class Diagonal>
  TRELLIS_DEVICE void run(const TileTask& task, const Block<const T>& source, const Diagonal& diagonal,
                          RealOf<T>* const& u_sums, Verdict& verdict) const {
    FactorTile<T, Size> tile = updated(task, source);
    const bool continues = task.to > 0 || (!task.columns.past && front_.previous > 0);
    RealOf<T>* const sums = u_sums + first_column(front_, task.columns);
    if (task.finish == Finish::diagonal) {
      const int c = thread_.warp * warp_width + thread_.lane - Size;
      const bool has_column = c >= 0 && c < task.columns.size;
      const RealOf<T> earlier = has_column && continues ? sums[c] : 0;
      const T in_a = has_column ? diagonal()(task.to + c, task.to + c) : T{};
      const auto [seen, pivot] = tile.factor(place(task));
      if (has_column) verdict.screen_column(earlier + seen.sum, pivot, magnitude(in_a));
      verdict.screen_multipliers(c < 0 && seen.over_one != 0);
    } else {
      const bool is_upper = task.finish == Finish::upper;
      const int c = thread_.warp * fragment_rows + thread_.lane;
      const bool has_column = is_upper && thread_.lane < fragment_rows && c < task.columns.size;
      const RealOf<T> earlier = has_column && continues ? sums[c] : 0;
      const Screening<T> seen = tile.template solve<false>(triangle(task), is_upper, place(task));
      if (has_column) sums[c] = earlier + seen.sum;
      verdict.screen_multipliers(!is_upper && seen.over_one != 0);
    }
  }

 private:
  static TRELLIS_DEVICE Strided<T> oriented(const TileTask& task, const Columns<T>& matrix) {
    const bool flips = task.finish == Finish::upper;
    return {matrix.data, flips ? matrix.stride : 1, flips ? 1 : matrix.stride};
  }

  TRELLIS_DEVICE Strided<T> place(const TileTask& task) const {
    return oriented(task, rows_of(front_, task.rows).from(0, first_column(front_, task.columns)));
  }

  TRELLIS_DEVICE Strided<T> triangle(const TileTask& task) const {
    return oriented(task, front_.top().from(task.to, task.to));
  }

  TRELLIS_DEVICE FactorTile<T, Size> updated(const TileTask& task, const Block<const T>& source) const {
    const bool flips = task.finish == Finish::upper;
    FactorTile<T, Size> tile(flips ? task.columns.size : task.rows.size, flips ? task.rows.size : task.columns.size,
                             thread_.warp, thread_.lane, shared_);
    tile.load(Block<const T>{source.data, flips ? source.column_stride : source.row_stride,
                             flips ? source.row_stride : source.column_stride});
    // The rows of U that meet L_i,i-1 are in the block row before, and end where this one starts.
    TRELLIS_DEVICE_NO_UNROLL
    for (int from = task.from;; from = 0) {
      const bool is_before = from < 0;
      const Columns<T> l = rows_of(front_, task.rows).from(0, from);
      const Columns<T> u = is_before ? Columns<T>{front_.block_row, -from}.from(0, task.columns.start - front_.n)
                                     : front_.top().from(from, first_column(front_, task.columns));
      tile.subtract_product(oriented(task, flips ? u : l), oriented(task, flips ? l : u),
                            (is_before ? 0 : task.to) - from, !is_before && (flips || task.finish == Finish::lower));
      if (!is_before || (task.to == 0 && task.finish == Finish::diagonal)) break;
    }
    return tile;
  }

  const Front<T>& front_;
  const Thread& thread_;
  Shared& shared_;
};

}  // namespace trellis::detail::gpu
