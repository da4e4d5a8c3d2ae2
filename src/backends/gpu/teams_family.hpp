#pragma once

// The family for any sizes, and which of its kernels runs for a tier and a number of columns.

#include "backends/gpu/blocked_factor.hpp"
#include "backends/gpu/column_strips.hpp"
#include "backends/gpu/families.hpp"
#include "backends/gpu/masked_factor.hpp"
#include "backends/gpu/masked_pivoting.hpp"
#include "backends/gpu/masked_solve.hpp"
#include "backends/gpu/stepped_solve.hpp"
#include "backends/gpu/tier_kernels.hpp"
#include "backends/gpu/tile_strips.hpp"
#include "backends/gpu/transposed_solve.hpp"
#include "backends/gpu/wide_strips.hpp"
#include "backends/portable/kernels.hpp"

namespace trellis::detail::gpu {

/// From this many right-hand sides on, a tile of them is cheaper than reading the factors for each.
inline constexpr std::int64_t fewest_tiled_columns = 4;

/// The values of scratch before the stability test's sums.
template <class T>
std::int64_t progress_values(const Tiers& tiers) {
  return (tiers.end[medium_tier<T>] * std::int64_t{sizeof(Progress)} + std::int64_t{sizeof(T)} - 1) /
         std::int64_t{sizeof(T)};
}

template <class T>
void factor_tiny(const Instance& on, const MatrixAccess<T>& A, const Factors<T>& factors, const TierJobs::Job& job) {
  const std::int64_t count = job.positions.end - job.positions.first;
  if (factors.format == Format::block_rows) {
    return for_tier<T, 0, masked_factor_tiers<T>>(job.tier, [&]<int W>() {
      launch_warps(on, "trellis::factor::tiny", count_packs(count, W), MaskedFactor<T, W>{A, factors, job.positions});
    });
  }
  for_tiny_kernel<T, true>(factors.geometry, job.tier, [&]<int W, bool Exact>() {
    launch_warps(on, "trellis::factor::tiny_pivoting", count_packs(count, 2 * W),
                 MaskedPivoting<T, W, Exact>{A, factors, job.positions});
  });
}

template <bool Pivoted, class T>
void solve_tiny(const Instance& on, const Factors<T>& factors, const Substitution<T>& job, const TierJobs::Job& part) {
  for_tiny_kernel<T, Pivoted>(factors.geometry, part.tier, [&]<int W, bool Exact>() {
    constexpr std::int64_t few_warps = 8;  // for each multiprocessor
    const std::int64_t items = count_packs(part.positions.end - part.positions.first, W) * job.b.columns;
    launch_warps(
        on, "trellis::solve::tiny", items,
        MaskedSolve<T, W, Pivoted, Exact>{factors, part.positions, job.b, job.x, items <= few_warps * on.units()});
  });
}

template <class T>
bool has_few_active(const Factors<T>& factors) {
  return factors.active.list != nullptr && 2 * factors.active.listed <= factors.schedule.count;
}

/// The systems whose many columns are worth a team: the large ones, and medium ones unless most of their blocks may be
/// small.
template <class T>
std::int64_t count_wide(const Factors<T>& factors) {
  return factors.geometry.has_common_size() ? factors.tiers.end[medium_tier<T>] : factors.tiers.num_large;
}

/// Many systems of one size already draw all of the memory's bandwidth, unless they are of floats.
template <class T>
bool pays_to_look_ahead(const Instance& on, const Factors<T>& factors) {
  constexpr std::int64_t few_systems = 4;  // for each multiprocessor
  return sizeof(T) == 4 || !factors.geometry.has_common_size() || has_few_active(factors) ||
         factors.schedule.count <= few_systems * on.units();
}

template <bool Pivoted, bool Gapped, class T>
void solve_in_strips(const Instance& on, const Factors<T>& factors, const Substitution<T>& job,
                     const TierJobs::Job& part) {
  const auto run = [&]<class Strips>(const char* label, std::int64_t first_small) {
    const Assignment assignment{part.positions.first, first_small, part.positions.end};
    const TeamSolve<T, Pivoted, Strips, Gapped> kernel{factors, job.b, job.x, assignment,
                                                       pays_to_look_ahead(on, factors)};
    launch(on, label, assignment.teams(Strips::warps) * kernel.groups(), kernel);
  };
  const auto run_large = [&]<class Strips>(const char* label) {
    if (!Gapped && pays_to_solve_in_steps<Strips>(on, factors, job.b.columns))
      return solve_in_steps<Pivoted, Strips>(on, factors, job.b, job.x);
    run.template operator()<Strips>(label, part.positions.end);
  };
  if (job.b.columns >= fewest_tiled_columns) {
    if constexpr (!Gapped) {
      if (part.tier > medium_tier<T>)
        return run_large.template operator()<WideStrips<T, Pivoted, full_tile<T>>>("trellis::solve::wide");
    }
    run.template operator()<TileStrips<T, Pivoted>>("trellis::solve::tiles",
                                                    std::max(factors.tiers.num_large, part.positions.first));
  } else if (part.tier > medium_tier<T>) {
    run_large.template operator()<LargeColumnStrips<T, Pivoted>>("trellis::solve::large");
  } else {
    const std::int64_t first_small = factors.tiers.end[medium_tier<T>];
    if constexpr (sizeof(T) == 4 && !Pivoted) {
      // As many bytes in flight as with doubles, where there are blocks to fill such a batch.
      if (first_small > 0)
        return run.template operator()<ColumnStrips<T, Pivoted, 4, 16>>("trellis::solve::column", first_small);
    }
    run.template operator()<ColumnStrips<T, Pivoted, 4>>("trellis::solve::column", first_small);
  }
}

template <bool Pivoted, class T>
void solve_block_rows(const Instance& on, Factors<T> factors, const Substitution<T>& job) {
  const Tiers& tiers = factors.tiers;
  // A tile of columns is worth its idle lanes from about this many lanes and columns on.
  constexpr std::int64_t most_masked_entries = 64;
  int masked = 0;
  while (masked < tiny_tiers<T> && job.b.columns * tier_limits<T>.largest_block[masked] <= most_masked_entries)
    ++masked;

  TierJobs jobs;
  const Active& active = factors.active;
  if (tiers.end[masked] == 0 && has_few_active(factors)) {
    // The few that are active fill their warps, though not with systems of one length.
    factors.schedule.systems = {1, active.list};
    jobs.add(std::min(tier_limits<T>.tier_of(factors.largest_block), masked - 1), {0, active.listed});
  } else {
    const std::int64_t apart = job.b.columns < fewest_tiled_columns ? tiers.num_large : count_wide(factors);
    jobs.add(medium_tier<T>, {apart, tiers.end[masked]});
    jobs.add_merged(tiers, 0, masked);
    jobs.add(medium_tier<T> + 1, {0, apart});
  }
  jobs.run(on, [&](const Instance& lane, const TierJobs::Job& part) {
    if (part.tier < tiny_tiers<T>) return solve_tiny<Pivoted>(lane, factors, job, part);
    if (job.b.block_row_gap != 0 || job.x.block_row_gap != 0)
      return solve_in_strips<Pivoted, true>(lane, factors, job, part);
    solve_in_strips<Pivoted, false>(lane, factors, job, part);
  });
}

template <int Group, class T>
void solve_transposed(const Instance& on, const Factors<T>& factors, const Substitution<T>& job) {
  const Assignment assignment{0, factors.tiers.end[medium_tier<T>], factors.schedule.count};
  const TransposedSolve<T, Group> kernel{factors, job.b, job.x, assignment};
  launch(on, "trellis::solve::transposed", assignment.teams(kernel.warps) * kernel.groups(), kernel);
}

template <class T>
class Teams : public portable::BlockRows<T> {
 public:
  const char* name() const override { return "gpu teams"; }
  const char* purpose() const override {
    return "any sizes, with a few lanes, a warp, a team or many teams for each system, by its largest block";
  }

