#pragma once

// This rank's block rows in the user's own arrays. distributed::wrap_matrix and wrap_grid make them.

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <string>
#include <trellis/distributed/matrix.hpp>
#include <trellis/tridiagonal/wrapped.hpp>

namespace trellis::distributed {

/// Copies are shallow, keep the arrays alive, and can be captured by kernels. Nothing in this class communicates.
template <SolverScalar Scalar, detail::WrappedLayout Layout, detail::MemorySpace Space>
class BlockTridiagonal<Scalar, Layout, Space> {
 public:
  using value_type = Scalar;
  using array_layout = Layout;
  using memory_space = Space;
  using local_type = trellis::BlockTridiagonal<Scalar, Layout, Space>;
  using block_type = typename local_type::block_type;
  template <class Memory>
  using mirror_type = BlockTridiagonal<Scalar, Kokkos::LayoutLeft, Memory>;
  using host_mirror_type = mirror_type<typename local_type::host_mirror_type::memory_space>;

  BlockTridiagonal() = default;
  /// Moving copies, so the source stays as it was.
  BlockTridiagonal(const BlockTridiagonal&) noexcept = default;
  BlockTridiagonal& operator=(const BlockTridiagonal&) noexcept = default;

  /// For the library's own use.
  BlockTridiagonal(const Structure<Space>& structure, const local_type& local) : structure_(structure), local_(local) {}

  /// As in a matrix that owns its blocks.
  KOKKOS_FUNCTION block_type lower(std::int64_t s, std::int64_t i) const {
    return i == 0 ? local_.impl_block(s, i, -1, structure_.impl_parts().before.extent(s, 1)) : local_.lower(s, i);
  }
  KOKKOS_FUNCTION block_type diagonal(std::int64_t s, std::int64_t i) const { return local_.diagonal(s, i); }
  KOKKOS_FUNCTION block_type upper(std::int64_t s, std::int64_t i) const {
    return i + 1 == structure_.num_block_rows(s)
               ? local_.impl_block(s, i, 1, structure_.impl_parts().after.extent(s, 1))
               : local_.upper(s, i);
  }

  KOKKOS_FUNCTION const Structure<Space>& structure() const { return structure_; }
  std::string label() const { return local_.label(); }

  /// The same arrays as open systems, without the blocks that couple them to other ranges.
  KOKKOS_FUNCTION const local_type& local() const { return local_; }

 private:
  Structure<Space> structure_;
  local_type local_;
};

}  // namespace trellis::distributed
