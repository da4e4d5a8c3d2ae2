#pragma once

// A strand is what one lane takes from an array, a value for each block row. Where those values lie together, a lane
// that read its own would use a small part of each access to memory. So the warp moves a run of each lane's strand
// through a tile in shared memory, with adjacent lanes on adjacent values.

#include <cstdint>

#include "backends/gpu/crew.hpp"

namespace trellis::detail::gpu {

/// What a card fetches from its memory at once.
inline constexpr int burst_bytes = 64;

/// Whether threads should go along values that are this far apart, and not across the lines.
template <class T>
TRELLIS_INLINE bool lie_together(std::int64_t step) {
  return step <= burst_bytes / std::int64_t{sizeof(T)};
}

/// Value k, for k in [begin, end), is data[offset + k step]. Only `offset` and `end` may differ between lanes.
template <class T>
struct Strand {
  T* data;
  std::int64_t offset;
  std::int64_t step;
  int begin;
  int end;

  TRELLIS_DEVICE bool has(int k) const { return k >= begin && k < end; }

  /// Calls move(value, t, owner) on some lane for value first + t of each lane's strand, for t below Run.
  template <int Run, class Move>
  TRELLIS_DEVICE void share_run(int first, int lane, const Move& move) const {
    if (lie_together<T>(step)) return share_along<Run, 1>(first, lane, move);
    TRELLIS_DEVICE_UNROLL
    for (int t = 0; t < Run; ++t) {
      if (has(first + t)) move(data + (offset + (first + t) * step), t, lane);
    }
  }

  /// The same with adjacent lanes along a strand, for the first of every `Word` values.
  template <int Run, int Word, class Move>
  TRELLIS_DEVICE void share_along(int first, int lane, const Move& move) const {
    constexpr int words = Run / Word;
    const int t = lane % words * Word;
    TRELLIS_DEVICE_UNROLL
    for (int part = 0; part < words; ++part) {
      const int owner = part * (warp_width / words) + lane / words;
      const auto its_offset = static_cast<std::int64_t>(shuffle(static_cast<std::uint64_t>(offset), owner));
      const int its_end = shuffle(end, owner);
      if (first + t >= begin && first + t < its_end) move(data + (its_offset + (first + t) * step), t, owner);
    }
  }

  /// Whether what each lane has of that run is whole, aligned words.
  template <int Run>
  TRELLIS_DEVICE bool is_in_words(int first) const {
    const std::uint64_t address =
        reinterpret_cast<std::uintptr_t>(data) + static_cast<std::uint64_t>(offset) * sizeof(T);
    const bool is_whole = first >= begin && (end >= first + Run || end % word_values<T> == 0);
    return ballot(end > first && !(step == 1 && is_whole && address % (word_values<T> * sizeof(T)) == 0)) == 0;
  }
};

/// The first entries of one row of a band's blocks, for block rows [begin, end). Block row `begin` has the first block.
template <int N, class T>
TRELLIS_DEVICE Strand<const T> strand_of(const Band<T>& band, std::int64_t system, int row, int begin, int end) {
  const std::int64_t first = end > begin ? &band.block(system, 0, N, N)(row, 0) - band.data : 0;
  return {band.data, first - begin * band.offset.step, band.offset.step, begin, end};
}

template <int N, class T>
TRELLIS_DEVICE Strand<T> strand_of(const VectorAccess<T>& v, const Geometry& geometry, std::int64_t system, int row,
                                   int end) {
  return {v.values.data, end > 0 ? &v.at(geometry, system, 0)(row, 0) - v.values.data : 0, v.step(N), 0, end};
}

/// `Word` values of a strand are adjacent. With rows of twice an odd length, moves along strands meet no bank twice.
template <class T, int Run, int Lanes, int Word = 1>
struct StrandTile {
  alignas(16) T values[Run / Word][2 * (pieces(Lanes, 2) | 1)][Word];

  TRELLIS_DEVICE T& operator()(int t, int owner) { return values[t / Word][owner][t % Word]; }
};

}  // namespace trellis::detail::gpu
