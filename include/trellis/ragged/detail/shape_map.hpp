// Extents and offsets as kernels see them: plain data that owns nothing.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <trellis/ragged/index_array.hpp>

namespace trellis::detail {

/// A table that exists twice, in a memory space and on the host. Code reads the copy on its own side.
template <class T>
struct TablePointer {
  const T* device = nullptr;
  const T* host = nullptr;

  KOKKOS_FORCEINLINE_FUNCTION const T* local() const {
    KOKKOS_IF_ON_DEVICE((return device;))
    KOKKOS_IF_ON_HOST((return host;))
  }
  const T* host_or_zeros() const {
    static constexpr T zeros[4] = {};
    return host != nullptr ? host : zeros;
  }
  KOKKOS_FUNCTION TablePointer advanced(std::int64_t count) const {
    return host == nullptr ? *this : TablePointer{device + count, host + count};
  }
};

template <int Rank>
struct ShapeMap {
  std::int64_t num_blocks = 0;
  std::int64_t size = 0;
  /// No block is larger.
  std::int64_t largest = 0;
  /// The first entry of `offsets`, which is not zero in a range of another shape's blocks.
  std::int64_t base = 0;
  /// num_blocks + 1 entries; null in a uniform shape.
  TablePointer<std::int64_t> offsets;
  /// Rank entries a block; null in a uniform shape, and at rank 1, where the offsets say it all.
  TablePointer<int> extents;
  /// Zero unless the shape is uniform.
  std::int64_t uniform_size = 0;
  IndexArray<int, Rank> uniform_extents{};
  /// All ones if there is a table, and zero if not.
  std::int64_t table_mask = 0;

  KOKKOS_FORCEINLINE_FUNCTION bool is_uniform() const { return offsets.local() == nullptr; }

  // On the host these add the table's answer to the uniform one, of which one is zero. A branch would keep the compiler
  // from moving the loads out of a user's loop, and so from vectorizing it.
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t offset(std::int64_t block) const {
    KOKKOS_IF_ON_DEVICE((return is_uniform() ? block * uniform_size : offsets.device[block] - base;))
    KOKKOS_IF_ON_HOST((return offsets.host_or_zeros()[block & table_mask] - base + block * uniform_size;))
  }

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t block_size(std::int64_t block) const {
    KOKKOS_IF_ON_DEVICE((return is_uniform() ? uniform_size : offsets.device[block + 1] - offsets.device[block];))
    KOKKOS_IF_ON_HOST((const std::int64_t* const entry = offsets.host_or_zeros() + (block & table_mask);
                       return entry[1] - entry[0] + uniform_size;))
  }

  KOKKOS_FORCEINLINE_FUNCTION int extent(std::int64_t block, [[maybe_unused]] int r) const {
    if constexpr (Rank == 1) {
      return static_cast<int>(block_size(block));
    } else {
      KOKKOS_IF_ON_DEVICE((return is_uniform() ? uniform_extents[r] : extents.device[block * Rank + r];))
      KOKKOS_IF_ON_HOST((return extents.host_or_zeros()[(block & table_mask) * Rank + r] + uniform_extents[r];))
    }
  }

  /// Blocks [first, last), numbered from zero, on the same tables.
  KOKKOS_FUNCTION ShapeMap range(std::int64_t first, std::int64_t last) const {
    ShapeMap part = *this;
    part.num_blocks = last - first;
    part.size = offset(last) - offset(first);
    part.base = is_uniform() ? 0 : base + offset(first);
    part.offsets = offsets.advanced(first);
    part.extents = extents.advanced(first * Rank);
    return part;
  }
};

/// The first block whose extents differ between two maps of equally many blocks, or -1.
template <int Rank>
std::int64_t first_difference(const ShapeMap<Rank>& a, const ShapeMap<Rank>& b) {
  const bool both_uniform = a.is_uniform() && b.is_uniform();
  if (!both_uniform && a.offsets.host == b.offsets.host) return -1;
  const std::int64_t count = both_uniform && a.num_blocks > 0 ? 1 : a.num_blocks;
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
