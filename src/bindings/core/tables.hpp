#pragma once

// A batch's structure in one memory space, and how a caller's arrays lie in it.

#include <array>
#include <mutex>
#include <optional>
#include <vector>

#include <trellis/tridiagonal/detail/border_shapes.hpp>

#include "bindings/core/callers_matrix.hpp"
#include "bindings/core/spaces.hpp"
#include "bindings/core/staging.hpp"

namespace trellis::detail::bindings {

using HostBorder = std::optional<BorderShapes<Kokkos::HostSpace>>;

/// `Ranks` is OneRank or ManyRanks.
template <class Ranks, class Space>
class Tables {
 public:
  template <class Other>
  Tables(const Other& its_structure, const HostBorder& its_border)
      : structure(its_structure), border(copy_of(its_border)) {}

  const typename Ranks::template Structure<Space> structure;
  const std::optional<BorderShapes<Space>> border;

  const Structure<Space>& local() const { return Ranks::local(structure); }

  /// The blocks of a band without gaps.
  const Shape<2, Space>& shape(int side, bool has_ends) const {
    const BatchShapes<Space>& shapes = local().impl_shapes();
    if (side == 0) return shapes.diagonal;
    if (!has_ends || shapes.boundary == Boundary::periodic) return side < 0 ? shapes.lower : shapes.upper;
    std::call_once(has_shapes_with_ends_, [&] { with_ends_ = {shape_with_ends(-1), shape_with_ends(1)}; });
    return with_ends_[side < 0 ? 0 : 1];
  }

  template <class T>
  WrappedBand<T, Space> band(const Staged& array, int side, bool has_ends, bool row_major) const {
    const Axes axes = array.axes();
    WrappedBand<T, Space> result;
    Band<T>& band = result.here;
    if (std::ranges::count(axes, 0, &Axis::extent) > 0) return result;
    if (array.is_flat()) {
      const BatchShapes<Space>& shapes = local().impl_shapes();
      band = {array.data<const T>(), offsets_of(has_ends ? shapes.rows : shapes.couplings),
              offsets_of(shape(side, has_ends))};
      if (band.offset.table != nullptr) band.offset.step = offsets_of(shapes.diagonal).step;
      if (row_major) std::swap(band.row_stride, band.column_stride);
    } else {
      band = {array.data<const T>(), {}, {nullptr, axes[1].stride}, axes[2].stride, axes[3].stride,
              system_spacing(axes)};
    }
    if (side < 0 && has_ends) band = band.from_second_block();
    return result;
  }

  template <class T>
  Band<T> border_band(const Staged& array, std::size_t part, bool row_major) const {
    const Axes axes = array.axes();
    if (!border || std::ranges::count(axes, 0, &Axis::extent) > 0) return {};
    if (!array.is_flat()) return {array.data<const T>(), {}, {}, axes[2].stride, axes[3].stride, system_spacing(axes)};
    const Shape<2, Space>& blocks = part == right_part    ? border->right
                                    : part == bottom_part ? border->bottom
                                                          : border->corner;
    Band<T> band{array.data<const T>(), {nullptr, 1}, offsets_of(blocks)};
    if (row_major) std::swap(band.row_stride, band.column_stride);
    return band;
  }

 private:
  static std::optional<BorderShapes<Space>> copy_of(const HostBorder& shapes) {
    if (!shapes) return std::nullopt;
    return BorderShapes<Space>{Structure<Space>(shapes->whole), Shape<2, Space>(shapes->right),
                               Shape<2, Space>(shapes->bottom), Shape<2, Space>(shapes->corner)};
  }

  Shape<2, Space> shape_with_ends(int side) const {
    const Geometry geometry = host_geometry_of(local());
    const auto end_columns = [&](std::int64_t s) {
      const int beyond = Ranks::columns_beyond(structure, s, side);
      return beyond >= 0 ? beyond : geometry.size(s, side < 0 ? 0 : geometry.rows(s) - 1);
    };
    const int n = geometry.common_size();
    bool is_uniform = geometry.has_common_size();
    for (std::int64_t s = 0; s < geometry.num_systems && is_uniform; ++s)
      is_uniform = geometry.rows(s) == 0 || end_columns(s) == n;
    if (is_uniform) return Shape<2, Space>::uniform(geometry.first_row[geometry.num_systems], n, n);

    std::vector<int> rows;
    std::vector<int> columns;
    for (std::int64_t s = 0; s < geometry.num_systems; ++s) {
      for (std::int64_t i = 0; i < geometry.rows(s); ++i) {
        rows.push_back(geometry.size(s, i));
        columns.push_back(i + side < 0 || i + side == geometry.rows(s) ? end_columns(s) : geometry.size(s, i + side));
      }
    }
    Shape<2, Space> shape;
    on_host_threads(
        [&](const HostExec& exec) { shape = Shape<2, Space>(Shape<2, Kokkos::HostSpace>(exec, rows, columns)); });
    return shape;
  }

  mutable std::once_flag has_shapes_with_ends_;
  mutable std::array<Shape<2, Space>, 2> with_ends_;
};

}  // namespace trellis::detail::bindings
