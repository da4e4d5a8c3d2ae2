#include "bindings/core/one_rank.hpp"

#include <algorithm>
#include <limits>

namespace trellis::detail::bindings {
namespace {

constexpr std::int64_t largest_int = std::numeric_limits<int>::max();

std::shared_ptr<Batch> batch_of(const Structure<Kokkos::HostSpace>& structure, std::int64_t longest,
                                std::int64_t largest_block) {
  const bool is_periodic = structure.boundary() == Boundary::periodic;
  return std::make_shared<BatchOf<OneRank>>(
      structure, BatchSizes{structure.num_systems(), structure.num_unknowns(), longest, largest_block, 0,
                            structure.is_uniform(), is_periodic, is_periodic});
}

/// The library would refuse the same, but not in the caller's way of counting.
void check_sizes(const Call& call, std::span<const std::int64_t> block_rows, const int* sizes) {
  for (std::int64_t s = 0; s < std::ssize(block_rows); ++s) {
    const std::int64_t rows = block_rows.begin()[s];
    if (rows < 0 || rows > largest_int)
      refuse("system ", s + call.first_index, " has ", rows, " block rows; they run from 0 to ", largest_int);
  }
  for (std::int64_t s = 0; s < std::ssize(block_rows); sizes += block_rows.begin()[s++]) {
    if (sizes == nullptr && block_rows.begin()[s] > 0) refuse("sizes is null");
    const int* const end = sizes + block_rows.begin()[s];
    if (const int* const bad = std::find_if(sizes, end, [](int size) { return size < 0; }); bad != end) {
      refuse("block row ", bad - sizes + call.first_index, " of system ", s + call.first_index, " has size ", *bad,
             "; the least is 0");
    }
  }
}

BorderSizes sizes_of(const BorderShapes<Kokkos::HostSpace>& shapes) {
  BorderSizes sizes{0, 0, {shapes.right.size(), shapes.bottom.size(), shapes.corner.size()}};
  const Geometry whole = host_geometry_of(shapes.whole);
  for (std::int64_t s = 0; s < whole.num_systems; ++s) {
    sizes.longest = std::max<std::int64_t>(sizes.longest, shapes.right.extent(s, 0));
    sizes.widest = std::max<std::int64_t>(sizes.widest, shapes.corner.extent(s, 0));
    sizes.has_equal_systems = sizes.has_equal_systems && whole.unknowns(s) == whole.unknowns(0);
  }
  return sizes;
}

}  // namespace

std::shared_ptr<Batch> make_uniform_batch(std::int64_t systems, std::int64_t block_rows, std::int64_t block_size,
                                          Boundary boundary) {
  return batch_of(make_uniform_structure<HostExec>(systems, block_rows, block_size, boundary), block_rows, block_size);
}

std::shared_ptr<Batch> make_ragged_batch(const Call& call, std::span<const std::int64_t> block_rows, const int* sizes,
                                         Boundary boundary) {
  check_sizes(call, block_rows, sizes);
  Structure<Kokkos::HostSpace> structure;
  on_host_threads([&](const HostExec& exec) {
    const Shape<1, Kokkos::HostSpace> rows(
        exec, Kokkos::View<const std::int64_t*, Kokkos::HostSpace>(block_rows.data(), block_rows.size()));
    structure =
        Structure<Kokkos::HostSpace>(build_shapes(exec, {rows.impl_map(), integer_list(sizes, rows.size())}, boundary));
  });
  const Geometries geometries = geometries_of(structure);
  return batch_of(structure, geometries.longest(), geometries.largest_block());
}

std::shared_ptr<Batch> make_grid_batch(int dimensions, const std::int64_t* extents, int axis, int block_size,
                                       Boundary boundary) {
  if (dimensions < 1 || dimensions > 3) refuse("the grid has ", dimensions, " dimensions; they run from 1 to 3");
  if (axis < 0 || axis >= dimensions) refuse("the axis is ", axis, "; it runs from 0 to ", dimensions - 1);
  if (extents == nullptr) refuse("extents is null");
  GridLines grid{dimensions, axis};
  std::int64_t lines = 1;
  for (int k = 0; k < grid.dimensions; ++k) {
    const std::int64_t extent = extents[k];
    if (extent < 0 || extent > largest_int)
      refuse("the grid has an extent of ", extent, "; they run from 0 to ", largest_int);
    grid.extents.begin()[k] = static_cast<int>(extent);
    lines *= k == axis ? 1 : extent;
  }
  if (lines > largest_int) refuse("the grid has ", lines, " lines; the most is ", largest_int);
  const std::shared_ptr<Batch> batch = make_uniform_batch(lines, extents[axis], block_size, boundary);
  batch->sizes.grid = grid;
  batch->sizes.has_end_blocks = true;
  return batch;
}

std::shared_ptr<Batch> make_bordered_batch(const Call& call, const Batch& batch, std::span<const int> widths) {
  BatchSizes sizes = batch.sizes;
  const auto* const local = dynamic_cast<const BatchOf<OneRank>*>(&batch);
  if (local == nullptr) refuse("a border cannot span ranks");
  if (sizes.border) refuse("the structure has a border already");
  if (sizes.is_periodic) refuse("a border does not combine with a periodic structure");
  if (sizes.grid.dimensions > 0) refuse("a border does not combine with a grid");
  if (widths.size() != 1 && std::ssize(widths) != sizes.systems)
    refuse("there are ", widths.size(), " widths, but ", sizes.systems, " systems");
  if (const auto bad = std::ranges::find_if(widths, [](int width) { return width < 0; }); bad != widths.end())
    refuse("the border of system ", bad - widths.begin() + call.first_index, " has width ", *bad, "; the least is 0");

  BorderShapes<Kokkos::HostSpace> shapes;
  on_host_threads([&](const HostExec& exec) {
    using Squares = Shape<2, Kokkos::HostSpace>;
    const std::vector<int> each(widths.begin(), widths.end());
    shapes =
        build_border(exec, local->structure(),
                     each.size() == 1 ? Squares::uniform(sizes.systems, each[0], each[0]) : Squares(exec, each, each));
  });
  sizes.unknowns = shapes.whole.num_unknowns();
  sizes.border = sizes_of(shapes);
  return std::make_shared<BatchOf<OneRank>>(local->structure(), sizes, shapes);
}

std::shared_ptr<const Batch> with_border_of(const Call& call, std::shared_ptr<const Batch> batch,
                                            const std::optional<Operand>& corner) {
  if (!corner || corner->is_flat || batch->sizes.border) return batch;
  const std::array width{static_cast<int>(std::min(corner->axes[2].extent, largest_int))};
  return make_bordered_batch(call, *batch, width);
}

const Structure<Kokkos::HostSpace>& structure_on_one_rank(const Batch& batch) {
  const auto* const local = dynamic_cast<const BatchOf<OneRank>*>(&batch);
  if (local == nullptr) refuse("the structure spans ranks already");
  return local->structure();
}

}  // namespace trellis::detail::bindings
