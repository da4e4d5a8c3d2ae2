#pragma once

// The run-time checks of wrap_matrix. Each takes a geometry whose tables are on the host, and throws
// std::invalid_argument, naming labels and both values.

#include <cstdint>
#include <functional>
#include <string>

#include <trellis/tridiagonal/detail/access.hpp>
#include <trellis/tridiagonal/detail/checks.hpp>

namespace trellis::detail {

inline constexpr const char* wrap_call = "trellis::wrap_matrix";

/// A View of blocks.
struct BlockArray {
  std::string label;
  Axes axes;
  std::uintptr_t address;
  std::int64_t value_bytes;
};

void check_block_arrays(const Geometry& geometry, const BlockArray& lower, const BlockArray& diagonal,
                        const BlockArray& upper);

/// Whether two entries of the matrix may be one element. Needs arrays that passed the check above.
bool share_elements(bool periodic, BlockArray lower, const BlockArray& diagonal, BlockArray upper);

/// A ragged view of blocks.
struct RaggedBlocks {
  std::string label;
  std::int64_t count;
  std::function<int(std::int64_t block, int dimension)> extent;
};

void check_ragged_blocks(const Geometry& geometry, const RaggedBlocks& lower, const RaggedBlocks& diagonal,
                         const RaggedBlocks& upper);

}  // namespace trellis::detail
