#include "methods/direct/stage.hpp"

#include <algorithm>
#include <utility>

#include "numerics/pivot_product.hpp"
#include "runtime/for_each.hpp"
#include "runtime/memory.hpp"
#include "runtime/side_by_side.hpp"

namespace trellis::detail {
namespace {

/// An item is a system: a chain no longer than the one that computed its pivots.
template <class T>
struct MultiplyPivots {
  Geometry geometry;
  const T* by_unknown;
  Determinant<T>* by_system;

  TRELLIS_INLINE void operator()(std::int64_t s) const {
    PivotProduct<T> product;
    for (std::int64_t u = first_unknown_of(geometry, s); u < first_unknown_of(geometry, s + 1); ++u) {
      if (status_of_pivot(by_unknown[u]) == Status::ok) product.multiply(by_unknown[u]);
    }
    by_system[s] = product.value();
  }
};

/// An item is one of `parts` shares of a scheduled system.
template <class T>
struct KeepFactors {
  Factors<T> to;
  Factors<T> from;
  Active active;
  std::int64_t parts;

  TRELLIS_INLINE void operator()(std::int64_t item) const {
    const std::int64_t s = to.schedule.system(item / parts);
    if (active.has(s)) return;
    const auto copy = [&](auto* target, const auto* source, const Offsets Schedule::* first) {
      for (std::int64_t k = item % parts; k < (to.schedule.*first).length(s); k += parts)
        target[(to.schedule.*first)[s] + k] = source[(from.schedule.*first)[s] + k];
    };
    copy(to.values, from.values, &Schedule::first_value);
    copy(to.pivots, from.pivots, &Schedule::first_pivot);
    if (item % parts == 0) to.reflected[s] = from.reflected[s];
  }
};

bool has_several_tiers(const Plan& plan) {
  return std::ranges::any_of(plan.tiers.end, [&](std::int64_t end) { return end > 0 && end < plan.count; });
}

/// Whether the systems take one kernel, and so nearly the same time that sorting them gains nothing.
bool are_alike(const Plan& plan, const Geometry& geometry) {
  constexpr int largest_tiny_block = 8;
  return plan.shortest == plan.longest && !has_several_tiers(plan) && plan.tiers.num_large == 0 &&
         (geometry.has_common_size() || plan.largest_block <= largest_tiny_block);
}

}  // namespace

template <class T>
void Stage<T>::lay_out(const Instance& on, const char* label, const Planner& planner, const Request& request,
                       Outcome* outcomes, const Picked& picked) {
  choice = choose_kernels<T>(on, request, &planner);
  plan = planner.plan(on, choice.packing, request.pivots, tables, picked);
  factors = {};
  factors.geometry = planner.geometry();
  factors.outcomes = outcomes;
  any_reflected = false;
  const std::int64_t scratch_values = scratch_needed(on);
  const std::int64_t count = std::exchange(plan.count, 0);  // Should the allocation fail, it has no systems.
  set_up(on, label, scratch_values);
  plan.count = count;
  if (has_several_tiers(plan)) open_side_streams(on);
}

template <class T>
std::int64_t Stage<T>::scratch_needed(const Instance& on) const {
  return std::max(choice.kernels->factor_scratch(on, plan),
                  plan.format == Format::packs ? 0 : examine_scratch<T>(on, plan));
}

template <class T>
void Stage<T>::set_up(const Instance& on, const char* label, std::int64_t scratch_values) {
  const bool holds_outcomes = factors.outcomes == nullptr;
  plan.describe_to(factors);
  carve(on, label, allocation, [&](Carver& carver) {
    factors.values = carver.take<T>(plan.num_values).data();
    scratch = carver.take<T>(scratch_values);
    factors.pivots = carver.take<int>(plan.num_pivots).data();
    if (holds_outcomes) factors.outcomes = carver.take<Outcome>(factors.geometry.num_systems).data();
    const std::int64_t if_pivoted = plan.format == Format::pivoted_rows ? factors.geometry.num_systems : 0;
    factors.reflected = carver.take<bool>(if_pivoted).data();
    spare_outcomes = carver.take<Outcome>(on.is_device() ? if_pivoted : 0).data();
    factors.needs_more = carver.take<int>(1).data();
  });
}

template <class T>
Plan Stage<T>::plan_subset(const Instance& on, const Planner& planner, Allocation& its_tables,
                           const Active& active) const {
  if (active.list == nullptr || active.more_flags != nullptr || !are_alike(plan, factors.geometry))
    return planner.plan(on, choice.packing, plan.format == Format::pivoted_rows, its_tables, {active});
  Plan part = plan;
  part.count = part.schedule.count = active.listed;
  part.schedule.systems = {1, active.list};
  std::ranges::replace(part.tiers.end, plan.count, part.count);
  return part;
}

template <class T>
Factors<T> Stage<T>::restricted_to(const Plan& part) const {
  Factors<T> some = factors;
  part.describe_to(some);
  some.schedule.first_value = factors.schedule.first_value;
  some.schedule.first_pivot = factors.schedule.first_pivot;
  return some;
}

template <class T>
void Stage<T>::pivot(const Instance& on, const MatrixAccess<T>& A, const Factors<T>& some) const {
  lowered(on, some.needs_more);
  choice.kernels->factor(on, A, some, scratch);
  if (!choice.kernels->examines()) examine(on, A, some, scratch);
}

template <class T>
std::vector<Outcome> Stage<T>::finish_pivoting(const Instance& on) {
  std::vector<Outcome> outcomes(static_cast<std::size_t>(factors.geometry.num_systems));
  on.download(outcomes, factors.outcomes);
  any_reflected |= read_flag(on, factors.needs_more) != 0;
  return outcomes;
}

template <class T>
std::vector<Outcome> Stage<T>::factor_with_pivots(const Instance& on, const MatrixAccess<T>& A) {
  factors.schedule.follow(A);
  any_reflected = false;
  pivot(on, A, factors);
  return finish_pivoting(on);
}

template <class T>
void Stage<T>::keep_from(const Instance& on, const Stage& old, const Active& active) {
  const std::int64_t parts = on.is_device() ? 256 : 1;
  for_each(on, "trellis::factor::keep", plan.count * parts, KeepFactors<T>{factors, old.factors, active, parts});
  any_reflected = old.any_reflected;
  on.fence();
}

template <class T>
void Stage<T>::solve(const Instance& on, const Substitution<T>& job, std::span<T> workspace,
                     const Active& active) const {
  Factors<T> some = factors;
  some.active = active;
  choice.kernels->solve(on, some, job, workspace);
  if (any_reflected) solve_reflected(on, some, job);
}

template <class T>
void multiply_pivots(const Instance& on, const Geometry& geometry, const T* by_unknown, Determinant<T>* by_system) {
  for_each(on, "trellis::determinants", geometry.num_systems, MultiplyPivots<T>{geometry, by_unknown, by_system});
}

TRELLIS_INSTANTIATE(struct Stage)
TRELLIS_INSTANTIATE_FUNCTION(multiply_pivots)

}  // namespace trellis::detail
