// What users may pass as extents, and the checks on it.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <trellis/detail/concepts.hpp>
#include <trellis/detail/error.hpp>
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

/// The same for the source of extent r.
template <class Source, int OuterRank>
void require_list_fits([[maybe_unused]] std::string_view call, [[maybe_unused]] int r,
                       [[maybe_unused]] const Source& source,
                       [[maybe_unused]] const IndexArray<std::int64_t, OuterRank>& grid) {
  const std::string what = "the list for extent " + std::to_string(r);
  if constexpr (IntegerVector<Source>) {
    require_entry_per_block(call, what, IndexArray<std::int64_t, 1>{{std::ssize(source)}}, grid);
  } else if constexpr (AnyView<Source>) {
    require_entry_per_block(call, what, per_block(source).grid, grid);
  }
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

}  // namespace trellis::detail
