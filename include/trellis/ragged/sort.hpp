#pragma once

#include <Kokkos_Core.hpp>
#include <Kokkos_Sort.hpp>
#include <algorithm>
#include <concepts>
#include <cstdint>
#include <trellis/detail/concepts.hpp>
#include <trellis/ragged/detail/block_sizes.hpp>
#include <trellis/ragged/detail/checks.hpp>
#include <trellis/ragged/detail/classify.hpp>
#include <trellis/ragged/detail/sort_windows.hpp>
#include <trellis/ragged/view.hpp>
#include <type_traits>
#include <vector>

namespace trellis {

/// operator<, with NaN after every number.
struct Ascending {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION bool operator()(const T& a, const T& b) const {
    if constexpr (std::is_floating_point_v<T>) {
      return detail::exceeds(b, a);
    } else {
      return a < b;
    }
  }
};

namespace detail {

template <class Target, class Compare>
struct SortOnHost {
  Target blocks;
  Compare compare;

  void operator()(std::int64_t number) const {
    const auto block = blocks[number];
    const int size = blocks.shape.extent(number, 0);
    if constexpr (std::is_same_v<typename Target::layout, LayoutInterleaved>) {
      std::vector<typename Target::value_type> copy;
      copy.reserve(static_cast<std::size_t>(size));
      for (int i = 0; i < size; ++i) copy.push_back(block[{{i}}]);
      std::sort(copy.begin(), copy.end(), compare);
      for (int i = 0; i < size; ++i) block[{{i}}] = copy[static_cast<std::size_t>(i)];
    } else {
      std::sort(block.start, block.start + size, compare);
    }
  }
};

template <class BlockView, class Target, class Compare>
struct SortMediumBlocks {
  Target blocks;
  Compare compare;
  std::int64_t sorted;  ///< Blocks up to this size are done.
  std::int64_t limit;

  template <class Member>
  KOKKOS_FUNCTION void operator()(const Member& team) const {
    for (std::int64_t number = team.league_rank(); number < blocks.shape.num_blocks; number += team.league_size()) {
      if (blocks.shape.block_size(number) <= sorted || blocks.shape.block_size(number) > limit) continue;
      Kokkos::Experimental::sort_team(team, as_view<BlockView>(blocks[number], blocks.extents(number)), compare);
    }
  }
};

template <class Exec, Worker W = best_worker<Exec>, class View, class Compare>
void sort_each_block(const Exec& exec, const View& view, const Compare& compare) {
  const char* const label = "trellis::sort_blocks";
  const Region region(label);
  if (view.size() == 0) return;
  auto blocks = view.impl_blocks();
  if constexpr (W == Worker::thread) {
    using Policy = Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>, Kokkos::Schedule<Kokkos::Dynamic>>;
    Kokkos::parallel_for(label, Policy(exec, 0, view.num_blocks()),
                         SortOnHost<decltype(blocks), Compare>{blocks, compare});
  } else {
    const std::int64_t sorted = sort_in_windows(label, exec, blocks, compare);
    if (blocks.shape.largest <= sorted) return;
    const int teams = static_cast<int>(std::min(view.num_blocks(), wanted_teams));
    Kokkos::parallel_for(label, Kokkos::TeamPolicy<Exec>(exec, teams, is_host_space<Exec> ? 1 : window_blocks),
                         SortMediumBlocks<typename View::block_type, decltype(blocks), Compare>{
                             blocks, compare, sorted, large_block_limit(blocks.shape)});
    // Without a vendor's sort, Kokkos refuses to compile one of unified memory on a device.
    using Block = Kokkos::View<typename View::value_type*, typename View::block_type::array_layout,
                               typename Exec::memory_space, Kokkos::MemoryTraits<Kokkos::Unmanaged>>;
    for_each_large_block(blocks.shape, [&](std::int64_t number) {
      const auto block = view.block(number);
      Kokkos::sort(exec, Block(block.data(), block.layout()), compare);
    });
  }
}

}  // namespace detail

/// Sorts each block of rank 1 by `compare`, a strict weak order. The sort is not stable. On a GPU, a very large block
/// goes to Kokkos::sort, which may allocate and fence `exec`.
template <detail::ExecutionSpace Exec, AnyRaggedView View, std::copy_constructible Compare = Ascending>
void sort_blocks(const Exec& exec, const View& view, const Compare& compare = {}) {
  static_assert(detail::reaches_views<Exec, View>,
                "trellis::sort_blocks: the execution space must be able to access the view");
  static_assert(View::block_rank == 1 && detail::is_writable<View>,
                "trellis::sort_blocks: the blocks must have rank 1, and not be const");
  detail::sort_each_block(exec, view, compare);
}

}  // namespace trellis
