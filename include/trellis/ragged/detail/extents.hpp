// Reads and checks the extents that users pass, and builds a shape's tables from them.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <trellis/detail/concepts.hpp>
#include <trellis/detail/error.hpp>
#include <trellis/ragged/detail/memory.hpp>
#include <trellis/ragged/detail/shape_map.hpp>
#include <utility>
#include <vector>

namespace trellis::detail {

template <class T>
concept IntegerVector = Integer<typename T::value_type> && std::same_as<T, std::vector<typename T::value_type>>;

/// One extent of every block: a list with an entry a block, or one integer for all of them.
template <class T>
concept ExtentSource = IntegerVector<T> || IntegerView<T> || Integer<T>;

template <int Rank, class... Sources>
concept ExtentSources = sizeof...(Sources) == Rank && (ExtentSource<Sources> && ...) && !(Integer<Sources> && ...);

inline std::int64_t checked_product(std::string_view call, std::int64_t a, std::int64_t b) {
  std::int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) {
    throw_invalid_argument(call, "the size ", a, " * ", b, " does not fit in 64 bits");
  }
  return product;
}

/// The length of a View of `count` entries. Kokkos would let the number of its bytes wrap around.
template <class T>
std::size_t checked_length(std::string_view call, std::int64_t count) {
  checked_product(call, count, sizeof(T));
  return static_cast<std::size_t>(count);
}

template <Integer T>
int checked_extent(std::string_view call, std::int64_t block, int r, T extent) {
  if (std::cmp_less(+extent, 0)) {
    throw_invalid_argument(call, "extent ", r, " of block ", block, " is negative: ", +extent);
  }
  if (std::cmp_greater(+extent, std::numeric_limits<int>::max())) {
    throw_invalid_argument(call, "extent ", r, " of block ", block, " is ", +extent, ", above the limit of ",
                           std::numeric_limits<int>::max());
  }
  return static_cast<int>(extent);
}

/// The number of blocks in a grid.
template <int Rank>
std::int64_t checked_count(std::string_view call, const IndexArray<std::int64_t, Rank>& grid) {
  std::int64_t count = 1;
  for (int k = 0; k < Rank; ++k) {
    if (grid[k] < 0) throw_invalid_argument(call, "the number of blocks is negative: ", listed(grid));
    count = checked_product(call, count, grid[k]);
  }
  return count;
}

/// The host's access to a list of integers. A copy from a device is complete once the instance has been fenced.
template <class T, int Rank>
struct HostList : PerBlock<const T, Rank> {
  Bytes<Kokkos::HostSpace> copy;
};

template <class Exec, Integer T>
T host_list(const Exec&, T value) {
  return value;
}

template <class Exec, Integer T>
HostList<T, 1> host_list(const Exec&, const std::vector<T>& list) {
  return {{list.data(), {{static_cast<std::int64_t>(list.size())}}, {{1}}}, {}};
}

template <class Exec, IntegerView View>
auto host_list([[maybe_unused]] const Exec& exec, const View& view) {
  using T = typename View::non_const_value_type;
  const auto source = per_block(view);
  HostList<T, static_cast<int>(View::rank())> list{{source.data, source.grid, source.strides}, {}};
  if constexpr (!host_reaches<typename View::memory_space>) {
    if (view.size() > 0) {
      std::int64_t span = 1;
      for (int k = 0; k < list.grid.size(); ++k) span += (list.grid[k] - 1) * list.strides[k];
      list.copy = allocate_bytes<Kokkos::HostSpace>("trellis::host_list", static_cast<std::size_t>(span) * sizeof(T));
      T* const copy = reinterpret_cast<T*>(list.copy.data());
      transfer<Kokkos::HostSpace, typename View::memory_space>(exec, copy, list.data, span);
      list.data = copy;
    }
  }
  return list;
}

/// The grid of blocks that the first list among the sources describes.
template <int OuterRank, class First, class... Rest>
IndexArray<std::int64_t, OuterRank> grid_of([[maybe_unused]] const First& first, [[maybe_unused]] const Rest&... rest) {
  if constexpr (Integer<First>) {
    return grid_of<OuterRank>(rest...);
  } else if constexpr (IntegerVector<First>) {
    static_assert(OuterRank == 1, "trellis::Shape: with Outer<k>, pass Views of rank k, or the outer extents first");
    return {{static_cast<std::int64_t>(first.size())}};
  } else {
    static_assert(static_cast<int>(First::rank()) == OuterRank,
                  "trellis::Shape: a View of extents must have the outer rank");
    IndexArray<std::int64_t, OuterRank> grid{};
    for (int k = 0; k < OuterRank; ++k) grid[k] = static_cast<std::int64_t>(first.extent(static_cast<unsigned>(k)));
    return grid;
  }
}

/// Throws unless `what`, an array of extents `given`, is shaped like the grid or is flat with an entry a block.
template <int OuterRank, int Rank>
void require_entry_per_block(std::string_view call, std::string_view what, const IndexArray<std::int64_t, Rank>& given,
                             const IndexArray<std::int64_t, OuterRank>& grid) {
  static_assert(Rank == 1 || Rank == OuterRank, "trellis: an array with an entry a block has rank 1 or the outer rank");
  bool fits = true;
  for (int k = 0; k < Rank; ++k) fits &= given[k] == (Rank == 1 ? checked_count(call, grid) : grid[k]);
  if (!fits) throw_invalid_argument(call, what, " has ", listed(given), " entries for ", listed(grid), " blocks");
}

