#pragma once

// What kernels know of the block rows beyond the ends of a rank's ranges. On one rank there are none, and the tables
// are null. Across ranks a range is an open system, even if it is part of a ring.

#include <cstdint>

#include <trellis/tridiagonal/detail/access.hpp>

#include "runtime/peers.hpp"

namespace trellis::detail {

/// One end of a range. The sizes are zero if nothing couples across it.
struct Border {
  int size = 0;
  int beyond = 0;         ///< The size of the block row on the other side.
  std::int64_t sent = 0;  ///< The first rows in the messages that carry vectors.
  std::int64_t received = 0;
  std::int64_t mirror = 0;  ///< Where the block starts that couples the other side to this one.
};

/// Two entries for each system.
TRELLIS_INLINE std::int64_t border_index(std::int64_t s, int side) { return 2 * s + (side > 0 ? 1 : 0); }

/// The system that a range is part of.
struct Whole {
  std::int64_t unknowns_before = 0;
  std::int64_t unknowns = 0;
  std::int64_t ring_rows = 0;  ///< Zero if it is open.
};

struct Wholes {
  const Whole* table = nullptr;

  TRELLIS_INLINE Whole of(const Geometry& geometry, std::int64_t s) const {
    return table != nullptr ? table[s] : Whole{0, geometry.unknowns(s), geometry.periodic ? geometry.rows(s) : 0};
  }
};

/// The blocks that cross the borders, each column-major.
template <class T>
struct Borders {
  const Border* ends = nullptr;
  Wholes wholes{};
  const T* own = nullptr;
  const std::int64_t* own_offsets = nullptr;
  const T* mirrors = nullptr;
};

/// The rows of some vectors that lie beyond the borders.
template <class Value>
struct Ghosts {
  const Border* ends = nullptr;
  const Value* values = nullptr;

  /// Block row j of v, which may be the one before or after the range.
  TRELLIS_INLINE Block<const Value> at(const VectorAccess<const Value>& v, const Geometry& geometry, std::int64_t s,
                                       std::int64_t j) const {
    if (ends == nullptr || (j >= 0 && j < geometry.rows(s))) return v.at(geometry, s, j);
    const Border& end = ends[border_index(s, j < 0 ? -1 : 1)];
    return {values + end.received * v.columns, 1, end.beyond};
  }
};

/// The ranks that hold a matrix. This base is one rank alone.
template <class T>
class Ranks : public Peers {
 public:
  virtual Borders<T> borders() const { return {}; }

  /// Collective. The result holds until the next call of either.
  virtual Ghosts<T> ghosts(const Instance& /*on*/, const VectorAccess<const T>& /*v*/) const { return {}; }
  virtual Ghosts<int> ghosts(const Instance& /*on*/, const VectorAccess<const int>& /*v*/) const { return {}; }
};

template <class T>
const Ranks<T>& one_rank() {
  static const Ranks<T> alone;
  return alone;
}

}  // namespace trellis::detail
