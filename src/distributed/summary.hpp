#pragma once

// What a node of the tree leaves of each system: its first block row, unless that is the system's first, and its last,
// unless that is the system's last; a ring has neither. Each is stored column-major as [ lower | diagonal | upper ],
// where the outermost blocks couple to other nodes, and are still those of the user's matrix.

#include <cstdint>
#include <span>
#include <trellis/distributed/detail/ranges.hpp>
#include <vector>

#include "distributed/ranges.hpp"
#include "methods/partitioned/reduction.hpp"
#include "runtime/memory.hpp"

namespace trellis::detail::ranks {

/// One system of a summary.
struct Outline {
  int rows = 0;
  int sizes[4] = {};  ///< Of the block row before, of its own, and of the one after.
  std::int64_t value = 0;
  std::int64_t unknown = 0;

  TRELLIS_INLINE int size(int i) const { return sizes[i + 1]; }
  TRELLIS_INLINE std::int64_t row_values(int i) const {
    return size(i) * (std::int64_t{size(i - 1)} + size(i) + size(i + 1));
  }
  TRELLIS_INLINE int unknowns() const { return (rows > 0 ? size(0) : 0) + (rows > 1 ? size(1) : 0); }
};

/// An outline for each system, and one that holds the totals.
inline std::vector<Outline> outlines_of(const Node& node) {
  std::vector<Outline> outlines(1);
  for (const Stretch& stretch : node) {
    Outline& outline = outlines.back();
    outline.sizes[0] = stretch.before.size;
    if (stretch.rows > 0 && stretch.before.exists()) outline.sizes[++outline.rows] = stretch.first.size;
    if (stretch.rows > outline.rows && stretch.after.exists()) outline.sizes[++outline.rows] = stretch.last.size;
    outline.sizes[outline.rows + 1] = stretch.after.size;
    Outline next{.value = outline.value, .unknown = outline.unknown + outline.unknowns()};
    for (int i = 0; i < outline.rows; ++i) next.value += outline.row_values(i);
    outlines.push_back(next);
  }
  return outlines;
}

template <class T>
struct Summary {
  using Reference = RowReference<RealOf<T>>;

  const Outline* outlines = nullptr;
  T* values = nullptr;
  Reference* references = nullptr;  ///< They follow the values, and travel in one message with them.
  std::int64_t unknowns = 0;
  std::int64_t length = 0;  ///< Of that message, in values.

  static Summary carve(Carver& carver, const std::vector<Outline>& on_host) {
    const Outline& totals = on_host.back();
    Summary summary;
    summary.outlines = carver.upload(on_host);
    summary.unknowns = totals.unknown;
    summary.length = totals.value + totals.unknown * std::int64_t{sizeof(Reference) / sizeof(T)};
    summary.values = carver.take<T>(summary.length).data();
    if (summary.values != nullptr) summary.references = reinterpret_cast<Reference*>(summary.values + totals.value);
    return summary;
  }

  std::span<T> message() const { return {values, static_cast<std::size_t>(length)}; }

  TRELLIS_INLINE Block<T> block(const Outline& outline, int i, int side) const {
    const Block<T> row{values + outline.value + (i > 0 ? outline.row_values(0) : 0), 1, outline.size(i)};
    return row.from(0, (side >= 0 ? outline.size(i - 1) : 0) + (side > 0 ? outline.size(i) : 0));
  }
};

}  // namespace trellis::detail::ranks
