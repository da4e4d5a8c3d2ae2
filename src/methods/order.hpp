#pragma once

// Chooses the order in which the block rows of a batch are eliminated.

#include <cstdint>

#include <trellis/tridiagonal/detail/instance.hpp>
#include <trellis/tridiagonal/options.hpp>

#include "backends/backend.hpp"

namespace trellis::detail {

enum class Order : std::uint8_t {
  natural,        ///< For periodic systems, with the last block row as their one separator.
  segments,       ///< See levels.hpp.
  long_segments,  ///< The same, for periodic systems that are cut only for accuracy.
  both_ends,      ///< See both_ends.hpp; open systems on the host.
  folded,         ///< See fold.hpp; periodic systems.
};

/// A transposed solve sums along each segment, and on advection its backward error grows with the length: to 70
/// roundings at this one, in the worst case found. A longer ring is cut into segments of a quarter of this.
inline constexpr std::int64_t longest_uncut_ring = 1024;
inline constexpr std::int64_t long_segment_length = longest_uncut_ring / 4;

/// `packing` is that of the kernels that would take the batch in natural order.
Order choose_order(const Instance& on, const Geometries& geometries, const FactorOptions& options,
                   const Packing& packing);

/// Whether a one-shot solve of scalars that would be factored in segments gains from them too.
bool pays_to_cut_scalars_once(const Instance& on, const Geometry& geometry);

/// Whether systems that partitioning rejected go to a ReflectionTree. They have so many block rows in all, and the
/// longest has `longest`.
bool pays_to_reflect(const Instance& on, int largest_block, std::int64_t block_rows, std::int64_t longest);

template <class T>
Order order_for(const Instance& on, const Geometries& geometries, const FactorOptions& options) {
  return choose_order(on, geometries, options, choose_kernels<T>(on, {geometries.here}).packing);
}

}  // namespace trellis::detail
