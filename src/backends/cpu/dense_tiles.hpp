#pragma once

// The register tiles of the dense steps: out = from - left right for a few vectors of rows, and on request the division
// by an upper triangle. An entry of `right` is a scalar, or in packs a vector.

#include "backends/cpu/tiles.hpp"
#include "storage/input.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {

/// Asks for some ranges of memory, a few cache lines for each tile.
class Expected {
 public:
  void add(const void* first, Index bytes) {
    if (count_ == most) advance_range();
    ranges_[(first_ + count_++) % most] = {first, 0, bytes};
  }

  TRELLIS_INLINE void fetch(Index bytes) {
    if (count_ == 0) return;
    Range& range = ranges_[first_];
    for (Index byte = 0; byte < bytes; byte += cache_line_bytes)
      prefetch<Cache::second>(range.first, range.done + byte);
    range.done += round_up(bytes, cache_line_bytes);
    if (range.done >= range.bytes) advance_range();
  }

 private:
  /// Those of one step. Older ones would come too late.
  static constexpr unsigned most = 4;

  struct Range {
    const void* first;
    Index done;
    Index bytes;
  };

  void advance_range() {
    first_ = (first_ + 1) % most;
    --count_;
  }

  Array<Range, most> ranges_;
  unsigned first_ = 0;
  unsigned count_ = 0;
};

/// Some rows of a product, with each column a line. Its vectors are `step` apart, but the last starts at `last`, where
/// it may overlap the one before.
template <class T, class Weight>
struct RowTiles {
  Lines<T> out;
  Lines<const T> from;
  Lines<const T> left;
  Input<Weight> right;
  Index columns = 0;
  Index depth = 0;
  /// To divide, these are the reciprocals of the diagonal of `right`. `left` is then `out`, and there is no `depth`.
  const Weight* inverses = nullptr;
  Index step = width<T>;
  Index last = 0;

  /// For up to `tile_length` rows, and at least one vector.
  TRELLIS_INLINE void run_rows(Index rows, Expected& expected) {
    last = rows - width<T>;
    run(divide_up(rows, width<T>), expected);
  }

  void run(Index vectors, Expected& expected) const {
    with_fixed<tile_vectors<T>>(vectors, [&]<int Vectors>(Fixed<Vectors>) TRELLIS_INLINE_LAMBDA {
      for (Index j = 0; j < columns; j += tile_lines) {
        // The tiles of a step write about as much as it reads from memory, and as much again is fetched to be written.
        expected.fetch(Index{2} * tile_lines * Vectors * vector_bytes);
        with_fixed<tile_lines>(columns - j,
                               [&]<int Count>(Fixed<Count>) TRELLIS_INLINE_LAMBDA { tile<Count, Vectors>(j); });
      }
    });
  }

 private:
  using V = Vector<T>;

  /// c - v a, or with the conjugate of a if `sign` is negative.
  static TRELLIS_INLINE V minus_weighted(V c, V v, const Weight& a, [[maybe_unused]] RealOf<T> sign) {
    if constexpr (is_complex<T>) {
      return c - v * a.re - quarter_turn(v) * sign * a.im;
    } else {
      return c - v * a;
    }
  }

  template <int Count, int Vectors>
  TRELLIS_INLINE void tile(Index first) const {
    const auto each = [&](const auto& body) TRELLIS_INLINE_LAMBDA {
      TRELLIS_UNROLL
      for (int j = 0; j < Count; ++j) {
        TRELLIS_UNROLL
        for (int v = 0; v < Vectors; ++v) body(j, v, v == 0 ? 0 : v + 1 < Vectors ? v * step : last);
      }
    };
    const RealOf<T> sign = right.is_conjugated ? -1 : 1;
    const Index across = right.column_stride;
    const Index down = right.row_stride;
    Array<Array<V, Vectors>, Count> sums;
    each([&](int j, int v, Index) TRELLIS_INLINE_LAMBDA { sums[j][v] = V{}; });
    const T* line = left.data;
    const Weight* weights = right.from(0, first).data;
    TRELLIS_NO_UNROLL
    for (Index k = inverses != nullptr ? first : depth; k > 0; --k, line += left.stride, weights += down) {
      each([&](int j, int v, Index at) TRELLIS_INLINE_LAMBDA {
        sums[j][v] = minus_weighted(sums[j][v], load(line + at), weights[j * across], sign);
      });
    }
    if (from.data != nullptr)
      each([&](int j, int v, Index at) TRELLIS_INLINE_LAMBDA { sums[j][v] += load(from[first + j] + at); });
    if (inverses != nullptr) {
      each([&](int j, int v, Index) TRELLIS_INLINE_LAMBDA {
        TRELLIS_UNROLL
        for (int k = 0; k < j; ++k)
          sums[j][v] = minus_weighted(sums[j][v], sums[k][v], weights[k * down + j * across], sign);
        if constexpr (is_complex<T>) {
          sums[j][v] = scaled(sums[j][v], inverses[first + j]);
        } else {
          sums[j][v] *= inverses[first + j];
        }
      });
    }
    const Lines<T> to = out.from(first, 0);
    each([&](int j, int v, Index at) TRELLIS_INLINE_LAMBDA { store(to[j] + at, sums[j][v]); });
  }
};

/// Calls body(first, count) for runs of at most `most` units that make up so many rows. Only the last run may end in
/// part of a unit, and it has two if there are so many.
template <class Body>
TRELLIS_INLINE void for_row_runs(Index rows, Index unit, Index most, const Body& body) {
  for (Index first = 0; first < rows;) {
    const Index left = divide_up(rows - first, unit);
    const Index count = std::min((left == most + 1 ? most - 1 : most) * unit, rows - first);
    body(first, count);
    first += count;
  }
}

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
