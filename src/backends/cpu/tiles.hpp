#pragma once

// Dense operations of any size for the panels family. They work on lines of adjacent values, which may be the
// rows or the columns of a matrix, so one register-tiled product serves L, U, Schur complements and right-hand sides
// alike.

#include <algorithm>
#include <limits>

#include "backends/cpu/simd.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {

template <class T>
struct Lines {
  T* data = nullptr;
  Index stride = 0;

  TRELLIS_INLINE T* operator[](Index line) const { return data + line * stride; }
  TRELLIS_INLINE Lines from(Index line, Index offset) const { return {data + line * stride + offset, stride}; }
  TRELLIS_INLINE Block<T> as_rows() const { return {data, stride, 1}; }
  TRELLIS_INLINE Block<T> as_columns() const { return {data, 1, stride}; }
  TRELLIS_INLINE operator Lines<const T>() const
    requires(!std::is_const_v<T>)
  {
    return {data, stride};
  }
};

/// A tile is `tile_lines` lines of `tile_vectors` vectors: with their operands they fill sixteen registers.
inline constexpr int tile_lines = 4;
template <class T>
inline constexpr int tile_vectors = is_complex<T> ? 2 : 3;
template <class T>
inline constexpr Index tile_length = Index{tile_vectors<T>} * width<T>;

/// Pivots are taken in groups of whole tiles and whole vectors.
template <class T>
inline constexpr int group_size = std::max(tile_lines, width<T>);

/// Columns that are copied into rows and worked on together: whole tiles at every vector width.
inline constexpr Index chunk_columns = 48;

/// An odd number of cache lines, so that successive lines do not compete for the same sets of the cache.
template <class T>
constexpr Index padded_stride(Index length) {
  constexpr Index per_line = cache_line_bytes / bytes_of<T>;
  return (divide_up(length, per_line) | 1) * per_line;
}

template <class T>
TRELLIS_INLINE void swap_lines(T* a, T* b, Index length) {
  for (Index v = 0; v < length; v += width<T>) {
    const Vector<T> kept = load(a + v);
    store(a + v, load(b + v));
    store(b + v, kept);
  }
}

template <class T>
TRELLIS_INLINE void transpose_square(Lines<const T> from, Lines<T> to) {
  Array<Vector<T>, width<T>> square;
  TRELLIS_UNROLL
  for (int j = 0; j < width<T>; ++j) square[j] = load(from[j]);
  transpose<T>(square);
  TRELLIS_UNROLL
  for (int j = 0; j < width<T>; ++j) store(to[j], square[j]);
}

/// Prefetches the next step's blocks of A, and the place for this step's factors, a few cache lines for each tile. The
/// tiles of a step cover four blocks, so at these rates they just outrun three blocks in and three out.
struct StepPrefetcher {
  static constexpr Index band_lines = 2;
  static constexpr Index factor_lines = 5;

  const void* bands[3] = {};
  const void* factors = nullptr;
  Index tiles = 0;
  Index most_tiles = std::numeric_limits<Index>::max();

  TRELLIS_INLINE void advance() {
    if (tiles == most_tiles) return;
    const Index done = tiles * cache_line_bytes;
    TRELLIS_UNROLL
    for (const void* band : bands) {
      TRELLIS_UNROLL
      for (Index line = 0; line < band_lines; ++line)
        prefetch<Cache::second>(band, done * band_lines + line * cache_line_bytes);
    }
    TRELLIS_UNROLL
    for (Index line = 0; line < factor_lines; ++line)
      prefetch<Cache::second>(factors, done * factor_lines + line * cache_line_bytes);
    ++tiles;
  }
};

template <class T>
struct Tiles {
  /// Touches nothing outside either block. `From` is T or const T.
  template <class From>
  static TRELLIS_INLINE void copy(const Block<From>& from, const Block<T>& to, Index rows, Index columns) {
    if (from.row_stride == 1 && rows >= width<T>) {
      const Lines<const T> lines{from.data, from.column_stride};
      if (to.row_stride == 1) return copy_lines(lines, {to.data, to.column_stride}, columns, rows);
      if (to.column_stride == 1 && columns >= width<T>)
        return transpose_lines(lines, {to.data, to.row_stride}, columns, rows);
    } else if (from.column_stride == 1 && columns >= width<T>) {
      const Lines<const T> lines{from.data, from.row_stride};
      if (to.column_stride == 1) return copy_lines(lines, {to.data, to.row_stride}, rows, columns);
      if (to.row_stride == 1 && rows >= width<T>)
        return transpose_lines(lines, {to.data, to.column_stride}, rows, columns);
    }
    copy_values({from.data, from.row_stride, from.column_stride}, to, rows, columns);
  }

  /// out[j] -= sum of weights[k][j] * in[k] over k < depth, for j < count. The lines of `out` and `in` are padded from
  /// `length` to whole vectors.
  static void subtract(Lines<T> out, Index count, Index length, Lines<const T> in, Lines<const T> weights, Index depth,
                       StepPrefetcher* prefetcher = nullptr);

  /// `subtract` for an `out` that is neither padded nor in cache. The lines of `strip` are `tile_length` apart, which
  /// `length` does not exceed, and those of `chunk` are `chunk_columns` apart.
  static void subtract_strip(Lines<T> out, Index count, Index length, const T* strip, const T* chunk, Index depth,
                             StepPrefetcher* prefetcher);

  /// x[j] -= sum of L[k][j] * x[k] over k < j, for j = first .. end - 1 in turn. The lines of x are padded.
  static void solve_lower(Lines<T> x, Index first, Index end, Index length, Lines<const T> L,
                          StepPrefetcher* prefetcher = nullptr);

  /// The forms of `copy` for lines of at least one vector. Lines are copied in ascending order.
  static void copy_lines(Lines<const T> from, Lines<T> to, Index count, Index length);
  static void transpose_lines(Lines<const T> from, Lines<T> to, Index count, Index length);

 private:
  static void copy_values(const Block<const T>& from, const Block<T>& to, Index rows, Index columns);
};

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
