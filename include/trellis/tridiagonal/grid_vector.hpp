#pragma once

// A field on a grid, as the right-hand sides or solutions of its lines.

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <string>
#include <utility>

#include <trellis/detail/concepts.hpp>
#include <trellis/tridiagonal/block_vector.hpp>
#include <trellis/tridiagonal/grid_mask.hpp>

namespace trellis {
namespace detail {

/// Where the unknowns of a grid vector are.
struct GridPlace {
  GridLines grid;
  Axes axes;
  std::int64_t unknowns = 0;
  const std::int64_t* pieces = nullptr;  ///< With a mask, the table of VectorAccess::displacement.
};

}  // namespace detail

/// What grid_vector returns. It shares the View's elements, and keeps them alive.
template <detail::AnyView View>
class GridVector {
 public:
  using value_type = typename View::value_type;
  using const_value_type = typename View::const_value_type;
  using non_const_value_type = typename View::non_const_value_type;
  using memory_space = typename View::memory_space;

  GridVector() = default;
  /// Moving copies, so the source stays as it was.
  GridVector(const GridVector&) noexcept = default;
  GridVector& operator=(const GridVector&) noexcept = default;

  KOKKOS_FUNCTION const View& view() const { return view_; }
  std::string label() const { return view_.label(); }

  // The rest is for the library's own use.
  GridVector(View view, const detail::GridPlace& place, detail::Table table = {})
      : view_(std::move(view)), place_(place), table_(std::move(table)) {}

  const detail::GridPlace& impl_place() const { return place_; }

 private:
  View view_;
  detail::GridPlace place_;
  detail::Table table_;
};

/// The lines of a field along `axis`, as an argument `b` or `x`. The View has an index for each of the grid's
/// `Dimensions`, then one for the variable unless it is scalar, and any layout or strides. Nothing is copied, and it
/// neither allocates nor fences. Throws std::invalid_argument if the grid has no such axis.
template <int Dimensions, detail::GridView<Dimensions, 1> View>
GridVector<View> grid_vector(const View& field, int axis) {
  const auto [grid, axes] = detail::lines_of("trellis::grid_vector", detail::grid_array<Dimensions>(field), axis);
  return {field, {grid, axes, static_cast<std::int64_t>(field.size())}};
}

/// The same for the pieces of a mask. No other point is read or written. Allocates a table, and on a device fences the
/// default instance. Throws std::invalid_argument if the mask is for another grid.
template <int Dimensions, detail::GridView<Dimensions, 1> View>
GridVector<View> grid_vector(const View& field, const GridMask<typename View::memory_space>& mask) {
  constexpr const char* call = "trellis::grid_vector";
  const detail::Region region(call);
  const detail::GridArray array = detail::grid_array<Dimensions>(field);
  detail::check_mask(call, array, mask.impl_grid());
  const detail::Axes axes = detail::lines_of(call, array, mask.impl_grid().axis).axes;
  const detail::Table table = mask.impl_places(axes, axes[2].extent * detail::row_stride_of(axes));
  const auto* const pieces = table.entries<std::int64_t>();
  return {field, {mask.impl_grid(), axes, mask.num_points() * axes[2].extent, pieces}, table};
}

namespace detail {

template <class T>
inline constexpr bool is_grid_vector = false;
template <class View>
inline constexpr bool is_grid_vector<GridVector<View>> = true;
template <class View>
inline constexpr bool is_block_vector<GridVector<View>> = true;

}  // namespace detail
}  // namespace trellis
