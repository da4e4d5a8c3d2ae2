#pragma once

// Where the fast path cuts a rank's block rows, and the arithmetic that follows from it.

#include <cstdint>
#include <vector>

#include "distributed/ranges.hpp"
#include "methods/partitioned/cut_tables.hpp"
#include "storage/offset_table.hpp"

namespace trellis::detail::ranks {

/// On the host: for each system, the block rows that are separators, in ascending order.
struct Separators {
  std::vector<std::int64_t> rows;
  GeometryTables reduced;  ///< The batch that they form.

  /// Closes the list of system s of `whole`.
  void end_system(const Geometry& whole, std::int64_t s);
  /// Allocates. It must stay as it is until the next fence.
  ChosenSeparators upload(const Instance& on, const Geometry& whole) const;
};

/// `rows` is what is left of the node's block rows. The separators are those that couple to other nodes, and with
/// `segments` also enough others to keep the segments short.
Separators choose_separators(const Geometry& rows, const Node& node, bool segments);

Separators last_block_rows(const Geometry& rows);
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
