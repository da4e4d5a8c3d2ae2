// Parallel loops over the elements or the blocks of a ragged view. They neither allocate nor fence.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <concepts>
#include <cstdint>
#include <limits>
#include <string>
#include <trellis/detail/concepts.hpp>
#include <trellis/detail/error.hpp>
#include <trellis/ragged/detail/checks.hpp>
#include <trellis/ragged/detail/traverse.hpp>
#include <trellis/ragged/view.hpp>
#include <utility>

namespace trellis {

/// Calls function(indices...) once for each element, with the indices that view(indices...) takes: std::int64_t for
/// the outer ones, int within the block. The work is spread evenly whatever the sizes. Within a block it follows the
/// view's layout; only a GPU goes across the blocks of an interleaved group.
template <detail::ExecutionSpace Exec, AnyRaggedView View, std::copy_constructible Function>
void for_each_element(const std::string& label, const Exec& exec, const View& view, const Function& function) {
  static_assert(detail::reaches_views<Exec, View>,
                "trellis::for_each_element: the execution space must be able to access the view");
  const detail::Region region("trellis::for_each_element");
  detail::traverse(label, exec, view.impl_const_blocks(), detail::by_logical_index(view, function));
}

struct TeamOptions {
  /// Zero leaves the choice to Kokkos.
  int team_size = 0;
  int vector_length = 1;
  /// Level 0 scratch memory for each team.
  std::size_t scratch_bytes = 0;
};

/// What for_each_block passes first.
template <detail::ExecutionSpace Exec = Kokkos::DefaultExecutionSpace>
using TeamMember = typename Kokkos::TeamPolicy<Exec>::member_type;

namespace detail {

template <class Exec, int OuterRank, class Function>
struct TeamPerBlock {
  IndexArray<std::int64_t, OuterRank> grid;
  Function function;
  std::int64_t first;

  KOKKOS_FUNCTION void operator()(const TeamMember<Exec>& team) const {
    call(team, unflatten(first + team.league_rank(), grid), std::make_integer_sequence<int, OuterRank>());
  }
  template <int... K>
  KOKKOS_FORCEINLINE_FUNCTION void call(const TeamMember<Exec>& team, const IndexArray<std::int64_t, OuterRank>& outer,
                                        std::integer_sequence<int, K...>) const {
    function(team, outer[K]...);
  }
};

}  // namespace detail

/// Calls function(team, outer indices...) on a team for each block, empty ones included. Throws std::invalid_argument
/// for more than INT_MAX blocks.
template <detail::ExecutionSpace Exec, AnyRaggedView View, std::copy_constructible Function>
void for_each_block(const std::string& label, const Exec& exec, const View& view, const Function& function,
                    const TeamOptions& options = {}) {
  static_assert(detail::reaches_views<Exec, View>,
                "trellis::for_each_block: the execution space must be able to access the view");
  const detail::Region region("trellis::for_each_block");
  if (view.num_blocks() > std::numeric_limits<int>::max()) {
    detail::throw_invalid_argument("trellis::for_each_block", "\"", view.label(), "\" has ", view.num_blocks(),
                                   " blocks, above the limit of ", std::numeric_limits<int>::max());
  }
  if (options.team_size < 0 || options.vector_length < 1) {
    detail::throw_invalid_argument("trellis::for_each_block", "no team has size ", options.team_size,
                                   " and vector length ", options.vector_length);
  }
  using Policy = Kokkos::TeamPolicy<Exec, Kokkos::Schedule<Kokkos::Dynamic>>;
  for (std::int64_t first = 0; first < view.num_blocks(); first += detail::most_league) {
    const auto teams = static_cast<int>(std::min(view.num_blocks() - first, detail::most_league));
    Policy policy = options.team_size > 0 ? Policy(exec, teams, options.team_size, options.vector_length)
                                          : Policy(exec, teams, Kokkos::AUTO, options.vector_length);
    policy.set_scratch_size(0, Kokkos::PerTeam(options.scratch_bytes));
    Kokkos::parallel_for(
        label, policy,
        detail::TeamPerBlock<Exec, View::outer_rank, Function>{view.shape().outer_extents(), function, first});
  }
}

}  // namespace trellis
