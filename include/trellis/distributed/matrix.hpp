#pragma once

#include <Kokkos_Core.hpp>
#include <concepts>
#include <cstdint>
#include <string>
#include <trellis/detail/concepts.hpp>
#include <trellis/detail/view_alloc.hpp>
#include <trellis/distributed/detail/ranges.hpp>
#include <trellis/distributed/structure.hpp>
#include <trellis/ragged/view.hpp>
#include <trellis/tridiagonal/matrix.hpp>
#include <type_traits>

namespace trellis {
namespace distributed {

/// This rank's block rows of a batch, whole: with the blocks that couple them to block rows on other ranks. Nothing in
/// this class communicates. Copies are shallow, and kernels capture it by value.
template <SolverScalar Scalar, MatrixLayout Layout = Kokkos::LayoutLeft,
          detail::MemorySpace Space = Kokkos::DefaultExecutionSpace::memory_space>
class BlockTridiagonal {
 public:
  using value_type = Scalar;
  using array_layout = Layout;
  using memory_space = Space;
  using local_type = trellis::BlockTridiagonal<Scalar, Layout, Space>;
  using block_type = typename local_type::block_type;
  using ends_type =
      RaggedView<Scalar**, std::conditional_t<std::same_as<Layout, Kokkos::LayoutRight>, Layout, Kokkos::LayoutLeft>,
                 Space>;
  template <class Memory>
  using mirror_type = BlockTridiagonal<Scalar, Layout, Memory>;
  using host_mirror_type = mirror_type<typename local_type::host_mirror_type::memory_space>;

  BlockTridiagonal() = default;
  /// Moving copies, so the source stays as it was.
  BlockTridiagonal(const BlockTridiagonal&) noexcept = default;
  BlockTridiagonal& operator=(const BlockTridiagonal&) noexcept = default;

  /// Allocates the blocks as trellis::BlockTridiagonal does.
  template <detail::AllocationProperties Properties, detail::MemorySpace Other>
  BlockTridiagonal(const Properties& properties, const Structure<Other>& structure) {
    const detail::Region region("trellis::distributed::BlockTridiagonal");
    const std::string name = detail::label_of(properties);
    if constexpr (detail::NamesInstance<Properties>) {
      structure_ = Structure<Space>(detail::instance_of<void>(properties), structure);
    } else {
      structure_ = Structure<Space>(structure);
    }
    local_ = local_type(properties, structure_.local());
    before_ = ends_type(detail::with_label(properties, name + "::before"), structure_.impl_parts().before);
    after_ = ends_type(detail::with_label(properties, name + "::after"), structure_.impl_parts().after);
  }

  /// The block that couples this rank's block row i of system s to the block row before it, on whichever rank that is.
  /// It has no columns in the first block row of an open system.
  KOKKOS_FUNCTION block_type lower(std::int64_t s, std::int64_t i) const {
    return i == 0 ? block_type(before_.block(s)) : local_.lower(s, i);
  }

  KOKKOS_FUNCTION block_type diagonal(std::int64_t s, std::int64_t i) const { return local_.diagonal(s, i); }

  /// Likewise to the block row after it.
  KOKKOS_FUNCTION block_type upper(std::int64_t s, std::int64_t i) const {
    return i + 1 == structure_.num_block_rows(s) ? block_type(after_.block(s)) : local_.upper(s, i);
  }

  KOKKOS_FUNCTION const Structure<Space>& structure() const { return structure_; }
  std::string label() const { return local_.label(); }

  /// The storage: the blocks within this rank's ranges, and for each system its first `lower` and its last `upper`.
  KOKKOS_FUNCTION const local_type& local() const { return local_; }
  KOKKOS_FUNCTION const ends_type& first_lower_blocks() const { return before_; }
  KOKKOS_FUNCTION const ends_type& last_upper_blocks() const { return after_; }

 private:
  Structure<Space> structure_;
  local_type local_;
  ends_type before_;
  ends_type after_;
};

}  // namespace distributed

namespace detail::ranks {

template <class Scalar, class Layout, class Space>
RangeAccess<Scalar> range_access(const distributed::BlockTridiagonal<Scalar, Layout, Space>& A) {
  if constexpr (WrappedLayout<Layout>) {
    return {access_to(A.local()), {}, {}, true};
  } else {
    constexpr bool by_rows = std::same_as<Layout, Kokkos::LayoutRight>;
    const auto ends = [](const auto& blocks) {
      return Band<Scalar>{blocks.data(),
                          {nullptr, 1},
                          offsets_of(blocks.shape()),
                          by_rows ? Band<Scalar>::packed : 1,
                          by_rows ? 1 : Band<Scalar>::packed};
    };
    return {access_to(A.local()), ends(A.first_lower_blocks()), ends(A.last_upper_blocks())};
  }
}

}  // namespace detail::ranks
}  // namespace trellis
