// A team's transpose of packed blocks of rank 2. Each source block is `lines` runs of `length` elements, and element i
// of run j goes to i * lines + j.
//
// Blocks that lie whole in a span are gathered through the cache, with 32-bit arithmetic on figures kept in scratch
// memory. A block that is divided between spans goes through scratch memory tile by tile, each span taking its share of
// the tiles.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <trellis/ragged/detail/spans.hpp>

namespace trellis::detail {

template <class T>
struct TransposeMatricesByTeam {
  /// Loads that a thread has in flight.
  static constexpr int depth = 8;
  static constexpr int tile_bits = 11;
  static constexpr int tile = 1 << tile_bits;
  static_assert(tile == depth * window_blocks && longest_team_span <= 1 << 15);

  struct Matrix {
    std::uint16_t lines;
    std::uint16_t length;
    /// n / lines is n * reciprocal >> 31 for every position n in the block.
    std::uint32_t reciprocal;
  };
  struct Scratch {
    /// With a gap after every 32 values, which puts those of a column in different banks.
    T values[tile + tile / 32];
    alignas(8) Matrix matrices[window_blocks];
    KOKKOS_FORCEINLINE_FUNCTION T& value(int i) { return values[i + (i >> 5)]; }
  };

  Spans<2> spans;
  T* to;
  const T* from;
  /// The source's fastest dimension.
  int along;

  template <class Member>
  KOKKOS_FUNCTION void operator()(const Member& team) const {
    auto& scratch = scratch_object<Scratch>(team);
    Window& window = open_window(team, spans);
    if (spans.shape.largest > spans.whole_limit) copy_large_ends(team, scratch, window);
    slide_window(team, spans, window, [&](const Window&) { copy_whole_blocks(team, scratch, window); });
  }

  template <class Member>
  KOKKOS_FORCEINLINE_FUNCTION void copy_whole_blocks(const Member& team, Scratch& scratch, const Window& window) const {
    const int threads = threads_of(team);
    for (int k = team.team_rank(); k < window_blocks; k += threads) {
      if (window.edges[k] == window.edges[k + 1]) continue;
      const std::int64_t block = window.first.block + k;
      const auto first = static_cast<std::uint16_t>(spans.shape.extent(block, 0));
      const auto second = static_cast<std::uint16_t>(spans.shape.extent(block, 1));
      const std::uint16_t lines = along == 0 ? second : first;
      scratch.matrices[k] = {lines, along == 0 ? first : second, (1U << 31) / lines + 1};
    }
    team.team_barrier();
    const int size = window.size();
    const T* const source = from + window.first.position;
    T* const target = to + window.first.position;
    for (int done = 0; done < size; done += depth * threads) {
      const int element = done + team.team_rank();
      IndexArray<T, depth> loaded;
      for (int d = 0; d < depth; ++d)
        loaded[d] = source[origin_of(scratch, window, Kokkos::min(element + d * threads, size - 1))];
      for (int d = 0; d < depth; ++d) {
        if (element + d * threads < size) target[element + d * threads] = loaded[d];
      }
    }
  }

  /// The element of the window's source that goes to an element of its destination.
  KOKKOS_FORCEINLINE_FUNCTION static int origin_of(const Scratch& scratch, const Window& window, int element) {
    const int k = window.find(element);
    const Matrix matrix = scratch.matrices[k];
    const int position = element - window.edges[k];
    const auto i = static_cast<int>(std::uint64_t{static_cast<std::uint32_t>(position)} * matrix.reciprocal >> 31);
    return window.edges[k] + (position - i * matrix.lines) * matrix.length + i;
  }

  /// Copies the span's share of a large block at either end, and takes that share out of the window.
  template <class Member>
  KOKKOS_FORCEINLINE_FUNCTION void copy_large_ends(const Member& team, Scratch& scratch, Window& window) const {
    Cursor first = window.first;
    Cursor last = window.last;
    team.team_barrier();
    for (int side = 0; side < 2; ++side) {
      const std::int64_t block = side == 0 ? first.block : last.block;
      if (block == spans.shape.num_blocks || spans.shape.block_size(block) <= spans.whole_limit) continue;
      const std::int64_t start = spans.start(block);
      const std::int64_t begin = Kokkos::max(first.position, start);
      const std::int64_t end = Kokkos::min(last.position, spans.start(block + 1));
      if (begin < end) copy_tiles(team, scratch, block, begin - start, end - start);
      if (first.block == last.block) {
        first = last;
      } else if (side == 0) {
        first = {block + 1, end};
      } else {
        last.position = start;
      }
    }
    if (team.team_rank() == 0) {
      window.first = first;
      window.last = last;
    }
    team.team_barrier();
  }

  KOKKOS_FORCEINLINE_FUNCTION static int bits_to_cover(int extent, int most) {
    int bits = 0;
    while (bits < most && 1 << bits < extent) ++bits;
    return bits;
  }

  template <class Member>
  KOKKOS_FORCEINLINE_FUNCTION void copy_tiles(const Member& team, Scratch& scratch, std::int64_t block,
                                              std::int64_t begin, std::int64_t end) const {
    const int length = along == 0 ? spans.shape.extent(block, 0) : spans.shape.extent(block, 1);
    const int lines = along == 0 ? spans.shape.extent(block, 1) : spans.shape.extent(block, 0);
    // A tile is 64 lines of 32, stretched to stay full where the block is narrower than that.
    const int length_bits = bits_to_cover(length, tile_bits - bits_to_cover(lines, 6));
    const int line_bits = tile_bits - length_bits;
    const int across = ((lines - 1) >> line_bits) + 1;
    const std::int64_t tiles = std::int64_t{across} * (((length - 1) >> length_bits) + 1);
    const std::int64_t size = std::int64_t{lines} * length;
    const auto tile_at = [&](std::int64_t position) {
      return static_cast<std::int64_t>(static_cast<double>(position) / static_cast<double>(size) *
                                       static_cast<double>(tiles));
    };
    const std::int64_t start = spans.start(block);
    const int threads = threads_of(team);
    for (std::int64_t number = tile_at(begin), limit = tile_at(end); number < limit; ++number) {
      const int first_i = static_cast<int>(number / across) << length_bits;
      const int first_j = static_cast<int>(number % across) << line_bits;
      const T* const source = from + (start + std::int64_t{first_j} * length + first_i);
      T* const target = to + (start + std::int64_t{first_i} * lines + first_j);
      for (int n = team.team_rank(); n < tile; n += depth * threads) {
        IndexArray<T, depth> loaded;
        for (int d = 0; d < depth; ++d) {
          const int i = Kokkos::min((n + d * threads) & ((1 << length_bits) - 1), length - first_i - 1);
          const int j = Kokkos::min((n + d * threads) >> length_bits, lines - first_j - 1);
          loaded[d] = source[std::int64_t{j} * length + i];
        }
        for (int d = 0; d < depth; ++d) scratch.value(n + d * threads) = loaded[d];
      }
      team.team_barrier();
      for (int n = team.team_rank(); n < tile; n += threads) {
        const int i = n >> line_bits;
        const int j = n & ((1 << line_bits) - 1);
        if (i < length - first_i && j < lines - first_j) {
          target[std::int64_t{i} * lines + j] = scratch.value((j << length_bits) + i);
        }
      }
      team.team_barrier();
    }
  }
};

}  // namespace trellis::detail
