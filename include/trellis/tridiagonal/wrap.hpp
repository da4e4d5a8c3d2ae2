#pragma once

// Makes a matrix of three arrays that exist already, with no copy.

#include <Kokkos_Core.hpp>
#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include <trellis/detail/concepts.hpp>
#include <trellis/detail/error.hpp>
#include <trellis/ragged/detail/aliasing.hpp>
#include <trellis/ragged/view.hpp>
#include <trellis/tridiagonal/arguments.hpp>
#include <trellis/tridiagonal/block_vector.hpp>
#include <trellis/tridiagonal/detail/wrap_checks.hpp>
#include <trellis/tridiagonal/wrapped.hpp>

namespace trellis {

struct WrapOptions {
  Boundary boundary = Boundary::open;           ///< A structure, if one is given, has its own.
  IndexOrder order = IndexOrder::system_first;  ///< Of Views of rank 4.
};

namespace detail {

template <class Lower, class Diagonal, class Upper>
struct WrappedFrom {
  using Scalar = typename Diagonal::non_const_value_type;
  using Space = typename Diagonal::memory_space;
  static_assert(std::same_as<typename Lower::non_const_value_type, Scalar> &&
                    std::same_as<typename Upper::non_const_value_type, Scalar> && SolverScalar<Scalar>,
                "trellis::wrap_matrix: the three arrays must hold the same one of the solver's scalars");
  static_assert(std::same_as<typename Lower::memory_space, Space> && std::same_as<typename Upper::memory_space, Space>,
                "trellis::wrap_matrix: the three arrays must be in one memory space");

