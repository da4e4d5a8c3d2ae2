#pragma once

// A reduction over systems of one block row each, for a Reducer of runtime/by_unknown.hpp. It cuts each system into
// pieces by its own length, so that a sum does not depend on the system's place in the batch.

#include <cmath>

#include "runtime/by_unknown.hpp"

namespace trellis::detail {

struct Pieces {
  static constexpr std::int64_t shortest = 64;

  Geometry merged;

  /// The Values of scratch for each column.
  static std::int64_t slots(const Geometries& batch) { return batch.unknowns() / shortest + batch.here.num_systems; }

  /// A system has room for pieces of the shortest length, which takes no table to find.
  TRELLIS_INLINE std::int64_t first_slot(std::int64_t s) const { return merged.first_unknown[s] / shortest + s; }

  /// A long system has as many pieces as each has unknowns.
  TRELLIS_INLINE int length(std::int64_t s) const {
    const int unknowns = merged.size(s, 0);
    return unknowns <= shortest * shortest ? int{shortest} : static_cast<int>(std::sqrt(static_cast<double>(unknowns)));
  }

  TRELLIS_INLINE std::int64_t system_of(std::int64_t slot) const {
    std::int64_t low = 0;
    for (std::int64_t high = merged.num_systems; high - low > 1;) {
      const std::int64_t middle = low + (high - low) / 2;
      (first_slot(middle) <= slot ? low : high) = middle;
    }
    return low;
  }
};

/// An item is a slot of a column.
template <class Reducer>
struct SumPieces {
  Pieces pieces;
  std::int64_t slots;
  typename Reducer::Value* partial;
  Reducer reducer;

  TRELLIS_INLINE void operator()(std::int64_t item) const {
    const std::int64_t s = pieces.system_of(item % slots);
    const int length = pieces.length(s);
    const int unknowns = pieces.merged.size(s, 0);
    const std::int64_t first = (item % slots - pieces.first_slot(s)) * length;
    if (first >= unknowns) return;
    const Stretch at{s, 0, pieces.merged.first_unknown[s], static_cast<int>(first),
                     static_cast<int>(first + length < unknowns ? first + length : unknowns)};
    typename Reducer::Value value{};
    reducer.add(value, pieces.merged, at, item / slots);
    partial[item] = value;
  }
};

/// An item is a system of a column.
template <class Reducer>
struct JoinPieces {
  SumPieces<Reducer> summed;

  TRELLIS_INLINE void operator()(std::int64_t item) const {
    const Pieces& pieces = summed.pieces;
    const std::int64_t s = item % pieces.merged.num_systems;
    const std::int64_t column = item / pieces.merged.num_systems;
    const typename Reducer::Value* next = summed.partial + (column * summed.slots + pieces.first_slot(s));
    const int length = pieces.length(s);
    typename Reducer::Value value{};
    for (std::int64_t first = 0; first < pieces.merged.size(s, 0); first += length) value.join(*next++);
    summed.reducer.finish(value, s, column);
  }
};

template <class Reducer>
void reduce_in_pieces(const Instance& on, const char* label, const Geometries& merged, std::int64_t columns,
                      typename Reducer::Value* scratch, const Reducer& reducer) {
  const SumPieces<Reducer> sum{{merged.here}, Pieces::slots(merged), scratch, reducer};
  for_each(on, label, sum.slots * columns, sum);
  for_each(on, label, merged.here.num_systems * columns, JoinPieces<Reducer>{sum});
}

}  // namespace trellis::detail
