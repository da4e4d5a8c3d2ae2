// The template arguments that ragged views add to Kokkos's. They are plain tags, not Kokkos layouts.
#pragma once

#include <Kokkos_Macros.hpp>

namespace trellis {

/// Blocks form a grid of `Rank` dimensions, numbered row-major.
template <int Rank>
struct Outer {
  static_assert(Rank >= 1 && Rank <= 3, "trellis::Outer: the outer rank must be 1, 2 or 3");
  static constexpr int rank = Rank;
};

/// For one thread or SIMD lane per block: the same element of `group_size` neighbouring blocks is adjacent, and each
/// group is padded to its largest extents. In a uniform shape, element e (column-major) of block b is at
/// (b / group_size) * group_size * block_elements + e * group_size + b % group_size.
struct LayoutInterleaved {
  /// A wavefront, a warp, or a cache line of doubles. One value for every space of a build, so mirrors match.
#if defined(KOKKOS_ENABLE_HIP)
  static constexpr int group_size = 64;
#elif defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_SYCL)
  static constexpr int group_size = 32;
#else
  static constexpr int group_size = 8;
#endif
};

/// A table of pointers to column-major blocks that someone else owns.
struct LayoutIndirect {};

}  // namespace trellis
