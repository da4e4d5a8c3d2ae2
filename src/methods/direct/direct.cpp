#include "methods/direct/direct.hpp"

#include <algorithm>
#include <utility>

#include "numerics/stability.hpp"
#include "runtime/carver.hpp"

namespace trellis::detail {

template <class T>
Direct<T>::Direct(const Backend<T>& backend, const Geometries& geometries, Outcome* outcomes, Pivoting pivoting,
                  Use use)
    : planner_(geometries.on_host, backend.limits()),
      geometry_(geometries.here),
      outcomes_(outcomes),
      use_(use),
      pivoting_(pivoting) {
  set_up_first(backend);
}

template <class T>
void Direct<T>::replan(const Backend<T>& backend, const Geometries& geometries) {
  planner_ = Planner(geometries.on_host, backend.limits());
  geometry_ = geometries.here;
  outcomes_ = nullptr;
  flag_is_clear_ = false;
  set_up_first(backend);
}

template <class T>
void Direct<T>::set_up_first(const Backend<T>& backend) {
  Plan plan = pivoting_ == Pivoting::always ? planner_.pivoting({}) : planner_.first_attempt();
  std::int64_t scratch = use_ == Use::one_column_once ? backend.fused_scratch(planner_, plan) : -1;
  fused_ = scratch >= 0;
  if (fused_) {
    plan.num_values = 0;
  } else {
    scratch = backend.factor_scratch(planner_, plan);
  }
  set_up(backend, "trellis::Factorization::factors", first_, std::move(plan), scratch);
}

template <class T>
void Direct<T>::set_up(const Backend<T>& backend, const char* label, Stage& stage, Plan plan, std::int64_t scratch) {
  const Memory& memory = backend.memory();
  stage.plan = std::move(plan);
  carve(memory, label, stage.allocation, [&](Carver& carver) {
    const Plan& p = stage.plan;
    Factors<T>& factors = stage.factors;
    factors.family = p.family;
    factors.geometry = geometry_;
    factors.largest_block = planner_.largest_block();
    if (use_ == Use::attempt_only)
      factors.excused_multiplier = excused_when_reordered<RealOf<T>>(factors.largest_block);
    factors.longest = planner_.longest();
    factors.values = carver.take<T>(p.num_values).data();
    stage.scratch = carver.take<T>(scratch);
    factors.pivots = carver.take<int>(p.num_pivots).data();
    factors.outcomes = outcomes_ != nullptr ? outcomes_ : carver.take<Outcome>(geometry_.num_systems).data();
    factors.any_rejected = carver.take<int>(1).data();
    factors.schedule = {p.count,
                        carver.upload(memory, p.systems),
                        {carver.upload(memory, p.first_value), p.value_step},
                        {carver.upload(memory, p.first_pivot), p.pivot_step}};
    factors.tiers = {p.num_large, p.num_medium, p.largest_small_block, p.large_sizes.data(), std::ssize(p.large_sizes)};
  });
  outcomes_ = stage.factors.outcomes;
}

template <class T>
Report Direct<T>::factor(const Backend<T>& backend, const MatrixAccess<T>& A, const std::string& label) {
  return attempt(backend, A, label, [&] { backend.factor(A, first_.factors, first_.scratch); });
}

template <class T>
Report Direct<T>::solve_once(const Backend<T>& backend, const MatrixAccess<T>& A, const std::string& label,
                             const VectorAccess<const T>& b, const VectorAccess<T>& x) {
  Report report =
      fused_ ? attempt(backend, A, label, [&] { backend.solve_fused(A, first_.factors, b, x, first_.scratch); })
             : factor(backend, A, label);
  if (fused_ && report.num_pivoted() == 0) return report;

  const auto values = static_cast<std::size_t>(backend.solve_scratch(planner_.largest_block(), b.columns));
  const Allocation scratch =
      values > 0 ? backend.memory().allocate("trellis::Workspace", values * sizeof(T)) : Allocation{};
  solve(backend, false, b, x, {reinterpret_cast<T*>(scratch.data.get()), values});
  backend.memory().fence();
  return report;
}

template <class T>
Report Direct<T>::attempt(const Backend<T>& backend, const MatrixAccess<T>& A, const std::string& label,
                          const std::function<void()>& first_attempt) {
  const Memory& memory = backend.memory();
  fallback_.plan.count = 0;
  if (geometry_.num_systems == 0) return {label, 0};

  const std::span<int> flag(first_.factors.any_rejected, 1);
  if (!std::exchange(flag_is_clear_, false)) {
    static constexpr int zero = 0;
    memory.upload(std::as_writable_bytes(flag), std::as_bytes(std::span(&zero, 1)));
  }
  first_attempt();
  if (first_.plan.family == Family::pivoting) return {label, read_outcomes(memory)};

  int any_rejected = 0;
  memory.download(std::as_writable_bytes(std::span(&any_rejected, 1)), std::as_bytes(flag));
  memory.fence();
  flag_is_clear_ = any_rejected == 0;
  if (flag_is_clear_) return {label, geometry_.num_systems};

  if (use_ == Use::attempt_only) return {label, read_outcomes(memory)};

  Plan plan = planner_.pivoting(read_outcomes(memory));
  const std::int64_t scratch = backend.factor_scratch(planner_, plan);
  set_up(backend, "trellis::Factorization::pivoted", fallback_, std::move(plan), scratch);
  backend.factor(A, fallback_.factors, fallback_.scratch);
  return {label, read_outcomes(memory)};
}

template <class T>
std::vector<Outcome> Direct<T>::read_outcomes(const Memory& memory) const {
  std::vector<Outcome> outcomes(static_cast<std::size_t>(geometry_.num_systems));
  memory.download(std::as_writable_bytes(std::span(outcomes)), std::as_bytes(std::span(outcomes_, outcomes.size())));
  memory.fence();
  return outcomes;
}

template <class T>
void Direct<T>::solve(const Backend<T>& backend, bool transposed, const VectorAccess<const T>& b,
                      const VectorAccess<T>& x, std::span<T> scratch) const {
  if (b.columns == 0) return;
  const auto substitute = transposed ? &Backend<T>::solve_transposed : &Backend<T>::solve;
  if (!fused_ && first_.plan.count > fallback_.plan.count) (backend.*substitute)(first_.factors, b, x, scratch);
  if (fallback_.plan.count > 0) (backend.*substitute)(fallback_.factors, b, x, scratch);
}

template <class T>
void Direct<T>::determinants(const Backend<T>& backend, Determinant<T>* by_system) const {
  if (first_.plan.count > fallback_.plan.count) backend.determinants(first_.factors, by_system);
  if (fallback_.plan.count > 0) backend.determinants(fallback_.factors, by_system);
}

template class Direct<float>;
template class Direct<double>;
template class Direct<Complex<float>>;
template class Direct<Complex<double>>;

}  // namespace trellis::detail
