#pragma once

// The kernels of a solve with a Reduction, around the solves with A_II and S:
//   plain:        y = A_II^-1 b_I;       x_S = S^-1 (b_S - B y);     x_I = y - V x_S;
//   transposed:   x_S = S^-T (b_S - V^T b_I);                        x_I = A_II^-T (b_I - B^T x_S).

#include "methods/partitioned/reduction.hpp"
#include "methods/partitioned/reduction_runs.hpp"

namespace trellis::detail {

/// A segment's rows of the caller's vectors, by interior unknown. Vectors with gaps have blocks of one size.
template <class T>
class SegmentRows {
 public:
  TRELLIS_INLINE SegmentRows(const Cuts& cuts, std::int64_t g, const VectorAccess<T>& v)
      : rows_(v.at(cuts.whole, cuts.segments[g].system, cuts.segments[g].first_row)),
        first_(cuts.first_unknown(g)),
        gap_(v.block_row_gap),
        n_(cuts.whole.common_size()) {}

  /// Calls visit(u, entry) for the unknowns [first, end).
  template <class Visit>
  TRELLIS_INLINE void for_each(std::int64_t first, std::int64_t end, std::int64_t column, const Visit& visit) const {
    T* entry = &rows_(first - first_, column);
    if (gap_ == 0) {
      for (std::int64_t u = first; u < end; ++u) visit(u, entry[(u - first) * rows_.row_stride]);
      return;
    }
    std::int64_t offset = (first - first_) / n_ * gap_;
    for (std::int64_t u = first, r = (first - first_) % n_; u < end; ++u) {
      visit(u, entry[offset]);
      r = r + 1 < n_ ? r + 1 : 0;
      offset += rows_.row_stride + (r == 0 ? gap_ : 0);
    }
  }

 private:
  Block<T> rows_;
  std::int64_t first_;
  std::int64_t gap_;
  int n_;
};

template <class T>
struct GatherInteriors {
  VectorAccess<const T> b;
  Block<T> y;

  TRELLIS_INLINE void operator()(const Cuts& cuts, std::int64_t g, std::int64_t first, std::int64_t end) const {
    const SegmentRows<const T> from(cuts, g, b);
    for (std::int64_t column = 0; column < b.columns; ++column) {
      from.for_each(first, end, column, [to = &y(0, column)](std::int64_t u, const T& entry) { to[u] = entry; });
    }
  }
};

/// The right-hand side for S. An item is a separator unknown of one column.
template <class T>
struct ReduceVectors {
  Spikes<T> spikes;
  bool transposed;
  VectorAccess<const T> b;
  SplitVectors<T> split;

  TRELLIS_INLINE void operator()(std::int64_t item) const {
    const Cuts& cuts = spikes.cuts;
    const std::int64_t unknown = item % cuts.reduced_unknowns;
    const std::int64_t column = item / cuts.reduced_unknowns;
    const SeparatorRow row(cuts, unknown);
    if (cuts.skips_separator(row.j)) return;
    const Separator separator = cuts.separators[row.j];
    const Block<T>& y = split.interiors.values;
    T sum = b.at(cuts.whole, separator.system, separator.row)(row.r, column);
    for (int side = -1; side <= 1; side += 2) {
      const std::int64_t g = separator.segment(side);
      if (!transposed) {
        const Unknowns end = cuts.end_unknowns(g, -side);
        for (int k = 0; k < end.count; ++k) {
          sum = minus_product(sum, spikes.B(unknown, spikes.coupling_column(side) + k), y(end.first + k, column));
        }
      } else if (side < 0 || !cuts.closes_rings) {
        const int spike = cuts.spike_column(-side) + row.r;
        const std::int64_t end = cuts.first_unknown(g + 1);
        // Short runs are summed apart, so that few roundings happen at the size of the whole sum.
        constexpr std::int64_t run = 32;
        for (std::int64_t first = cuts.first_unknown(g); first < end; first += run) {
          T part{};
          for (std::int64_t u = first; u < end && u < first + run; ++u)
            part = minus_product(part, spikes.V(u, spike), y(u, column));
          sum = sum + part;
        }
      }
    }
    split.separators.values(unknown, column) = sum;
  }
};

/// b_I - B^T x_S. An item is one row of both ends of a segment, since those may be the same block row.
template <class T>
struct SubtractTransposedCouplings {
  Spikes<T> spikes;
  SplitVectors<T> split;

  TRELLIS_INLINE void operator()(std::int64_t item) const {
    const Cuts& cuts = spikes.cuts;
    const std::int64_t g = item / cuts.largest_end;
    const std::int64_t r = item % cuts.largest_end;
    if (cuts.skips_segment(g)) return;
    for (int side = -1; side <= 1; side += 2) {
      const Unknowns end = cuts.end_unknowns(g, side);
      const Unknowns known = cuts.separator_unknowns(cuts.segments[g].separator(side));
      for (std::int64_t column = 0; column < split.interiors.columns && r < end.count; ++column) {
        T& y = split.interiors.values(end.first + r, column);
        for (std::int64_t u = known.first; u < known.first + known.count; ++u) {
          y = minus_product(y, spikes.B(u, spikes.coupling_column(-side) + r), split.separators.values(u, column));
        }
      }
    }
  }
};

/// x_I = y - V x_S, or just y.
template <class T>
struct ScatterInteriors {
  Block<T> V;
  bool subtracts;
  SplitVectors<T> split;
  VectorAccess<T> x;

  TRELLIS_INLINE void operator()(const Cuts& cuts, std::int64_t g, std::int64_t first, std::int64_t end) const {
    const SegmentRows<T> to(cuts, g, x);
    for (std::int64_t column = 0; column < x.columns; ++column) {
      T* const y = &split.interiors.values(0, column);
      for (int side = cuts.closes_rings ? 1 : -1; side <= 1 && subtracts; side += 2) {
        const Unknowns known = cuts.separator_unknowns(cuts.segments[g].separator(side));
        subtract(y, first, end, V.from(0, cuts.spike_column(side)), split.separators.values.from(known.first, column),
                 known.count);
      }
      to.for_each(first, end, column, [y](std::int64_t u, T& entry) { entry = y[u]; });
    }
  }

 private:
  static TRELLIS_INLINE void subtract(T* y, std::int64_t first, std::int64_t end, const Block<T>& spikes,
                                      const Block<T>& known, int count) {
    if (end - first == 1) {  // No store comes between the loads, so a GPU has them all in flight.
      T sum = y[first];
      for (int c = 0; c < count; ++c) sum = minus_product(sum, spikes(first, c), known(c, 0));
      y[first] = sum;
      return;
    }
    for (int c = 0; c < count; ++c) {
      const T* const spike = &spikes(0, c);
      const T factor = known(c, 0);
      for (std::int64_t u = first; u < end; ++u) y[u] = minus_product(y[u], spike[u], factor);
    }
  }
};

/// An item is a separator unknown.
template <class T>
struct ScatterSeparators {
  Cuts cuts;
  Block<T> solution;
  VectorAccess<T> x;

  TRELLIS_INLINE void operator()(std::int64_t unknown) const {
    const SeparatorRow row(cuts, unknown);
    if (cuts.skips_separator(row.j)) return;
    const Separator separator = cuts.separators[row.j];
    const Block<T> to = x.at(cuts.whole, separator.system, separator.row);
    for (std::int64_t column = 0; column < x.columns; ++column) to(row.r, column) = solution(unknown, column);
  }
};

}  // namespace trellis::detail
