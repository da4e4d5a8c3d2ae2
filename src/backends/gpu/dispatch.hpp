#pragma once

// Defines gpu::Kernels: which kernel runs for each family, tier and number of columns. It needs a Launcher.

#include <algorithm>
#include <type_traits>
#include <utility>

#include "backends/gpu/column_strips.hpp"
#include "backends/gpu/determinants.hpp"
#include "backends/gpu/diagnose.hpp"
#include "backends/gpu/kernels.hpp"
#include "backends/gpu/lane_columns.hpp"
#include "backends/gpu/lane_factor.hpp"
#include "backends/gpu/lane_pivoted_solve.hpp"
#include "backends/gpu/lane_pivoting.hpp"
#include "backends/gpu/lane_scalars.hpp"
#include "backends/gpu/lane_solve.hpp"
#include "backends/gpu/lane_transposed.hpp"
#include "backends/gpu/stepped_factor.hpp"
#include "backends/gpu/team_factor.hpp"
#include "backends/gpu/tile_strips.hpp"
#include "backends/gpu/transposed_solve.hpp"
#include "backends/gpu/warp_factor.hpp"

namespace trellis::detail::gpu {

/// A small system's front fits the 48 KiB of shared memory that every device grants a team.
template <class T>
inline constexpr int largest_small_block = sizeof(T) <= 8 ? 40 : 24;
/// Beyond one sweep, a system is worth many teams.
inline constexpr int largest_medium_block = sweep_width;

/// From this many right-hand sides on, a tile of them is cheaper than reading the factors for each.
inline constexpr std::int64_t fewest_tiled_columns = 4;

/// Above this size the fused kernel would spill, and the vectors it saves are a small part of the traffic.
template <class T>
inline constexpr int largest_fused_block = is_complex<T> ? 4 : 12;

/// The fused kernel works in Kokkos's scratch pool, because an allocation would cost a fifth of its time. The pool
/// never shrinks, so we ask for no more than this; and it limits what one team gets.
inline constexpr std::int64_t largest_fused_scratch = std::int64_t{512} << 20;
inline constexpr std::int64_t largest_fused_slot = std::int64_t{4} << 20;

/// Calls work.operator()<n>() if the scalar has `lanes` kernels for blocks of size n.
template <class T, class Work, int... Index>
void for_lane_size(int n, const Work& work, std::integer_sequence<int, Index...>) {
  ((n == Index + 1 ? work.template operator()<Index + 1>() : void()), ...);
}

template <class T, class Work>
void for_lane_size(int n, const Work& work) {
  for_lane_size<T>(n, work, std::make_integer_sequence<int, largest_lane_size<T>>());
}

/// The same for the pivoting path's register kernels, which take real blocks of one size. Tells whether there are any.
template <class T, class Work>
bool for_pivoting_lanes([[maybe_unused]] const Geometry& geometry, [[maybe_unused]] const Work& work) {
  if constexpr (is_complex<T>) {
    return false;
  } else {
    const int n = geometry.has_common_size() ? geometry.common_size() : 0;
    for_lane_size<T>(n, work);
    return n >= 1 && n <= largest_lane_block;
  }
}

/// Launches enough teams to give `items` a warp each.
template <class Exec, class Kernel>
void launch_warps(const Exec& exec, const char* label, std::int64_t items, const Kernel& kernel) {
  Launcher<Exec>::run(exec, label, (items + Kernel::warps - 1) / Kernel::warps, kernel);
}

inline std::int64_t count_packs(std::int64_t systems, int lanes_per_system) {
  return (systems + systems_per_pack(lanes_per_system) - 1) / systems_per_pack(lanes_per_system);
}

/// The values of scratch before the stability test's sums.
template <class T>
std::int64_t progress_values(std::int64_t num_large) {
  return (num_large * std::int64_t{sizeof(Progress)} + std::int64_t{sizeof(T)} - 1) / std::int64_t{sizeof(T)};
}

template <class T, class Exec>
int Kernels<T, Exec>::pack_width(int n) {
  return systems_per_pack(n);
}

template <class T, class Exec>
std::int64_t Kernels<T, Exec>::pack_values(int n, std::int64_t rows) {
  return rows * (forward_record(n) + backward_record(n));
}

template <class T, class Exec>
Tier Kernels<T, Exec>::tier(int largest_block) {
  if (largest_block > largest_medium_block) return Tier::large;
  return largest_block > largest_small_block<T> ? Tier::medium : Tier::small;
}

template <class T, class Exec>
std::int64_t Kernels<T, Exec>::factor_scratch(Family family, std::int64_t unknowns, std::int64_t num_large) {
  const std::int64_t sums = is_complex<T> ? (unknowns + 1) / 2 : unknowns;
  return progress_values<T>(num_large) + (family == Family::panels ? sums : 0);
}

/// Runs the kernel with the least shared memory that holds the small systems, so that the most are resident.
template <int Max, class T, class Exec>
void factor_small(const Exec& exec, const MatrixAccess<T>& A, const Factors<T>& factors, std::int64_t first) {
  if constexpr (Max < largest_small_block<T>) {
    if (factors.tiers.largest_small_block > Max) return factor_small<Max + slab>(exec, A, factors, first);
  }
  Launcher<Exec>::run(exec, "trellis::factor::small", factors.schedule.count - first,
                      WarpFactor<T, Max>{A, factors, first});
}

template <class T, class Exec>
void Kernels<T, Exec>::factor(const Exec& exec, const MatrixAccess<T>& A, const Factors<T>& factors,
                              std::span<T> scratch) {
  const std::int64_t count = factors.schedule.count;
  if (factors.family == Family::lanes) {
    for_lane_size<T>(factors.geometry.common_size(), [&]<int N>() {
      launch_warps(exec, "trellis::factor::lanes", count_packs(count, N), LaneFactor<T, N, false>{A, factors});
    });
    return;
  }

  const Tiers& tiers = factors.tiers;
  const Assignment assignment{tiers.num_large, tiers.num_large + tiers.num_medium, count};
  auto* u_sums = reinterpret_cast<RealOf<T>*>(scratch.data() + progress_values<T>(tiers.num_large));
  if (tiers.num_large > 0) {
    Stepper<T, Exec>(exec, {A, factors, reinterpret_cast<Progress*>(scratch.data()), u_sums}).factor();
  }
  if (factors.family == Family::panels) {
    Launcher<Exec>::run(exec, "trellis::factor::medium", tiers.num_medium,
                        TeamFactor<T>{A, factors, assignment.first, u_sums});
    factor_small<16>(exec, A, factors, assignment.first_small);
    return;
  }
  const auto in_registers = [&]<int N>() {
    launch_warps(exec, "trellis::factor::pivoting_lanes", count_packs(count, 2 * N), LanePivoting<T, N>{A, factors});
  };
  if (!for_pivoting_lanes<T>(factors.geometry, in_registers)) {
    Launcher<Exec>::run(exec, "trellis::factor::pivoting", assignment.teams(TeamPivoting<T>::warps),
                        TeamPivoting<T>{A, factors, assignment});
  }
  launch_warps(exec, "trellis::factor::diagnose", count, Diagnose<T>{A, factors});
}

template <bool Pivoted, bool Gapped, class T, class Exec>
void solve_in_strips(const Exec& exec, const Factors<T>& factors, const VectorAccess<const T>& b,
                     const VectorAccess<T>& x) {
  const auto launch = [&]<class Strips>(const char* label, const Assignment& assignment) {
    const TeamSolve<T, Pivoted, Strips, Gapped> kernel{factors, b, x, assignment};
    Launcher<Exec>::run(exec, label, assignment.teams(Strips::warps) * kernel.groups(), kernel);
  };
  const std::int64_t large = factors.tiers.num_large;
  const std::int64_t count = factors.schedule.count;
  if (b.columns >= fewest_tiled_columns) {
    launch.template operator()<TileStrips<T, Pivoted>>("trellis::solve::tiles", {0, large, count});
    return;
  }
  launch.template operator()<ColumnStrips<T, Pivoted, 1024 / warp_width / (sizeof(T) <= 8 ? 1 : 2)>>(
      "trellis::solve::large", {0, large, large});
  launch.template operator()<ColumnStrips<T, Pivoted, 4>>("trellis::solve::column",
                                                          {large, large + factors.tiers.num_medium, count});
}

template <bool Pivoted, class T, class Exec>
void solve_block_rows(const Exec& exec, const Factors<T>& factors, const VectorAccess<const T>& b,
                      const VectorAccess<T>& x) {
  if (b.block_row_gap != 0 || x.block_row_gap != 0) return solve_in_strips<Pivoted, true>(exec, factors, b, x);
  solve_in_strips<Pivoted, false>(exec, factors, b, x);
}

template <class T, class Exec>
void Kernels<T, Exec>::solve(const Exec& exec, const Factors<T>& factors, const VectorAccess<const T>& b,
                             const VectorAccess<T>& x) {
  if (factors.family == Family::lanes) {
    for_lane_size<T>(factors.geometry.common_size(), [&]<int N>() {
      const std::int64_t packs = count_packs(factors.schedule.count, N);
      if (b.columns < fewest_tiled_columns) {
        launch_warps(exec, "trellis::solve::lanes", packs * b.columns, LaneSolve<T, N>{factors, b, x});
      } else {
        const LaneSolveColumns<T, N> kernel{factors, b, x};
        launch_warps(exec, "trellis::solve::lane_columns", packs * kernel.groups(), kernel);
      }
    });
  } else if (factors.family == Family::panels) {
    solve_block_rows<false>(exec, factors, b, x);
  } else {
    const auto in_registers = [&]<int N>() {
      launch_warps(exec, "trellis::solve::pivoting_lanes", count_packs(factors.schedule.count, N) * b.columns,
                   LanePivotedSolve<T, N>{factors, b, x});
    };
    if (!for_pivoting_lanes<T>(factors.geometry, in_registers)) solve_block_rows<true>(exec, factors, b, x);
  }
}

template <class T, class Exec>
void Kernels<T, Exec>::solve_transposed(const Exec& exec, const Factors<T>& factors, const VectorAccess<const T>& b,
                                        const VectorAccess<T>& x) {
  const std::int64_t count = factors.schedule.count;
  if (factors.family != Family::lanes) {
    const Assignment assignment{0, factors.tiers.num_large + factors.tiers.num_medium, count};
    Launcher<Exec>::run(exec, "trellis::solve::transposed", assignment.teams(TransposedSolve<T>::warps) * b.columns,
                        TransposedSolve<T>{factors, b, x, assignment});
    return;
  }
  // The smallest blocks get a kernel of their own, whose loops are short.
  constexpr int small = 5;
  constexpr const char* label = "trellis::solve::transposed_lanes";
  const int n = factors.geometry.common_size();
  const std::int64_t items = count_packs(count, n) * b.columns;
  if (n <= small) {
    launch_warps(exec, label, items, LaneTransposedSolve<T, small>{factors, b, x});
  } else {
    launch_warps(exec, label, items, LaneTransposedSolve<T, largest_lane_size<T>>{factors, b, x});
  }
}

template <class T, class Exec>
void Kernels<T, Exec>::determinants(const Exec& exec, const Factors<T>& factors, Determinant<T>* by_system) {
  launch_warps(exec, "trellis::determinants", count_packs(factors.schedule.count, 1),
               Determinants<T>{factors, by_system});
}

template <class T, int N>
using FusedKernel = std::conditional_t<N == 1, LaneScalars<T>, LaneFactor<T, N, true>>;

/// The warps that share the fused solve: as many as are resident and fit the scratch, or fewer if all then take equally
/// many packs. Zero if so few fit that the device would idle.
template <class T, int N, class Exec>
std::int64_t fused_slots(const Exec& exec, std::int64_t longest, std::int64_t systems) {
  using Kernel = FusedKernel<T, N>;
  const std::int64_t packs = count_packs(systems, N);
  const std::int64_t slot_bytes = longest * Kernel::fused_record * std::int64_t{sizeof(T)};
  if (longest == 0 || packs == 0 || slot_bytes > largest_fused_slot) return 0;
  const std::int64_t wanted =
      std::min(packs, std::int64_t{Launcher<Exec>::multiprocessors(exec)} * Kernel::warps * Kernel::resident_teams);
  const std::int64_t most = std::min(wanted, largest_fused_scratch / slot_bytes);
  if (2 * most < wanted) return 0;
  const std::int64_t rounds = (packs + most - 1) / most;
  return (packs + rounds - 1) / rounds;
}

template <class T, class Exec>
bool Kernels<T, Exec>::can_fuse(const Exec& exec, int n, std::int64_t longest, std::int64_t systems) {
  bool can = false;
  for_lane_size<T>(n, [&]<int N>() {
    if constexpr (N <= largest_fused_block<T>) can = fused_slots<T, N>(exec, longest, systems) > 0;
  });
  return can;
}

template <class T, class Exec>
void Kernels<T, Exec>::solve_fused(const Exec& exec, const MatrixAccess<T>& A, const Factors<T>& factors,
                                   const VectorAccess<const T>& b, const VectorAccess<T>& x) {
  for_lane_size<T>(factors.geometry.common_size(), [&]<int N>() {
    if constexpr (N <= largest_fused_block<T>) {
      using Kernel = FusedKernel<T, N>;
      const std::int64_t slots = fused_slots<T, N>(exec, factors.longest, factors.schedule.count);
      const std::int64_t slot_values = factors.longest * Kernel::fused_record;
      Launcher<Exec>::template run_with_scratch<T>(
          exec, "trellis::solve::fused", (slots + Kernel::warps - 1) / Kernel::warps,
          Kernel{A, factors, b, x, slots, slot_values}, Kernel::warps * slot_values);
    }
  });
}

}  // namespace trellis::detail::gpu
