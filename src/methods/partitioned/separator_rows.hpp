#pragma once

// Which block rows of a batch are separators.

#include <cstdint>

#include <trellis/tridiagonal/detail/access.hpp>

namespace trellis::detail {

/// As the length of segments, this leaves a ring its last block row as its one separator.
inline constexpr std::int64_t whole_ring = std::int64_t{1} << 60;

/// Separators are numbered through the batch, and ascend in each system. A ring's last block row is one.
struct SeparatorRows {
  Geometry whole;
  Offsets first;  ///< By system.
  std::int64_t count = 0;
  std::int64_t most = 0;                 ///< In one system.
  const std::int64_t* listed = nullptr;  ///< If null they are evenly spaced, each moved to the smallest block near it.

  /// How many evenly spaced ones a system needs, for segments of at most `longest` equal blocks.
  TRELLIS_INLINE static std::int64_t needed(const Geometry& whole, std::int64_t s, std::int64_t longest) {
    return (whole.rows(s) + open(whole) + longest) / (longest + 1) - open(whole);
  }

  /// The block row of separator j, which is in system s.
  TRELLIS_INLINE std::int64_t row(std::int64_t s, std::int64_t j) const {
    if (listed != nullptr) return listed[j];
    const std::int64_t length = whole.rows(s) + open(whole);
    const std::int64_t segments = first.length(s) + open(whole);
    const std::int64_t before = j - first[s] + 1;
    if (before == segments) return length - 1;
    // Under half the spacing, so that separators keep their order and a block row between them.
    return smallest_near(s, before * length / segments - 1, (length / segments - 2) / 2);
  }

 private:
  /// An open system is spaced as a ring with one more block row, which is then left out.
  TRELLIS_INLINE static std::int64_t open(const Geometry& whole) { return whole.periodic ? 0 : 1; }

  /// The smallest block row within `reach` of `middle`, and of equal ones the nearest.
  TRELLIS_INLINE std::int64_t smallest_near(std::int64_t s, std::int64_t middle, std::int64_t reach) const {
    std::int64_t best = middle;
    for (std::int64_t distance = 1; distance <= reach && !whole.has_common_size(); ++distance) {
      for (std::int64_t i = middle - distance; i <= middle + distance; i += 2 * distance) {
        if (whole.size(s, i) < whole.size(s, best)) best = i;
      }
    }
    return best;
  }
};

}  // namespace trellis::detail
