// Reduces each block to one value, with the work divided into spans.
//
// A span writes the results of the blocks that end in it. Its share of a block that goes on is its tail, and a second
// kernel joins the tails to the results in a fixed order. There are no atomics, so the bits are reproducible.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <string>
#include <trellis/ragged/detail/reduce_all.hpp>
#include <trellis/ragged/detail/spans.hpp>

namespace trellis::detail {

/// The elements themselves.
template <class Source>
struct ElementsOf {
  Source blocks;
  KOKKOS_FORCEINLINE_FUNCTION auto& operator()(std::int64_t block, const typename Source::Form::Indices& index) const {
    return blocks[block][index];
  }
};

/// Whether a source's values are an array in the packed order, so that reading one needs no block and no indices.
template <class Source>
inline constexpr bool is_flat_source = false;
template <class Source>
inline constexpr bool is_flat_source<ElementsOf<Source>> = PackedLayout<typename Source::layout>;

template <class Value>
struct Tail {
  Value value;
  /// One more than the block's number, so that zeroed memory means no tail.
  std::int64_t owner;
};

template <class Value, class Results>
struct BlockTotals {
  Results results;
  /// Null if no block is divided.
  Tail<Value>* tails;

  KOKKOS_FORCEINLINE_FUNCTION void store(std::int64_t span, std::int64_t block, bool finishes,
                                         const Value& total) const {
    if (finishes) {
      results[block] = total;
    } else {
      tails[span] = {total, block + 1};
    }
  }
};

template <class Reducer, class Form, class Layout, class Source, class Totals>
struct ReduceBlocksByThread {
  Spans<Form::ragged_rank> spans;
  Source source;
  Totals totals;