/// Extent r of block b at [b * sizeof...(Lists) + r], checked.
template <int OuterRank, class... Lists>
std::vector<int> read_extents(std::string_view call, const IndexArray<std::int64_t, OuterRank>& grid,
                              const Lists&... lists) {
  constexpr int rank = sizeof...(Lists);
  const std::int64_t count = checked_count(call, grid);
  std::vector<int> extents;
  const auto read = [&]<class List>(int r, const List& list) {
    if constexpr (!Integer<List>)
      require_entry_per_block(call, "the list for extent " + std::to_string(r), list.grid, grid);
    extents.resize(static_cast<std::size_t>(checked_product(call, count, rank)));
    for (std::int64_t block = 0; block < count; ++block) {
      int& extent = extents[static_cast<std::size_t>(block * rank + r)];
      if constexpr (Integer<List>) {
        extent = checked_extent(call, block, r, list);
      } else {
        extent = checked_extent(call, block, r, list[block]);
      }
    }
  };
  int next = 0;
  (read(next++, lists), ...);
  return extents;
}

/// Waits for `exec` once if any source is a View, which a kernel may still be writing.
template <class... Sources, class Exec, int OuterRank, class... Lists>
std::vector<int> await_extents(std::string_view call, [[maybe_unused]] const Exec& exec,
                               const IndexArray<std::int64_t, OuterRank>& grid, const Lists&... lists) {
  if constexpr ((AnyView<Sources> || ...)) exec.fence("trellis::Shape: read extents");
  return read_extents(call, grid, lists...);
}

/// The sizes of the blocks between consecutive offsets, checked.
template <class T>
std::vector<int> sizes_between(std::string_view call, const HostList<T, 1>& offsets) {
  if (offsets.grid[0] == 0) return {};
  if (std::cmp_less(+offsets[0], 0)) throw_invalid_argument(call, "block 0 has the negative offset ", +offsets[0]);
  std::vector<int> sizes(static_cast<std::size_t>(offsets.grid[0] - 1));
  for (std::int64_t block = 0; block + 1 < offsets.grid[0]; ++block) {
    const auto first = +offsets[block];
    const auto last = +offsets[block + 1];
    if (last < first)
      throw_invalid_argument(call, "the offsets of block ", block, " decrease from ", first, " to ", last);
    sizes[static_cast<std::size_t>(block)] = checked_extent(call, block, 0, last - first);
  }
  return sizes;
}

template <int Rank>
std::int64_t checked_block_size(std::string_view call, const int* extents) {
  if (std::find(extents, extents + Rank, 0) != extents + Rank) return 0;
  std::int64_t size = 1;
  for (int r = 0; r < Rank; ++r) size = checked_product(call, size, extents[r]);
  return size;
}

template <int Rank>
ShapeMap<Rank> uniform_map(std::string_view call, std::int64_t num_blocks, const int* extents) {
  ShapeMap<Rank> map;
  map.num_blocks = num_blocks;
  map.uniform_size = checked_block_size<Rank>(call, extents);
  map.largest = map.uniform_size;
  map.size = checked_product(call, num_blocks, map.largest);
  for (int r = 0; r < Rank; ++r) map.uniform_extents[r] = extents[r];
  return map;
}

/// A map with the table that it points into.
template <int Rank, class Memory>
struct OwnedMap {
  ShapeMap<Rank> map;
  Table<Memory> table;
};

/// Scans checked extents into one allocation, offsets first. Equal blocks get no table.
template <int Rank, class Memory, class Exec>
OwnedMap<Rank, Memory> build_map(std::string_view call, const Exec& exec, const std::vector<int>& extents) {
  if (extents.empty()) return {};
  const std::size_t count = extents.size() / Rank;
  if (std::equal(extents.begin() + Rank, extents.end(), extents.begin())) {
    return {uniform_map<Rank>(call, static_cast<std::int64_t>(count), extents.data()), {}};
  }
  const std::size_t offset_bytes = (count + 1) * sizeof(std::int64_t);
  const auto bytes = allocate_bytes<Kokkos::HostSpace>("trellis::Shape::table",
                                                       offset_bytes + (Rank > 1 ? extents.size() * sizeof(int) : 0));
  auto* const offsets = reinterpret_cast<std::int64_t*>(bytes.data());
  int* const stored_extents = Rank > 1 ? reinterpret_cast<int*>(bytes.data() + offset_bytes) : nullptr;
  if constexpr (Rank > 1) std::copy(extents.begin(), extents.end(), stored_extents);

  ShapeMap<Rank> map;
  map.num_blocks = static_cast<std::int64_t>(count);
  offsets[0] = 0;
  for (std::size_t block = 0; block < count; ++block) {
    const std::int64_t size = checked_block_size<Rank>(call, &extents[block * Rank]);
    if (size > std::numeric_limits<std::int64_t>::max() - map.size) {
      throw_invalid_argument(call, "the size ", map.size, " + ", size, " at block ", block, " does not fit in 64 bits");
    }
    map.size += size;
    map.largest = std::max(map.largest, size);
    offsets[block + 1] = map.size;
  }
  const auto table = Table<Memory>::from_host(exec, bytes);
  map.table_mask = -1;
  map.offsets = table.locate(offsets);
  map.extents = table.locate(stored_extents);
  return {map, table};
}

}  // namespace trellis::detail
