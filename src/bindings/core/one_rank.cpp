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

const Structure<Kokkos::HostSpace>& structure_on_one_rank(const Batch& batch) {
  const auto* const local = dynamic_cast<const BatchOf<OneRank>*>(&batch);
  if (local == nullptr) refuse("the structure spans ranks already");
  return local->structure();
}

}  // namespace trellis::detail::bindings
