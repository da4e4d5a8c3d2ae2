#pragma once

// Makes a matrix of the lines of three arrays on a grid, with no copy.

#include <Kokkos_Core.hpp>
#include <array>
#include <cstdint>

#include <trellis/tridiagonal/grid_mask.hpp>
#include <trellis/tridiagonal/wrap.hpp>

namespace trellis {
namespace detail {

inline constexpr const char* wrap_grid_call = "trellis::wrap_grid";

/// The lower, diagonal and upper blocks of a grid's lines, once they have passed the checks.
struct GridBands {
  GridLines grid;
  std::array<BlockArray, 3> arrays;

  template <int Dimensions, class Lower, class Diagonal, class Upper>
  static GridBands of(const Lower& lower, const Diagonal& diagonal, const Upper& upper, int axis) {
    const std::array given{grid_array<Dimensions>(lower), grid_array<Dimensions>(diagonal),
                           grid_array<Dimensions>(upper)};
    check_grid_blocks(wrap_grid_call, given[0], given[1], given[2]);
    GridLines grid;
    const auto band = [&](const GridArray& array, const auto* data) -> BlockArray {
      const ArrayLines lines = lines_of(wrap_grid_call, array, axis);
      grid = lines.grid;
      return {array.label, lines.axes, reinterpret_cast<std::uintptr_t>(data), sizeof *data};
    };
    const std::array bands{band(given[0], lower.data()), band(given[1], diagonal.data()), band(given[2], upper.data())};
    return {grid, bands};
  }
};

template <AnyView View>
BandIn<View> masked_band(const View& view, const BlockArray& array, bool skips_first,
                         const GridMask<typename View::memory_space>& mask) {
  BandIn<View> band = strided_band(view, array, skips_first);
  band.table = mask.impl_places(array.axes, 0);
  band.here.displacement.table = band.table.template entries<std::int64_t>();
  band.on_host.displacement.table = band.table.state()->on_host(band.here.displacement.table);
  return band;
}

}  // namespace detail

// Each wrap_grid takes three Views of equal extents, in any layouts or strides: an index for each of the grid's
// `Dimensions`, and then two for the block unless it is scalar. As with wrap_matrix, the result shares them and reads
// none of their values. It throws std::invalid_argument if the extents do not match, or an option cannot apply.

/// Each line along `axis` is a system. They are numbered by the other indices, the last running fastest, whatever the
/// layout. The end blocks of `lower` and `upper` are the corners of periodic lines, and otherwise are never touched.
/// Neither allocates nor fences.
template <int Dimensions, detail::GridView<Dimensions, 2> Lower, detail::GridView<Dimensions, 2> Diagonal,
          detail::GridView<Dimensions, 2> Upper>
detail::Wrapped<Lower, Diagonal, Upper> wrap_grid(const Lower& lower, const Diagonal& diagonal, const Upper& upper,
                                                  int axis, const WrapOptions& options = {}) {
  using Space = typename Diagonal::memory_space;
  const detail::Region region(detail::wrap_grid_call);
  if (options.order != IndexOrder::system_first) {
    detail::throw_invalid_argument(detail::wrap_grid_call, "the axis orders the indices of \"", diagonal.label(),
                                   "\"; block_row_first is for wrap_matrix");
  }
  const auto [grid, arrays] = detail::GridBands::of<Dimensions>(lower, diagonal, upper, axis);
  const auto& [below, on, above] = arrays;
  const Structure<Kokkos::HostSpace> lines = make_uniform_structure<Kokkos::DefaultHostExecutionSpace>(
      detail::count_systems(on.axes), on.axes[1].extent, on.axes[2].extent, options.boundary);
  detail::BatchShapes<Space> shapes = Structure<Space>(lines).impl_shapes();
  shapes.grid = grid;
  return {Structure<Space>(shapes), detail::strided_band(lower, below, true), detail::strided_band(diagonal, on, false),
          detail::strided_band(upper, above, false),
          detail::share_elements(options.boundary == Boundary::periodic, below, on, above)};
}

/// Each piece of the mask is an open system. Blocks at other points, and those that would couple to them, are never
/// touched. Allocates tables, and on a device fences the default instance.
template <int Dimensions, detail::GridView<Dimensions, 2> Lower, detail::GridView<Dimensions, 2> Diagonal,
          detail::GridView<Dimensions, 2> Upper>
detail::Wrapped<Lower, Diagonal, Upper> wrap_grid(const Lower& lower, const Diagonal& diagonal, const Upper& upper,
                                                  const GridMask<typename Diagonal::memory_space>& mask) {
  const detail::Region region(detail::wrap_grid_call);
  detail::check_mask(detail::wrap_grid_call, detail::grid_array<Dimensions>(diagonal), mask.impl_grid());
  const auto [below, on, above] =
      detail::GridBands::of<Dimensions>(lower, diagonal, upper, mask.impl_grid().axis).arrays;
  return {mask.structure(on.axes[2].extent), detail::masked_band(lower, below, true, mask),
          detail::masked_band(diagonal, on, false, mask), detail::masked_band(upper, above, false, mask),
          detail::share_elements(false, below, on, above)};
}

}  // namespace trellis
