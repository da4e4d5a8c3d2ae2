#pragma once

// Which kernel takes each tier of a recurrence: some lanes for tiny blocks, a warp to factor small ones, and else a
// team.

#include "backends/gpu/dense_steps.hpp"
#include "backends/gpu/families.hpp"
#include "backends/gpu/tier_kernels.hpp"
#include "backends/gpu/tiny_chains.hpp"
#include "backends/gpu/tiny_inverse.hpp"
#include "backends/gpu/warp_cholesky.hpp"
#include "backends/portable/by_steps.hpp"
#include "runtime/memory.hpp"

namespace trellis::detail::gpu {

/// The items of one launch. If there are fewer teams than items, each takes several.
template <class T>
struct TeamItems {
  Positions items{};
  std::int64_t teams = 0;
  T* scratch = nullptr;
  std::int64_t share = 0;
};

template <class T, int Size, class Kernel>
struct WithTiles {
  using Shared = typename DenseSteps<T, Size>::Shared;
  static constexpr int warps = DenseSteps<T, Size>::warps;
  static constexpr int resident_teams = resident_tile_warps<T> / warps;

  Kernel kernel;
  TeamItems<T> part;

  TRELLIS_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    const DenseSteps<T, Size> steps(with_uniform_warp(thread), shared);
    for (std::int64_t item = part.items.first + thread.team; item < part.items.end; item += part.teams)
      kernel(steps, item, part.scratch + thread.team * part.share);
  }
};

/// Sweeps of one column each.
template <class T>
struct WithRows {
  struct Shared {};
  static constexpr int warps = 4;
  static constexpr int resident_teams = 5;

  portable::SweepChains<T> kernel;
  Assignment assignment;

  TRELLIS_DEVICE void operator()(const Thread& thread, Shared& /*shared*/) const {
    const std::int64_t item = assignment.position(thread.team, thread.warp, warps);
    const RowSteps<T> steps(assignment.crew(item, thread, warps));
    if (item < assignment.end) kernel(steps, item, nullptr);
  }
};

/// Calls work.operator()<W>() with the width of the tiny kernels for blocks up to n. A few serve all sizes, since each
/// takes long to compile.
template <class T, class Work>
void for_tiny_width(int n, const Work& work) {
  if (n <= 2) return work.template operator()<2>();
  if (n <= 5) return work.template operator()<5>();
  if (n <= 8) return work.template operator()<8>();
  work.template operator()<largest_lane_size<T>>();
}

/// With a spike a lane holds twice as many rows.
template <class T>
inline constexpr int largest_tiny_segment = is_complex<T> ? 5 : 8;

/// The kernels of its own that a recurrence has for the first tiers. By default there are none.
template <class T, class Kernel>
struct Special {
  static int largest_block(const Kernel& /*kernel*/) { return -1; }
  static void launch(const Instance& /*on*/, const char* /*label*/, const Kernel& /*kernel*/, const Positions& /*all*/,
                     int /*n*/) {}
};

template <template <class, int, bool> class Form, class T, class Kernel>
void launch_on_chains(const Instance& on, const char* label, const Kernel& kernel, const Positions& all, int n,
                      std::int64_t columns) {
  for_tiny_width<T>(n, [&]<int W>() {
    const std::int64_t items = count_packs(all.end - all.first, W) * columns;
    if (kernel.factors.chains == nullptr) return launch_warps(on, label, items, Form<T, W, false>{kernel, all});
    if constexpr (W <= largest_tiny_segment<T>) launch_warps(on, label, items, Form<T, W, true>{kernel, all});
  });
}

template <class T>
struct Special<T, portable::FactorChains<T>> {
  static int largest_block(const portable::FactorChains<T>& kernel) {
    return kernel.factors.chains != nullptr ? largest_tiny_segment<T> : largest_small_block<T>;
  }
  static void launch(const Instance& on, const char* label, const portable::FactorChains<T>& kernel,
                     const Positions& all, int n) {
    if (n <= largest_lane_size<T>) return launch_on_chains<MaskedCholesky, T>(on, label, kernel, all, n, 1);
    for_tier<T, tiny_tiers<T>, medium_tier<T>>(tier_limits<T>.tier_of(n), [&]<int Max>() {
      gpu::launch(on, label, all.end - all.first, WarpCholesky<T, Max>{kernel, all.first});
    });
  }
};

template <class T>
struct Special<T, portable::SweepChains<T>> {
  static int largest_block(const portable::SweepChains<T>& kernel) {
    // A tile of columns is worth its idle lanes from about this many lanes and columns on.
    constexpr std::int64_t most_entries = 64;
    const int largest = kernel.factors.chains != nullptr ? largest_tiny_segment<T> : largest_lane_size<T>;
    return smaller(largest, static_cast<int>(most_entries / kernel.job.x.columns));
  }
  static void launch(const Instance& on, const char* label, const portable::SweepChains<T>& kernel,
                     const Positions& all, int n) {
    launch_on_chains<MaskedSweeps, T>(on, label, kernel, all, n, kernel.job.x.columns);
  }
};

