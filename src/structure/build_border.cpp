// Builds the shapes of a bordered batch where its sizes are.

#include <trellis/ragged/view.hpp>
#include <trellis/tridiagonal/detail/border_shapes.hpp>

#include "runtime/kokkos.hpp"
#include "runtime/locate.hpp"

namespace trellis::detail {
namespace {

constexpr const char* label = "trellis::Bordered";

/// An item is a system, or after those a block row of the batch.
struct ListSizes {
  Geometry core;
  ShapeMap<2> corners;
  std::int64_t* rows;
  std::int64_t* lengths;
  int* widths;
  int* sizes;

  KOKKOS_FUNCTION void operator()(std::int64_t item) const {
    if (item < core.num_systems) {
      rows[item] = core.rows(item) + 1;
      lengths[item] = core.unknowns(item);
      sizes[core.first_row[item + 1] + item] = widths[item] = corners.extent(item, 0);
    } else {
      const Place place = place_of_block_row(core, item - core.num_systems);
      sizes[item - core.num_systems + place.s] = core.size(place.s, place.i);
    }
  }
};

}  // namespace

template <class Exec>
BorderShapes<typename Exec::memory_space> build_border(const Exec& exec,
                                                       const Structure<typename Exec::memory_space>& structure,
                                                       const Shape<2, typename Exec::memory_space>& corner) {
  using Space = typename Exec::memory_space;
  const std::int64_t systems = structure.num_systems();
  const std::int64_t all_rows = structure.impl_shapes().rows.size() + systems;
  const auto list = [&]<class Value>(std::int64_t count, Value /*type*/) {
    return Kokkos::View<Value*, Space>(
        Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, "trellis::Bordered::sizes"),
        static_cast<std::size_t>(count));
  };
  const auto rows = list(systems, std::int64_t{});
  const auto lengths = list(systems, std::int64_t{});
  const auto widths = list(systems, 0);
  const auto sizes = list(all_rows, 0);
  range_for(
      label, exec, all_rows,
      ListSizes{geometry_of(structure), corner.impl_map(), rows.data(), lengths.data(), widths.data(), sizes.data()});
  const auto by_system = Shape<1, Space>::impl_build(label, exec, {{systems}}, rows);
  const BorderShapes<Space> shapes{
      Structure<Space>(
          build_shapes(exec, {by_system.impl_map(), integer_list(sizes.data(), all_rows)}, Boundary::open)),
      Shape<2, Space>::impl_build(label, exec, {{systems}}, lengths, widths),
      Shape<2, Space>::impl_build(label, exec, {{systems}}, widths, lengths), corner};
  exec.fence("trellis::Bordered: free the lists");
  return shapes;
}

#define TRELLIS_BUILD_BORDER(Exec) template decltype(build_border<Exec>) build_border<Exec>;
TRELLIS_FOR_EACH_SPACE(TRELLIS_BUILD_BORDER)

}  // namespace trellis::detail
