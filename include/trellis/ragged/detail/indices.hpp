// From positions within a block to its indices, in the order in which a layout stores them.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <trellis/ragged/detail/placement.hpp>

namespace trellis::detail {

/// Divides `position` by `extent` and returns the remainder. A GPU divides several times faster in 32 bits.
KOKKOS_FORCEINLINE_FUNCTION int take_remainder(std::int64_t& position, int extent) {
  if (position >> 32 == 0) {
    const auto narrow = static_cast<std::uint32_t>(position);
    const auto divisor = static_cast<std::uint32_t>(extent);
    position = narrow / divisor;
    return static_cast<int>(narrow % divisor);
  }
  const auto remainder = static_cast<int>(position % extent);
  position /= extent;
  return remainder;
}

template <class Layout, int Rank>
KOKKOS_FORCEINLINE_FUNCTION IndexArray<int, Rank> indices_at(const IndexArray<int, Rank>& extents,
                                                             std::int64_t position) {
  IndexArray<int, Rank> index{};
  for (int k = 0; k + 1 < Rank; ++k) {
    const int r = dimension_by_speed<Layout, Rank>(k);
    index[r] = take_remainder(position, extents[r]);
  }
  index[dimension_by_speed<Layout, Rank>(Rank - 1)] = static_cast<int>(position);
  return index;
}

/// Calls visit(indices) for the positions [begin, end) of a block, as runs along its fastest dimension.
template <class Layout, int Rank, class Visit>
KOKKOS_FORCEINLINE_FUNCTION void for_each_index([[maybe_unused]] const IndexArray<int, Rank>& extents,
                                                std::int64_t begin, std::int64_t end, const Visit& visit) {
  if constexpr (Rank == 1) {
    for (auto i = static_cast<int>(begin); i < static_cast<int>(end); ++i) visit(IndexArray<int, 1>{{i}});
  } else {
    constexpr int fastest = dimension_by_speed<Layout, Rank>(0);
    IndexArray<int, Rank> index{};
    if (begin > 0 && begin < end) index = indices_at<Layout>(extents, begin);
    for (std::int64_t left = end - begin; left > 0;) {
      const int first = index[fastest];
      const int last = left < extents[fastest] - first ? first + static_cast<int>(left) : extents[fastest];
      for (int i = first; i < last; ++i) {
        index[fastest] = i;
        visit(static_cast<const IndexArray<int, Rank>&>(index));
      }
      left -= last - first;
      index[fastest] = 0;
      for (int k = 1; k < Rank; ++k) {
        const int r = dimension_by_speed<Layout, Rank>(k);
        if (++index[r] < extents[r]) break;
        index[r] = 0;
      }
    }
  }
}

}  // namespace trellis::detail
