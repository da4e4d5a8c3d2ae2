#pragma once

// Which kernel factors a tier of small, medium or large systems: a warp for each, a team, or many teams.

#include "backends/gpu/panel_pivoting.hpp"
#include "backends/gpu/pivoted_screen.hpp"
#include "backends/gpu/stepper.hpp"
#include "backends/gpu/team_factor.hpp"
#include "backends/gpu/team_pivoting.hpp"
#include "backends/gpu/tier_kernels.hpp"
#include "backends/gpu/warp_factor.hpp"

namespace trellis::detail::gpu {

/// A tile of this edge wastes less than a full one on ragged blocks and on some common sizes.
inline constexpr int narrow_tile = 48;

/// The widest that fits a team's shared memory. It is for doubles of one size, where it saves a whole panel.
inline constexpr int wide_tile = 80;

template <class T>
bool suits_wide_tile(const Factors<T>& factors) {
  const int n = factors.largest_block;
  return std::is_same_v<T, double> && factors.format == Format::block_rows && factors.geometry.has_common_size() &&
         n <= 2 * wide_tile && pieces(n, wide_tile) < pieces(n, full_tile<T>);
}

/// Whether many teams for each of the job's systems beat one. They take medium systems only as a whole batch of one
/// size, since the host knows the sizes of no others.
template <class T>
bool pays_to_step(const Instance& on, const Factors<T>& factors, const TierJobs::Job& job) {
  const std::int64_t systems = job.positions.end - job.positions.first;
  if (job.tier > medium_tier<T>) {
    if (suits_wide_tile(factors)) return systems < on.units();
    // Teams need not wait for the largest block of each block row, but there must be enough to even out their work.
    constexpr std::int64_t fewest_teams = 8;  // for each multiprocessor
    constexpr int largest_team_block = 256;
    return systems < fewest_teams * on.units() || factors.largest_block > largest_team_block;
  }
  // Up to this size one step is a tile or two, and the launches cost more than sharing it gains.
  constexpr int largest_unshared_block = 64;
  // Pivoting in steps has a larger team for a panel, of which a multiprocessor holds one.
  const bool is_lone = factors.format == Format::pivoted_rows && !is_complex<T>;
  return job.tier == medium_tier<T> && factors.geometry.has_common_size() &&
         factors.largest_block > largest_unshared_block && 2 * systems <= std::int64_t{is_lone ? 2 : 3} * on.units();
}

template <class T>
void factor_by_teams(const Instance& on, const StepArguments<T>& at, const Positions& positions) {
  const auto run = [&]<int Size>() {
    launch(on, "trellis::factor::medium", positions.end - positions.first,
           TeamFactor<T, Size>{at.A, at.factors, positions.first, at.u_sums});
  };
  if constexpr (std::is_same_v<T, double>) {
    if (suits_wide_tile(at.factors)) return run.template operator()<wide_tile>();
  }
  if constexpr (narrow_tile < full_tile<T>) {
    const int n = at.factors.largest_block;
    if (!at.factors.geometry.has_common_size() || pieces(n, narrow_tile) == pieces(n, full_tile<T>))
      return run.template operator()<narrow_tile>();
  }
  run.template operator()<full_tile<T>>();
}

template <class T>
void factor_without_pivots(const Instance& on, const StepArguments<T>& at, const TierJobs::Job& job) {
  // With the matrix instruction a team is ahead in the last small tier, unless smaller blocks are mixed in.
  const bool is_nearly_medium =
      std::is_same_v<T, double> && job.tier == medium_tier<T> - 1 && at.factors.geometry.has_common_size();
  if (job.tier >= medium_tier<T> || is_nearly_medium) return factor_by_teams(on, at, job.positions);
  for_tier<T, masked_factor_tiers<T>, medium_tier<T>>(job.tier, [&]<int Max>() {
    launch(on, "trellis::factor::small", job.positions.end - job.positions.first,
           WarpFactor<T, Max>{at.A, at.factors, job.positions.first});
  });
}

/// Tiles are through with a system sooner, which counts until its teams fill the device. After that they stay ahead
/// only for real numbers, and where the blocks fill them or the matrix instruction makes up for that.
template <class T>
bool pays_to_pivot_by_tiles(const Instance& on, const Factors<T>& factors, const TierJobs::Job& job) {
  constexpr int largest_untiled_block = 32;
  if (job.positions.end - job.positions.first <= std::int64_t{TeamPivoting<T>::resident_teams} * on.units())
    return true;
  if (is_complex<T>) return false;
  if (factors.geometry.has_common_size()) return factors.largest_block > largest_untiled_block;
  return job.tier >= medium_tier<T> + (std::is_same_v<T, double> ? 0 : 1);
}

template <class T>
void factor_with_pivots(const Instance& on, const StepArguments<T>& at, const TierJobs::Job& job) {
  const auto [first, end] = job.positions;
  if (pays_to_pivot_by_tiles(on, at.factors, job))
    return launch(on, "trellis::factor::tile_pivoting", end - first, TeamPivoting<T>{at.A, at.factors, first});
  const Assignment assignment{first, job.tier >= medium_tier<T> ? end : first, end};
  launch(on, "trellis::factor::pivoting", assignment.teams(PanelPivoting<T>::warps),
         PanelPivoting<T>{at.A, at.factors, assignment});
}

template <class T>
void factor_blocked(const Instance& on, const StepArguments<T>& at, const TierJobs::Job& job) {
  const Factors<T>& factors = at.factors;
  const bool pivots = factors.format == Format::pivoted_rows;
  const bool is_large = job.tier > medium_tier<T>;
  if (pays_to_step(on, factors, job)) {
    Stepper<T>(on, at, job.positions.end, is_large ? factors.tiers.large_sizes : nullptr,
               is_large ? factors.tiers.large_rows : factors.longest)
        .factor();
  } else {
    (pivots ? factor_with_pivots<T> : factor_without_pivots<T>)(on, at, job);
  }
  if (pivots) {
    const int largest_block = is_large ? factors.largest_block : tier_limits<T>.largest_block[job.tier];
    screen_pivoted(on, at.A, factors, job.positions.first, job.positions.end, largest_block);
  }
}

}  // namespace trellis::detail::gpu
