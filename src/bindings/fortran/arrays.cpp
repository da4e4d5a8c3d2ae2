#include "bindings/fortran/arrays.hpp"

#include <cstring>
#include <utility>

namespace trellis::detail::bindings {
namespace {

/// Past the rank it has one element.
Axis index_of(const char* name, const CFI_cdesc_t& array, int k) {
  if (k >= array.rank) return {};
  if (k == array.rank - 1 && array.dim[k].extent == -1) refuse(name, " has an assumed size; pass a section of it");
  return {std::max<std::int64_t>(array.dim[k].extent, 0), array.dim[k].sm};
}

}  // namespace

FortranArrays::FortranArrays(bool has_blocks, int outer_rank, const GridLines& grid, const trellis_options& options)
    : has_blocks_(has_blocks),
      outer_rank_(grid.dimensions > 0 ? grid.dimensions : outer_rank),
      grid_(grid),
      row_major_(options.block_order == TRELLIS_ROW_MAJOR),
      lines_first_(options.batch_order == TRELLIS_BLOCK_ROW_FIRST) {
  if (lines_first_ && grid.dimensions > 0) refuse("lines_first is not for a grid, whose axis gives the order");
}

FortranArrays::FortranArrays(int matrix_rank, const GridLines& grid, const trellis_options& options)
    : FortranArrays(matrix_rank > (grid.dimensions > 0 ? grid.dimensions : 2), 2 - matrix_rank % 2, grid, options) {
  if (matrix_rank == outer_rank_ + (has_blocks_ ? 2 : 0)) return;
  refuse("diagonal has rank ", matrix_rank, ", but needs ",
         grid.dimensions > 0 ? concatenate(outer_rank_, " or ", outer_rank_ + 2, " on this grid") : "1 to 4");
}

FortranArrays FortranArrays::lines(bool has_blocks, const GridLines& grid, const trellis_options& options) {
  return {has_blocks, 2, grid, options};
}

Operand FortranArrays::strided(const char* name, const CFI_cdesc_t& array, int first_outer, Axis rows,
                               Axis columns) const {
  const int outer = grid_.dimensions > 0 ? outer_rank_ : 2;
  Axes indices;
  for (int k = 0; k < outer_rank_; ++k) indices.begin()[outer - 1 - k] = index_of(name, array, first_outer + k);
  if (lines_first_ && outer_rank_ == 2) std::swap(indices[0], indices[1]);
  indices.begin()[outer] = rows;
  indices.begin()[outer + 1] = columns;
  return Operand::strided(name, array.base_addr, {indices.begin(), indices.begin() + outer + 2}, grid_);
}

Operand FortranArrays::flat(const char* name, const CFI_cdesc_t& array) const {
  if (lines_first_) refuse("with lines_first, ", name, " needs an index for the lines");
  return Operand::flat(name, array.base_addr, index_of(name, array, 0), index_of(name, array, 1));
}

Operand FortranArrays::band(const char* name, const CFI_cdesc_t& array) const {
  const int rank = outer_rank_ + (has_blocks_ ? 2 : 0);
  if (array.rank != rank) refuse(name, " has rank ", int{array.rank}, ", but the matrix has ", rank);
  if (rank == 1) return flat(name, array);
  if (!has_blocks_) return strided(name, array, 0, {}, {});
  return strided(name, array, 2, index_of(name, array, row_major_ ? 1 : 0), index_of(name, array, row_major_ ? 0 : 1));
}

Border FortranArrays::border(const CFI_cdesc_t* right, const CFI_cdesc_t* bottom, const CFI_cdesc_t* corner) const {
  const std::array arrays{right, bottom, corner};
  Border parts;
  for (std::size_t part = 0; part < parts.size(); ++part) {
    if (arrays[part] == nullptr) continue;
    const char* const name = border_names[part];
    const CFI_cdesc_t& array = *arrays[part];
    if (lines_first_) refuse("lines_first does not combine with a border");
    if (array.rank > 3) refuse(name, " has rank ", int{array.rank}, "; the most is 3");
    const std::array indices{index_of(name, array, 2), Axis{}, index_of(name, array, row_major_ ? 1 : 0),
                             index_of(name, array, row_major_ ? 0 : 1)};
    parts[part] = array.rank == 1 ? flat(name, array) : Operand::strided(name, array.base_addr, indices);
  }
  return parts;
}

Operand FortranArrays::vector(const char* name, const CFI_cdesc_t& array, const BatchSizes* sizes) const {
  if (sizes != nullptr && sizes->border) {
    if (array.rank < 1 || array.rank > 3)
      refuse(name, " has rank ", int{array.rank}, ", but with a border needs 1 to 3");
    const Axis rows = index_of(name, array, 0);
    const bool has_all = rows.extent == sizes->unknowns || sizes->systems == 1 || !sizes->border->has_equal_systems;
    if (array.rank == 1 || (array.rank == 2 && has_all)) return flat(name, array);
    return Operand::by_system(name, array.base_addr, index_of(name, array, 1), rows, index_of(name, array, 2));
  }
  const bool is_ragged = sizes != nullptr && !sizes->is_uniform;
  const int rank = is_ragged ? 1 : outer_rank_ + (has_blocks_ ? 1 : 0);
  // A ragged structure may happen to be uniform, and its vectors stay flat.
  const bool has_all = sizes != nullptr && grid_.dimensions == 0 && index_of(name, array, 0).extent == sizes->unknowns;
  if ((array.rank == 1 || array.rank == 2) && (rank == 1 || (has_all && !lines_first_))) return flat(name, array);
  if (array.rank != rank && array.rank != rank + 1)
    refuse(name, " has rank ", int{array.rank}, ", but needs ", rank, ", or ", rank + 1, " for several columns");
  return strided(name, array, has_blocks_ ? 1 : 0, has_blocks_ ? index_of(name, array, 0) : Axis{},
                 index_of(name, array, rank));
}

BySystem::BySystem(const char* name, const CFI_cdesc_t* array, std::int64_t systems) : array_(array) {
  if (array == nullptr) return;
  if (array->rank > 1) refuse(name, " has rank ", int{array->rank}, ", but needs 1");
  if (const std::int64_t given = index_of(name, *array, 0).extent; given != systems)
    refuse(name, " has ", given, " elements, but there are ", systems, " systems");
  values_.resize(static_cast<std::size_t>(systems) * array->elem_len);
}

void BySystem::deliver() const {
  if (values_.empty()) return;
  auto* to = static_cast<std::byte*>(array_->base_addr);
  for (std::size_t from = 0; from < values_.size(); from += array_->elem_len, to += index_of("", *array_, 0).stride)
    std::memcpy(to, &values_[from], array_->elem_len);
}

}  // namespace trellis::detail::bindings
