#pragma once

// The kernels that form V and S of a Reduction.

#include "methods/partitioned/reduction.hpp"
#include "methods/partitioned/reduction_runs.hpp"

namespace trellis::detail {

/// Fills the tables by which the batch kernels find each segment's blocks in A: two for each band. It also
/// clears the flags, which saves a launch.
template <class T>
struct LocateSegments {
  static constexpr int tables = 6;

  Cuts cuts;
  MatrixAccess<T> A;
  std::int64_t* addresses;
  SpikeFlags* flags;

  TRELLIS_INLINE void operator()(std::int64_t g) const {
    if (g == 0) *flags = {};
    locate(A.below, 0, g, 1);
    locate(A.on, 1, g, 0);
    locate(A.above, 2, g, 1);
  }

  MatrixAccess<T> interiors() const { return {cuts.interiors, part(A.below, 0), part(A.on, 1), part(A.above, 2)}; }

 private:
  TRELLIS_INLINE std::int64_t* table(int index) const { return addresses + index * cuts.interiors.num_systems; }

  /// A segment has `missing` fewer blocks in the band than it has block rows.
  TRELLIS_INLINE void locate(const Band<T>& band, int index, std::int64_t g, int missing) const {
    const Segment segment = cuts.segments[g];
    const bool has_blocks = cuts.interiors.rows(g) > missing;
    table(2 * index)[g] = has_blocks ? band.first_block[segment.system] + segment.first_row : 0;
    table(2 * index + 1)[g] = has_blocks ? band.displacement[segment.system] : 0;
  }

  Band<T> part(Band<T> band, int index) const {
    band.first_block = {table(2 * index), 0};
    band.displacement.table = table(2 * index + 1);
    return band;
  }
};

template <class T>
struct ClearSpikes {
  Block<T> V;

  TRELLIS_INLINE void operator()(const Cuts& cuts, std::int64_t /*g*/, std::int64_t first, std::int64_t end) const {
    for (int c = 0; c < cuts.spike_columns(); ++c) {
      for (std::int64_t u = first; u < end; ++u) V(u, c) = T{};
    }
  }
};

/// Writes C to the end rows of V. An item is one row of both ends of a segment, since those may be the same block row.
template <class T>
struct LoadCouplings {
  Spikes<T> spikes;
  MatrixAccess<T> A;

  TRELLIS_INLINE void operator()(std::int64_t item) const {
    const Cuts& cuts = spikes.cuts;
    const std::int64_t g = item / cuts.largest_end;
    const std::int64_t r = item % cuts.largest_end;
    if (cuts.skips_segment(g)) return;
    const Segment segment = cuts.segments[g];
    for (int side = -1; side <= 1; side += 2) {
      const Unknowns end = cuts.end_unknowns(g, side);
      for (int c = 0; c < cuts.spike_columns() && r < end.count; ++c) spikes.V(end.first + r, c) = T{};
    }
    for (int side = -1; side <= 1; side += 2) {
      const Unknowns end = cuts.end_unknowns(g, side);
      const int columns = cuts.separator_unknowns(segment.separator(side)).count;
      if (r >= end.count || columns == 0) continue;
      const Block<const T> C =
          A.beside(segment.system, segment.first_row + (side < 0 ? 0 : cuts.interiors.rows(g) - 1), side);
      const Block<T> V = spikes.V.from(end.first, cuts.spike_column(side));
      for (int c = 0; c < columns; ++c) V(r, c) = V(r, c) + C(r, c);
    }
  }
};

/// Up to `Span` rows, from `first` on, of column c of the three blocks in block row j of S. Where a segment is empty,
/// the separators on its two sides keep their own coupling.
template <class T, int Span>
struct FormComplement {
  const Spikes<T>& spikes;
  const MatrixAccess<T>& A;
  const MatrixAccess<T>& S;

  TRELLIS_INLINE void operator()(std::int64_t j, int first, int c) const {
    const Cuts& cuts = spikes.cuts;
    const int n = cuts.separator_unknowns(j).count;
    const Separator separator = cuts.separators[j];
    const std::int64_t s = separator.system;
    const std::int64_t i = j - cuts.reduced.first_row[s];

    Column diagonal(n - first);
    if (c < n) diagonal.add(A.diagonal(s, separator.row).from(first, c));
    for (int side = -1; side <= 1; side += 2) {
      const std::int64_t g = separator.segment(side);
      const Unknowns end = cuts.end_unknowns(g, -side);
      const bool is_empty = cuts.interiors.rows(g) == 0;
      const bool reaches_beyond = c < cuts.separator_unknowns(cuts.segments[g].separator(side)).count;
      const Block<const T> B = end.count > 0 || (is_empty && reaches_beyond)
                                   ? A.beside(s, separator.row, side).from(first, 0)
                                   : Block<const T>{};
      if (c < n) diagonal.subtract(B, spikes.V.from(end.first, cuts.spike_column(-side) + c), end.count);
      if (!reaches_beyond) continue;
      if (cuts.closes_rings) {
        if (is_empty) diagonal.add(B.from(0, c));
        continue;
      }
      Column coupling(n - first);
      if (is_empty) coupling.add(B.from(0, c));
      coupling.subtract(B, spikes.V.from(end.first, cuts.spike_column(side) + c), end.count);
      coupling.store(writable(S.beside(s, i, side)).from(first, c));
    }
    if (c < n) diagonal.store(writable(S.diagonal(s, i)).from(first, c));
  }

 private:
  /// Starts at zero.
  class Column {
   public:
    TRELLIS_INLINE explicit Column(int rows) : rows_(rows < Span ? rows : Span) {}

    TRELLIS_INLINE void add(const Block<const T>& from) {
      for (int r = 0; r < Span && r < rows_; ++r) sums_[r] = sums_[r] + from(r, 0);
    }
    TRELLIS_INLINE void subtract(const Block<const T>& B, const Block<T>& v, int depth) {
      for (int k = 0; k < depth; ++k) {
        const T factor = v(k, 0);
        if (B.row_stride == 1 && rows_ == Span) {
          for (int r = 0; r < Span; ++r) sums_[r] = minus_product(sums_[r], B.data[r + k * B.column_stride], factor);
        } else {
          for (int r = 0; r < Span && r < rows_; ++r) sums_[r] = minus_product(sums_[r], B(r, k), factor);
        }
      }
    }
    TRELLIS_INLINE void store(const Block<T>& to) const {
      for (int r = 0; r < Span && r < rows_; ++r) to(r, 0) = sums_[r];
    }

   private:
    int rows_;
    T sums_[static_cast<std::size_t>(Span)] = {};
  };
};

/// An item is a segment, and the first of each system does the work.
template <class T>
struct MultiplySegments {
  Cuts cuts;
  const Determinant<T>* by_segment;
  Determinant<T>* by_system;

  TRELLIS_INLINE void operator()(std::int64_t g) const {
    const std::int64_t s = cuts.segments[g].system;
    if (g > 0 && cuts.segments[g - 1].system == s) return;
    Determinant<T> product = by_system[s];
    for (; g < cuts.interiors.num_systems && cuts.segments[g].system == s; ++g) product.join(by_segment[g]);
    by_system[s] = product;
  }
};

}  // namespace trellis::detail
