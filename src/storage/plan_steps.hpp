#pragma once

// The kernels of a Planner. Systems are ordered by a counting sort on their tier and the leading bits of their cost.

#include <cstdint>
#include <cstring>

#include "runtime/kokkos.hpp"
#include "runtime/summarize.hpp"
#include "storage/plan.hpp"

namespace trellis::detail::planning {

/// It takes constant time if all blocks have one size.
TRELLIS_INLINE SystemSize measure_system(const Geometry& geometry, std::int64_t s) {
  const std::int64_t rows = geometry.rows(s);
  const std::int64_t first = geometry.first_row[s];
  const auto size_at = [&](std::int64_t i) { return i < rows ? geometry.first_unknown.length(first + i) : 0; };
  SystemSize size;
  std::int64_t n = size_at(0);
  std::int64_t m = size_at(1);
  for (std::int64_t i = 0; i < rows;) {
    const std::int64_t after = size_at(i + 2);
    // With one block size, all block rows but the last two are alike.
    const std::int64_t alike = geometry.has_common_size() && i + 2 < rows ? rows - 2 - i : 1;
    size.values += alike * n * (n + 2 * m);
    size.values_with_fill += alike * n * (n + 2 * m + after);
    size.values_in_panels += alike * n * (n + m);
    size.cost += static_cast<double>(alike) * block_row_cost(static_cast<double>(n), static_cast<double>(m));
    if (n > size.largest_block) size.largest_block = static_cast<int>(n);
    i += alike;
    n = m;
    m = after;
  }
  return size;
}

struct BatchSummary {
  double values = 0;
  double heaviest = 0;
  std::int64_t shortest = INT64_MAX;

  TRELLIS_INLINE void join(const BatchSummary& other) {
    values += other.values;
    heaviest = Kokkos::max(heaviest, other.heaviest);
    shortest = Kokkos::min(shortest, other.shortest);
  }
};

struct MeasureSystems {
  Geometry geometry;
  SystemSize* sizes;

  TRELLIS_INLINE void operator()(std::int64_t s, BatchSummary& summary) const {
    const SystemSize size = measure_system(geometry, s);
    if (sizes != nullptr) sizes[s] = size;
    summary.join({static_cast<double>(size.values), size.cost, geometry.rows(s)});
  }
};

/// What the host reads back.
struct Totals {
  std::int64_t tier_ends[most_tier_limits + 1];
  std::int64_t values;
  std::int64_t pivots;
};

/// What the steps of one plan share.
struct Sorting {
  /// Costs within 3% of each other count as equal, and so do all that are under 2^-16 of the heaviest.
  static constexpr int cost_bits = 5;
  static constexpr std::int64_t keys_per_tier = 16 << cost_bits;
  /// The tiers up to here pad each block to their largest size, so only a system's length tells its time.
  static constexpr int largest_padded_block = 8;

  Geometry geometry;
  const SystemSize* sizes;
  Picked picked;
  TierLimits tiers;
  double heaviest;
  /// An item takes a run of systems. On the host each has a counter of its own for each key, which keeps systems of one
  /// key in their order; on a device all share one.
  std::int64_t run;
  std::int64_t counters_per_key;
  std::int64_t* counters = nullptr;
  std::int64_t* systems = nullptr;
  std::int64_t* first_value = nullptr;
  std::int64_t* first_pivot = nullptr;  ///< Null without pivots.
  Totals* totals = nullptr;

  TRELLIS_INLINE std::int64_t num_counters() const { return (tiers.count + 1) * keys_per_tier * counters_per_key; }
  TRELLIS_INLINE SystemSize size_of(std::int64_t s) const {
    return sizes != nullptr ? sizes[s] : measure_system(geometry, s);
  }

  TRELLIS_INLINE std::int64_t key_of(std::int64_t s) const {
    const auto leading = [](double cost) { return Kokkos::bit_cast<std::int64_t>(cost) >> (52 - cost_bits); };
    const SystemSize size = size_of(s);
    const bool is_padded = tiers.count > 0 && size.largest_block <= largest_padded_block;
    const double cost = is_padded ? block_row_overhead * static_cast<double>(geometry.rows(s)) : size.cost;
    const std::int64_t lighter = Kokkos::clamp<std::int64_t>(leading(heaviest) - leading(cost), 0, keys_per_tier - 1);
    return (tiers.count - tiers.tier_of(size.largest_block)) * keys_per_tier + lighter;
  }
};

/// Counts the systems of each key, or once the counts are summed, lists them.
struct SortSystems {
  Sorting at;
  bool lists;

