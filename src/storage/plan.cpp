#include "storage/plan.hpp"

#include <algorithm>
#include <new>
#include <numeric>

namespace trellis::detail {
namespace {

/// A pack stores every lane at the length of its longest system. `lanes` is used while that at most doubles the
/// factors, or while they stay under `negligible_values` anyway.
constexpr std::int64_t most_lane_padding = 2;
constexpr std::int64_t negligible_values = std::int64_t{1} << 20;

/// No machine holds this many values, and below it no sum of sizes in bytes can overflow, padding and fill included.
constexpr double most_values = 0x1p52;

}  // namespace

Planner::Planner(const Geometry& geometry, const KernelLimits& limits)
    : geometry_(geometry),
      limits_(limits),
      uniform_(geometry.has_common_size() && geometry.first_row.table == nullptr) {
  const std::int64_t distinct = uniform_ ? std::min<std::int64_t>(geometry.num_systems, 1) : geometry.num_systems;
  double values = 0;
  for (std::int64_t s = 0; s < distinct; ++s) {
    sizes_.push_back(measure(s));
    largest_block_ = std::max(largest_block_, sizes_.back().largest_block);
    longest_ = std::max(longest_, geometry.rows(s));
    values += static_cast<double>(sizes_.back().values) * static_cast<double>(uniform_ ? geometry.num_systems : 1);
  }
  if (values > most_values) throw std::bad_alloc();
  if (uniform_) return;
  order_.resize(sizes_.size());
  std::iota(order_.begin(), order_.end(), 0);
  std::stable_sort(order_.begin(), order_.end(), [this](std::int64_t a, std::int64_t b) {
    return size_of(a).tier != size_of(b).tier ? size_of(a).tier > size_of(b).tier : size_of(a).cost > size_of(b).cost;
  });
}

Plan Planner::first_attempt() const {
  const int n = geometry_.has_common_size() ? geometry_.common_size() : 0;
  Plan panels = block_rows(Family::panels, {});
  if (n < 1 || n > limits_.largest_lane_block) return panels;
  Plan packs = lanes();
  return packs.num_values <= std::max(most_lane_padding * panels.num_values, negligible_values) ? packs : panels;
}

Plan Planner::pivoting(std::span<const Outcome> outcomes) const { return block_rows(Family::pivoting, outcomes); }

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
  if (limits_.tier != nullptr) size.tier = limits_.tier(size.largest_block);
  return size;
}

const Planner::SystemSize& Planner::size_of(std::int64_t s) const {
  return sizes_[uniform_ ? 0 : static_cast<std::size_t>(s)];
}

std::int64_t Planner::system_at(std::int64_t position) const {
  return uniform_ ? position : order_[static_cast<std::size_t>(position)];
}

Plan Planner::lanes() const {
  const int n = geometry_.common_size();
  const int width = limits_.pack_width(n);
  Plan plan;
  plan.family = Family::lanes;
  plan.count = geometry_.num_systems;
  plan.systems = order_;
  if (uniform_) {
    plan.value_step = limits_.pack_values(n, longest_);
    plan.num_values = (plan.count + width - 1) / width * plan.value_step;
    return plan;
  }
  for (std::int64_t position = 0; position < plan.count; position += width) {
    plan.first_value.push_back(plan.num_values);
    plan.num_values += limits_.pack_values(n, geometry_.rows(system_at(position)));
  }
  plan.first_value.push_back(plan.num_values);
  return plan;
}

Plan Planner::block_rows(Family family, std::span<const Outcome> outcomes) const {
  const bool pivots = family == Family::pivoting;
  const auto values_of = [&](std::int64_t s) { return pivots ? size_of(s).values_with_fill : size_of(s).values; };
  const auto pivots_of = [&](std::int64_t s) { return pivots ? geometry_.unknowns(s) : 0; };
  Plan plan;
  plan.family = family;
  plan.count = outcomes.empty()
                   ? geometry_.num_systems
                   : std::count_if(outcomes.begin(), outcomes.end(), [](const Outcome& o) { return o.pivoted; });
  if (plan.count == 0) return plan;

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
    count_tier(plan, 0, plan.count);
    return plan;
  }
  plan.first_value.push_back(0);
  if (pivots) plan.first_pivot.push_back(0);
  for (const std::int64_t s : plan.systems) {
    plan.first_value.push_back(plan.num_values += values_of(s));
    if (pivots) plan.first_pivot.push_back(plan.num_pivots += pivots_of(s));
    count_tier(plan, s, 1);
  }
  return plan;
}

void Planner::count_tier(Plan& plan, std::int64_t s, std::int64_t copies) const {
  if (size_of(s).tier == Tier::small) {
    plan.largest_small_block = std::max(plan.largest_small_block, size_of(s).largest_block);
  }
  if (size_of(s).tier == Tier::medium) plan.num_medium += copies;
  if (size_of(s).tier != Tier::large) return;
  plan.num_large += copies;
  const auto rows = static_cast<std::size_t>(geometry_.rows(s));
  plan.large_sizes.resize(std::max(plan.large_sizes.size(), rows));
  for (std::size_t i = 0; i < rows; ++i) {
    plan.large_sizes[i] = std::max(plan.large_sizes[i], geometry_.size(s, static_cast<std::int64_t>(i)));
  }
}

}  // namespace trellis::detail
