#pragma once

// The tiers of the teams family, and which of them run as one kernel.

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "backends/gpu/masked_rows.hpp"
#include "runtime/side_by_side.hpp"

namespace trellis::detail::gpu {

/// Beyond this size a row of three blocks no longer fits a thread's registers. A complex row takes twice as many.
template <class T>
inline constexpr int largest_lane_size = is_complex<T> ? 8 : 16;

/// Calls work.operator()<n>() if the scalar has kernels for packs for blocks of size n.
template <class T, class Work, int... Index>
void for_lane_size(int n, const Work& work, std::integer_sequence<int, Index...>) {
  ((n == Index + 1 ? work.template operator()<Index + 1>() : void()), ...);
}

template <class T, class Work>
void for_lane_size(int n, const Work& work) {
  for_lane_size<T>(n, work, std::make_integer_sequence<int, largest_lane_size<T>>());
}

/// A small system's front fits the 48 KiB of shared memory that every device grants a team.
template <class T>
inline constexpr int largest_small_block = sizeof(T) <= 8 ? 40 : 24;

/// Beyond two tiles, the blocks of one system have work for many teams.
inline constexpr int largest_medium_block = 128;

/// Tiny systems take some lanes of a warp, small ones a warp, medium ones a team, and large ones many teams; see
/// blocked_factor.hpp for the exceptions. A tiny tier ends where a warp of 32 would hold fewer systems, and a small one
/// with a whole tile.
template <class T>
inline constexpr TierLimits tier_limits = [] {
  TierLimits limits;
  for (const int n : {2, 3, 4, 5, 6, 8, 10, 16, 24, 32, 40}) {
    if (n <= largest_lane_size<T> || (n >= 16 && n <= largest_small_block<T>)) limits.largest_block[limits.count++] = n;
  }
  limits.largest_block[limits.count++] = largest_medium_block;
  return limits;
}();

template <class T>
inline constexpr int tiny_tiers = tier_limits<T>.tier_of(largest_lane_size<T>) + 1;
/// Without pivots a whole warp factors the last tiny tier faster, if that is beyond this size.
template <class T>
inline constexpr int masked_factor_tiers = tier_limits<T>.tier_of(smaller(largest_lane_size<T>, 10)) + 1;
template <class T>
inline constexpr int medium_tier = tier_limits<T>.count - 1;

/// Calls work.operator()<largest block>() for a tier in [First, End).
template <class T, int First, int End, class Work>
void for_tier(int tier, const Work& work) {
  if constexpr (First < End) {
    if (tier != First) return for_tier<T, First + 1, End>(tier, work);
    work.template operator()<tier_limits<T>.largest_block[First]>();
  }
}

/// Calls work.operator()<W, Exact>() for a tiny tier. Real blocks of one size that pivot have kernels of their own.
template <class T, bool Pivoted, class Work>
void for_tiny_kernel(const Geometry& geometry, int tier, const Work& work) {
  if constexpr (Pivoted && !is_complex<T>) {
    // A system with no block rows is tiny whatever the size of the others.
    const int n = geometry.has_common_size() ? geometry.common_size() : 0;
    if (n > 0 && n <= largest_lane_size<T>)
      return for_lane_size<T>(n, [&]<int N>() { work.template operator()<N, true>(); });
  }
  for_tier<T, 0, tiny_tiers<T>>(tier, [&]<int W>() { work.template operator()<W, false>(); });
}

/// The launches of one call.
class TierJobs {
 public:
  struct Job {
    int tier;
    Positions positions;
  };

  void add(int tier, const Positions& positions) {
    if (positions.first < positions.end) jobs_.begin()[count_++] = {tier, positions};
  }

  /// Adds the tiers [first, end), whose kernels do the same arithmetic, and each take the systems of those before. A
  /// tier joins the one after it unless it has enough systems to gain from a launch of its own.
  void add_merged(const Tiers& tiers, int first, int end) {
    constexpr std::int64_t fewest_alone = 256;
    for (int tier = end - 1; tier >= first;) {
      const int widest = tier--;
      if (tiers.count(widest) == 0) continue;
      while (tier >= first && tiers.count(tier) < std::max(fewest_alone, tiers.count(widest) / 8)) --tier;
      add(widest, {tiers.first(widest), tiers.end[tier + 1]});
    }
  }

  /// Calls launch(instance, job) for each, side by side. The first that was added gets `on` itself.
  template <class Launch>
  void run(const Instance& on, const Launch& launch) const {
    const auto work = [&](int k, const Instance& lane) { launch(lane, jobs_.begin()[(k + 1) % count_]); };
    side_by_side(on, count_, std::ref(work));
  }

 private:
  std::array<Job, most_tier_limits + 1> jobs_{};
  int count_ = 0;
};

}  // namespace trellis::detail::gpu