template <class T, class Source>
struct TinyInverses {
  static void launch(const Instance& on, const char* label, const typename Source::Job& kernel, const Positions& all,
                     int n) {
    for_tiny_width<T>(n, [&]<int W>() {
      launch_warps(on, label, count_packs(all.end - all.first, W), TinyInverse<T, W, Source>{kernel, all});
    });
  }
};

template <class T>
struct Special<T, portable::InvertChains<T>> : TinyInverses<T, FromCholesky<T>> {
  static int largest_block(const portable::InvertChains<T>& kernel) {
    return kernel.factors.chains != nullptr ? -1 : largest_lane_size<T>;
  }
};

template <class T>
struct Special<T, portable::InvertSystems<T>> : TinyInverses<T, FromLu<T>> {
  static int largest_block(const portable::InvertSystems<T>& kernel) {
    return kernel.factors.format == Format::pivoted_rows ? -1 : largest_lane_size<T>;
  }
};

template <class T>
struct TierRunner {
  template <class Kernel>
  static void run(const Instance& on, const char* label, const portable::Items& items, const Kernel& kernel) {
    // Positions that are not sorted all count as having the largest block.
    Tiers tiers;
    std::fill_n(tiers.end, tier_limits<T>.tier_of(items.largest_block) + 1, items.positions);
    if (items.tiers != nullptr) tiers = *items.tiers;
    int special = 0;
    while (special < medium_tier<T> &&
           tier_limits<T>.largest_block[special] <= Special<T, Kernel>::largest_block(kernel))
      ++special;

    // Full tiles are half empty on most blocks of a ragged batch, which costs nothing if they cannot fill the device.
    const bool are_few = items.count() < few_items * on.units();
    const bool are_wide =
        items.largest_block > 3 * narrow / 2 && (are_few || (items.has_common_size && !is_by_rows(kernel)));
    const std::int64_t wide_end = tiers.end[medium_tier<T> + (are_wide ? 0 : 1)] * items.groups;
    TeamItems<T> parts[2] = {{{0, wide_end}}, {{wide_end, tiers.end[special] * items.groups}}};
    parts[0].share = items.scratch_values(items.largest_block);
    parts[1].share = items.scratch_values(smaller(items.largest_block, tier_limits<T>.largest_block[medium_tier<T>]));
    Allocation memory;
    carve(on, label, memory, [&](Carver& carver) {
      for (TeamItems<T>& part : parts) {
        part.teams = part.items.end - part.items.first;
        if (part.share > 0) part.teams = std::min<std::int64_t>(part.teams, on.units() * resident_tile_warps<T> / 2);
        part.scratch = carver.take<T>(part.teams * part.share).data();
      }
    });

    TierJobs jobs;
    jobs.add(medium_tier<T> + 1, parts[0].items);
    jobs.add(medium_tier<T>, parts[1].items);
    for (int tier = special - 1; tier >= 0;) {
      const int widest = tier;
      while (tier >= 0 && width_of(tier) == width_of(widest)) --tier;
      jobs.add(widest, {tiers.first(widest), tiers.end[tier + 1]});
    }
    jobs.run(on, [&](const Instance& lane, const TierJobs::Job& job) {
      if (job.tier < special) return Special<T, Kernel>::launch(lane, label, kernel, job.positions, width_of(job.tier));
      const bool is_wide = job.tier > medium_tier<T>;
      if constexpr (std::is_same_v<Kernel, portable::SweepChains<T>>) {
        const auto [first, end] = job.positions;
        const Assignment assignment{first, is_wide ? end : first, end};
        if (is_by_rows(kernel))
          return launch(lane, label, assignment.teams(WithRows<T>::warps), WithRows<T>{kernel, assignment});
      }
      if (is_wide) return launch(lane, label, parts[0].teams, WithTiles<T, full_tile<T>, Kernel>{kernel, parts[0]});
      launch(lane, label, parts[1].teams, WithTiles<T, narrow, Kernel>{kernel, parts[1]});
    });
    if (memory.size > 0) on.fence();
  }

  /// From four columns on, a tile of them is cheaper than reading the factors for each.
  static int sweep_group(std::int64_t columns) { return columns < 4 ? 1 : full_tile<T>; }

 private:
  static constexpr int narrow = 32;

  static bool is_by_rows(const portable::SweepChains<T>& kernel) { return kernel.group == 1; }
  static bool is_by_rows(const auto& /*kernel*/) { return false; }

  /// For each multiprocessor: as many as it holds teams.
  static constexpr std::int64_t few_items = 4;

  static int width_of(int tier) {
    int width = tier_limits<T>.largest_block[tier];
    if (tier < tiny_tiers<T>) for_tiny_width<T>(tier_limits<T>.largest_block[tier], [&]<int W>() { width = W; });
    return width;
  }
};

template <class T>
class TileRecurrences final : public portable::BySteps<T, TierRunner<T>> {
  TierLimits tiers() const override { return tier_limits<T>; }
};

template <class T>
const Recurrences<T>& tile_recurrences() {
  static const TileRecurrences<T> all;
  return all;
}

}  // namespace trellis::detail::gpu
