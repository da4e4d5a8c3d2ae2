// Divides a shape into spans of equal work, however skewed its blocks are.
//
// Work is one unit for each element and one for the end of each block, so empty blocks count too. Block b starts at
// unit start(b) + b, which increases strictly with b: one search finds where a span begins. A host thread walks
// its span block by block. A team stages the ends of the next blocks in scratch memory (a window), and each thread
// looks up its elements there, so neighbouring threads touch neighbouring elements.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstdint>
#include <trellis/detail/concepts.hpp>
#include <trellis/ragged/detail/launch.hpp>
#include <trellis/ragged/detail/shape_map.hpp>

namespace trellis::detail {

/// Who works on a span. Either runs in any execution space; only the speed differs.
enum class Worker : std::uint8_t { thread, team };

template <class Exec>
inline constexpr Worker best_worker = is_host_space<Exec> ? Worker::thread : Worker::team;

/// A place in a shape: a block, and a position in the packed order that lies in that block or at its end.
struct Cursor {
  std::int64_t block;
  std::int64_t position;
};

template <int Rank>
struct Spans {
  ShapeMap<Rank> shape;
  /// Elements for each unit of the shape's sizes: the product of the fixed extents.
  std::int64_t scale = 1;
  std::int64_t length = 1;
  std::int64_t count = 0;
  /// A block of at most this many elements is never divided between spans.
  std::int64_t whole_limit = 0;

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t start(std::int64_t block) const { return shape.offset(block) * scale; }
  bool divides_blocks() const { return count > 1 && shape.largest * scale > whole_limit; }

  /// Where a span begins and the one before it ends.
  KOKKOS_FUNCTION Cursor cursor(std::int64_t span) const {
    if (span >= count) return {shape.num_blocks, shape.size * scale};
    const std::int64_t unit = span * length;
    std::int64_t block = 0;
    if (shape.is_uniform()) {
      block = unit / (shape.largest * scale + 1);
    } else {
      // The probes of a round do not depend on one another, so a GPU waits for memory once a round.
      constexpr int ways = 6;
      for (std::int64_t step = shape.num_blocks; step > 1;) {
        step = (step + ways - 1) / ways;
        int passed = 0;
        for (int k = 1; k < ways; ++k) {
          const std::int64_t probe = Kokkos::min(block + k * step, shape.num_blocks);
          passed += (shape.offsets[probe] - shape.base) * scale + probe <= unit ? 1 : 0;
        }
        block += passed * step;
      }
    }
    return {block, shape.block_size(block) * scale <= whole_limit ? start(block) : unit - block};
  }
};

/// Less work than this does not pay for waking a thread or for a team's search.
inline constexpr std::int64_t shortest_span = 2048;
/// A team's longest span: the search is a few percent of its time, and positions within it fit an int.
inline constexpr std::int64_t longest_team_span = 32768;
/// About four teams for each that a large GPU holds at once: with more the searches add up, with fewer the last wave.
inline constexpr std::int64_t wanted_teams = 4096;

template <Worker W, class Exec, int Rank>
Spans<Rank> make_spans(const Exec& exec, const ShapeMap<Rank>& shape, std::int64_t scale) {
  const std::int64_t work = shape.size * scale + shape.num_blocks;
  const std::int64_t workers = W == Worker::team ? wanted_teams : exec.concurrency();
  std::int64_t length = std::max((work + workers - 1) / workers, shortest_span);
  if (W == Worker::team) length = std::min(length, longest_team_span);
  return {shape, scale, length, (work + length - 1) / length, std::min(length, longest_team_span)};
}

/// Calls piece(block, begin, end, finishes) for the part [begin, end) of each block in a span, empty blocks included.
/// `finishes` is false for a block that the next span goes on with.
template <int Rank, class Piece>
KOKKOS_FORCEINLINE_FUNCTION void for_each_piece(const Spans<Rank>& spans, std::int64_t span, const Piece& piece) {
  const Cursor first = spans.cursor(span);
  const Cursor last = spans.cursor(span + 1);
  const std::int64_t rest = last.position - spans.start(last.block);
  std::int64_t begin = first.position - spans.start(first.block);
  for (std::int64_t block = first.block; block < last.block + (rest > 0 ? 1 : 0); ++block) {
    const bool finishes = block < last.block;
    piece(block, begin, finishes ? spans.shape.block_size(block) * spans.scale : rest, finishes);
    begin = 0;
  }
}

/// Blocks in a window, and threads in a GPU's team: each thread loads one offset.
inline constexpr int window_blocks = 256;

/// The team's size, as a constant where that saves a GPU registers and arithmetic.
template <class Member>
KOKKOS_FORCEINLINE_FUNCTION int threads_of([[maybe_unused]] const Member& team) {
  KOKKOS_IF_ON_DEVICE((return window_blocks;))
  KOKKOS_IF_ON_HOST((return team.team_size();))
}

template <class T, class Member>
KOKKOS_FORCEINLINE_FUNCTION T& scratch_object(const Member& team) {
  return *static_cast<T*>(team.team_shmem().get_shmem_aligned(sizeof(T), alignof(T)));
}

/// Up to window_blocks consecutive blocks of a span, in a team's scratch memory. Its elements are numbered from zero.
struct Window {
  Cursor first;
  /// The end of the span.
  Cursor last;
  /// How much of the first block belongs to earlier spans.
  std::int64_t skipped;
  /// Block k of the window has the elements [edges[k], edges[k + 1]).
  int edges[window_blocks + 1];

