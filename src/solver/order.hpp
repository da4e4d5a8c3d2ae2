#pragma once

// Chooses the order in which the block rows of a batch are eliminated.

#include <cstdint>

#include <trellis/tridiagonal/options.hpp>

#include "solver/plan.hpp"

namespace trellis::detail {

enum class Order : std::uint8_t {
  natural,    ///< For periodic systems, with the last block row as their one separator.
  segments,   ///< See levels.hpp.
  both_ends,  ///< See both_ends.hpp; open systems on the host.
  folded,     ///< See fold.hpp; periodic systems.
};

/// The backward error of a transposed solve grows with the square root of a segment's length, and on advection is a
/// dozen roundings at this one. Where natural order would make a longer segment, it is cut.
inline constexpr std::int64_t longest_uncut_segment = 1 << 14;

/// `units` is the number of host threads, or of a GPU's multiprocessors.
Order choose_order(const Partition& on_host, const FactorOptions& options, const KernelLimits& limits, int units);

int largest_block_of(const Partition& on_host);
std::int64_t longest_of(const Partition& on_host);

}  // namespace trellis::detail
