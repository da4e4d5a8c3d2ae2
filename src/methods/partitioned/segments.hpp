#pragma once

// Cuts the systems of a batch at separators, which are whole block rows. The runs between them, the segments, form one
// batch, and the separators of each system form a system of another.

#include <cstddef>
#include <cstdint>

#include <trellis/tridiagonal/detail/active.hpp>

namespace trellis::detail {

/// The most block rows in a segment of equal blocks. A level of reduction takes as long as one segment, so short ones
/// and more levels are faster on a GPU; they also keep the sums of a transposed solve short.
inline constexpr std::int64_t segment_length = 16;

/// Segments and separators are numbered through the batch. A segment may be empty. A ring has one before each
/// separator, and an open system one more at its end.
struct Segment {
  static constexpr std::int64_t none = -1;

  std::int64_t system;
  std::int64_t first_row;
  std::int64_t before;  ///< The separator on that side, or `none`.
  std::int64_t after;

  TRELLIS_INLINE std::int64_t separator(int side) const { return side < 0 ? before : after; }
};

struct Separator {
  std::int64_t system;
  std::int64_t row;
  std::int64_t before;  ///< The segment on that side.
  std::int64_t after;

  TRELLIS_INLINE std::int64_t segment(int side) const { return side < 0 ? before : after; }
};

/// A run of unknowns.
struct Unknowns {
  std::int64_t first = 0;
  int count = 0;
};

/// The cuts as kernels see them.
struct Cuts {
  Geometry whole;
  Geometry interiors;  ///< A system for each segment.
  Geometry reduced;    ///< A system for each of `whole`, with a block row for each separator.
  const Segment* segments = nullptr;
  const Separator* separators = nullptr;
  std::int64_t num_separators = 0;
  std::int64_t interior_unknowns = 0;
  std::int64_t reduced_unknowns = 0;
  int largest_separator = 0;
  int largest_end = 0;  ///< Of the first and last block rows of the segments.
  /// No ring has more than one separator. Both ends of its segment then share their spike, and `reduced` is not
  /// periodic.
  bool closes_rings = false;
  Active active{};  ///< Of `whole`.

  TRELLIS_INLINE bool skips_segment(std::int64_t g) const {
    return !active.is_all() && !active.has(segments[g].system);
  }
  TRELLIS_INLINE bool skips_separator(std::int64_t j) const {
    return !active.is_all() && !active.has(separators[j].system);
  }

  /// The same, of `interiors`.
  Active active_segments() const {
    static_assert(offsetof(Segment, system) == 0);
    return active.for_parts(reinterpret_cast<const std::int64_t*>(segments), sizeof(Segment) / sizeof(std::int64_t));
  }

  /// The spikes have columns for the separator before a segment, and then for the one after it.
  TRELLIS_INLINE int spike_column(int side) const { return side < 0 || closes_rings ? 0 : largest_separator; }
  TRELLIS_INLINE int spike_columns() const { return spike_column(1) + largest_separator; }

  /// In `reduced`; none for Segment::none.
  TRELLIS_INLINE Unknowns separator_unknowns(std::int64_t j) const {
    return j < 0 ? Unknowns{} : Unknowns{reduced.first_unknown[j], static_cast<int>(reduced.first_unknown.length(j))};
  }
  TRELLIS_INLINE std::int64_t first_unknown(std::int64_t g) const {
    return interiors.first_unknown[interiors.first_row[g]];
  }
  /// The block row at the end of segment g on `side`, in `interiors`; none if the segment is empty.
  TRELLIS_INLINE Unknowns end_unknowns(std::int64_t g, int side) const {
    if (interiors.rows(g) == 0) return {};
    const std::int64_t row = side < 0 ? interiors.first_row[g] : interiors.first_row[g + 1] - 1;
    return {interiors.first_unknown[row], static_cast<int>(interiors.first_unknown.length(row))};
  }
};

}  // namespace trellis::detail
