#pragma once

// Which kernel makes the fused solve of a pack, and how many warps share it.

#include <algorithm>
#include <type_traits>

#include "backends/backend.hpp"
#include "backends/gpu/lane_factor.hpp"
#include "backends/gpu/lane_scalars.hpp"

namespace trellis::detail::gpu {

/// Above this size the fused kernel would spill, and the vectors it saves are a small part of the traffic.
template <class T>
inline constexpr int largest_fused_block = is_complex<T> ? 4 : 12;

/// Above this real size, the runs that shared memory has room for are too short to gain from.
inline constexpr int largest_staged_block = 8;

/// The fused kernel keeps its records in Kokkos's scratch pool, because an allocation would cost a fifth of its time.
/// The pool never shrinks, so they take no more than this; and it limits what one team gets.
inline constexpr std::int64_t largest_fused_scratch = std::int64_t{512} << 20;
inline constexpr std::int64_t largest_fused_slot = std::int64_t{4} << 20;

template <class T, int N>
using FusedKernel = std::conditional_t<N == 1, LaneScalars<T>, LaneFactor<T, N, true>>;

/// The warps that share the fused solve: as many as are resident and fit the scratch, or fewer if all then take equally
/// many packs. Zero if so few fit that the device would idle.
template <class T, int N, class Kernel>
std::int64_t fused_slots(const Instance& on, std::int64_t longest, std::int64_t systems) {
  const std::int64_t packs = count_packs(systems, N);
  const std::int64_t slot_bytes = longest * Kernel::fused_record * std::int64_t{sizeof(T)};
  if (longest == 0 || packs == 0 || slot_bytes > largest_fused_slot) return 0;
  const std::int64_t wanted = std::min(packs, std::int64_t{on.units()} * Kernel::warps * Kernel::resident_teams);
  const std::int64_t most = std::min(wanted, largest_fused_scratch / slot_bytes);
  if (2 * most < wanted) return 0;
  const std::int64_t rounds = (packs + most - 1) / most;
  return (packs + rounds - 1) / rounds;
}

template <int N, class T, class Kernel>
void launch_slots(const Instance& on, const char* label, Kernel kernel) {
  const Factors<T>& factors = kernel.factors;
  const std::int64_t slots = fused_slots<T, N, Kernel>(on, factors.longest, factors.schedule.count);
  const std::int64_t teams = (slots + Kernel::warps - 1) / Kernel::warps;
  const bool keeps_b = N > 1 && kernel.b.values.data == kernel.x.values.data;
  kernel.slots = teams * Kernel::warps;
  kernel.slot_values = factors.longest * (Kernel::fused_record + (keeps_b ? LaneSeat<N>::lanes : 0));
  launch_with_scratch<T>(on, label, teams, kernel, Kernel::warps * kernel.slot_values);
}

/// Needs some slots for the FusedKernel. The staged one wants no more of them.
template <int N, class T>
void launch_fused(const Instance& on, const MatrixAccess<T>& A, const Factors<T>& factors, const Substitution<T>& job) {
  if constexpr (N == 1) {
    if (A.geometry.periodic)
      return launch_slots<N, T>(on, "trellis::solve::rings", LaneScalars<T, true>{A, factors, job.b, job.x});
  }
  FusedKernel<T, N> kernel{A, factors, job.b, job.x};
  if constexpr (N > 1) {
    // As in a grid's arrays of LayoutLeft, where each entry of the blocks has a field of its own.
    const Block<const T> block = A.on.strided(nullptr, N, N);
    kernel.is_paced = !lie_together<T>(std::min(block.row_stride, block.column_stride));
    if constexpr (real_size<T, N> <= largest_staged_block) {
      if (kernel.is_paced && lie_together<T>(A.on.offset.step))
        return launch_slots<N, T>(on, "trellis::solve::staged", LaneFactor<T, N, true, true>{A, factors, job.b, job.x});
    }
  }
  launch_slots<N, T>(on, "trellis::solve::fused", kernel);
}

}  // namespace trellis::detail::gpu