  KOKKOS_FUNCTION void operator()(std::int64_t span) const {
    for_each_piece(spans, span, [&](std::int64_t block, std::int64_t begin, std::int64_t end, bool finishes) {
      totals.store(span, block, finishes, reduce(block, begin, end));
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION typename Reducer::value_type reduce(std::int64_t block, std::int64_t begin,
                                                                  std::int64_t end) const {
    if constexpr (is_flat_source<Source>) {
      const auto* const values = source.blocks.placement.data + spans.start(block);
      auto total = ReducerSteps<Reducer>::identity();
      for (std::int64_t i = begin; i < end; ++i) ReducerSteps<Reducer>::join(total, values[i]);
      return total;
    } else {
      return reduce_piece<Reducer, Form, Layout>(spans.shape, source, block, begin, end);
    }
  }
};

/// A team loads a tile of values into scratch memory, coalesced and regardless of blocks, and reduces each aligned run
/// of them. Then a thread for each block joins the runs inside its block and the values at its two ends.
template <class Reducer, class Form, class Layout, class Source, class Totals>
struct ReduceBlocksByTeam {
  using Value = typename Reducer::value_type;
  using Join = ReducerSteps<Reducer>;
  static_assert(sizeof(Value) <= 64, "trellis::reduce_blocks: a reduced value must be at most 64 bytes");
  /// Loads that a thread has in flight.
  static constexpr int depth = sizeof(Value) <= 8 ? 8 : static_cast<int>(64 / sizeof(Value));
  static constexpr int tile = depth * window_blocks;
  static constexpr int run = 16;

  struct Scratch {
    /// A gap after each run keeps threads that walk different runs in different banks.
    Value values[std::size_t{tile + tile / run}];
    Value runs[std::size_t{tile / run}];
    Value totals[window_blocks];
    KOKKOS_FORCEINLINE_FUNCTION Value& value(int i) {
      return values[i + static_cast<int>(static_cast<unsigned>(i) / run)];
    }
  };

  Spans<Form::ragged_rank> spans;
  Source source;
  Totals totals;

  template <class Member>
  KOKKOS_FUNCTION void operator()(const Member& team) const {
    auto& scratch = scratch_object<Scratch>(team);
    const int rank = team.team_rank();
    const int threads = threads_of(team);
    for_each_window(team, spans, [&](const Window& window) {
      for (int k = rank; k < window_blocks; k += threads) Join::init(scratch.totals[k]);
      const int size = window.size();
      if (size > tile && window.edges[1] == size) {
        // One large block: each thread reduces its own share, and the shares make up the only tile.
        scratch.value(rank) = reduce_share(window, rank, threads, size);
        reduce_runs(team, scratch, threads);
        if (rank == 0) add_to_block(scratch, 0, 0, threads);
      } else {
        for (int first = 0; first < size; first += tile) {
          const int count = Kokkos::min(size - first, int{tile});
          load_tile(team, scratch, window, first, count);
          reduce_runs(team, scratch, count);
          for (int k = rank; k < window_blocks; k += threads) {
            add_to_block(scratch, k, Kokkos::max(window.edges[k] - first, 0),
                         Kokkos::min(window.edges[k + 1] - first, count));
          }
        }
      }
      for (int k = rank; k < window_blocks; k += threads) {
        const std::int64_t block = window.first.block + k;
        const bool finishes = block < window.last.block;
        if (finishes || window.edges[k] < window.edges[k + 1]) {
          totals.store(team.league_rank(), block, finishes, scratch.totals[k]);
        }
      }
    });
  }

  /// The values at element, element + step, ... of the window. Those from `end` on are not to be used.
  KOKKOS_FORCEINLINE_FUNCTION IndexArray<Value, depth> load(const Window& window, int element, int step,
                                                            int end) const {
    IndexArray<Value, depth> loaded{};
    if constexpr (is_flat_source<Source>) {
      const auto* const values = source.blocks.placement.data + window.first.position;
      for (int d = 0; d < depth; ++d) loaded[d] = values[Kokkos::min(element + d * step, end - 1)];
    } else {
      for (int d = 0; d < depth; ++d) {
        if (element + d * step >= end) continue;
        const int k = window.find(element + d * step);
        const std::int64_t block = window.first.block + k;
        loaded[d] =
            source(block, indices_at<Layout>(Form::extents(spans.shape, block), window.within(k, element + d * step)));
      }
    }
    return loaded;
  }

  KOKKOS_FORCEINLINE_FUNCTION Value reduce_share(const Window& window, int rank, int threads, int size) const {
    Value total = Join::identity();
    for (int element = rank; element < size; element += depth * threads) {
      const auto loaded = load(window, element, threads, size);
      for (int d = 0; d < depth; ++d) {
        if (element + d * threads < size) Join::join(total, loaded[d]);
      }
    }
    return total;
  }

  template <class Member>
  KOKKOS_FORCEINLINE_FUNCTION void load_tile(const Member& team, Scratch& scratch, const Window& window, int first,
                                             int count) const {
    const int threads = threads_of(team);
    for (int done = 0; done < count; done += depth * threads) {
      const int i = done + team.team_rank();
      const auto loaded = load(window, first + i, threads, first + count);
      // The loads are under way while other threads finish with the tile before.
      if (done == 0 && first > 0) team.team_barrier();
      for (int d = 0; d < depth; ++d) scratch.value(i + d * threads) = loaded[d];
    }
  }

  template <class Member>
  KOKKOS_FORCEINLINE_FUNCTION static void reduce_runs(const Member& team, Scratch& scratch, int count) {
    team.team_barrier();
    for (int number = team.team_rank(); number < count / run; number += threads_of(team)) {
      const Value* const values = &scratch.value(number * run);
      Value total = values[0];
      for (int i = 1; i < run; ++i) Join::join(total, values[i]);
      scratch.runs[number] = total;
    }
    team.team_barrier();
  }

  KOKKOS_FORCEINLINE_FUNCTION static void add_to_block(Scratch& scratch, int k, int begin, int end) {
    if (begin >= end) return;
    Value total = scratch.totals[k];
    const int first_run = (begin + run - 1) / run;
    const int last_run = end / run;
    for (const int head_end = Kokkos::min(first_run * run, end); begin < head_end; ++begin) {
      Join::join(total, scratch.value(begin));
    }
    for (int number = first_run; number < last_run; ++number) Join::join(total, scratch.runs[number]);
    for (int i = Kokkos::max(begin, last_run * run); i < end; ++i) Join::join(total, scratch.value(i));
    scratch.totals[k] = total;
  }
};

/// The team of the first span with a tail in a block joins all of that block's tails to its result.
template <class Reducer, int Rank, class Totals>
struct JoinTails {
  using Value = typename Reducer::value_type;
  Spans<Rank> spans;
  Totals totals;

  template <class Member>
  KOKKOS_FUNCTION void operator()(const Member& team) const {
    const std::int64_t first = team.league_rank();
    const std::int64_t block = totals.tails[first].owner - 1;
    if (block < 0 || (first > 0 && totals.tails[first - 1].owner - 1 == block)) return;
    const std::int64_t last = (spans.start(block + 1) + block) / spans.length;
    Value total = ReducerSteps<Reducer>::identity();
    Kokkos::parallel_reduce(
        Kokkos::TeamThreadRange(team, first, last),
        [&](std::int64_t span, Value& part) { ReducerSteps<Reducer>::join(part, totals.tails[span].value); },
        Reducer(total));
    if (team.team_rank() == 0) ReducerSteps<Reducer>::join(totals.results[block], total);
  }
};

template <class Reducer, class Exec, Worker W = best_worker<Exec>, class T, class Form, class Layout, class Source,
          class Results>
void reduce_each_block(const std::string& label, const Exec& exec, const Blocks<T, Form, Layout>& blocks,
                       const Source& source, const Results& results) {
  using Value = typename Reducer::value_type;
  using Totals = BlockTotals<Value, Results>;
  if (blocks.shape.num_blocks == 0) return;
  const auto spans = make_spans<W>(exec, blocks.shape, Form::fixed_size);
  Bytes<typename Exec::memory_space> tails;
  if (spans.divides_blocks()) {
    tails = Bytes<typename Exec::memory_space>(Kokkos::view_alloc(exec, "trellis::reduce_blocks::tails"),
                                               static_cast<std::size_t>(spans.count) * sizeof(Tail<Value>));
  }
  const Totals totals{results, reinterpret_cast<Tail<Value>*>(tails.data())};
  if constexpr (W == Worker::thread) {
    Kokkos::parallel_for(label, IndexPolicy<Exec>(exec, 0, spans.count),
                         ReduceBlocksByThread<Reducer, Form, Layout, Source, Totals>{spans, source, totals});
  } else {
    using Kernel = ReduceBlocksByTeam<Reducer, Form, Layout, Source, Totals>;
    Kokkos::parallel_for(label, window_policy(exec, spans.count, sizeof(typename Kernel::Scratch) + alignof(Value)),
                         Kernel{spans, source, totals});
  }
  if (spans.divides_blocks()) {
    Kokkos::parallel_for("trellis::reduce_blocks::join",
                         Kokkos::TeamPolicy<Exec>(exec, static_cast<int>(spans.count), Kokkos::AUTO),
                         JoinTails<Reducer, Form::ragged_rank, Totals>{spans, totals});
    exec.fence("trellis::reduce_blocks: release the tails");
  }
}

}  // namespace trellis::detail
