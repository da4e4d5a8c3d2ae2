#pragma once

// Writes the blocks of a matrix, and nothing else in the arrays that it may wrap.

#include <algorithm>

#include "runtime/by_unknown.hpp"
#include "storage/copy_tiles.hpp"
#include "storage/packed.hpp"

namespace trellis::detail {

template <class T>
struct CopyBlocks {
  MatrixAccess<T> to;
  MatrixAccess<T> from;
  bool fills;  ///< With `value`; `from` is then not read.
  T value;

  /// For a device: some rows of a block row.
  TRELLIS_INLINE void operator()(const Geometry& geometry, const Stretch& at, std::int64_t /*column*/) const {
    for (int side = -1; side <= 1; ++side) {
      const int columns = geometry.size(at.s, geometry.neighbour(at.s, at.i, side));
      if (columns > 0) copy_rows(to.beside(at.s, at.i, side), from.beside(at.s, at.i, side), at.first, at.end, columns);
    }
  }

  TRELLIS_INLINE void copy_rows(const Block<const T>& target, const Block<const T>& source, int first, int end,
                                int columns) const {
    for (int c = 0; c < columns; ++c) {
      for (int r = first; r < end; ++r) writable(target)(r, c) = fills ? value : source(r, c);
    }
  }
};

/// For blocks of one size on the host, which are evenly spaced within a system. An item is a run of block rows.
template <class T>
struct CopyRuns {
  CopyBlocks<T> blocks;
  std::int64_t run;

  TRELLIS_INLINE void operator()(std::int64_t item) const {
    const Geometry& geometry = blocks.to.geometry;
    const std::int64_t all = count_block_rows(geometry);
    std::int64_t left = run < all - item * run ? run : all - item * run;
    for (Place at = place_of_block_row(geometry, item * run); left > 0; at = {at.s + 1, 0, 0}) {
      const std::int64_t rows = geometry.rows(at.s);
      const std::int64_t end = at.i + left < rows ? at.i + left : rows;
      const std::int64_t open = geometry.periodic ? 0 : 1;
      copy_band(blocks.to.below, blocks.from.below, at.s, (at.i == 0 ? open : at.i) - 1, end - 1);
      copy_band(blocks.to.on, blocks.from.on, at.s, at.i, end);
      copy_band(blocks.to.above, blocks.from.above, at.s, at.i, end == rows ? end - open : end);
      left -= end - at.i;
    }
  }

 private:
  TRELLIS_INLINE void copy_band(const Band<T>& to, const Band<T>& from, std::int64_t s, std::int64_t first,
                                std::int64_t end) const {
    if (first >= end) return;
    const int n = blocks.to.geometry.common_size();
    Block<const T> target = to.block(s, first, n, n);
    Block<const T> source = from.block(s, first, n, n);
    const std::int64_t size = std::int64_t{n} * n;
    const std::int64_t to_step = to.offset.step;
    const std::int64_t from_step = from.offset.step;
    const bool alike =
        n == 1 || (target.row_stride == source.row_stride && target.column_stride == source.column_stride &&
                   target.row_stride * target.column_stride == n && target.row_stride + target.column_stride == n + 1);
    T* const values = writable(target).data;
    if (!blocks.fills && alike && to_step == size && from_step == size) {
      for (std::int64_t e = 0; e < (end - first) * size; ++e) values[e] = source.data[e];
    } else if (!blocks.fills && n == 1) {
      for (std::int64_t j = 0; j < end - first; ++j) values[j * to_step] = source.data[j * from_step];
    } else {
      for (std::int64_t j = first; j < end; ++j, target.data += to_step, source.data += from_step)
        blocks.copy_rows(target, source, 0, n, n);
    }
  }
};

/// The two have one structure, and share no element.
template <class T>
void copy_blocks(const Instance& on, const char* label, const Geometries& geometries, const CopyBlocks<T>& blocks) {
  const Geometry& geometry = blocks.to.geometry;
  if (!blocks.fills && copy_in_tiles<T>(on, label, {blocks.to, blocks.from})) return;
  if (on.is_device() || !geometry.has_common_size() || geometry.common_size() == 0)
    return for_each_stretch(on, label, geometry, geometries.unknowns(), 1, blocks);
  constexpr std::int64_t entries_in_a_run = 4096;  // enough to pay for finding them
  const std::int64_t n = geometry.common_size();
  const std::int64_t run = std::max<std::int64_t>(entries_in_a_run / (n * n), 1);
  for_each(on, label, (geometries.block_rows() + run - 1) / run, CopyRuns<T>{blocks, run});
}

}  // namespace trellis::detail
