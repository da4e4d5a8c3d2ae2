#pragma once

// Which kernel takes each tier of a recurrence: some lanes for tiny blocks, a warp for small ones, and else a team.

#include "backends/gpu/dense_steps.hpp"
#include "backends/gpu/families.hpp"
#include "backends/gpu/tier_kernels.hpp"
#include "backends/gpu/tiny_chains.hpp"
#include "backends/gpu/tiny_inverse.hpp"
#include "backends/portable/by_steps.hpp"
#include "runtime/memory.hpp"

namespace trellis::detail::gpu {

template <class T, class Kernel>
struct WithTiles {
  static constexpr int warps = 4;
  static constexpr int resident_teams = sizeof(T) <= 8 ? 4 : 2;
  struct Shared {
    DenseStage<T> stages[warps];
  };

  Kernel kernel;
  Positions items{};
  bool by_teams = false;
  std::int64_t crews = 0;  ///< If they are fewer than the items, each takes several.
  T* scratch = nullptr;
  std::int64_t share = 0;

  TRELLIS_DEVICE void operator()(const Thread& thread, Shared& shared) const {
    const std::int64_t own = by_teams ? thread.team : thread.team * warps + thread.warp;
    const Crew crew = by_teams ? Crew{thread.warp, warps, thread.lane} : Crew{0, 1, thread.lane};
    const DenseSteps<T> steps(crew, shared.stages + (thread.warp - crew.warp));
    for (std::int64_t item = items.first + own; item < items.end && own < crews; item += crews)
      kernel(steps, item, scratch + own * share);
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

/// For a kernel that has no tiny form.
template <class T, class Kernel>
struct Tiny {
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
struct Tiny<T, portable::FactorChains<T>> {
  static int largest_block(const portable::FactorChains<T>& kernel) {
    return kernel.factors.chains != nullptr ? largest_tiny_segment<T> : largest_lane_size<T>;
  }
  static void launch(const Instance& on, const char* label, const portable::FactorChains<T>& kernel,
                     const Positions& all, int n) {
    launch_on_chains<TinyCholesky, T>(on, label, kernel, all, n, 1);
  }
};

template <class T>
struct Tiny<T, portable::SweepChains<T>> {
  static int largest_block(const portable::SweepChains<T>& kernel) {
    // A tile of columns is worth its idle lanes from about this many lanes and columns on.
    constexpr std::int64_t most_entries = 64;
    const int largest = kernel.factors.chains != nullptr ? largest_tiny_segment<T> : largest_lane_size<T>;
    return smaller(largest, static_cast<int>(most_entries / kernel.job.x.columns));
  }
  static void launch(const Instance& on, const char* label, const portable::SweepChains<T>& kernel,
                     const Positions& all, int n) {
    launch_on_chains<TinySweeps, T>(on, label, kernel, all, n, kernel.job.x.columns);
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
struct Tiny<T, portable::InvertChains<T>> : TinyInverses<T, FromCholesky<T>> {
  static int largest_block(const portable::InvertChains<T>& kernel) {
    return kernel.factors.chains != nullptr ? -1 : largest_lane_size<T>;
  }
};

template <class T>
struct Tiny<T, portable::InvertSystems<T>> : TinyInverses<T, FromLu<T>> {
  static int largest_block(const portable::InvertSystems<T>& kernel) {
    return kernel.factors.format == Format::pivoted_rows ? -1 : largest_lane_size<T>;
  }
};

template <class T>
struct TierRunner {
  static int sweep_group(std::int64_t /*columns*/) { return 32; }
  template <class Kernel>
  static void run(const Instance& on, const char* label, const portable::Items& items, const Kernel& kernel) {
    // Positions that are not sorted all count as having the largest block.
    Tiers tiers;
    std::fill_n(tiers.end, tier_limits<T>.tier_of(items.largest_block) + 1, items.positions);
    if (items.tiers != nullptr) tiers = *items.tiers;
    int tiny = 0;
    while (tiny < tiny_tiers<T> && tier_limits<T>.largest_block[tiny] <= Tiny<T, Kernel>::largest_block(kernel)) ++tiny;

    // The warps of a team share a small system too, if there are too few to fill the device.
    const bool are_few = items.count() < few_items * on.units() && items.largest_block > panel_width;
    const int by_warp = are_few ? tiny : medium_tier<T>;
    WithTiles<T, Kernel> parts[2] = {{kernel, {0, tiers.end[by_warp] * items.groups}, true},
                                     {kernel, {tiers.end[by_warp] * items.groups, tiers.end[tiny] * items.groups}}};
    parts[0].share = items.scratch_values(items.largest_block);
    parts[1].share = items.scratch_values(smaller(items.largest_block, largest_small_block<T>));
    Allocation memory;
    carve(on, label, memory, [&](Carver& carver) {
      for (WithTiles<T, Kernel>& part : parts) {
        const std::int64_t at_once = std::int64_t{on.units()} * part.resident_teams * (part.by_teams ? 1 : part.warps);
        part.crews = part.items.end - part.items.first;
        if (part.share > 0) part.crews = std::min(part.crews, at_once);
        part.scratch = carver.take<T>(part.crews * part.share).data();
      }
    });

    TierJobs jobs;
    jobs.add(medium_tier<T> + 1, parts[0].items);
    jobs.add(medium_tier<T>, parts[1].items);
    for (int tier = tiny - 1; tier >= 0;) {
      const int widest = tier;
      while (tier >= 0 && width_of(tier) == width_of(widest)) --tier;
      jobs.add(widest, {tiers.first(widest), tiers.end[tier + 1]});
    }
    jobs.run(on, [&](const Instance& lane, const TierJobs::Job& job) {
      if (job.tier < tiny) return Tiny<T, Kernel>::launch(lane, label, kernel, job.positions, width_of(job.tier));
      const WithTiles<T, Kernel>& part = parts[job.tier > medium_tier<T> ? 0 : 1];
      part.by_teams ? launch(lane, label, part.crews, part) : launch_warps(lane, label, part.crews, part);
    });
    if (memory.size > 0) on.fence();
  }

 private:
  /// For each multiprocessor: as many as it holds teams.
  static constexpr std::int64_t few_items = 4;

  static int width_of(int tier) {
    int width = 0;
    for_tiny_width<T>(tier_limits<T>.largest_block[tier], [&]<int W>() { width = W; });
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
