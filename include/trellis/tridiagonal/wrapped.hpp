#pragma once

// A BlockTridiagonal whose blocks are in the user's own arrays. wrap_matrix makes one.

#include <Kokkos_Core.hpp>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

#include <trellis/ragged/detail/table.hpp>
#include <trellis/tridiagonal/detail/access.hpp>
#include <trellis/tridiagonal/matrix.hpp>

namespace trellis {
namespace detail {

/// One of the user's three arrays. Its blocks are numbered as MatrixAccess wants them.
template <class Scalar, class Space>
struct WrappedBand {
  Band<Scalar> here;
  Band<Scalar> on_host;                     ///< The same, with the host's copies of the tables.
  std::int64_t span = 0;                    ///< From `first` to the end of the last block.
  Kokkos::View<const Scalar, Space> first;  ///< Keeps the whole allocation alive, and knows its label.
  Table table;                              ///< Keeps a ragged view's offsets alive, or those of a mask's pieces.
};

}  // namespace detail

/// A batch in three arrays that the user owns, whatever their strides. Copies are shallow, keep those arrays alive, and
/// can be captured by kernels. The blocks of LayoutWrappedConst can only be read.
template <SolverScalar Scalar, detail::WrappedLayout Layout, detail::MemorySpace Space>
class BlockTridiagonal<Scalar, Layout, Space> {
  using Element = std::conditional_t<std::same_as<Layout, LayoutWrapped>, Scalar, const Scalar>;

 public:
  using value_type = Scalar;
  using array_layout = Layout;
  using memory_space = Space;
  using block_type = Kokkos::View<Element**, Kokkos::LayoutStride, Space, Kokkos::MemoryTraits<Kokkos::Unmanaged>>;
  template <class Memory>
  using mirror_type = BlockTridiagonal<Scalar, Kokkos::LayoutLeft, Memory>;
  using host_mirror_type = typename BlockTridiagonal<Scalar, Kokkos::LayoutLeft, Space>::host_mirror_type;

  BlockTridiagonal() = default;
  /// Moving copies, so the source stays as it was.
  BlockTridiagonal(const BlockTridiagonal&) noexcept = default;
  BlockTridiagonal& operator=(const BlockTridiagonal&) noexcept = default;

  /// As in a matrix that owns its blocks: unless the structure is periodic, the end blocks have no columns.
  KOKKOS_FUNCTION block_type lower(std::int64_t s, std::int64_t i) const { return beside(s, i, -1); }
  KOKKOS_FUNCTION block_type diagonal(std::int64_t s, std::int64_t i) const { return beside(s, i, 0); }
  KOKKOS_FUNCTION block_type upper(std::int64_t s, std::int64_t i) const { return beside(s, i, 1); }

  /// System s alone, for team_solve and its kin, which overwrite its blocks.
  KOKKOS_FUNCTION StoredSystem<BlockTridiagonal> system(std::int64_t s) const { return {*this, s}; }

  KOKKOS_FUNCTION const Structure<Space>& structure() const { return structure_; }

  /// That of the array of diagonal blocks.
  std::string label() const { return on_.first.label(); }

  // The rest is for the library's own use.
  using impl_band_type = detail::WrappedBand<Scalar, Space>;

  BlockTridiagonal(const Structure<Space>& structure, const impl_band_type& below, const impl_band_type& on,
                   const impl_band_type& above, bool shares_elements)
      : structure_(structure), below_(below), on_(on), above_(above), shares_elements_(shares_elements) {}

  /// Whether two of its entries may be one element of the user's, so that it must not be written to.
  KOKKOS_FUNCTION bool impl_shares_elements() const { return shares_elements_; }

  KOKKOS_FUNCTION const impl_band_type& impl_band(int side) const {
    return side < 0 ? below_ : side == 0 ? on_ : above_;
  }

  /// The block on `side` of block row i, with so many columns.
  KOKKOS_FUNCTION block_type impl_block(std::int64_t s, std::int64_t i, int side, int columns) const {
    const int rows = structure_.block_size(s, i);
    detail::Block<const Scalar> block{on_.here.data, 1, rows > 0 ? rows : 1};
    if (rows > 0 && columns > 0) block = local(impl_band(side)).block(s, side < 0 ? i - 1 : i, rows, columns);
    const Kokkos::LayoutStride layout(static_cast<std::size_t>(rows), static_cast<std::size_t>(block.row_stride),
                                      static_cast<std::size_t>(columns), static_cast<std::size_t>(block.column_stride));
    return block_type(const_cast<Element*>(block.data), layout);
  }

 private:
  KOKKOS_FUNCTION static const detail::Band<Scalar>& local(const impl_band_type& band) {
    KOKKOS_IF_ON_DEVICE((return band.here;))
    KOKKOS_IF_ON_HOST((return band.on_host;))
  }

  KOKKOS_FUNCTION block_type beside(std::int64_t s, std::int64_t i, int side) const {
    const std::int64_t j = detail::neighbour_of(structure_, s, i, side);
    return impl_block(s, i, side, j >= 0 ? structure_.block_size(s, j) : 0);
  }

  Structure<Space> structure_;
  impl_band_type below_;
  impl_band_type on_;
  impl_band_type above_;
  bool shares_elements_ = false;
};

}  // namespace trellis
