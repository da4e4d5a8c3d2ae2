// Plans and launches the state reduction: every system in doubles, then in ExtendedRange numbers those that left their
// range.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include <trellis/tridiagonal/detail/rate_equations.hpp>

#include "numerics/scalar.hpp"
#include "runtime/kokkos.hpp"
#include "steady_state/state_reduction.hpp"

namespace trellis::detail {
namespace {

struct ChainPlan {
  std::vector<Chain> chains;
  std::int64_t workspace = 0;
  std::int64_t widest_front = 0;
};

ChainPlan plan_chains(const Geometry& geometry, const std::vector<std::int64_t>& systems) {
  ChainPlan plan;
  plan.chains.reserve(systems.size());
  for (const std::int64_t s : systems) {
    std::int64_t fronts[2] = {0, 0};
    std::int64_t kept = 0;
    for (std::int64_t i = 0; i < geometry.rows(s); ++i) {
      const std::int64_t n = geometry.size(s, i);
      const std::int64_t m = n + geometry.size(s, i + 1);
      fronts[i % 2] = std::max(fronts[i % 2], (m + 1) * (m + 1));
      kept += n * (m + 1);
      plan.widest_front = std::max(plan.widest_front, m);
    }
    const auto take = [&](std::int64_t count) { return std::exchange(plan.workspace, plan.workspace + count); };
    plan.chains.push_back({s, {take(fronts[0]), take(fronts[1])}, take(kept), take(geometry.unknowns(s))});
  }
  return plan;
}

template <class Exec>
using ChainPolicy = Kokkos::TeamPolicy<Exec, Kokkos::Schedule<Kokkos::Dynamic>>;

template <class Scalar, class Number, class Exec>
struct ReduceChains {
  using Member = typename ChainPolicy<Exec>::member_type;

  RateEquations<Scalar> problem;
  const Chain* chains;
  ChainOutcome* results;
  Number* workspace;

  KOKKOS_FUNCTION void operator()(const Member& team) const {
    KOKKOS_IF_ON_HOST((const DefaultEnvironment environment; reduce(team);))
    KOKKOS_IF_ON_DEVICE((reduce(team);))
  }

  KOKKOS_FUNCTION void reduce(const Member& team) const {
    const Chain chain = chains[team.league_rank()];
    StateReduction<Scalar, Number, Member> reduction(team, problem, chain, workspace);
    const ChainOutcome result = reduction.run();
    Kokkos::single(Kokkos::PerTeam(team), [&] { results[team.league_rank()] = result; });
  }
};

/// A host thread takes a system alone. On a GPU, lanes run along a row of the front and threads take its rows.
template <class Exec, class Kernel>
ChainPolicy<Exec> chain_policy(const Exec& exec, int chains, [[maybe_unused]] std::int64_t widest_front,
                               [[maybe_unused]] const Kernel& kernel) {
  if constexpr (runs_on_host<Exec>) {
    return ChainPolicy<Exec>(exec, chains, 1, 1);
  } else {
    // Every thread sums the pivot column for itself, so more than a few threads for each row would only repeat that.
    constexpr int threads_per_row = 4;
    constexpr int fewest_threads = 64;
    constexpr int most_threads = 256;
    const auto rows = static_cast<int>(
        std::bit_ceil(static_cast<unsigned>(std::clamp<std::int64_t>(widest_front, threads_per_row, most_threads))));
    const int lanes = std::min(rows, ChainPolicy<Exec>::vector_length_max());
    const int wanted = std::clamp(threads_per_row * rows, fewest_threads, most_threads) / lanes;
    const int most = ChainPolicy<Exec>(exec, chains, 1, lanes).team_size_max(kernel, Kokkos::ParallelForTag());
    const auto threads = static_cast<int>(std::bit_floor(static_cast<unsigned>(std::min(wanted, most))));
    return ChainPolicy<Exec>(exec, chains, threads, lanes);
  }
}

/// Stores the outcomes of `systems`, and returns those that need a wider Number.
template <class Number, class Scalar, class Exec>
std::vector<std::int64_t> reduce_chains(const Exec& exec, const std::string& label, const Geometry& on_host,
                                        const RateEquations<Scalar>& problem, const std::vector<std::int64_t>& systems,
                                        std::vector<Outcome>& outcomes) {
  using Space = typename Exec::memory_space;
  using Unmanaged = Kokkos::MemoryTraits<Kokkos::Unmanaged>;
  const std::size_t count = systems.size();
  if (count == 0) return {};

  const ChainPlan plan = plan_chains(on_host, systems);
  std::vector<ChainOutcome> found(count);
  const auto named = [&](const char* name) {
    return Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, label + "::" + name);
  };
  const Kokkos::View<Number*, Space> workspace(named("workspace"), static_cast<std::size_t>(plan.workspace));
  const Kokkos::View<Chain*, Space> chains(named("chains"), count);
  const Kokkos::View<ChainOutcome*, Space> results(named("outcomes"), count);
  Kokkos::deep_copy(exec, chains, Kokkos::View<const Chain*, Kokkos::HostSpace, Unmanaged>(plan.chains.data(), count));

  constexpr auto largest_league = static_cast<std::size_t>(most_teams);
  for (std::size_t first = 0; first < count; first += largest_league) {
    const ReduceChains<Scalar, Number, Exec> kernel{problem, chains.data() + first, results.data() + first,
                                                    workspace.data()};
    const auto league = static_cast<int>(std::min(largest_league, count - first));
    Kokkos::parallel_for(label, chain_policy(exec, league, plan.widest_front, kernel), kernel);
  }
  Kokkos::deep_copy(exec, Kokkos::View<ChainOutcome*, Kokkos::HostSpace, Unmanaged>(found.data(), count), results);
  exec.fence(label + ": read the outcomes");

  std::vector<std::int64_t> out_of_range;
  for (std::size_t k = 0; k < count; ++k) {
    outcomes[static_cast<std::size_t>(systems[k])] = found[k].outcome;
    if (found[k].out_of_range) out_of_range.push_back(systems[k]);
  }
  return out_of_range;
}

}  // namespace

template <class Scalar, class Exec>
Report reduce_states(const Exec& exec, const std::string& call, const Geometry& on_host,
                     const RateEquations<Scalar>& problem, const std::string& label) {
  const DefaultEnvironment environment;
  std::vector<Outcome> outcomes(static_cast<std::size_t>(on_host.num_systems));
  std::vector<std::int64_t> all(outcomes.size());
  std::iota(all.begin(), all.end(), std::int64_t{0});
  const auto rest = reduce_chains<double>(exec, call, on_host, problem, all, outcomes);
  reduce_chains<ExtendedRange>(exec, call + "::wide", on_host, problem, rest, outcomes);
  return {label, std::move(outcomes)};
}

#define TRELLIS_STEADY_STATE_OF(T, Exec) template decltype(reduce_states<T, Exec>) reduce_states<T, Exec>;
#define TRELLIS_STEADY_STATE_ON(Exec) TRELLIS_FOR_EACH_REAL(TRELLIS_STEADY_STATE_OF, Exec)
TRELLIS_FOR_EACH_SPACE(TRELLIS_STEADY_STATE_ON)

}  // namespace trellis::detail
