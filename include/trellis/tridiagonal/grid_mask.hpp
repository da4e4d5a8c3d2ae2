#pragma once

// The part of a grid that is solved on.

#include <Kokkos_Core.hpp>
#include <array>
#include <concepts>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <trellis/detail/concepts.hpp>
#include <trellis/detail/fenced.hpp>
#include <trellis/ragged/detail/launch.hpp>
#include <trellis/ragged/detail/memory.hpp>
#include <trellis/tridiagonal/detail/grid.hpp>
#include <trellis/tridiagonal/structure.hpp>

namespace trellis {
namespace detail {

/// A View with an index for each of 1 to 3 dimensions of a grid, and then none or `Further` more.
template <class View, int Dimensions, int Further>
concept GridView = AnyView<View> && Dimensions >= 1 && Dimensions <= 3 &&
                   (int{View::rank()} == Dimensions || int{View::rank()} == Dimensions + Further);

template <int Dimensions, AnyView View>
GridArray grid_array(const View& view) {
  GridArray array{view.label(), Dimensions, View::rank(), {}};
  for (unsigned r = 0; r < View::rank(); ++r) {
    array.indices[r] = {static_cast<std::int64_t>(view.extent(r)), static_cast<std::int64_t>(view.stride(r))};
  }
  return array;
}

template <class Flag>
struct ListActivePoints {
  const Flag* flags;
  Spacing lines;
  Axis along;
  bool* active;

  KOKKOS_FUNCTION void operator()(std::int64_t point) const {
    active[point] = flags[lines[point / along.extent] + point % along.extent * along.stride] != Flag{};
  }
};

}  // namespace detail

/// The lines of a grid along one axis, cut to the points that are active. Each run of such points, a piece, is a
/// system. It is immutable, and copies are shallow.
template <detail::MemorySpace Space = Kokkos::DefaultExecutionSpace::memory_space>
class GridMask {
 public:
  using memory_space = Space;

  /// Where a system lies.
  struct Piece {
    std::int64_t line;  ///< Numbered as the systems of a grid without a mask are.
    int first;          ///< The index along the axis of its first point.
    int length;
  };

  /// A mask for no grid.
  GridMask() = default;
  /// Moving copies, so the source stays as it was.
  GridMask(const GridMask&) noexcept = default;
  GridMask& operator=(const GridMask&) noexcept = default;

  /// For the library's own use.
  template <detail::ExecutionSpace Exec>
  GridMask(const Exec& exec, detail::Pieces pieces)
      : pieces_(std::make_shared<const detail::Pieces>(std::move(pieces))), rows_(exec, pieces_->lengths) {
    std::vector<int> couplings = pieces_->lengths;
    for (int& count : couplings) --count;
    couplings_ = Shape<1, Space>(exec, couplings);
  }

  std::int64_t num_systems() const { return rows_.num_blocks(); }
  std::int64_t num_points() const { return rows_.size(); }

  /// Throws std::out_of_range if there is no such system.
  Piece piece(std::int64_t system) const {
    const auto s = static_cast<std::size_t>(system);
    return {pieces_->lines.at(s), pieces_->firsts.at(s), pieces_->lengths.at(s)};
  }

  /// For a matrix of your own that serves the grid vectors of this mask. Neither allocates nor fences. Throws
  /// std::invalid_argument for a negative size.
  Structure<Space> structure(std::int64_t block_size = 1) const {
    detail::check_uniform_batch(num_points(), 1, block_size, Boundary::periodic);
    const auto n = static_cast<int>(block_size);
    const auto off_diagonal = Shape<2, Space>::uniform(couplings_.size(), n, n);
    return Structure<Space>(detail::BatchShapes<Space>{rows_, couplings_, Shape<1, Space>::uniform(num_points(), n),
                                                       off_diagonal, Shape<2, Space>::uniform(num_points(), n, n),
                                                       off_diagonal, Boundary::open, pieces_->grid});
  }

  // The rest is for the library's own use.
  const detail::GridLines& impl_grid() const { return pieces_->grid; }

  /// A table of detail::place_pieces, complete on return.
  detail::Table impl_places(const detail::Axes& axes, std::int64_t each) const {
    const auto filled = detail::allocate_bytes<Kokkos::HostSpace>("trellis::GridMask::places",
                                                                  pieces_->lines.size() * sizeof(std::int64_t));
    detail::place_pieces(*pieces_, axes, each, reinterpret_cast<std::int64_t*>(filled.data()));
    const typename Space::execution_space exec;
    auto table = detail::Table::from_host<Space>(exec, filled);
    if constexpr (!detail::is_host_space<Space>) exec.fence("trellis::GridMask: copy the places");
    return table;
  }

 private:
  std::shared_ptr<const detail::Pieces> pieces_ = std::make_shared<const detail::Pieces>();
  Shape<1, Space> rows_;
  Shape<1, Space> couplings_;
};

/// From a View with a bool or an integer for each point of the grid, which earlier work on `exec` may still be filling.
/// A point is active unless that is zero. Allocates, and fences the instance. Throws std::invalid_argument if the grid
/// has no such axis.
template <detail::ExecutionSpace Exec, detail::AnyView Active>
  requires detail::GridView<Active, Active::rank(), 0> && std::integral<typename Active::value_type>
GridMask<typename Exec::memory_space> make_grid_mask(const Exec& exec, const Active& active, int axis) {
  using Space = typename Exec::memory_space;
  static_assert(detail::reaches<Exec, typename Active::memory_space>,
                "trellis::make_grid_mask: the execution space must reach the View");
  constexpr const char* call = "trellis::make_grid_mask";
  const detail::Region region(call);
  const auto [grid, axes] = detail::lines_of(call, detail::grid_array<Active::rank()>(active), axis);
  const auto points = static_cast<std::int64_t>(active.size());
  const Kokkos::View<bool*, Space> listed(detail::uninitialized_on<Space>(exec, call), active.size());
  detail::range_for(call, exec, points,
                    detail::ListActivePoints<typename Active::non_const_value_type>{
                        active.data(), detail::system_spacing(axes), axes[1], listed.data()});
  const auto on_host = Kokkos::create_mirror_view(Kokkos::WithoutInitializing, Kokkos::HostSpace(), listed);
  Kokkos::deep_copy(exec, on_host, listed);
  exec.fence("trellis::make_grid_mask: read the mask");
  const GridMask<Space> mask(exec, detail::find_pieces(grid, {on_host.data(), on_host.size()}));
  exec.fence("trellis::make_grid_mask: copy the tables");
  return mask;
}

/// As above, between global fences.
template <detail::AnyView Active>
  requires detail::GridView<Active, Active::rank(), 0> && std::integral<typename Active::value_type>
auto make_grid_mask(const Active& active, int axis) {
  return detail::fenced<typename Active::memory_space>(
      "trellis::make_grid_mask", [&](const auto& exec) { return make_grid_mask(exec, active, axis); });
}

}  // namespace trellis
