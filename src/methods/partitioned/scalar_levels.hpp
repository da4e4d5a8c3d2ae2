#pragma once

#include "backends/backend.hpp"

namespace trellis::detail {

/// Whether `solve_scalar_levels` takes the batch: open systems of one length, blocks of one, and one column.
inline bool suits_scalar_levels(const Geometry& geometry, std::int64_t columns) {
  return !geometry.periodic && geometry.first_row.table == nullptr && geometry.has_common_size() &&
         geometry.common_size() == 1 && columns == 1;
}

/// Why x was left untouched, if it was.
struct ScalarFlags {
  int rejected = 0;      ///< The order is unsafe for some system.
  int may_overflow = 0;  ///< Some value of x might not be finite.
};

/// A partitioned one-shot solve that needs neither tables nor factors. Allocates, and fences the instance.
template <class T>
ScalarFlags solve_scalar_levels(const Instance& on, const MatrixAccess<T>& A, const VectorAccess<const T>& b,
                                const VectorAccess<T>& x);

}  // namespace trellis::detail
