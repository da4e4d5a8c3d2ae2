// For algorithms that take blocks whole: how many lanes suit a typical block, and which need the whole device.
#pragma once

#include <algorithm>
#include <cstdint>
#include <trellis/ragged/detail/shape_map.hpp>

namespace trellis::detail {

/// A block above this size gets kernels of its own. There are at most 256 such blocks, which bounds the launches.
inline std::int64_t large_block_limit(const ShapeMap<1>& shape) {
  return std::max<std::int64_t>(32768, shape.size / 256);
}

template <class Visit>
void for_each_large_block(const ShapeMap<1>& shape, const Visit& visit) {
  const std::int64_t limit = large_block_limit(shape);
  if (shape.largest <= limit) return;
  const ShapeMap<1> readable = shape.on_host();
  for (std::int64_t block = 0; block < shape.num_blocks; ++block) {
    if (readable.block_size(block) > limit) visit(block);
  }
}

/// The power of two in [least, most] that covers the mean size of a block.
inline int lanes_for(const ShapeMap<1>& shape, int least, int most) {
  int lanes = least;
  while (lanes < most && lanes * shape.num_blocks < shape.size) lanes *= 2;
  return lanes;
}

}  // namespace trellis::detail