  static constexpr bool is_const = std::is_const_v<typename Lower::value_type> ||
                                   std::is_const_v<typename Diagonal::value_type> ||
                                   std::is_const_v<typename Upper::value_type>;
  using type = BlockTridiagonal<Scalar, std::conditional_t<is_const, LayoutWrappedConst, LayoutWrapped>, Space>;
};

template <class Lower, class Diagonal, class Upper>
using Wrapped = typename WrappedFrom<Lower, Diagonal, Upper>::type;

inline void check_boundary(Boundary of_structure, const WrapOptions& options) {
  if (options.boundary == Boundary::periodic && of_structure != Boundary::periodic) {
    throw_invalid_argument(wrap_call, "the options say periodic, but the structure is open");
  }
}

template <class Array>
using BandIn = WrappedBand<typename Array::non_const_value_type, typename Array::memory_space>;

/// Its dimensions are system, block row, row and column.
template <AnyView View>
BlockArray block_array(const View& view, IndexOrder order) {
  static_assert(View::rank() == 3 || View::rank() == 4,
                "trellis::wrap_matrix: a View must be (block row, row, column) or (system, block row, row, column)");
  return {view.label(), axes_of(view, View::rank() == 3 ? 1 : 0, order), reinterpret_cast<std::uintptr_t>(view.data()),
          sizeof(typename View::value_type)};
}

template <AnyView View>
BandIn<View> strided_band(const View& view, const BlockArray& array, bool skips_first) {
  const auto& [systems, blocks, rows, columns, planes] = array.axes;
  BandIn<View> band;
  if (view.size() == 0) return band;
  band.here = {view.data(), {}, {nullptr, blocks.stride}, rows.stride, columns.stride, system_spacing(array.axes)};
  if (skips_first) band.here = band.here.from_second_block();
  band.on_host = band.here;
  band.span = reach_of(array.axes) + 1;
  band.first = [&]<std::size_t... R>(std::index_sequence<R...>) {
    return Kokkos::subview(view, (0 * R)...);
  }(std::make_index_sequence<View::rank()>());
  return band;
}

template <class Lower, class Diagonal, class Upper, class Space>
Wrapped<Lower, Diagonal, Upper> wrap_strided(const Structure<Space>& structure, const Lower& lower,
                                             const Diagonal& diagonal, const Upper& upper, IndexOrder order) {
  const Region region(wrap_call);
  const BlockArray below = block_array(lower, order);
  const BlockArray on = block_array(diagonal, order);
  const BlockArray above = block_array(upper, order);
  check_block_arrays(host_geometry_of(structure), below, on, above);
  return {Structure<typename Diagonal::memory_space>(structure),
          strided_band(lower, below, below.axes[1].extent == on.axes[1].extent), strided_band(diagonal, on, false),
          strided_band(upper, above, false),
          share_elements(structure.boundary() == Boundary::periodic, below, on, above)};
}

template <AnyRaggedView Blocks>
RaggedBlocks ragged_blocks(const Blocks& blocks) {
  static_assert(Blocks::block_rank == 2 && Blocks::ragged_rank == 2,
                "trellis::wrap_matrix: a ragged view must have blocks of two run-time extents, as double** has");
  static_assert(PackedLayout<typename Blocks::array_layout>,
                "trellis::wrap_matrix: a ragged view must have LayoutLeft or LayoutRight; deep_copy it into one, or "
                "assemble into a BlockTridiagonal of LayoutInterleaved");
  return {blocks.label(), blocks.num_blocks(),
          [&blocks](std::int64_t block, int r) { return blocks.extent(block, r); }};
}

template <AnyRaggedView Blocks, class Space>
BandIn<Blocks> ragged_band(const Blocks& blocks, const Structure<Space>& structure, int side) {
  using Scalar = typename Blocks::non_const_value_type;
  const BatchShapes<Space>& shapes = structure.impl_shapes();
  const bool by_block_row = blocks.num_blocks() == shapes.rows.size();
  const Shape<1, Space>& by_system = by_block_row ? shapes.rows : shapes.couplings;
  const auto located = [&](const Offsets& first_block, const Offsets& offset) {
    // The offsets of a subview count from the start of its parent.
    Band<Scalar> band{blocks.data() - blocks.shape().impl_map().base, first_block, offset};
    if constexpr (std::same_as<typename Blocks::array_layout, Kokkos::LayoutRight>) {
      band.row_stride = Band<Scalar>::packed;
      band.column_stride = 1;
    }
    if (offset.table != nullptr) band.offset.step = offsets_of(shapes.diagonal).step;
    return side < 0 && by_block_row ? band.from_second_block() : band;
  };
  BandIn<Blocks> band;
  if (blocks.size() == 0) return band;
  band.here = located(offsets_of(by_system), offsets_of(blocks.shape()));
  band.on_host = located(host_offsets_of(by_system), host_offsets_of(blocks.shape()));
  band.span = blocks.span();
  band.first = Kokkos::subview(blocks.values(), 0);
  if constexpr (Blocks::is_managed) band.table = blocks.shape().impl_table();
  return band;
}

}  // namespace detail

// Each wrap_matrix shares the arrays, keeps those alive that are managed, and reads none of their values. The result
// has LayoutWrappedConst if any of the three is const. It throws std::invalid_argument if the extents do not match,
// or an option cannot apply.
//
// `lower` and `upper` have either a block for each block row, or one fewer in each system. In the first form the end
// blocks are the corners of a periodic system, and otherwise are never touched. A periodic system needs that form.

/// From Views of (block row, row, column) for one system, or of (system, block row, row, column), in any layouts or
/// strides. Neither allocates nor fences.
template <detail::AnyView Lower, detail::AnyView Diagonal, detail::AnyView Upper>
detail::Wrapped<Lower, Diagonal, Upper> wrap_matrix(const Lower& lower, const Diagonal& diagonal, const Upper& upper,
                                                    const WrapOptions& options = {}) {
  const detail::Axes axes = detail::block_array(diagonal, options.order).axes;
  const auto structure = make_uniform_structure<Kokkos::DefaultHostExecutionSpace>(axes[0].extent, axes[1].extent,
                                                                                   axes[2].extent, options.boundary);
  return detail::wrap_strided(structure, lower, diagonal, upper, options.order);
}

/// The same for a ragged batch, in Views that are padded to its longest system and largest block. The padding is never
/// touched. Allocates and fences only if the structure is in another memory space.
template <class Space, detail::AnyView Lower, detail::AnyView Diagonal, detail::AnyView Upper>
detail::Wrapped<Lower, Diagonal, Upper> wrap_matrix(const Structure<Space>& structure, const Lower& lower,
                                                    const Diagonal& diagonal, const Upper& upper,
                                                    const WrapOptions& options = {}) {
  detail::check_boundary(structure.boundary(), options);
  return detail::wrap_strided(structure, lower, diagonal, upper, options.order);
}

/// From ragged views of LayoutLeft or LayoutRight, system after system. End blocks that are not corners may have any
/// extents. Allocates and fences only if the structure is in another memory space.
template <class Space, AnyRaggedView Lower, AnyRaggedView Diagonal, AnyRaggedView Upper>
detail::Wrapped<Lower, Diagonal, Upper> wrap_matrix(const Structure<Space>& structure, const Lower& lower,
                                                    const Diagonal& diagonal, const Upper& upper,
                                                    const WrapOptions& options = {}) {
  const detail::Region region(detail::wrap_call);
  detail::check_boundary(structure.boundary(), options);
  if (options.order != IndexOrder::system_first) {
    detail::throw_invalid_argument(detail::wrap_call, "ragged view \"", diagonal.label(),
                                   "\" must go system after system; block_row_first is for Views");
  }
  detail::check_ragged_blocks(detail::host_geometry_of(structure), detail::ragged_blocks(lower),
                              detail::ragged_blocks(diagonal), detail::ragged_blocks(upper));
  const Structure<typename Diagonal::memory_space> here(structure);
  const auto meet = [](const auto& a, const auto& b) {
    return detail::AddressRange{a.data(), a.data() + a.span()}.meets({b.data(), b.data() + b.span()});
  };
  return {here, detail::ragged_band(lower, here, -1), detail::ragged_band(diagonal, here, 0),
          detail::ragged_band(upper, here, 1), meet(lower, diagonal) || meet(lower, upper) || meet(diagonal, upper)};
}

/// The same with the sizes of the diagonal blocks: one system, or with Outer<2> a grid of (system, block row).
/// Allocates the structure, and may fence.
template <AnyRaggedView Lower, AnyRaggedView Diagonal, AnyRaggedView Upper>
detail::Wrapped<Lower, Diagonal, Upper> wrap_matrix(const Lower& lower, const Diagonal& diagonal, const Upper& upper,
                                                    const WrapOptions& options = {}) {
  static_assert(Diagonal::outer_rank <= 2, "trellis::wrap_matrix: pass the structure of a grid with Outer<3>");
  const detail::Region region(detail::wrap_call);
  const auto& map = diagonal.shape().impl_map();
  detail::IntegerList sizes = detail::integer_list(map.uniform_extents[0]);
  if (!map.is_uniform()) {
    sizes = detail::integer_list(map.on_host().extents, map.num_blocks);
    sizes.strides[0] = 2;
  }
  const Structure<Kokkos::HostSpace> structure(
      detail::build_shapes(Kokkos::DefaultHostExecutionSpace(),
                           {detail::systems_of(diagonal.shape().outer_extents()), sizes}, options.boundary));
  return trellis::wrap_matrix(structure, lower, diagonal, upper, options);
}

}  // namespace trellis
