#pragma once

// The family for any sizes, and which of its kernels runs for a tier and a number of columns.

#include "backends/gpu/column_strips.hpp"
#include "backends/gpu/stepped_factor.hpp"
#include "backends/gpu/team_factor.hpp"
#include "backends/gpu/tile_strips.hpp"
#include "backends/gpu/transposed_solve.hpp"
#include "backends/gpu/warp_factor.hpp"
#include "backends/portable/kernels.hpp"

namespace trellis::detail::gpu {

/// A small system's front fits the 48 KiB of shared memory that every device grants a team.
template <class T>
inline constexpr int largest_small_block = sizeof(T) <= 8 ? 40 : 24;
/// Beyond one sweep, a system is worth many teams.
inline constexpr int largest_medium_block = sweep_width;

/// From this many right-hand sides on, a tile of them is cheaper than reading the factors for each.
inline constexpr std::int64_t fewest_tiled_columns = 4;

/// The values of scratch before the stability test's sums.
template <class T>
std::int64_t progress_values(std::int64_t num_large) {
  return (num_large * std::int64_t{sizeof(Progress)} + std::int64_t{sizeof(T)} - 1) / std::int64_t{sizeof(T)};
}

/// Runs the kernel with the least shared memory that holds the small systems, so that the most are resident.
template <int Max, class T>
void factor_small(const Instance& on, const MatrixAccess<T>& A, const Factors<T>& factors, std::int64_t first) {
  if constexpr (Max < largest_small_block<T>) {
    if (factors.tiers.largest_small_block > Max) return factor_small<Max + slab>(on, A, factors, first);
  }
  launch(on, "trellis::factor::small", factors.schedule.count - first, WarpFactor<T, Max>{A, factors, first});
}

template <bool Pivoted, bool Gapped, class T>
void solve_in_strips(const Instance& on, const Factors<T>& factors, const VectorAccess<const T>& b,
                     const VectorAccess<T>& x) {
  const auto run = [&]<class Strips>(const char* label, const Assignment& assignment) {
    const TeamSolve<T, Pivoted, Strips, Gapped> kernel{factors, b, x, assignment};
    launch(on, label, assignment.teams(Strips::warps) * kernel.groups(), kernel);
  };
  const std::int64_t large = factors.tiers.num_large;
  const std::int64_t count = factors.schedule.count;
  if (b.columns >= fewest_tiled_columns) {
    run.template operator()<TileStrips<T, Pivoted>>("trellis::solve::tiles", {0, large, count});
    return;
  }
  run.template operator()<ColumnStrips<T, Pivoted, 1024 / warp_width / (sizeof(T) <= 8 ? 1 : 2)>>(
      "trellis::solve::large", {0, large, large});
  run.template operator()<ColumnStrips<T, Pivoted, 4>>("trellis::solve::column",
                                                       {large, large + factors.tiers.num_medium, count});
}

template <bool Pivoted, class T>
void solve_block_rows(const Instance& on, const Factors<T>& factors, const VectorAccess<const T>& b,
                      const VectorAccess<T>& x) {
  if (b.block_row_gap != 0 || x.block_row_gap != 0) return solve_in_strips<Pivoted, true>(on, factors, b, x);
  solve_in_strips<Pivoted, false>(on, factors, b, x);
}

template <class T>
class Teams : public portable::BlockRows<T> {
 public:
  const char* name() const override { return "gpu teams"; }
  const char* purpose() const override {
    return "any sizes, with a warp, a team or many teams for each system, by its largest block";
  }

  const char* declines(const Instance& on, const Request& /*request*/) const override { return unfit_device<T>(on); }

  Packing packing(const Request& /*request*/) const override {
    return {.tier = [](int n) {
      return n > largest_medium_block ? Tier::large : n > largest_small_block<T> ? Tier::medium : Tier::small;
    }};
  }

  std::int64_t factor_scratch(const Instance& /*on*/, const Plan& plan) const override {
    const std::int64_t sums = is_complex<T> ? (plan.unknowns + 1) / 2 : plan.unknowns;
    return progress_values<T>(plan.num_large) + (plan.format == Format::block_rows ? sums : 0);
  }

  void factor(const Instance& on, const MatrixAccess<T>& A, const Factors<T>& factors,
              std::span<T> scratch) const override {
    const Tiers& tiers = factors.tiers;
    const Assignment assignment{tiers.num_large, tiers.num_large + tiers.num_medium, factors.schedule.count};
    auto* u_sums = reinterpret_cast<RealOf<T>*>(scratch.data() + progress_values<T>(tiers.num_large));
    if (tiers.num_large > 0) Stepper<T>(on, {A, factors, reinterpret_cast<Progress*>(scratch.data()), u_sums}).factor();
    if (factors.format == Format::pivoted_rows) {
      return launch(on, "trellis::factor::pivoting", assignment.teams(TeamPivoting<T>::warps),
                    TeamPivoting<T>{A, factors, assignment});
    }
    launch(on, "trellis::factor::medium", tiers.num_medium, TeamFactor<T>{A, factors, assignment.first, u_sums});
    factor_small<16>(on, A, factors, assignment.first_small);
  }

  void solve(const Instance& on, const Factors<T>& factors, const Substitution<T>& job,
             std::span<T> scratch) const override {
    if (job.part != Sweep::both) return portable::BlockRows<T>::solve(on, factors, job, scratch);
    if (job.transposed) {
      const Assignment assignment{0, factors.tiers.num_large + factors.tiers.num_medium, factors.schedule.count};
      return launch(on, "trellis::solve::transposed", assignment.teams(TransposedSolve<T>::warps) * job.b.columns,
                    TransposedSolve<T>{factors, job.b, job.x, assignment});
    }
    (factors.format == Format::pivoted_rows ? solve_block_rows<true, T> : solve_block_rows<false, T>)(on, factors,
                                                                                                      job.b, job.x);
  }
};

}  // namespace trellis::detail::gpu