  KOKKOS_FORCEINLINE_FUNCTION int size() const { return edges[window_blocks]; }

  /// The block of the window that holds an element.
  KOKKOS_FORCEINLINE_FUNCTION int find(int element) const {
    int k = 0;
    for (int step = window_blocks / 2; step > 0; step /= 2) {
      if (edges[k + step] <= element) k += step;
    }
    return k;
  }

  /// The position of an element within its block, which is block k of the window.
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t within(int k, int element) const {
    return (k == 0 ? skipped : 0) + (element - edges[k]);
  }
};

/// A window at the start of the team's span, with no blocks loaded yet.
template <class Member, int Rank>
KOKKOS_FORCEINLINE_FUNCTION Window& open_window(const Member& team, const Spans<Rank>& spans) {
  Window& window = scratch_object<Window>(team);
  for (int side = team.team_rank(); side < 2; side += threads_of(team)) {
    const Cursor cursor = spans.cursor(team.league_rank() + side);
    (side == 0 ? window.first : window.last) = cursor;
    if (side == 0) {
      window.skipped = cursor.position - spans.start(cursor.block);
      window.edges[0] = 0;
    }
  }
  team.team_barrier();
  return window;
}

/// Moves the window to the end of its span, calling body(window) on every thread of the team at each stop.
template <class Member, int Rank, class Body>
KOKKOS_FORCEINLINE_FUNCTION void slide_window(const Member& team, const Spans<Rank>& spans, Window& window,
                                              const Body& body) {
  while (window.first.block < window.last.block || window.first.position < window.last.position) {
    for (int k = team.team_rank(); k < window_blocks; k += threads_of(team)) {
      const std::int64_t block = window.first.block + k;
      const std::int64_t end = block < window.last.block ? spans.start(block + 1) : window.last.position;
      window.edges[k + 1] = static_cast<int>(end - window.first.position);
    }
    team.team_barrier();
    body(static_cast<const Window&>(window));
    team.team_barrier();
    if (team.team_rank() == 0) {
      window.first = {window.first.block + window_blocks, window.first.position + window.size()};
      window.skipped = 0;
    }
    team.team_barrier();
  }
  team.team_barrier();  // The team may go on to another span, and overwrite the window.
}

template <class Member, int Rank, class Body>
KOKKOS_FORCEINLINE_FUNCTION void for_each_window(const Member& team, const Spans<Rank>& spans, const Body& body) {
  slide_window(team, spans, open_window(team, spans), body);
}

/// A team for each span, with scratch memory for a window and `extra_bytes` more. No caller asks for over 40 KB in all,
/// which every card gives a team. The grid stays below HIP's limit up to 2^39 elements.
template <class Exec, class... Traits>
Kokkos::TeamPolicy<Exec, Traits...> window_policy(const Exec& exec, std::int64_t spans, std::size_t extra_bytes = 0) {
  Kokkos::TeamPolicy<Exec, Traits...> policy(exec, static_cast<int>(spans),
                                             is_host_space<Exec> ? std::min(exec.concurrency(), 2) : window_blocks);
  policy.set_scratch_size(0, Kokkos::PerTeam(sizeof(Window) + alignof(Window) + extra_bytes));
  return policy;
}

}  // namespace trellis::detail
