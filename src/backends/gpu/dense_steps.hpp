#pragma once

// The dense steps of portable/steps.hpp for a team, in place in global memory and a TeamTile at a time. A tile cannot
// conjugate its right operand, so there the whole step is conjugated instead.

#include "backends/gpu/cholesky_tile.hpp"
#include "backends/gpu/crew_steps.hpp"

namespace trellis::detail::gpu {

template <class T, int Size>
class DenseSteps : public CrewSteps<T> {
  using Tile = CholeskyTile<T, Size>;
  using CrewSteps<T>::crew_;

 public:
  static constexpr int warps = Tile::warps;
  using Shared = typename Tile::Shared;

  TRELLIS_DEVICE DenseSteps(const Thread& thread, Shared& shared)
      : CrewSteps<T>({thread.warp, warps, thread.lane}), shared_(&shared) {}

  TRELLIS_DEVICE void copy(const Block<T>& to, const Input<T>& from, int rows, int columns) const {
    subtract(to, from, {}, {}, {rows, columns, 0});
  }

  TRELLIS_DEVICE void subtract(const Block<T>& out, const Input<T>& from, const Input<T>& left, const Input<T>& right,
                               const Extents& extents) const {
    subtract_tiles(crew_.warp, crew_.lane, shared_, out, from, left, right, extents);
  }

  TRELLIS_DEVICE void divide(const Block<T>& X, const Input<T>& triangle, portable::Divisor kind, int rows,
                             int n) const {
    if (rows == 0 || n == 0) return;
    divide_tiles(crew_.warp, crew_.lane, shared_, is_lower(kind) ? reversed_columns(X, n) : X,
                 is_lower(kind) ? triangle.reversed(n) : triangle, kind, rows, 0, n);
  }

  TRELLIS_DEVICE void factor(const CholeskyPanel<T>& panel) const {
    const Block<T> L = panel.diagonal();
    TRELLIS_DEVICE_NO_UNROLL
    for (int first = 0; first < panel.n; first += Size) {
      const int end = smaller(first + Size, panel.n);
      factor_tile(crew_.warp, crew_.lane, shared_, L.from(first, 0), first, end - first);
      divide_tiles(crew_.warp, crew_.lane, shared_, L.from(end, 0), adjoint_of(L), portable::Divisor::upper,
                   panel.rows() - end, first, end);
    }
  }

 private:
  /// What a tile reads, or its conjugate. A real one has no flag to test.
  static TRELLIS_DEVICE auto operand(const Input<T>& block, bool conjugates) {
    if constexpr (is_complex<T>) {
      return Input<T>(block.stored(), block.is_conjugated != conjugates);
    } else {
      return block.stored();
    }
  }

  // These are called and not inlined, since the warps of many teams would push a longer kernel out of the cache.

  static TRELLIS_DEVICE_CALL void subtract_tiles(int warp, int lane, Shared* shared, Block<T> out, Input<T> from,
                                                 Input<T> left, Input<T> right, Extents extents) {
    const bool flips = is_complex<T> && right.is_conjugated;
    TRELLIS_DEVICE_NO_UNROLL
    for (int c = 0; c < extents.columns; c += Size) {
      TRELLIS_DEVICE_NO_UNROLL
      for (int r = extents.is_lower ? c : 0; r < extents.rows; r += Size) {
        Tile tile(smaller(extents.rows - r, Size), smaller(extents.columns - c, Size), warp, lane, in_shared(shared));
        from.data != nullptr ? tile.load(operand(from, flips).from(r, c)) : tile.clear();
        if (extents.depth > 0)
          tile.subtract_product(operand(left, flips).from(r, 0), right.stored().from(0, c), extents.depth, false);
        if (flips) tile.conjugate_all();
        tile.store(out.from(r, c));
      }
    }
    sync_team();
  }

  /// Columns [first, end) of the quotient, given those before.
  static TRELLIS_DEVICE_CALL void divide_tiles(int warp, int lane, Shared* shared, Block<T> X, Input<T> U,
                                               portable::Divisor kind, int rows, int first, int end) {
    const bool flips = is_complex<T> && U.is_conjugated;
    TRELLIS_DEVICE_NO_UNROLL
    for (int r = 0; r < rows; r += Size) {
      const int zeros = kind == portable::Divisor::upper_of_upper ? r : 0;
      TRELLIS_DEVICE_NO_UNROLL
      for (int c = larger(first, zeros); c < end; c += Size) {
        Tile tile(smaller(rows - r, Size), smaller(end - c, Size), warp, lane, in_shared(shared));
        tile.load(operand(X, flips).from(r, c));
        tile.subtract_product(operand(X, flips).from(r, zeros), U.stored().from(zeros, c), c - zeros, true);
        tile.template solve<true>(U.stored().from(c, c), kind == portable::Divisor::unit_lower, X.from(r, c));
        if (!flips) continue;
        tile.load(operand(X, true).from(r, c));
        tile.store(X.from(r, c));
      }
    }
    sync_team();
  }

  /// The square of `rows` that starts at column `first`.
  static TRELLIS_DEVICE_CALL void factor_tile(int warp, int lane, Shared* shared, Block<T> rows, int first, int size) {
    Tile tile(size, size, warp, lane, in_shared(shared));
    tile.load(operand(rows, true).from(0, first));
    if (first > 0) tile.subtract_product(operand(rows, true), transpose_of(rows), first, false);
    tile.conjugate_all();
    tile.factor(rows.from(0, first));
    sync_team();
  }

  Shared* shared_;
};

}  // namespace trellis::detail::gpu
