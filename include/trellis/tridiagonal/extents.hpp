#pragma once

// Checks the sizes a user gives for a batch, and derives the extents of everything that is stored for it.

#include <cstdint>
#include <vector>

namespace trellis::detail {

struct BatchExtents {
  std::vector<int> rows;       ///< By system.
  std::vector<int> couplings;  ///< By system: the number of pairs of neighbouring block rows.
  std::vector<int> sizes;      ///< By block row.
  std::vector<int> before;     ///< By coupling: the size of its first block row.
  std::vector<int> after;      ///< By coupling: the size of its second.
};

/// `sizes` holds rows[0] sizes for the first system, then rows[1] for the second, and so on.
BatchExtents batch_extents(const std::vector<std::int64_t>& rows, const std::vector<std::int64_t>& sizes);

void check_uniform_batch(std::int64_t systems, std::int64_t rows, std::int64_t size);

}  // namespace trellis::detail
