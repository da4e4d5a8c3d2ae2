// Extents and offsets as kernels see them: plain data that owns nothing.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <trellis/detail/table_state.hpp>
#include <trellis/ragged/index_array.hpp>

namespace trellis::detail {

template <class T>
const T* or_zeros(const T* table) {
  static constexpr T zeros[4] = {};
  return table != nullptr ? table : zeros;
}

/// Its tables are in the shape's memory space. Code on the host that is not a kernel there reads on_host().
template <int Rank>
struct ShapeMap {
  std::int64_t num_blocks = 0;
  std::int64_t size = 0;
  /// No block is larger.
  std::int64_t largest = 0;
  /// The first entry of `offsets`, which is not zero in a range of another shape's blocks.
  std::int64_t base = 0;
  /// num_blocks + 1 entries; null in a uniform shape.
  const std::int64_t* offsets = nullptr;
  /// Rank entries a block; null in a uniform shape, and at rank 1, where the offsets say it all.
  const int* extents = nullptr;
  /// On the host; null in a uniform shape.
  const TableState* table = nullptr;
  /// Zero unless the shape is uniform.
  std::int64_t uniform_size = 0;
  IndexArray<int, Rank> uniform_extents{};
  /// All ones if there is a table, and zero if not.
  std::int64_t table_mask = 0;

  KOKKOS_FORCEINLINE_FUNCTION bool is_uniform() const { return offsets == nullptr; }

  // On the host these add the table's answer to the uniform one, of which one is zero. A branch would keep the compiler
  // from moving the loads out of a user's loop, and so from vectorizing it.
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t offset(std::int64_t block) const {
    KOKKOS_IF_ON_DEVICE((return is_uniform() ? block * uniform_size : offsets[block] - base;))
    KOKKOS_IF_ON_HOST((return or_zeros(offsets)[block & table_mask] - base + block * uniform_size;))
  }

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t block_size(std::int64_t block) const {
    KOKKOS_IF_ON_DEVICE((return is_uniform() ? uniform_size : offsets[block + 1] - offsets[block];))
    KOKKOS_IF_ON_HOST((const std::int64_t* const entry = or_zeros(offsets) + (block & table_mask);
                       return entry[1] - entry[0] + uniform_size;))
  }

  KOKKOS_FORCEINLINE_FUNCTION int extent(std::int64_t block, [[maybe_unused]] int r) const {
    if constexpr (Rank == 1) {
      return static_cast<int>(block_size(block));
    } else {
      KOKKOS_IF_ON_DEVICE((return is_uniform() ? uniform_extents[r] : extents[block * Rank + r];))
      KOKKOS_IF_ON_HOST((return or_zeros(extents)[(block & table_mask) * Rank + r] + uniform_extents[r];))
    }
  }

  /// The same with the host's copy of the tables, which the first call fetches. It is for reading extents and offsets.
  ShapeMap on_host() const {
    if (table == nullptr) return *this;
    ShapeMap copy = *this;
    copy.offsets = table->on_host(offsets);
    copy.extents = table->on_host(extents);
    copy.table = nullptr;
    return copy;
  }

  /// The same in a copy of the table.
  ShapeMap moved_to(const TableState& copy) const {
    ShapeMap moved = *this;
    moved.offsets = reinterpret_cast<const std::int64_t*>(copy.entries.get() + table->position_of(offsets));
    if (Rank > 1) moved.extents = reinterpret_cast<const int*>(copy.entries.get() + table->position_of(extents));
    moved.table = &copy;
    return moved;
  }

  /// That of the table, if the map has all of it; otherwise zero.
  std::uint64_t fingerprint() const {
    const auto bytes = static_cast<std::size_t>(num_blocks + 1) * sizeof(std::int64_t);
    return table != nullptr && table->bytes == bytes ? table->fingerprint : 0;
  }

  /// Blocks [first, last), numbered from zero, on the same tables.
  ShapeMap range(std::int64_t first, std::int64_t last) const {
    const ShapeMap readable = on_host();
    ShapeMap part = *this;
    part.num_blocks = last - first;
    part.size = readable.offset(last) - readable.offset(first);
    if (is_uniform()) return part;
    part.base += readable.offset(first);
    part.offsets += first;
    if (Rank > 1) part.extents += first * Rank;
    return part;
  }
};

/// Whether the two are known to differ without reading their tables.
template <int Rank>
bool plainly_differ(const ShapeMap<Rank>& first, const ShapeMap<Rank>& second) {
  const std::uint64_t a = first.fingerprint();
  const std::uint64_t b = second.fingerprint();
  return first.size != second.size || (a != 0 && b != 0 && a != b);
}

/// The first block whose extents differ between two maps of equally many blocks, or -1.
template <int Rank>
std::int64_t first_difference(const ShapeMap<Rank>& first, const ShapeMap<Rank>& second) {
  if (first.table != nullptr && second.table != nullptr && first.table->host == second.table->host &&
      first.table->position_of(first.offsets) == second.table->position_of(second.offsets)) {
    return -1;
  }
  const ShapeMap<Rank> a = first.on_host();
  const ShapeMap<Rank> b = second.on_host();
  const std::int64_t count = a.is_uniform() && b.is_uniform() && a.num_blocks > 0 ? 1 : a.num_blocks;
  for (std::int64_t block = 0; block < count; ++block) {
    for (int r = 0; r < Rank; ++r) {
      if (a.extent(block, r) != b.extent(block, r)) return block;
    }
  }
  return -1;
}

/// The row-major number of a position in a grid.
template <int Rank>
KOKKOS_FORCEINLINE_FUNCTION std::int64_t flatten(const IndexArray<std::int64_t, Rank>& index,
                                                 const IndexArray<std::int64_t, Rank>& grid) {
  std::int64_t number = index[0];
  for (int k = 1; k < Rank; ++k) number = number * grid[k] + index[k];
  return number;
}

/// The inverse of flatten.
template <int Rank>
KOKKOS_FORCEINLINE_FUNCTION IndexArray<std::int64_t, Rank> unflatten(std::int64_t number,
                                                                     const IndexArray<std::int64_t, Rank>& grid) {
  IndexArray<std::int64_t, Rank> index{};
  for (int k = Rank - 1; k > 0; --k) {
    index[k] = number % grid[k];
    number /= grid[k];
  }
  index[0] = number;
  return index;
}

/// Someone's array with an entry for each block, flat or shaped like the grid of blocks, read by block number.
template <class T, int Rank>
struct PerBlock {
  T* data = nullptr;
  IndexArray<std::int64_t, Rank> grid{};
  IndexArray<std::int64_t, Rank> strides{};

  KOKKOS_FORCEINLINE_FUNCTION T& operator[](std::int64_t number) const {
    const auto index = unflatten(number, grid);
    std::int64_t position = 0;
    for (int k = 0; k < Rank; ++k) position += index[k] * strides[k];
    return data[position];
  }
};

template <class View>
using PerBlockOf = PerBlock<typename View::value_type, static_cast<int>(View::rank())>;

template <class View>
PerBlockOf<View> per_block(const View& view) {
  PerBlockOf<View> list{view.data()};
  for (int k = 0; k < list.grid.size(); ++k) {
    list.grid[k] = static_cast<std::int64_t>(view.extent(static_cast<unsigned>(k)));
    list.strides[k] = static_cast<std::int64_t>(view.stride(static_cast<unsigned>(k)));
  }
  return list;
}

}  // namespace trellis::detail
