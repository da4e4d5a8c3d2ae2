#pragma once

// The systems that a rank would collect whole: system s goes to rank s mod P.

#include <cstdint>
#include <vector>

#include "storage/offset_table.hpp"
#include "storage/packed.hpp"

namespace trellis::detail::ranks {

class Ranges;

/// The block rows that one rank holds of one system, and their place in the messages that carry them.
struct Parcel {
  std::int64_t system = 0;
  std::int64_t first_row = 0;
  std::int64_t rows = 0;
  int before = 0;  ///< The sizes of the block rows next to them, if those are not in the same matrix.
  int after = 0;
  std::int64_t values = 0;
  std::int64_t unknowns = 0;
  std::int64_t first_value = 0;
  std::int64_t first_unknown = 0;

  /// The size of the block row on `side` of row i of the system.
  TRELLIS_INLINE int width(const Geometry& geometry, std::int64_t i, int side) const {
    const std::int64_t j = geometry.neighbour(system, i, side);
    return j < 0 ? before : j == geometry.rows(system) ? after : geometry.size(system, j);
  }
};

struct Holdings {
  GeometryTables tables;         ///< Of the systems that this rank collects.
  std::vector<Parcel> outgoing;  ///< By system of the batch.
  std::vector<Parcel> incoming;  ///< By rank, and then by system of `tables`.
};

/// Collective. They are found on the first call, and kept with the ranges.
const Holdings& holdings_of(Ranges& ranges, const char* call, const Geometry& local);

}  // namespace trellis::detail::ranks
