#include "methods/direct/stage.hpp"

#include <algorithm>

#include "numerics/pivot_product.hpp"
#include "runtime/for_each.hpp"
#include "runtime/memory.hpp"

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

}  // namespace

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
    factors.reflected =
        carver.take<bool>(plan.format == Format::pivoted_rows ? factors.geometry.num_systems : 0).data();
    factors.needs_more = carver.take<int>(1).data();
    factors.schedule = {plan.count,
                        {1, carver.upload(plan.systems)},
                        {carver.upload(plan.first_value), plan.value_step},
                        {carver.upload(plan.first_pivot), plan.pivot_step}};
  });
}

template <class T>
void Stage<T>::clear_flag(const Instance& on) const {
  static constexpr std::array<int, 1> zero{};
  on.upload(factors.needs_more, zero);
}

template <class T>
std::vector<Outcome> Stage<T>::factor_with_pivots(const Instance& on, const MatrixAccess<T>& A) {
  clear_flag(on);
  factors.schedule.follow(A);
  choice.kernels->factor(on, A, factors, scratch);
  if (!choice.kernels->examines()) examine(on, A, factors, scratch);
  any_reflected = read_flag(on, factors.needs_more) != 0;
  return read_back(on, factors.outcomes, factors.geometry.num_systems);
}

template <class T>
void Stage<T>::solve(const Instance& on, const Substitution<T>& job, std::span<T> workspace) const {
  choice.kernels->solve(on, factors, job, workspace);
  if (any_reflected) solve_reflected(on, factors, job);
}

template <class T>
void multiply_pivots(const Instance& on, const Geometry& geometry, const T* by_unknown, Determinant<T>* by_system) {
  for_each(on, "trellis::determinants", geometry.num_systems, MultiplyPivots<T>{geometry, by_unknown, by_system});
}

TRELLIS_INSTANTIATE(struct Stage)
TRELLIS_INSTANTIATE_FUNCTION(multiply_pivots)

}  // namespace trellis::detail
