#include "methods/direct/direct.hpp"

#include <algorithm>
#include <utility>

#include <trellis/detail/error.hpp>

#include "numerics/stability.hpp"
#include "runtime/memory.hpp"

namespace trellis::detail {

template <class T>
void Stage<T>::set_up(const Instance& on, const char* label, std::int64_t scratch_values) {
  const bool holds_outcomes = factors.outcomes == nullptr;
  factors.format = plan.format;
  factors.largest_block = plan.largest_block;
  factors.longest = plan.longest;
  factors.tiers = {plan.num_large, plan.num_medium, plan.largest_small_block, plan.large_sizes.data(),
                   std::ssize(plan.large_sizes)};
  carve(on, label, allocation, [&](Carver& carver) {
    factors.values = carver.take<T>(plan.num_values).data();
    scratch = carver.take<T>(scratch_values);
    factors.pivots = carver.take<int>(plan.num_pivots).data();
    if (holds_outcomes) factors.outcomes = carver.take<Outcome>(factors.geometry.num_systems).data();
    factors.any_rejected = carver.take<int>(1).data();
    factors.schedule = {plan.count,
                        carver.upload(plan.systems),
                        {carver.upload(plan.first_value), plan.value_step},
                        {carver.upload(plan.first_pivot), plan.pivot_step}};
  });
}

template <class T>
Direct<T>::Direct(const Instance& on, const Geometries& geometries, Outcome* outcomes, Pivoting pivoting, Use use)
    : planner_(geometries.on_host), use_(use), pivoting_(pivoting) {
  set_up_first(on, geometries.here, outcomes);
}

template <class T>
void Direct<T>::replan(const Instance& on, const Geometries& geometries) {
  planner_ = Planner(geometries.on_host);
  flag_is_clear_ = false;
  set_up_first(on, geometries.here, nullptr);
}

template <class T>
void Direct<T>::set_up_first(const Instance& on, const Geometry& here, Outcome* outcomes) {
  const bool pivots = pivoting_ == Pivoting::always;
  first_.choice = choose_kernels<T>(on, {planner_.geometry(), pivots}, &planner_);
  first_.plan = planner_.plan(first_.choice.packing, pivots);
  const Kernels<T>& kernels = *first_.choice.kernels;
  const auto fused = use_ == Use::one_column_once ? kernels.fused_scratch(on, first_.plan) : std::nullopt;
  fused_ = fused.has_value();
  if (fused_) first_.plan.num_values = 0;
  first_.factors = {.geometry = here, .outcomes = outcomes};
  if (use_ == Use::attempt_only)
    first_.factors.excused_multiplier = excused_when_reordered<RealOf<T>>(planner_.largest_block());
  first_.set_up(on, "trellis::Factorization::factors", fused_ ? *fused : kernels.factor_scratch(on, first_.plan));
}

template <class T>
Report Direct<T>::factor(const Instance& on, const MatrixAccess<T>& A, const std::string& label) {
  return attempt(on, A, label, [&] { first_.choice.kernels->factor(on, A, first_.factors, first_.scratch); });
}

template <class T>
Report Direct<T>::solve_once(const Instance& on, const MatrixAccess<T>& A, const std::string& label,
                             const VectorAccess<const T>& b, const VectorAccess<T>& x) {
  const auto fuse = [&] { first_.choice.kernels->solve_fused(on, A, first_.factors, {false, b, x}, first_.scratch); };
  Report report = fused_ ? attempt(on, A, label, fuse) : factor(on, A, label);
  if ((fused_ && report.num_pivoted() == 0) || b.columns == 0) return report;

  const Buffer<T> scratch(on, "trellis::Workspace", workspace_values<T>(on, needs(), b.columns));
  solve(on, false, b, x, scratch);
  on.fence();
  return report;
}

template <class T>
template <class FirstAttempt>
Report Direct<T>::attempt(const Instance& on, const MatrixAccess<T>& A, const std::string& label,
                          const FirstAttempt& first_attempt) {
  const std::int64_t systems = planner_.geometry().num_systems;
  const auto read_outcomes = [&] { return read_back(on, outcomes(), systems); };
  const auto finish_pivoting = [&](const Stage<T>& stage) -> Report {
    diagnose(on, A, stage.factors);
    return {label, read_outcomes()};
  };
  fallback_.plan.count = 0;
  if (systems == 0) return {label, 0};

  static constexpr std::array<int, 1> zero{};
  if (!std::exchange(flag_is_clear_, false)) on.upload(first_.factors.any_rejected, zero);
  first_attempt();
  if (pivoting_ == Pivoting::always) return finish_pivoting(first_);

  flag_is_clear_ = read_flag(on, first_.factors.any_rejected) == 0;
  if (flag_is_clear_) return {label, systems};
  if (use_ == Use::attempt_only) return {label, read_outcomes()};

  fallback_.choice = choose_kernels<T>(on, {planner_.geometry(), true});
  fallback_.plan = planner_.plan(fallback_.choice.packing, true, read_outcomes());
  fallback_.factors = first_.factors;
  fallback_.set_up(on, "trellis::Factorization::pivoted", fallback_.choice.kernels->factor_scratch(on, fallback_.plan));
  fallback_.choice.kernels->factor(on, A, fallback_.factors, fallback_.scratch);
  return finish_pivoting(fallback_);
}

template <class T>
void Direct<T>::solve(const Instance& on, bool transposed, const VectorAccess<const T>& b, const VectorAccess<T>& x,
                      std::span<T> scratch) const {
  if (b.columns == 0) return;
  if (!fused_ && first_.plan.count > fallback_.plan.count)
    first_.choice.kernels->solve(on, first_.factors, {transposed, b, x}, scratch);
  if (fallback_.plan.count > 0) fallback_.choice.kernels->solve(on, fallback_.factors, {transposed, b, x}, scratch);
}

template <class T>
void Direct<T>::determinants(const Instance& on, Determinant<T>* by_system) const {
  if (first_.plan.count > fallback_.plan.count) first_.choice.kernels->determinants(on, first_.factors, by_system);
  if (fallback_.plan.count > 0) fallback_.choice.kernels->determinants(on, fallback_.factors, by_system);
}

template <class T>
std::string Direct<T>::describe() const {
  const auto of = [](const Stage<T>& stage, const char* how) {
    return section(concatenate(stage.plan.count, stage.plan.count == 1 ? " system " : " systems ", how),
                   stage.choice.describe());
  };
  return of(first_, pivoting_ == Pivoting::always ? "with pivots, without a first attempt" : "without pivots") +
         (fallback_.plan.count > 0 ? of(fallback_, "again with pivots, after the stability test") : "");
}

TRELLIS_INSTANTIATE(struct Stage)
TRELLIS_INSTANTIATE(class Direct)

}  // namespace trellis::detail
