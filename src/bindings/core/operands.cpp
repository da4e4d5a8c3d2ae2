// Describes the caller's arrays, and checks them against the sizes of a batch.

#include <algorithm>
#include <utility>

#include "api/overlap.hpp"
#include "bindings/core/batch.hpp"

namespace trellis::detail::bindings {
namespace {

std::byte* address_of(const void* data) { return static_cast<std::byte*>(const_cast<void*>(data)); }

void check_address(const Operand& array) {
  if (array.is_empty()) return;
  if (array.data == nullptr) refuse(array.name, " is null");
  constexpr double most_bytes = 0x1p56;  // No machine has as many, and sums of them do not overflow.
  double reach = 0;
  for (const Axis& axis : array.axes)
    reach += static_cast<double>(axis.extent - 1) * std::abs(static_cast<double>(axis.stride));
  if (reach > most_bytes) refuse(array.name, " would span ", reach, " bytes");
}

void check_extent(const Operand& array, std::int64_t given, const char* what, std::int64_t wanted) {
  if (given != wanted) refuse(array.name, " has ", given, what, ", but needs ", wanted);
}

/// All but the block rows and the columns.
void check_lines(const BatchSizes& sizes, const Operand& array) {
  check_extent(array, count_systems(array.axes), " systems", sizes.systems);
  check_extent(array, array.axes[2].extent, " rows in a block", sizes.largest_block);
  if (sizes.grid.dimensions == 3)
    check_extent(array, array.axes[0].extent, " lines in a plane", sizes.grid.extents[sizes.grid.axis == 2 ? 1 : 2]);
}

/// The same elements, from the one at the lowest address.
Operand ascending(Operand array) {
  for (Axis& axis : array.axes) {
    if (axis.stride < 0) array.data += (axis.extent - 1) * axis.stride;
    axis.stride = std::abs(axis.stride);
  }
  return array;
}

void check_bordered_vector(const BatchSizes& sizes, bool has_equal_systems, const Operand& vector) {
  if (!vector.is_by_system || !has_equal_systems)
    refuse("there is a border, so ", vector.name, " must have one index for all unknowns, and no block strides");
  check_extent(vector, vector.axes[0].extent, " systems", sizes.systems);
  if (sizes.systems > 0)
    check_extent(vector, vector.axes[2].extent, " unknowns in a system", sizes.unknowns / sizes.systems);
}

}  // namespace

Operand Operand::strided(const char* name, const void* data, std::span<const Axis> indices, const GridLines& grid) {
  Operand array{name, address_of(data)};
  const std::size_t along = grid.dimensions > 0 ? static_cast<std::size_t>(grid.axis) : 1;
  const std::size_t outer = indices.size() - 2;
  for (std::size_t k = 0; k < outer; ++k) {
    if (k != along) array.axes[4] = std::exchange(array.axes[0], indices[k]);
  }
  array.axes[1] = indices[along];
  array.axes[2] = indices[outer];
  array.axes[3] = indices[outer + 1];
  return array;
}

Operand Operand::flat(const char* name, const void* data, Axis rows, Axis columns) {
  return {name, address_of(data), {Axis{}, Axis{}, rows, columns, Axis{}}, true};
}

Operand Operand::by_system(const char* name, const void* data, Axis systems, Axis rows, Axis columns) {
  return {name, address_of(data), {systems, Axis{}, rows, columns, Axis{}}, false, true};
}

bool Operand::is_empty() const { return std::ranges::count(axes, 0, &Axis::extent) > 0; }

bool check_band(const Batch& batch, int side, const Operand& band) {
  const BatchSizes& sizes = batch.sizes;
  const bool needs_ends = side == 0 || sizes.has_end_blocks;
  const std::int64_t given = band.axes[band.is_flat ? 2 : 1].extent;
  const auto wanted = [&](bool with_ends) {
    return band.is_flat ? batch.entries(side, with_ends)
                        : std::max<std::int64_t>(sizes.longest - (with_ends ? 0 : 1), 0);
  };
  const bool has_ends = needs_ends || given != wanted(false);
  if (has_ends && given != wanted(true)) {
    refuse(band.name, " has ", given, band.is_flat ? " entries" : " block rows", ", but needs ", wanted(needs_ends),
           needs_ends ? "" : concatenate(", or ", wanted(true), " with the end blocks"));
  }
  if (!band.is_flat) {
    check_lines(sizes, band);
    check_extent(band, band.axes[3].extent, " columns in a block",
                 std::max(sizes.largest_block, side == 0 ? 0 : std::min(band.axes[3].extent, sizes.widest_end)));
    if (side != 0 && band.axes[3].extent < sizes.widest_end)
      refuse(band.name, " has blocks of ", band.axes[3].extent, " columns, but another rank's has ", sizes.widest_end);
  }
  check_address(band);
  return has_ends;
}

void check_border(const BatchSizes& sizes, std::size_t part, const Operand& array) {
  if (!sizes.border) refuse(array.name, " is given, but the structure has no border");
  const BorderSizes& border = *sizes.border;
  if (array.is_flat) {
    check_extent(array, array.axes[2].extent, " entries", border.entries[part]);
  } else {
    check_extent(array, array.axes[0].extent, " systems", sizes.systems);
    if (sizes.systems == 0) return;
    check_extent(array, array.axes[2].extent, " rows", part == right_part ? border.longest : border.widest);
    check_extent(array, array.axes[3].extent, " columns", part == bottom_part ? border.longest : border.widest);
  }
  check_address(array);
}

void check_apart(const Blocks& A) {
  const auto& [right, bottom, corner] = A.border;
  std::vector<Operand> earlier;
  for (const std::optional<Operand>& given : {{A.lower}, {A.diagonal}, A.upper, right, bottom, corner}) {
    if (!given || given->is_empty()) continue;
    const Operand array = ascending(*given);
    for (const Operand& other : earlier) {
      const auto distance = reinterpret_cast<std::intptr_t>(array.data) - reinterpret_cast<std::intptr_t>(other.data);
      if (may_overlap(other.axes, array.axes, distance))
        refuse(other.name, " and ", array.name, " overlap, so they cannot both be written");
    }
    earlier.push_back(array);
  }
}

void check_lines_of(const Call& call, const Batch& one, const Batch& lines) {
  if (one.sizes.border || lines.sizes.border) refuse("lines that share a matrix cannot have a border");
  if (one.sizes.systems != 1) refuse("the factors are of ", one.sizes.systems, " systems, but must be of one");
  const Geometry geometry = lines.geometry();
  for (std::int64_t s = 0;
       s < (lines.sizes.is_uniform ? std::min<std::int64_t>(lines.sizes.systems, 1) : lines.sizes.systems); ++s) {
    if (geometry.unknowns(s) != one.sizes.unknowns)
      refuse("line ", s + call.first_index, " has ", geometry.unknowns(s), " unknowns, but the factors ",
             one.sizes.unknowns);
  }
}

Operand checked_vector(const BatchSizes& sizes, const Operand& vector) {
  const auto& [systems, block_rows, rows, columns, planes] = vector.axes;
  if (columns.extent < 0) refuse(vector.name, " has ", columns.extent, " columns; the least is 0");
  check_address(vector);
  if (!vector.is_flat && sizes.border) {
    check_bordered_vector(sizes, sizes.border->has_equal_systems, vector);
    return vector;
  }
  if (!vector.is_flat) {
    if (!sizes.is_uniform)
      refuse("the structure is ragged, so ", vector.name,
             " must have one index for all unknowns, and no block strides");
    check_lines(sizes, vector);
    check_extent(vector, block_rows.extent, " block rows", sizes.longest);
    return vector;
  }
  check_extent(vector, rows.extent, " unknowns", sizes.unknowns);
  if (!sizes.has_block_vectors()) return vector;
  const std::int64_t block = vector.is_empty() ? 0 : sizes.largest_block * rows.stride;
  const std::array indices{Axis{sizes.systems, sizes.longest * block}, Axis{sizes.longest, block},
                           Axis{sizes.largest_block, rows.stride}, columns};
  return Operand::strided(vector.name, vector.data, indices);
}

}  // namespace trellis::detail::bindings
