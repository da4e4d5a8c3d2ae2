// Visits every element of a ragged view once, in parallel. A thread goes block by block; a team follows the storage.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <string>
#include <trellis/ragged/detail/indices.hpp>
#include <trellis/ragged/detail/placement.hpp>
#include <trellis/ragged/detail/spans.hpp>
#include <type_traits>
#include <utility>

namespace trellis::detail {

/// A thread for each span, calling visit(block, indices).
template <class Form, class Layout, class Visit>
struct VisitByThread {
  Spans<Form::ragged_rank> spans;
  Visit visit;

  KOKKOS_FUNCTION void operator()(std::int64_t span) const {
    for_each_piece(spans, span, [&](std::int64_t block, std::int64_t begin, std::int64_t end, bool) {
      for_each_index<Layout>(Form::extents(spans.shape, block), begin, end,
                             [&](const typename Form::Indices& index) { visit(block, index); });
    });
  }
};

/// A team for each span, calling visit(block, position within the block).
template <int Rank, class Visit>
struct VisitByTeam {
  Spans<Rank> spans;
  Visit visit;

  template <class Member>
  KOKKOS_FUNCTION void operator()(const Member& team) const {
    for_each_window(team, spans, [&](const Window& window) {
      for (int element = team.team_rank(); element < window.size(); element += threads_of(team)) {
        const int k = window.find(element);
        visit(window.first.block + k, window.within(k, element));
      }
    });
  }
};

template <class Form, class Layout, class Visit>
struct VisitPosition {
  ShapeMap<Form::ragged_rank> shape;
  Visit visit;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t block, std::int64_t position) const {
    visit(block, indices_at<Layout>(Form::extents(shape, block), position));
  }
};

/// Turns a position in an interleaved group into a block and its indices, and passes over the padding.
template <class Form, class Visit>
struct VisitGroupPosition {
  ShapeMap<Form::ragged_rank> shape;
  ShapeMap<Form::ragged_rank> groups;
  int first_lane;
  Visit visit;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t group, std::int64_t position) const {
    constexpr int lanes = LayoutInterleaved::group_size;
    const std::int64_t block = group * lanes + position % lanes - first_lane;
    if (block < 0 || block >= shape.num_blocks) return;
    const auto index = indices_at<LayoutInterleaved>(Form::extents(groups, group), position / lanes);
    for (int r = 0; r < Form::ragged_rank; ++r) {
      if (index[r] >= shape.extent(block, r)) return;
    }
    visit(block, index);
  }
};

template <class Exec, int Rank, class Visit>
void visit_by_team(const std::string& label, const Exec& exec, const ShapeMap<Rank>& shape, std::int64_t scale,
                   const Visit& visit) {
  const auto spans = make_spans<Worker::team>(exec, shape, scale);
  Kokkos::parallel_for(label, window_policy(exec, spans.count), VisitByTeam<Rank, Visit>{spans, visit});
}

/// Calls visit(block, indices) for every element of `blocks`.
template <class Exec, Worker W = best_worker<Exec>, class T, class Form, class Layout, class Visit>
void traverse(const std::string& label, const Exec& exec, const Blocks<T, Form, Layout>& blocks, const Visit& visit) {
  if (blocks.size() == 0) return;
  if constexpr (W == Worker::thread) {
    const auto spans = make_spans<W>(exec, blocks.shape, Form::fixed_size);
    Kokkos::parallel_for(label, IndexPolicy<Exec>(exec, 0, spans.count),
                         VisitByThread<Form, Layout, Visit>{spans, visit});
  } else if constexpr (std::is_same_v<Layout, LayoutInterleaved>) {
    const auto& placement = blocks.placement;
    visit_by_team(label, exec, placement.groups, Form::fixed_size * LayoutInterleaved::group_size,
                  VisitGroupPosition<Form, Visit>{blocks.shape, placement.groups, placement.first_lane, visit});
  } else {
    visit_by_team(label, exec, blocks.shape, Form::fixed_size, VisitPosition<Form, Layout, Visit>{blocks.shape, visit});
  }
}

/// Adapts a user's function of (outer indices..., indices within the block...) to (block, indices).
template <int OuterRank, class Function>
struct ByLogicalIndex {
  IndexArray<std::int64_t, OuterRank> grid;
  Function function;

  template <int Rank>
  KOKKOS_FORCEINLINE_FUNCTION decltype(auto) operator()(std::int64_t block, const IndexArray<int, Rank>& index) const {
    return call(unflatten(block, grid), index, std::make_integer_sequence<int, OuterRank>(),
                std::make_integer_sequence<int, Rank>());
  }

  template <int... K, int... R>
  KOKKOS_FORCEINLINE_FUNCTION decltype(auto) call(const IndexArray<std::int64_t, OuterRank>& outer,
                                                  const IndexArray<int, int{sizeof...(R)}>& index,
                                                  std::integer_sequence<int, K...>,
                                                  std::integer_sequence<int, R...>) const {
    return function(outer[K]..., index[R]...);
  }
};

template <class View, class Function>
ByLogicalIndex<View::outer_rank, Function> by_logical_index(const View& view, const Function& function) {
  return {view.shape().outer_extents(), function};
}

}  // namespace trellis::detail
