#include "methods/direct/direct.hpp"

#include <algorithm>
#include <utility>

#include <trellis/detail/error.hpp>

#include "methods/overflow.hpp"
#include "runtime/for_each.hpp"
#include "runtime/memory.hpp"

namespace trellis::detail {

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
  first_.choice = choose_kernels<T>(on, {planner_.geometry(), pivots, use_ == Use::read_factors}, &planner_);
  first_.plan = planner_.plan(first_.choice.packing, pivots);
  first_.factors.geometry = here;
  first_.factors.outcomes = outcomes;
  first_.set_up(on, "trellis::Factorization::factors", first_.scratch_needed(on));
}

template <class T>
Solved Direct<T>::solve_once(const Instance& on, const MatrixAccess<T>& A, const std::string& label,
                             const VectorAccess<const T>& b, const VectorAccess<T>& x) {
  const Report report = factor(on, A, label);
  if (b.columns == 0) return {report, flag_is_clear_};

  const Buffer<T> scratch(on, "trellis::Workspace", workspace_values<T>(on, needs(), b.columns));
  if (!flag_is_clear_) first_.clear_flag(on);
  solve(on, false, b, x, scratch);
  flag_not_finite(on, {first_.factors.geometry, planner_.geometry()}, x, true, first_.factors.needs_more);
  flag_is_clear_ = read_flag(on, first_.factors.needs_more) == 0;
  return {report, flag_is_clear_};
}

template <class T>
Report Direct<T>::factor(const Instance& on, const MatrixAccess<T>& A, const std::string& label) {
  const std::int64_t systems = planner_.geometry().num_systems;
  fallback_.plan.count = 0;
  if (systems == 0) return {label, 0};
  if (pivoting_ == Pivoting::always) return {label, first_.factor_with_pivots(on, A)};

  if (!std::exchange(flag_is_clear_, false)) first_.clear_flag(on);
  first_.factors.schedule.follow(A);
  first_.choice.kernels->factor(on, A, first_.factors, first_.scratch);
  flag_is_clear_ = read_flag(on, first_.factors.needs_more) == 0;
  if (flag_is_clear_) return {label, systems};

  if (first_.plan.format == Format::block_rows) examine(on, A, first_.factors, first_.scratch);
  std::vector<Outcome> attempted = read_back(on, outcomes(), systems);
  if (use_ == Use::attempt_only || std::ranges::none_of(attempted, &Outcome::pivoted))
    return {label, std::move(attempted)};

  fallback_.choice = choose_kernels<T>(on, {planner_.geometry(), true});
  fallback_.plan = planner_.plan(fallback_.choice.packing, true, attempted);
  fallback_.factors = first_.factors;
  fallback_.set_up(on, "trellis::Factorization::pivoted", fallback_.scratch_needed(on));
  return {label, fallback_.factor_with_pivots(on, A)};
}

template <class T>
void Direct<T>::solve(const Instance& on, bool transposed, const VectorAccess<const T>& b, const VectorAccess<T>& x,
                      std::span<T> scratch) const {
  if (b.columns == 0) return;
  if (first_.plan.count > fallback_.plan.count) first_.solve(on, {transposed, b, x}, scratch);
  if (fallback_.plan.count > 0) fallback_.solve(on, {transposed, b, x}, scratch);
}

template <class T>
void Direct<T>::pivots(const Instance& on, T* by_unknown) const {
  if (first_.plan.count > fallback_.plan.count) first_.choice.kernels->pivots(on, first_.factors, by_unknown);
  if (fallback_.plan.count > 0) fallback_.choice.kernels->pivots(on, fallback_.factors, by_unknown);
}

template <class T>
void Direct<T>::determinants(const Instance& on, Determinant<T>* by_system) const {
  const Buffer<T> by_unknown(on, "trellis::log_determinant::pivots", first_.plan.unknowns);
  pivots(on, fill(on, "trellis::determinants", by_unknown.data(), first_.plan.unknowns, T{}));
  multiply_pivots(on, first_.factors.geometry, by_unknown.data(), by_system);
  on.fence();
}

template <class T>
std::string Direct<T>::describe() const {
  const auto of = [](const Stage<T>& stage, const char* how) {
    return section(concatenate(stage.plan.count, stage.plan.count == 1 ? " system " : " systems ", how),
                   stage.choice.describe() +
                       (stage.any_reflected ? "portable reflections: for the systems on which pivoting grew\n" : ""));
  };
  return of(first_, pivoting_ == Pivoting::always ? "with pivots, without a first attempt" : "without pivots") +
         (fallback_.plan.count > 0 ? of(fallback_, "again with pivots, after the stability test") : "");
}

TRELLIS_INSTANTIATE(class Direct)

}  // namespace trellis::detail
