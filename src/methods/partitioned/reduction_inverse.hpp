#pragma once

// The kernels that carry the selected inverse from the separators of a Reduction to the rest. With G_SS known,
//   G_SI = -G_SS B inverse(A_II),   G_IS = -V G_SS,   G_II = inverse(A_II) - V G_SI.
// Q is the transpose of G_SI, laid out as V is.

#include "methods/partitioned/reduction.hpp"

namespace trellis::detail {

/// The block of G_SS in the rows of separator j and the columns of separator k.
template <class T>
TRELLIS_INLINE Block<const T> between(const MatrixAccess<T>& separators, std::int64_t s, std::int64_t j,
                                      std::int64_t k) {
  const std::int64_t first = separators.geometry.first_row[s];
  return separators.block(s, j - first, k - first);
}

/// Adds -(G_SS B)^T to the end rows of Q. An item is an entry of both ends of a segment, which may be one block row.
template <class T>
struct LoadInverseRows {
  Spikes<T> spikes;
  MatrixAccess<T> separators;
  Block<T> Q;

  static std::int64_t count(const Cuts& cuts) {
    return cuts.interiors.num_systems * cuts.spike_columns() * cuts.largest_end;
  }

  TRELLIS_INLINE void operator()(std::int64_t item) const {
    const Cuts& cuts = spikes.cuts;
    const std::int64_t r = item % cuts.largest_end;
    const std::int64_t column = item / cuts.largest_end % cuts.spike_columns();
    const std::int64_t g = item / cuts.largest_end / cuts.spike_columns();
    const Segment segment = cuts.segments[g];
    const std::int64_t own = segment.separator(column < cuts.largest_separator ? -1 : 1);
    const std::int64_t c = column % cuts.largest_separator;
    if (cuts.skips_segment(g) || c >= cuts.separator_unknowns(own).count) return;
    for (int side = -1; side <= 1; side += 2) {
      const Unknowns end = cuts.end_unknowns(g, side);
      const Unknowns coupled = cuts.separator_unknowns(segment.separator(side));
      if (r >= end.count || coupled.count == 0) continue;
      const Block<const T> known = between(separators, segment.system, own, segment.separator(side));
      const Block<T> B = spikes.B.from(coupled.first, spikes.coupling_column(-side));
      T sum = Q(end.first + r, column);
      for (int k = 0; k < coupled.count; ++k) sum = minus_product(sum, known(c, k), B(k, r));
      Q(end.first + r, column) = sum;
    }
  }
};

/// Writes the blocks of G in the rows and columns of the separators. An item is an entry of each.
template <class T>
struct WriteSeparatorBlocks {
  Spikes<T> spikes;
  MatrixAccess<T> separators;
  Block<T> Q;
  MatrixAccess<T> G;

  static TRELLIS_INLINE int widest(const Cuts& cuts) {
    return cuts.largest_end > cuts.largest_separator ? cuts.largest_end : cuts.largest_separator;
  }
  static std::int64_t count(const Cuts& cuts) { return cuts.num_separators * cuts.largest_separator * widest(cuts); }

  TRELLIS_INLINE void operator()(std::int64_t item) const {
    const Cuts& cuts = spikes.cuts;
    const std::int64_t c = item % widest(cuts);
    const std::int64_t r = item / widest(cuts) % cuts.largest_separator;
    const std::int64_t j = item / widest(cuts) / cuts.largest_separator;
    const int n = cuts.separator_unknowns(j).count;
    if (cuts.skips_separator(j) || r >= n) return;
    const Separator separator = cuts.separators[j];
    const std::int64_t s = separator.system;
    if (c < n) writable(G.diagonal(s, separator.row))(r, c) = between(separators, s, j, j)(r, c);
    for (int side = -1; side <= 1; side += 2) {
      if (c >= cuts.whole.size(s, separator.row + side)) continue;
      const std::int64_t g = separator.segment(side);
      T& entry = writable(G.block(s, separator.row, separator.row + side))(r, c);
      if (cuts.interiors.rows(g) == 0) {
        entry = between(separators, s, j, j + side)(r, c);
        continue;
      }
      const std::int64_t end = cuts.end_unknowns(g, -side).first + c;
      entry = Q(end, cuts.spike_column(-side) + r);
      T sum{};
      for (int source = -1; source <= 1; source += 2) {
        const std::int64_t other = cuts.segments[g].separator(source);
        const int depth = cuts.separator_unknowns(other).count;
        const Block<const T> known = depth > 0 ? between(separators, s, other, j) : Block<const T>{};
        for (int k = 0; k < depth; ++k)
          sum = minus_product(sum, spikes.V(end, cuts.spike_column(source) + k), known(k, r));
      }
      writable(G.block(s, separator.row + side, separator.row))(c, r) = sum;
    }
  }
};

}  // namespace trellis::detail
