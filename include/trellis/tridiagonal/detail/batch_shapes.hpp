#pragma once

// The shapes behind a Structure, and the compiled call that builds them.

#include <Kokkos_Core.hpp>
#include <cstdint>

#include <trellis/ragged/shape.hpp>
#include <trellis/tridiagonal/detail/access.hpp>
#include <trellis/tridiagonal/extents.hpp>

namespace trellis::detail {

/// Those whose extents are all equal hold no table.
template <class Space>
struct BatchShapes {
  Shape<1, Space> rows;       ///< A block per system, an element per block row.
  Shape<1, Space> couplings;  ///< A block per system, an element per pair of neighbouring block rows.
  Shape<1, Space> unknowns;   ///< A block per block row.
  Shape<2, Space> lower;      ///< A block per coupling.
  Shape<2, Space> diagonal;   ///< A block per block row.
  Shape<2, Space> upper;      ///< A block per coupling.
  Boundary boundary = Boundary::open;
  GridLines grid{};
  std::uint64_t systems_fingerprint = 0;  ///< Of a shape with each system's unknowns; zero if it is not known.
};

/// The sizes that a user gave, in memory that the execution space reaches.
struct BlockSizes {
  ShapeMap<1> rows;   ///< A block per system, an element per block row.
  IntegerList sizes;  ///< By block row of the batch.
  bool are_offsets = false;

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t operator[](std::int64_t block_row) const {
    return are_offsets ? sizes[block_row + 1] - sizes[block_row] : sizes[block_row];
  }
};

/// Works on `exec`, and fences it. In the compiled library, for each execution space.
template <class Exec>
BatchShapes<typename Exec::memory_space> build_shapes(const Exec& exec, const BlockSizes& sizes, Boundary boundary);

template <class AnyShape>
Offsets offsets_of(const AnyShape& shape) {
  return {shape.offsets_data(), shape.is_uniform() && shape.num_blocks() > 0 ? shape.size() / shape.num_blocks() : 0};
}

template <class AnyShape>
Offsets host_offsets_of(const AnyShape& shape) {
  return {shape.impl_map().on_host().offsets, offsets_of(shape).step};
}

}  // namespace trellis::detail
