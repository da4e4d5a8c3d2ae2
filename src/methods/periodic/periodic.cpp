#include "methods/periodic/periodic.hpp"

#include <numeric>

#include "runtime/for_each.hpp"

namespace trellis::detail {

template <class T>
Periodic<T>::Periodic(const Instance& on, const Geometries& geometries, Outcome* outcomes, Order order,
                      Pivoting pivoting)
    : num_systems_(geometries.here.num_systems),
      outcomes_(outcomes),
      partitioned_(order == Order::segments || order == Order::long_segments),
      fold_(geometries, order == Order::folded ? pivoting : Pivoting::always) {
  if (order != Order::folded) {
    levels_ = std::make_unique<Levels<T>>(on, geometries, order);
    return;
  }
  std::vector<std::int64_t> all(static_cast<std::size_t>(num_systems_));
  std::iota(all.begin(), all.end(), 0);
  fold_.choose(on, std::move(all));
}

template <class T>
WorkspaceNeeds Periodic<T>::needs() const {
  return {fold_.needs().largest_block, fold_.needs().rows + (levels_ ? levels_->needs().rows : 0)};
}

template <class T>
std::string Periodic<T>::describe() const {
  return (levels_ ? section("periodic, reduced to separators", levels_->describe()) : "") +
         (fold_.num_systems() > 0 ? section("periodic, folded into open systems", fold_.describe()) : "");
}

template <class T>
Report Periodic<T>::factor_some(const Instance& on, const MatrixAccess<T>& A, const std::string& label,
                                const Active& active) {
  if (outcomes_ != nullptr) fill(on, "trellis::factor::outcomes", outcomes_, num_systems_, Outcome{});
  if (levels_) fold_.choose(on, levels_->factor(on, A, active), active);
  if (fold_.num_systems() == 0) return {label, num_systems_};

  std::vector<Outcome> outcomes(static_cast<std::size_t>(num_systems_));
  fold_.factor(on, A, outcomes, active);
  if (outcomes_ != nullptr) {
    on.upload(outcomes_, outcomes);
    on.fence();
  }
  return {label, std::move(outcomes)};
}

template <class T>
void Periodic<T>::solve_some(const Instance& on, bool transposed, const VectorAccess<const T>& b,
                             const VectorAccess<T>& x, std::span<T> scratch, const Active& active) const {
  // The levels write all of x, which may be b: the folded systems read theirs before, and write it after.
  const bool any_folded = fold_.num_systems() > 0;
  const VectorAccess<T> folded = any_folded ? fold_.solve(on, transposed, b, scratch, active) : VectorAccess<T>{};
  if (fold_.num_systems() < num_systems_) levels_->solve_some(on, transposed, b, x, scratch, active);
  if (any_folded) fold_.scatter(on, folded, x, active);
}

template <class T>
void Periodic<T>::determinants(const Instance& on, Determinant<T>* by_system) const {
  if (fold_.num_systems() < num_systems_) levels_->determinants(on, by_system);
  if (fold_.num_systems() > 0) fold_.determinants(on, by_system);
}

TRELLIS_INSTANTIATE(class Periodic)

}  // namespace trellis::detail
