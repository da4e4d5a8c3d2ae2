#include "backends/cpu/tiles.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {
namespace {

/// One tile of `subtract`. With `triangle`, its lines then go on to act on each other, as in `solve_lower`.
template <int Count, int Vectors, class T>
TRELLIS_INLINE void subtract_tile(Lines<T> out, Lines<const T> in, Lines<const T> weights, Index depth, bool triangle) {
  const auto for_each = [](const auto& body) TRELLIS_INLINE_LAMBDA {
    TRELLIS_UNROLL
    for (int j = 0; j < Count; ++j) {
      TRELLIS_UNROLL
      for (int v = 0; v < Vectors; ++v) body(j, v);
    }
  };
  // Summing from zero keeps the rounding of small products away from a dominant entry, and gives `out` time to arrive.
  Array<Array<Vector<T>, Vectors>, Count> tile;
  for_each([&](int j, int v) TRELLIS_INLINE_LAMBDA { tile[j][v] = Vector<T>{}; });
  const T* line = in.data;
  const T* weight = weights.data;
  _Pragma("GCC unroll 2") for (Index k = 0; k < depth; ++k, line += in.stride, weight += weights.stride) {
    for_each([&](int j, int v) TRELLIS_INLINE_LAMBDA {
      tile[j][v] = minus_scaled(tile[j][v], load(line + v * width<T>), weight[j]);
    });
  }
  for_each([&](int j, int v) TRELLIS_INLINE_LAMBDA { tile[j][v] += load(out[j] + v * width<T>); });
  if (triangle) {
    for_each([&](int j, int v) TRELLIS_INLINE_LAMBDA {
      TRELLIS_UNROLL
      for (int k = 0; k < j; ++k) tile[j][v] = minus_scaled(tile[j][v], tile[k][v], weight[k * weights.stride + j]);
    });
  }
  for_each([&](int j, int v) TRELLIS_INLINE_LAMBDA { store(out[j] + v * width<T>, tile[j][v]); });
}

template <int Count, class T>
__attribute__((noinline)) void subtract_tiles(Lines<T> out, Lines<const T> in, Index length, Index depth,
                                              const Lines<const T>& weights, bool triangle,
                                              StepPrefetcher* prefetcher) {
  for (Index left = divide_up(length, width<T>); left > 0;) {
    // A tile of one vector has too few sums to hide their latency, so four vectors go as two and two.
    const Index vectors = left == 4 ? 2 : std::min<Index>(left, tile_vectors<T>);
    if (prefetcher != nullptr) prefetcher->advance();
    with_fixed<tile_vectors<T>>(vectors, [&]<int Vectors>(Fixed<Vectors>) TRELLIS_INLINE_LAMBDA {
      subtract_tile<Count, Vectors>(out, in, weights, depth, triangle);
    });
    out.data += vectors * width<T>;
    in.data += vectors * width<T>;
    left -= vectors;
  }
}

template <class T>
TRELLIS_INLINE Block<T> transposed(Block<T> block) {
  return {block.data, block.column_stride, block.row_stride};
}

}  // namespace

template <class T>
void Tiles<T>::copy_lines(Lines<const T> from, Lines<T> to, Index count, Index length) {
  const Index last = length - width<T>;
  for (Index j = 0; j < count; ++j) {
    for (Index v = 0; v < last; v += width<T>) store(to[j] + v, load(from[j] + v));
    store(to[j] + last, load(from[j] + last));
  }
}

template <class T>
void Tiles<T>::transpose_lines(Lines<const T> from, Lines<T> to, Index count, Index length) {
  // In each direction the last square may overlap the one before.
  const Index last_line = count - width<T>;
  const Index last = length - width<T>;
  for (Index start = 0; start < count; start += width<T>) {
    const Index j = std::min(start, last_line);
    const Lines<const T> source = from.from(j, 0);
    const Lines<T> target = to.from(0, j);
    for (Index v = 0; v < last; v += width<T>) transpose_square<T>(source.from(0, v), target.from(v, 0));
    transpose_square<T>(source.from(0, last), target.from(last, 0));
  }
}

template <class T>
void Tiles<T>::copy_values(const Block<const T>& from, const Block<T>& to, Index rows, Index columns) {
  // The short side is unrolled, which leaves most small blocks with a single loop.
  const Block<const T> source = rows <= columns ? from : transposed(from);
  const Block<T> target = rows <= columns ? to : transposed(to);
  const Index short_side = std::min(rows, columns);
  const Index long_side = std::max(rows, columns);
  for (Index first = 0; first < short_side; first += tile_lines) {
    with_fixed<tile_lines>(short_side - first, [&]<int Count>(Fixed<Count>) TRELLIS_INLINE_LAMBDA {
      for (Index c = 0; c < long_side; ++c) {
        TRELLIS_UNROLL
        for (int r = 0; r < Count; ++r) target(first + r, c) = source(first + r, c);
      }
    });
  }
}

template <class T>
void Tiles<T>::subtract(Lines<T> out, Index count, Index length, Lines<const T> in, Lines<const T> weights, Index depth,
                        StepPrefetcher* prefetcher) {
  if (depth == 0) return;
  for (Index j = 0; j < count; j += tile_lines) {
    with_fixed<tile_lines>(count - j, [&]<int Count>(Fixed<Count>) TRELLIS_INLINE_LAMBDA {
      subtract_tiles<Count>(out.from(j, 0), in, length, depth, weights.from(0, j), false, prefetcher);
    });
  }
}

template <class T>
void Tiles<T>::subtract_strip(Lines<T> out, Index count, Index length, const T* strip, const T* chunk, Index depth,
                              StepPrefetcher* prefetcher) {
  constexpr Index full = tile_length<T>;
  const Lines<const T> in{strip, full};
  const Lines<const T> weights{chunk, chunk_columns};
  for (Index j = 0; j < count; j += tile_lines) {
    const Index lines = std::min<Index>(tile_lines, count - j);
    for (Index line = j; line < j + tile_lines; ++line) {
      for (Index byte = 0; byte < full * bytes_of<T> + cache_line_bytes; byte += cache_line_bytes)
        prefetch(out.data, line * out.stride * bytes_of<T> + byte);
    }
    if (lines == tile_lines && length == full) {
      if (prefetcher != nullptr) prefetcher->advance();
      subtract_tile<tile_lines, tile_vectors<T>>(out.from(j, 0), in, weights.from(0, j), depth, false);
    } else if (length % width<T> == 0) {
      subtract(out.from(j, 0), lines, length, in, weights.from(0, j), depth);
    } else {
      alignas(vector_bytes) Array<T, tile_lines * full> edge = {};
      const Lines<T> padded{edge, full};
      copy(out.from(j, 0).as_rows(), padded.as_rows(), lines, length);
      subtract(padded, lines, length, in, weights.from(0, j), depth);
      copy(padded.as_rows(), out.from(j, 0).as_rows(), lines, length);
    }
  }
}

template <class T>
void Tiles<T>::solve_lower(Lines<T> x, Index first, Index end, Index length, Lines<const T> L,
                           StepPrefetcher* prefetcher) {
  for (Index j = first; j < end; j += tile_lines) {
    with_fixed<tile_lines>(end - j, [&]<int Count>(Fixed<Count>) TRELLIS_INLINE_LAMBDA {
      subtract_tiles<Count, T>(x.from(j, 0), x, length, j, L.from(0, j), true, prefetcher);
    });
  }
}

TRELLIS_INSTANTIATE(struct Tiles)

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
