// Sorts small blocks in a team's scratch memory, with a thread for each element whatever the sizes of the blocks. An
// element counts those that precede it in its short run. Runs are then merged in pairs: an element finds its place by a
// search in the other run. Its last move is to the block itself.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstdint>
#include <trellis/ragged/detail/launch.hpp>
#include <trellis/ragged/detail/spans.hpp>

namespace trellis::detail {

template <class Target, class Compare>
struct SortWindows {
  using T = typename Target::value_type;
  /// Up to this length, counting is quicker than merging.
  static constexpr int run = 16;

  Spans<1> spans;
  Target blocks;
  Compare compare;
  int capacity;

  /// The same places twice, and for each the block of the window that it lies in.
  std::size_t scratch_bytes() const { return static_cast<std::size_t>(capacity) * (2 * sizeof(T) + 1) + alignof(T); }

  template <class Member>
  KOKKOS_FUNCTION void operator()(const Member& team) const {
    Window& opened = open_window(team, spans);
    const auto places = static_cast<std::size_t>(capacity);
    T* const copies = static_cast<T*>(team.team_shmem().get_shmem_aligned(places * (2 * sizeof(T) + 1), alignof(T)));
    auto* const owners = reinterpret_cast<unsigned char*>(copies + 2 * places);
    static_assert(window_blocks <= 256);
    const bool skips = spans.shape.largest > spans.whole_limit;

    slide_window(team, spans, opened, [&](const Window& window) {
      const auto is_skipped = [&](int k) {
        return skips && spans.shape.block_size(window.first.block + k) > spans.whole_limit;
      };
      for (int element = team.team_rank(); element < window.size(); element += threads_of(team)) {
        const int k = window.find(element);
        owners[element] = static_cast<unsigned char>(k);
        if (!is_skipped(k)) copies[element] = blocks[window.first.block + k][{{element - window.edges[k]}}];
      }
      T* from = copies;
      T* to = copies + capacity;
      for (int width = run; width == run || width / 2 < spans.whole_limit; width *= 2) {
        team.team_barrier();
        for (int element = team.team_rank(); element < window.size(); element += threads_of(team)) {
          const int k = owners[element];
          const int first = window.edges[k];
          const int size = window.edges[k + 1] - first;
          if ((width > run && size <= width / 2) || is_skipped(k)) continue;
          const T value = from[element];
          const int i = element - first;
          const int place = width == run ? counted(from + first, size, i) : merged(from + first, size, i, width / 2);
          (size <= width ? blocks[window.first.block + k][{{place}}] : to[first + place]) = value;
        }
        Kokkos::kokkos_swap(from, to);
      }
    });
  }

  /// Whether `other` goes before `own`. Of two equal elements the earlier does.
  KOKKOS_FORCEINLINE_FUNCTION bool precedes(const T& other, const T& own, bool is_earlier) const {
    return compare(is_earlier ? own : other, is_earlier ? other : own) != is_earlier;
  }

  KOKKOS_FORCEINLINE_FUNCTION int counted(const T* list, int size, int i) const {
    const T own = list[i];
    const int start = i - i % run;
    int place = start;
    for (int j = start; j < Kokkos::min(start + run, size); ++j) place += precedes(list[j], own, j < i) ? 1 : 0;
    return place;
  }

  /// `length`, of the sorted runs, is a power of two.
  KOKKOS_FORCEINLINE_FUNCTION int merged(const T* list, int size, int i, int length) const {
    const T own = list[i];
    const int other = (i & -length) ^ length;
    const int count = Kokkos::min(size - other, length);
    int before = 0;
    for (int step = length; step > 0; step /= 2) {
      if (before + step <= count && precedes(list[other + before + step - 1], own, other < i)) before += step;
    }
    return (i & ~length) + before;
  }
};

/// Sorts the blocks of up to the size that it returns.
template <class Exec, class Target, class Compare>
std::int64_t sort_in_windows(const char* label, const Exec& exec, const Target& blocks, const Compare& compare) {
  // A small scratch leaves room for more teams, whose searches then overlap. The host grants only 32 KiB.
  const std::int64_t largest = blocks.shape.largest;
  const std::size_t bytes = largest <= 256 || is_host_space<Exec> ? 24 << 10 : 36 << 10;
  const auto capacity = static_cast<std::int64_t>(bytes / (2 * sizeof(typename Target::value_type) + 1));
  const std::int64_t limit = std::min(largest, capacity * 3 / 4);
  if (limit < 2) return 1;
  const std::int64_t length = capacity - limit;
  const std::int64_t count = (blocks.shape.size + blocks.shape.num_blocks + length - 1) / length;
  if (count > most_grid_threads / window_blocks) return 1;
  const SortWindows<Target, Compare> kernel{
      {blocks.shape, 1, length, count, limit}, blocks, compare, static_cast<int>(capacity)};
  Kokkos::parallel_for(label, window_policy(exec, count, kernel.scratch_bytes()), kernel);
  return limit;
}

}  // namespace trellis::detail
