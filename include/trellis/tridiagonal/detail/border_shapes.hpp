#pragma once

// The sizes of a bordered batch, and the compiled call that builds them.

#include <Kokkos_Core.hpp>

#include <trellis/tridiagonal/detail/structure.hpp>

namespace trellis::detail {

template <class Space>
struct BorderShapes {
  Structure<Space> whole;  ///< The border is one more block row at the end of each system.
  // A block per system.
  Shape<2, Space> right;
  Shape<2, Space> bottom;
  Shape<2, Space> corner;
};

/// `corner` has a square block for each system. Works on `exec`, and fences it. Throws std::invalid_argument if a
/// system has more unknowns than an int counts. In the compiled library, for each execution space.
template <class Exec>
BorderShapes<typename Exec::memory_space> build_border(const Exec& exec,
                                                       const Structure<typename Exec::memory_space>& structure,
                                                       const Shape<2, typename Exec::memory_space>& corner);

}  // namespace trellis::detail
