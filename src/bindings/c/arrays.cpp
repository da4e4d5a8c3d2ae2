#include "bindings/c/arrays.hpp"

#include <algorithm>

namespace trellis::detail::bindings {
namespace {

std::int64_t in_bytes(const char* name, std::int64_t stride, std::int64_t bytes) {
  if (__builtin_mul_overflow(stride, bytes, &bytes)) refuse(name, " has a stride of ", stride, ", which no array can");
  return bytes;
}

}  // namespace

std::int64_t CArrays::entries(int side) const { return batch_.entries(side, has_ends(side)); }

std::int64_t CArrays::border_entries(std::size_t part) const {
  return batch_.sizes.border ? batch_.sizes.border->entries[part] : 0;
}

/// Whether the arrays go system after system.
bool CArrays::is_in_order() const {
  if (options_.batch_order == TRELLIS_SYSTEM_FIRST) return batch_.sizes.grid.dimensions == 0;
  if (batch_.sizes.grid.dimensions > 0) refuse("TRELLIS_BLOCK_ROW_FIRST is not for a grid, whose axis gives the order");
  if (batch_.sizes.border) refuse("TRELLIS_BLOCK_ROW_FIRST does not combine with a border; give the bands strides");
  if (!batch_.sizes.is_uniform) refuse("TRELLIS_BLOCK_ROW_FIRST needs a uniform structure, or strides");
  return false;
}

/// Without `strides`, the blocks are `block_stride` apart, on a grid or block row after block row.
Operand CArrays::strided(const char* name, const void* data, std::int64_t block_rows, Axis rows, Axis columns,
                         std::int64_t block_stride, const std::int64_t* strides) const {
  const BatchSizes& sizes = batch_.sizes;
  const auto outer = static_cast<std::size_t>(sizes.grid.dimensions > 0 ? sizes.grid.dimensions : 2);
  Axes indices{Axis{sizes.systems, block_stride}, Axis{block_rows, sizes.systems * block_stride}};
  for (std::size_t k = sizes.grid.dimensions > 0 ? outer : 0; k > 0; block_stride *= indices[k].extent) {
    --k;
    indices[k] = {sizes.grid.extents[k], block_stride};
  }
  indices[outer] = rows;
  indices[outer + 1] = columns;
  for (std::size_t k = 0; k < outer + 2; ++k)
    indices[k].stride = in_bytes(name, strides != nullptr ? strides[k] : indices[k].stride, bytes_);
  return Operand::strided(name, data, std::span(indices).first(outer + 2), sizes.grid);
}

Operand CArrays::band(const char* name, int side, const void* data, const std::int64_t* strides) const {
  if (strides == nullptr && is_in_order()) return Operand::flat(name, data, {entries(side), bytes_});
  const BatchSizes& sizes = batch_.sizes;
  const std::int64_t n = sizes.largest_block;
  const std::int64_t m = side == 0 ? n : std::max(n, sizes.widest_end);
  const bool by_rows = options_.block_order == TRELLIS_ROW_MAJOR;
  return strided(name, data, std::max<std::int64_t>(sizes.longest - (has_ends(side) ? 0 : 1), 0), {n, by_rows ? m : 1},
                 {m, by_rows ? 1 : n}, n * m, strides);
}

Operand CArrays::vector(const char* name, const void* data, std::int64_t columns, std::int64_t leading,
                        const std::int64_t* strides) const {
  const BatchSizes& sizes = batch_.sizes;
  if (leading != 0 && leading < sizes.unknowns)
    refuse("ld", name, " is ", leading, ", but there are ", sizes.unknowns, " unknowns");
  const Axis by_column{columns, leading != 0 ? leading : sizes.unknowns};
  if (strides == nullptr && is_in_order())
    return Operand::flat(name, data, {sizes.unknowns, bytes_}, {columns, in_bytes(name, by_column.stride, bytes_)});
  return strided(name, data, sizes.longest, {sizes.largest_block, 1}, by_column, sizes.largest_block, strides);
}

Blocks CArrays::blocks(const void* lower, const void* diagonal, const void* upper) const {
  return blocks(lower, diagonal, upper, {options_.right, options_.bottom, options_.corner});
}

Blocks CArrays::blocks(const void* lower, const void* diagonal, const void* upper, const BorderPointers& border) const {
  Blocks A{band("lower", -1, lower, options_.lower_strides), band("diagonal", 0, diagonal, options_.diagonal_strides),
           std::nullopt, options_.block_order == TRELLIS_ROW_MAJOR};
  if (upper != nullptr) A.upper = band("upper", 1, upper, options_.upper_strides);
  for (std::size_t part = 0; part < border.size(); ++part) {
    if (border[part] != nullptr)
      A.border[part] = Operand::flat(border_names[part], border[part], {border_entries(part), bytes_});
  }
  return A;
}

Operand CArrays::b(const void* data, std::int64_t columns) const {
  return vector("b", data, columns, options_.ldb, options_.b_strides);
}

Operand CArrays::x(const void* data, std::int64_t columns) const {
  return vector("x", data, columns, options_.ldx, options_.x_strides);
}

}  // namespace trellis::detail::bindings
