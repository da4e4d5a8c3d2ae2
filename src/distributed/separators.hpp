#pragma once

// Where the fast path cuts a rank's block rows, and the arithmetic that follows from it.

#include <cstdint>

#include "distributed/ranges.hpp"
#include "methods/partitioned/segments.hpp"

namespace trellis::detail::ranks {

/// `rows` is what is left of the node's block rows. The separators are those that couple to other nodes, and with
/// `segments` also enough others to keep the segments short.
Separators choose_separators(const Geometry& rows, const Node& node, bool segments);

Separators no_separators(std::int64_t systems);

/// Whether a level with `segments` is worth having.
bool needs_segments(const Geometry& rows);

struct Flops {
  std::int64_t factor = 0;
  std::int64_t solve = 0;  ///< For each column.
};

/// Adds those of a Reduction.
void count_flops(const Geometry& rows, const Separators& separators, Flops& flops);

Flops natural_flops(const Geometry& rows);

}  // namespace trellis::detail::ranks