  TRELLIS_INLINE void operator()(std::int64_t item) const {
    for (std::int64_t s = item * at.run; s < Kokkos::min((item + 1) * at.run, at.geometry.num_systems); ++s) {
      if (!at.picked.has(s)) continue;
      std::int64_t* const counter =
          at.counters + item % at.counters_per_key * (at.num_counters() / at.counters_per_key) + at.key_of(s);
      const std::int64_t position = at.run > 1 ? (*counter)++ : Kokkos::atomic_fetch_add(counter, std::int64_t{1});
      if (lists) at.systems[position] = s;
    }
  }
};

/// Turns the counts into positions. An item is a key.
struct SumCounts {
  Sorting at;

  TRELLIS_INLINE void operator()(std::int64_t key, Sums<1>& sum, bool is_final) const {
    const std::int64_t keys = at.num_counters() / at.counters_per_key;
    for (std::int64_t* counter = at.counters + key; counter < at.counters + at.num_counters(); counter += keys) {
      const std::int64_t count = *counter;
      if (is_final) *counter = sum.of[0];
      sum.of[0] += count;
    }
    if (is_final && (key + 1) % Sorting::keys_per_tier == 0)
      at.totals->tier_ends[at.tiers.count - key / Sorting::keys_per_tier] = sum.of[0];
  }
};

/// Block rows are stored in the order of the systems' numbers, so any list of them is a schedule.
struct PlaceBlockRows {
  Sorting at;
  Format format;

  TRELLIS_INLINE void operator()(std::int64_t s, Sums<2>& sums, bool is_final) const {
    const bool pivots = at.first_pivot != nullptr;
    if (is_final) at.first_value[s] = sums.of[0];
    if (is_final && pivots) at.first_pivot[s] = sums.of[1];
    if (s < at.geometry.num_systems && at.picked.has(s)) {
      sums.of[0] += at.size_of(s).values_in(format);
      sums.of[1] += pivots ? at.geometry.unknowns(s) : 0;
    } else if (s == at.geometry.num_systems && is_final) {
      at.totals->values = sums.of[0];
      at.totals->pivots = sums.of[1];
    }
  }
};

/// Puts the systems of each pack in the exact order of their lengths. An item is a pack.
struct OrderPacks {
  Sorting at;
  std::int64_t width;

  TRELLIS_INLINE void operator()(std::int64_t pack) const {
    std::int64_t* const systems = at.systems + pack * width;
    for (std::int64_t k = 1; k < Kokkos::min(width, at.geometry.num_systems - pack * width); ++k) {
      for (std::int64_t j = k; j > 0 && at.geometry.rows(systems[j - 1]) < at.geometry.rows(systems[j]); --j)
        Kokkos::kokkos_swap(systems[j - 1], systems[j]);
    }
  }
};

struct PlacePacks {
  Sorting at;
  std::int64_t width;
  std::int64_t for_one_row;
  std::int64_t for_each_more;

  TRELLIS_INLINE void operator()(std::int64_t pack, Sums<1>& sum, bool is_final) const {
    if (is_final) at.first_value[pack] = sum.of[0];
    if (pack * width < at.geometry.num_systems) {
      const std::int64_t rows = at.geometry.rows(at.systems[pack * width]);
      sum.of[0] += rows > 0 ? for_one_row + (rows - 1) * for_each_more : 0;
    } else if (is_final) {
      at.totals->values = sum.of[0];
      at.totals->pivots = 0;
    }
  }
};

/// An item is a large system. The largest size of each block row goes to `sizes`.
struct MeasureLarge {
  Sorting at;
  int* sizes;

  TRELLIS_INLINE void operator()(std::int64_t position) const {
    const std::int64_t s = at.systems[position];
    for (std::int64_t i = 0; i < at.geometry.rows(s); ++i) Kokkos::atomic_max(sizes + i, at.geometry.size(s, i) + 1);
  }
};

}  // namespace trellis::detail::planning
