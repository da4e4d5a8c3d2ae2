#pragma once

// Sums over the unknowns of a system, one for each unknown k of its border and each of some columns. A system is cut
// into pieces by its own sizes, so that a sum does not depend on its place in the batch. A Reducer has
//   Value, which starts as Value{} and has join(other);
//   add(value, comb, k, column), for a comb of the merged geometry;
//   finish(value, s, k, column).

#include <cmath>

#include "runtime/by_unknown.hpp"

namespace trellis::detail {

struct Pieces {
  // Each system of A, and each corner, as one block row.
  Geometry merged;
  Geometry corners;
  Offsets first_slot{};  ///< By system: a slot for each piece and k.
  std::int64_t slots = 0;
  std::int64_t border_unknowns = 0;
  std::int64_t shortest = 0;     ///< A piece's unknowns, for each of its border.
  bool are_interleaved = false;  ///< So that a device's neighbouring threads read neighbouring unknowns.

  /// A long system has as many pieces as each has unknowns, and a wide one far fewer sums than values in its border.
  TRELLIS_INLINE std::int64_t length(std::int64_t s) const {
    const auto even = static_cast<std::int64_t>(std::sqrt(static_cast<double>(merged.size(s, 0))));
    const std::int64_t least = shortest * (corners.size(s, 0) > 0 ? corners.size(s, 0) : 1);
    return even > least ? even : least;
  }

  TRELLIS_INLINE std::int64_t count(std::int64_t s) const { return (merged.size(s, 0) + length(s) - 1) / length(s); }

  TRELLIS_INLINE Comb piece(std::int64_t s, std::int64_t number) const {
    const std::int64_t origin = merged.first_unknown[s];
    const int unknowns = merged.size(s, 0);
    if (are_interleaved) return {{s, 0, origin, static_cast<int>(number), unknowns}, static_cast<int>(count(s))};
    const std::int64_t first = number * length(s);
    const std::int64_t end = first + length(s) < unknowns ? first + length(s) : unknowns;
    return {{s, 0, origin, static_cast<int>(first), static_cast<int>(end)}};
  }

  /// The slots of system s, for `tabulate`.
  TRELLIS_INLINE std::int64_t operator()(std::int64_t s) const { return count(s) * corners.size(s, 0); }
};

/// An item is a slot of a column.
template <class Reducer>
struct SumPieces {
  Pieces pieces;
  typename Reducer::Value* partial;
  Reducer reducer;

  TRELLIS_INLINE void operator()(std::int64_t item) const {
    const std::int64_t slot = item % pieces.slots;
    const std::int64_t s = index_of(pieces.first_slot, pieces.merged.num_systems, slot);
    const int width = pieces.corners.size(s, 0);
    const std::int64_t own = slot - pieces.first_slot[s];
    typename Reducer::Value value{};
    reducer.add(value, pieces.piece(s, own / width), static_cast<int>(own % width), item / pieces.slots);
    partial[item] = value;
  }
};

/// A stretch is of the corners.
template <class Reducer>
struct JoinPieces {
  SumPieces<Reducer> summed;

  TRELLIS_INLINE void operator()(const Geometry& corners, const Stretch& at, std::int64_t column) const {
    const Pieces& pieces = summed.pieces;
    const int width = corners.size(at.s, 0);
    for (int k = at.first; k < at.end; ++k) {
      typename Reducer::Value value{};
      for (std::int64_t slot = pieces.first_slot[at.s] + k; slot < pieces.first_slot[at.s + 1]; slot += width)
        value.join(summed.partial[column * pieces.slots + slot]);
      summed.reducer.finish(value, at.s, k, column);
    }
  }
};

/// `scratch` has a Value for each slot and column.
template <class Reducer>
void reduce_in_pieces(const Instance& on, const char* label, const Pieces& pieces, std::int64_t columns,
                      typename Reducer::Value* scratch, const Reducer& reducer) {
  const SumPieces<Reducer> sum{pieces, scratch, reducer};
  for_each(on, label, pieces.slots * columns, sum);
  for_each_stretch(on, label, pieces.corners, pieces.border_unknowns, columns, JoinPieces<Reducer>{sum});
}

}  // namespace trellis::detail
