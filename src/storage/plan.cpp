#include "storage/plan.hpp"

#include <algorithm>
#include <new>
#include <numeric>

#include "runtime/locate.hpp"

namespace trellis::detail {
namespace {

/// Packs are used while their padding at most doubles the factors, or while they stay small anyway.
constexpr double most_padding = 2;
constexpr double negligible_values = 0x1p20;

/// No machine holds this many values, and below it no sum of sizes in bytes can overflow, padding and fill included.
constexpr double most_values = 0x1p52;

}  // namespace

Planner::Planner(const Geometry& geometry, Sorting sorting)
    : geometry_(geometry), uniform_(geometry.has_common_size() && geometry.first_row.table == nullptr) {
  if (!uniform_) sizes_.reserve(static_cast<std::size_t>(geometry.num_systems));
  const std::int64_t distinct = uniform_ ? std::min<std::int64_t>(geometry.num_systems, 1) : geometry.num_systems;
  for (std::int64_t s = 0; s < distinct; ++s) {
    const SystemSize& size = uniform_ ? common_ = measure(s) : sizes_.emplace_back(measure(s));
    largest_block_ = std::max(largest_block_, size.largest_block);
    longest_ = std::max(longest_, geometry.rows(s));
    shortest_ = s == 0 ? geometry.rows(s) : std::min(shortest_, geometry.rows(s));
    values_ += static_cast<double>(size.values) * static_cast<double>(uniform_ ? geometry.num_systems : 1);
  }
  if (values_ > most_values) throw std::bad_alloc();
  if (uniform_) return;
  order_.resize(sizes_.size());
  std::iota(order_.begin(), order_.end(), 0);
  if (sorting == Sorting::none) return;
  std::ranges::stable_sort(order_, std::greater<>(), [this](std::int64_t s) { return size_of(s).cost; });
}

bool Planner::is_wasteful(const Packing& packing) const {
  return packing.width > 0 &&
         static_cast<double>(plan(packing, false).num_values) > std::max(most_padding * values_, negligible_values);
}

Plan Planner::plan(const Packing& packing, bool pivots, std::span<const Outcome> outcomes) const {
  Plan plan;
  plan.format = pivots ? Format::pivoted_rows : packing.width > 0 ? Format::packs : Format::block_rows;
  plan.count = outcomes.empty() ? geometry_.num_systems : std::ranges::count(outcomes, true, &Outcome::pivoted);
  plan.largest_block = largest_block_;
  plan.longest = longest_;
  plan.shortest = shortest_;
  plan.periodic = geometry_.periodic;
  plan.unknowns = count_unknowns(geometry_);
  if (plan.count > 0)
    plan.format == Format::packs ? lay_out_packs(plan, packing) : lay_out_block_rows(plan, packing, outcomes);
  return plan;
}

Planner::SystemSize Planner::measure(std::int64_t s) const {
  SystemSize size;
  const std::int64_t rows = geometry_.rows(s);
  for (std::int64_t i = 0; i < rows;) {
    // With one block size, the block rows from the second to the third from last are all alike.
    const std::int64_t alike = geometry_.has_common_size() && i == 1 ? std::max<std::int64_t>(rows - 3, 1) : 1;
    size.values += alike * block_row_values(geometry_, s, i, false);
    size.values_with_fill += alike * block_row_values(geometry_, s, i, true);
    size.cost += static_cast<double>(alike) * block_row_cost(geometry_, s, i);
    size.largest_block = std::max(size.largest_block, geometry_.size(s, i));
    i += alike;
  }
  return size;
}

const Planner::SystemSize& Planner::size_of(std::int64_t s) const {
  return uniform_ ? common_ : sizes_[static_cast<std::size_t>(s)];
}

std::int64_t Planner::system_at(std::int64_t position) const {
  return uniform_ ? position : order_[static_cast<std::size_t>(position)];
}

void Planner::lay_out_packs(Plan& plan, const Packing& packing) const {
  const int n = geometry_.common_size();
  const int width = packing.width;
  plan.systems = order_;
  if (uniform_) {
    plan.value_step = packing.pack_values(n, longest_);
    plan.num_values = (plan.count + width - 1) / width * plan.value_step;
    return;
  }
  for (std::int64_t position = 0; position < plan.count; position += width) {
    plan.first_value.push_back(plan.num_values);
    plan.num_values += packing.pack_values(n, geometry_.rows(system_at(position)));
  }
  plan.first_value.push_back(plan.num_values);
}

void Planner::lay_out_block_rows(Plan& plan, const Packing& packing, std::span<const Outcome> outcomes) const {
  const bool pivots = plan.format == Format::pivoted_rows;
  const auto values_of = [&](std::int64_t s) { return pivots ? size_of(s).values_with_fill : size_of(s).values; };
  const auto pivots_of = [&](std::int64_t s) { return pivots ? geometry_.unknowns(s) : 0; };
  if (!uniform_ || plan.count < geometry_.num_systems) {
    plan.systems.reserve(static_cast<std::size_t>(plan.count));
    for (std::int64_t position = 0; position < geometry_.num_systems; ++position) {
      const std::int64_t s = system_at(position);
      if (outcomes.empty() || outcomes[static_cast<std::size_t>(s)].pivoted) plan.systems.push_back(s);
    }
  }
  if (uniform_) {
    plan.value_step = values_of(0);
    plan.pivot_step = pivots_of(0);
    plan.num_values = plan.count * plan.value_step;
    plan.num_pivots = plan.count * plan.pivot_step;
    count_tier(plan, packing, 0, plan.count);
    return;
  }
  if (packing.tier != nullptr) {
    std::ranges::stable_sort(plan.systems, std::greater<>(),
                             [&](std::int64_t s) { return packing.tier(size_of(s).largest_block); });
  }
  plan.first_value.push_back(0);
  if (pivots) plan.first_pivot.push_back(0);
  for (const std::int64_t s : plan.systems) {
    plan.first_value.push_back(plan.num_values += values_of(s));
    if (pivots) plan.first_pivot.push_back(plan.num_pivots += pivots_of(s));
    count_tier(plan, packing, s, 1);
  }
}

void Planner::count_tier(Plan& plan, const Packing& packing, std::int64_t s, std::int64_t copies) const {
  if (packing.tier == nullptr) return;
  const Tier tier = packing.tier(size_of(s).largest_block);
  if (tier == Tier::small) {
    plan.largest_small_block = std::max(plan.largest_small_block, size_of(s).largest_block);
  }
  if (tier == Tier::medium) plan.num_medium += copies;
  if (tier != Tier::large) return;
  plan.num_large += copies;
  const auto rows = static_cast<std::size_t>(geometry_.rows(s));
  plan.large_sizes.resize(std::max(plan.large_sizes.size(), rows));
  for (std::size_t i = 0; i < rows; ++i) {
    plan.large_sizes[i] = std::max(plan.large_sizes[i], geometry_.size(s, static_cast<std::int64_t>(i)));
  }
}

}  // namespace trellis::detail
