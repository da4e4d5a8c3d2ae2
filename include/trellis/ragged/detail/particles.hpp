// The particles that fill_buckets is given: their cells and their items, in one list or two.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <string>
#include <trellis/detail/error.hpp>
#include <trellis/ragged/detail/checks.hpp>

namespace trellis::detail {

inline constexpr const char* fill_buckets_call = "trellis::fill_buckets";

/// Each particle's cell, from a list of block numbers or of rows of outer indices.
template <class T, int OuterRank>
struct CellList {
  const T* data = nullptr;
  std::int64_t count = 0;
  std::int64_t particle_stride = 0;
  std::int64_t index_stride = 0;
  /// One for block numbers; `limits` then starts with the number of blocks.
  int indices = 0;
  IndexArray<std::int64_t, OuterRank> limits{};

  KOKKOS_FORCEINLINE_FUNCTION const T* entry(std::int64_t particle, int k) const {
    return data + particle * particle_stride + k * index_stride;
  }

  /// The block number, or -1 if the cell is outside the grid.
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t operator()(std::int64_t particle) const {
    std::int64_t number = 0;
    for (int k = 0; k < OuterRank && (k == 0 || k < indices); ++k) {
      const auto index = static_cast<std::int64_t>(*entry(particle, k));
      if (static_cast<std::uint64_t>(index) >= static_cast<std::uint64_t>(limits[k])) return -1;
      number = number * limits[k] + index;
    }
    return number;
  }

  /// `name` says what the particle is.
  template <class Memory, class Exec>
  [[noreturn]] void throw_outside(const Exec& exec, const char* name, std::int64_t particle) const {
    std::string cell;
    std::string grid;
    for (int k = 0; k < indices; ++k) {
      T index = 0;
      transfer<Kokkos::HostSpace, Memory>(exec, &index, entry(particle, k), 1);
      exec.fence("trellis::fill_buckets: read a cell");
      cell += concatenate(k == 0 ? "" : ", ", +index);
      grid += concatenate(k == 0 ? "" : ", ", limits[k]);
    }
    throw_invalid_argument(fill_buckets_call, name, particle, " is in cell (", cell, "), outside the (", grid,
                           ") buckets");
  }
};

template <class Cells, int OuterRank>
CellList<typename Cells::non_const_value_type, OuterRank> cell_list(const Cells& cells,
                                                                    const IndexArray<std::int64_t, OuterRank>& grid) {
  static_assert(Cells::rank() == 1 || Cells::rank() == 2, "trellis::fill_buckets: the cells must have rank 1 or 2");
  const std::int64_t blocks = checked_count(fill_buckets_call, grid);
  const auto list = per_block(cells);
  if constexpr (Cells::rank() == 1) {
    return {list.data, list.grid[0], list.strides[0], 0, 1, {{blocks}}};
  } else {
    if (list.grid[1] != OuterRank) {
      throw_invalid_argument(fill_buckets_call, quoted_label(cells), " has ", list.grid[1],
                             " indices a particle, but the grid has ", OuterRank);
    }
    return {list.data, list.grid[0], list.strides[0], list.strides[1], OuterRank, grid};
  }
}

/// The new particles are numbered after the old ones.
template <class Old, class New = Old>
struct ParticleCells {
  Old old_ones;
  New new_ones{};

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t count() const { return old_ones.count + new_ones.count; }
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t operator()(std::int64_t particle) const {
    return particle < old_ones.count ? old_ones(particle) : new_ones(particle - old_ones.count);
  }
};

template <class T>
struct ParticleNumbers {
  KOKKOS_FORCEINLINE_FUNCTION T operator()(std::int64_t particle) const { return static_cast<T>(particle); }
};

template <class T>
struct ParticleItems {
  PerBlock<const T, 1> old_ones;
  PerBlock<const T, 1> new_ones{};

  KOKKOS_FORCEINLINE_FUNCTION const T& operator()(std::int64_t particle) const {
    return particle < old_ones.grid[0] ? old_ones[particle] : new_ones[particle - old_ones.grid[0]];
  }
};

/// The items of a list of particles, which must have as many as it has cells.
template <class Cells, class Items>
PerBlock<typename Items::const_value_type, 1> item_list(const Cells& cells, const Items& items) {
  if (items.extent(0) != cells.extent(0)) {
    throw_invalid_argument(fill_buckets_call, quoted_label(cells), " has ", cells.extent(0), " particles but ",
                           quoted_label(items), " has ", items.extent(0));
  }
  const auto list = per_block(items);
  return {list.data, list.grid, list.strides};
}

}  // namespace trellis::detail
