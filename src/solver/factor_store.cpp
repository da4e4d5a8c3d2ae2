#include "solver/factor_store.hpp"

#include <algorithm>
#include <utility>

#include "kernels/scalar.hpp"

namespace trellis::detail {
namespace {

/// Divides one allocation into arrays that each start on a cache line. With no memory it only adds up their size.
class Carver {
 public:
  explicit Carver(std::byte* memory) : memory_(memory) {}

  template <class Value>
  std::span<Value> take(std::int64_t count) {
    constexpr std::size_t line = 64;
    const std::size_t start = size_;
    size_ += (static_cast<std::size_t>(count) * sizeof(Value) + line - 1) / line * line;
    if (memory_ == nullptr || count == 0) return {};
    return {reinterpret_cast<Value*>(memory_ + start), static_cast<std::size_t>(count)};
  }

  const std::int64_t* upload(const Memory& memory, const std::vector<std::int64_t>& table) {
    const std::span<std::int64_t> place = take<std::int64_t>(std::ssize(table));
    if (!place.empty()) memory.upload(std::as_writable_bytes(place), std::as_bytes(std::span(table)));
    return place.data();
  }

  std::size_t size() const { return size_; }

 private:
  std::byte* memory_;
  std::size_t size_ = 0;
};

}  // namespace

int largest_block(const FactorStore& store) { return store.planner().largest_block(); }

template <class T>
FactorStoreOf<T>::FactorStoreOf(const Backend<T>& backend, const Partition& partition, const Partition& on_host,
                                Outcome* outcomes, const FactorOptions& options, Use use)
    : FactorStore(on_host, backend.limits()), partition_(partition), outcomes_(outcomes) {
  Plan plan = options.pivoting == Pivoting::always ? planner().pivoting({}) : planner().first_attempt();
  std::int64_t scratch = use == Use::one_column_once ? backend.fused_scratch(planner(), plan) : -1;
  fused_ = scratch >= 0;
  if (fused_) {
    plan.num_values = 0;
  } else {
    scratch = backend.factor_scratch(planner(), plan);
  }
  set_up(backend, "trellis::Factorization::factors", first_, std::move(plan), scratch);
}

template <class T>
void FactorStoreOf<T>::set_up(const Backend<T>& backend, const char* label, Stage& stage, Plan plan,
                              std::int64_t scratch) {
  const Memory& memory = backend.memory();
  stage.plan = std::move(plan);
  const auto lay_out = [&](std::byte* bytes) {
    const Plan& p = stage.plan;
    Carver carver(bytes);
    Factors<T>& factors = stage.factors;
    factors.family = p.family;
    factors.partition = partition_;
    factors.largest_block = planner().largest_block();
    factors.longest = planner().longest();
    factors.values = carver.take<T>(p.num_values).data();
    stage.scratch = carver.take<T>(scratch);
    factors.pivots = carver.take<int>(p.num_pivots).data();
    factors.outcomes = outcomes_ != nullptr ? outcomes_ : carver.take<Outcome>(partition_.num_systems).data();
    factors.any_rejected = carver.take<int>(1).data();
    factors.schedule = {p.count,
                        carver.upload(memory, p.systems),
                        {carver.upload(memory, p.first_value), p.value_step},
                        {carver.upload(memory, p.first_pivot), p.pivot_step}};
    factors.tiers = {p.num_large, p.num_medium, p.largest_small_block, p.large_sizes.data(), std::ssize(p.large_sizes)};
    return carver.size();
  };
  if (const std::size_t bytes = lay_out(nullptr); bytes > stage.allocation.size) {
    stage.allocation = {};  // free first, so that both are never held
    stage.allocation = memory.allocate(label, bytes);
  }
  lay_out(stage.allocation.data.get());
  outcomes_ = stage.factors.outcomes;
}

template <class T>
Report FactorStoreOf<T>::factor(const Backend<T>& backend, const MatrixAccess<T>& A, const std::string& label) {
  return attempt(backend, A, label, [&] { backend.factor(A, first_.factors, first_.scratch); });
}

template <class T>
Report FactorStoreOf<T>::solve_once(const Backend<T>& backend, const MatrixAccess<T>& A, const std::string& label,
                                    const VectorAccess<const T>& b, const VectorAccess<T>& x) {
  Report report =
      fused_ ? attempt(backend, A, label, [&] { backend.solve_fused(A, first_.factors, b, x, first_.scratch); })
             : factor(backend, A, label);
  if (fused_ && report.num_pivoted() == 0) return report;

  const auto values = static_cast<std::size_t>(backend.solve_scratch(planner().largest_block(), b.columns));
  const Allocation scratch =
      values > 0 ? backend.memory().allocate("trellis::Workspace", values * sizeof(T)) : Allocation{};
  solve(backend, b, x, {reinterpret_cast<T*>(scratch.data.get()), values});
  backend.memory().fence();
  return report;
}

template <class T>
Report FactorStoreOf<T>::attempt(const Backend<T>& backend, const MatrixAccess<T>& A, const std::string& label,
                                 const std::function<void()>& first_attempt) {
  const Memory& memory = backend.memory();
  fallback_.plan.count = 0;
  if (partition_.num_systems == 0) return {label, 0};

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
  if (flag_is_clear_) return {label, partition_.num_systems};

  Plan plan = planner().pivoting(read_outcomes(memory));
  const std::int64_t scratch = backend.factor_scratch(planner(), plan);
  set_up(backend, "trellis::Factorization::pivoted", fallback_, std::move(plan), scratch);
  backend.factor(A, fallback_.factors, fallback_.scratch);
  return {label, read_outcomes(memory)};
}

template <class T>
std::vector<Outcome> FactorStoreOf<T>::read_outcomes(const Memory& memory) const {
  std::vector<Outcome> outcomes(static_cast<std::size_t>(partition_.num_systems));
  memory.download(std::as_writable_bytes(std::span(outcomes)), std::as_bytes(std::span(outcomes_, outcomes.size())));
  memory.fence();
  return outcomes;
}

template <class T>
void FactorStoreOf<T>::solve(const Backend<T>& backend, const VectorAccess<const T>& b, const VectorAccess<T>& x,
                             std::span<T> scratch) const {
  if (b.columns == 0) return;
  if (!fused_ && first_.plan.count > fallback_.plan.count) backend.solve(first_.factors, b, x, scratch);
  if (fallback_.plan.count > 0) backend.solve(fallback_.factors, b, x, scratch);
}

template class FactorStoreOf<float>;
template class FactorStoreOf<double>;
template class FactorStoreOf<Complex<float>>;
template class FactorStoreOf<Complex<double>>;

}  // namespace trellis::detail
