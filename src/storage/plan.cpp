#include "storage/plan.hpp"

#include <algorithm>
#include <new>

#include "runtime/memory.hpp"
#include "storage/plan_steps.hpp"

namespace trellis::detail {
namespace {

using namespace planning;

constexpr const char* label = "trellis::Factorization::plan";

/// Packs are used while their padding at most doubles the factors, or while they stay small anyway.
constexpr double most_padding = 2;
constexpr double negligible_values = 0x1p20;

/// No machine holds this many values, and below it no sum of sizes in bytes can overflow, padding and fill included.
constexpr double most_values = 0x1p52;

/// Sorting a system takes about as long as so many entries of a table.
constexpr std::int64_t system_weight = 8;

void sort_systems(const Instance& on, const Sorting& at) {
  const std::int64_t items = (at.geometry.num_systems + at.run - 1) / at.run;
  fill(on, label, at.counters, at.num_counters(), std::int64_t{0});
  for_each(on, label, items, SortSystems{at, false});
  accumulate_items<Sums<1>>(on, label, at.num_counters() / at.counters_per_key, SumCounts{at});
  for_each(on, label, items, SortSystems{at, true});
}

void place_packs(const Instance& on, const Sorting& at, const Packing& packing) {
  const std::int64_t packs = (at.geometry.num_systems + packing.width - 1) / packing.width;
  const std::int64_t one = packing.pack_values(at.geometry.common_size(), 1);
  const std::int64_t two = packing.pack_values(at.geometry.common_size(), 2);
  for_each(on, label, packs, OrderPacks{at, packing.width});
  accumulate_items<Sums<1>>(on, label, packs + 1, PlacePacks{at, packing.width, one, two - one});
}

/// `sizes` has room for the longest system. A zero there stands for no block row.
std::vector<int> measure_large(const Instance& on, const Sorting& at, std::int64_t count, std::span<int> sizes) {
  for_each(on, label, count, MeasureLarge{at, fill(on, label, sizes.data(), std::ssize(sizes), 0)});
  std::vector<int> largest = read_back(on, sizes.data(), std::ssize(sizes));
  largest.erase(std::ranges::find(largest, 0), largest.end());
  for (int& size : largest) --size;
  return largest;
}

}  // namespace

Planner::Planner(const Instance& on, const Geometries& geometries) { measure(on, geometries); }

void Planner::measure(const Instance& on, const Geometries& geometries) {
  geometry_ = geometries.here;
  const std::int64_t systems = geometry_.num_systems;
  block_rows_ = geometries.block_rows();
  batch_.largest_block = geometries.largest_block();
  batch_.longest = geometries.longest();
  batch_.periodic = geometry_.periodic;
  batch_.unknowns = geometries.unknowns();
  carve(on, label, allocation_,
        [&](Carver& carver) { sizes_ = carver.take<SystemSize>(geometry_.has_common_size() ? 0 : systems).data(); });
  BatchSummary summary{0, 0, 0};
  if (systems > 0 && is_uniform()) {
    const SystemSize size = measure_system(geometry_, 0);
    summary = {static_cast<double>(size.values) * static_cast<double>(systems), size.cost, batch_.longest};
  } else if (systems > 0) {
    summary = summarize_items<BatchSummary>(on, label, systems, MeasureSystems{geometry_, sizes_},
                                            system_weight + (sizes_ != nullptr ? block_rows_ / systems : 0));
  }
  if (summary.values > most_values) throw std::bad_alloc();
  values_ = summary.values;
  heaviest_ = summary.heaviest;
  batch_.shortest = summary.shortest;
}

bool Planner::is_wasteful(const Instance& on, const Packing& packing) const {
  if (packing.width == 0) return false;
  const double most = std::max(most_padding * values_, negligible_values);
  if (!is_uniform()) {
    // Each pack is hardly longer than the systems of the one before it, so this bound nearly always settles it.
    const std::int64_t packs = geometry_.num_systems / packing.width + 1;
    const std::int64_t rows =
        batch_.longest + (block_rows_ + block_rows_ / 16) / packing.width + packs * (1 + (batch_.longest >> 15));
    if (static_cast<double>(packing.pack_values(geometry_.common_size(), rows)) <= most) return false;
  }
  Allocation tables;
  return static_cast<double>(plan(on, packing, false, tables).num_values) > most;
}

Plan Planner::plan(const Instance& on, const Packing& packing, bool pivots, Allocation& tables,
                   const Picked& picked) const {
  Plan plan = batch_;
  plan.format = pivots ? Format::pivoted_rows : packing.width > 0 ? Format::packs : Format::block_rows;
  if (packing.is_cholesky) plan.format = Format::panels;
  const std::int64_t systems = geometry_.num_systems;
  if (systems == 0) return plan;
  if (is_uniform() && picked.is_all()) {
    plan_uniform(plan, packing);
    return plan;
  }

  const ItemRuns runs(on, systems, system_weight);
  Sorting at{geometry_,
             sizes_,
             picked,
             packing.tiers,
             heaviest_,
             on.is_device() ? 1 : runs.length,
             on.is_device() ? 1 : runs.count};
  const bool has_large = packing.tiers.count > 0 && packing.tiers.tier_of(plan.largest_block) == packing.tiers.count;
  std::span<int> large_sizes;
  // LU keeps the counters, so that planning again allocates nothing. Cholesky plans once.
  const Buffer<std::int64_t> counters(on, label, packing.is_cholesky ? at.num_counters() : 0);
  carve(on, label, tables, [&](Carver& carver) {
    at.counters = packing.is_cholesky ? counters.data() : carver.take<std::int64_t>(at.num_counters()).data();
    at.systems = carver.take<std::int64_t>(systems).data();
    at.first_value = carver.take<std::int64_t>(systems + 1).data();
    at.first_pivot = carver.take<std::int64_t>(pivots ? systems + 1 : 0).data();
    at.totals = carver.take<Totals>(1).data();
    large_sizes = carver.take<int>(has_large ? plan.longest : 0);
  });
  sort_systems(on, at);
  if (plan.format == Format::packs) {
    place_packs(on, at, packing);
  } else {
    accumulate_items<Sums<2>>(on, label, systems + 1, PlaceBlockRows{at, plan.format});
  }
  Totals totals{};
  on.download(std::span(&totals, 1), at.totals);
  on.fence();

  plan.count = totals.tier_ends[0];
  if (is_uniform() && plan.count == systems) {
    plan_uniform(plan, packing);
    return plan;
  }
  plan.num_values = totals.values;
  plan.num_pivots = totals.pivots;
  plan.schedule = {plan.count, {1, at.systems}, {at.first_value}, {at.first_pivot}};
  std::copy_n(totals.tier_ends, packing.tiers.count + 1, plan.tiers.end);
  plan.tiers.num_large = has_large ? plan.tiers.count(packing.tiers.count) : 0;
  if (plan.tiers.num_large > 0) plan.large_sizes = measure_large(on, at, plan.tiers.num_large, large_sizes);
  return plan;
}

void Planner::plan_uniform(Plan& plan, const Packing& packing) const {
  plan.count = plan.schedule.count = geometry_.num_systems;
  if (plan.format == Format::packs) {
    plan.schedule.first_value.step = packing.pack_values(geometry_.common_size(), plan.longest);
    plan.num_values = plan.schedule.first_value[(plan.count + packing.width - 1) / packing.width];
    return;
  }
  const bool pivots = plan.format == Format::pivoted_rows;
  const SystemSize size = measure_system(geometry_, 0);
  plan.schedule.first_value.step = size.values_in(plan.format);
  plan.schedule.first_pivot.step = pivots ? geometry_.unknowns(0) : 0;
  plan.num_values = plan.schedule.first_value[plan.count];
  plan.num_pivots = plan.schedule.first_pivot[plan.count];
  const int tier = packing.tiers.tier_of(size.largest_block);
  std::fill_n(plan.tiers.end, tier + 1, plan.count);
  if (tier == 0 || tier < packing.tiers.count) return;
  plan.tiers.num_large = plan.count;
  plan.large_sizes.assign(static_cast<std::size_t>(plan.longest), size.largest_block);
}

}  // namespace trellis::detail
