#pragma once

// Finds the system and block row that a work item belongs to, for kernels that take a thread per unknown or block row.

#include <cstdint>

#include <trellis/tridiagonal/detail/access.hpp>

namespace trellis::detail {

/// The last index below `count` whose offset is at most `value`.
TRELLIS_INLINE std::int64_t index_of(const Offsets& offsets, std::int64_t count, std::int64_t value) {
  if (offsets.table == nullptr) return value / offsets.step;
  std::int64_t low = 0;
  while (count - low > 1) {
    const std::int64_t middle = low + (count - low) / 2;
    (offsets.table[middle] <= value ? low : count) = middle;
  }
  return low;
}

TRELLIS_INLINE std::int64_t count_block_rows(const Geometry& geometry) {
  return geometry.first_row[geometry.num_systems];
}
TRELLIS_INLINE std::int64_t count_unknowns(const Geometry& geometry) {
  return geometry.first_unknown[count_block_rows(geometry)];
}

TRELLIS_INLINE std::int64_t first_unknown_of(const Geometry& geometry, std::int64_t s) {
  return geometry.first_unknown[geometry.first_row[s]];
}

/// Row r of block row i of system s.
struct Place {
  std::int64_t s;
  std::int64_t i;
  int r;
};

/// Block rows and unknowns are numbered through the whole batch.
TRELLIS_INLINE Place place_of_block_row(const Geometry& geometry, std::int64_t block_row) {
  const std::int64_t s = index_of(geometry.first_row, geometry.num_systems, block_row);
  return {s, block_row - geometry.first_row[s], 0};
}

TRELLIS_INLINE Place place_of_unknown(const Geometry& geometry, std::int64_t unknown) {
  const std::int64_t block_row = index_of(geometry.first_unknown, count_block_rows(geometry), unknown);
  Place place = place_of_block_row(geometry, block_row);
  place.r = static_cast<int>(unknown - geometry.first_unknown[block_row]);
  return place;
}

}  // namespace trellis::detail