  const char* declines(const Instance& on, const Request& /*request*/) const override { return unfit_device<T>(on); }

  const Recurrences<T>& recurrences() const override { return tile_recurrences<T>(); }

  Packing packing(const Request& /*request*/) const override { return {.tiers = tier_limits<T>}; }

  std::int64_t factor_scratch(const Instance& /*on*/, const Plan& plan) const override {
    const std::int64_t sums = is_complex<T> ? (plan.unknowns + 1) / 2 : plan.unknowns;
    return progress_values<T>(plan.tiers) + (plan.format == Format::block_rows ? sums : 0);
  }

  void factor(const Instance& on, const MatrixAccess<T>& A, const Factors<T>& factors,
              std::span<T> scratch) const override {
    const Tiers& tiers = factors.tiers;
    const bool pivots = factors.format == Format::pivoted_rows;
    constexpr int medium = medium_tier<T>;
    TierJobs jobs;
    jobs.add(medium + 1, {0, tiers.num_large});
    jobs.add(medium, {tiers.num_large, tiers.end[medium]});
    if (pivots) jobs.add(medium - 1, {tiers.end[medium], tiers.end[tiny_tiers<T>]});
    const int masked = pivots ? tiny_tiers<T> : masked_factor_tiers<T>;
    if (!pivots) jobs.add_merged(tiers, masked, medium);
    jobs.add_merged(tiers, 0, masked);

    const StepArguments<T> arguments{A, factors, reinterpret_cast<Progress*>(scratch.data()),
                                     reinterpret_cast<RealOf<T>*>(scratch.data() + progress_values<T>(tiers))};
    jobs.run(on, [&](const Instance& lane, const TierJobs::Job& job) {
      if (job.tier < masked) return factor_tiny(lane, A, factors, job);
      factor_blocked(lane, arguments, job);
    });
  }

  void solve(const Instance& on, const Factors<T>& factors, const Substitution<T>& job,
             std::span<T> scratch) const override {
    if (job.part != Sweep::both) return portable::BlockRows<T>::solve(on, factors, job, scratch);
    if (job.transposed) {
      constexpr int group = fewest_tiled_columns;
      return (job.b.columns < group ? solve_transposed<1, T> : solve_transposed<group, T>)(on, factors, job);
    }
    (factors.format == Format::pivoted_rows ? solve_block_rows<true, T> : solve_block_rows<false, T>)(on, factors, job);
  }
};

}  // namespace trellis::detail::gpu
