#pragma once

// Long open systems, eliminated in parallel parts. If that is unsafe for one, the batch is done again in natural order:
// its systems are too few to fill the machine, so all of them take no longer than that one would. A subset has only its
// own matrices, so its rejected systems go to natural order alone.

#include <algorithm>
#include <memory>
#include <vector>

#include "methods/direct/direct.hpp"
#include "methods/partitioned/attempt.hpp"
#include "runtime/for_each.hpp"

namespace trellis::detail {

template <class T>
struct ChooseDeterminants {
  const bool* is_cut;
  const Determinant<T>* of_cut;
  Determinant<T>* by_system;

  TRELLIS_INLINE void operator()(std::int64_t s) const {
    if (is_cut[s]) by_system[s] = of_cut[s];
  }
};

template <class T>
class Partitioned final : public Method<T> {
 public:
  Partitioned(const Geometries& geometries, Outcome* outcomes, std::unique_ptr<Attempt<T>> attempt)
      : geometries_(geometries), outcomes_(outcomes), attempt_(std::move(attempt)) {}

  WorkspaceNeeds needs() const override { return attempt_->needs(); }
  bool is_partitioned() const override { return accepted_; }

  std::string describe() const override {
    return section("partitioned, since the systems are long and few or the options ask", attempt_->describe()) +
           (accepted_ && !is_mixed_
                ? ""
                : section("again in natural order, after the stability test", natural_->describe()));
  }

  Report factor_some(const Instance& on, const MatrixAccess<T>& A, const std::string& label,
                     const Active& active) override {
    if (!active.is_all() && !accepted_) return natural_->factor_some(on, A, label, active);
    if (outcomes_ != nullptr) for_each(on, "trellis::factor::outcomes", systems(), ClearOutcomes{outcomes_, active});
    const std::vector<std::int64_t> rejected = attempt_->factor(on, A, active);
    accepted_ = rejected.empty() || !active.is_all();
    is_mixed_ = accepted_ && !rejected.empty();
    if (rejected.empty()) return {label, systems()};
    if (!natural_) natural_ = std::make_unique<Direct<T>>(on, geometries_, outcomes_, Pivoting::when_needed);
    if (!is_mixed_) return natural_->factor(on, A, label);
    divide(on, rejected);
    return natural_->factor_some(on, A, label, active.among(is_natural_));
  }

  void solve_some(const Instance& on, bool transposed, const VectorAccess<const T>& b, const VectorAccess<T>& x,
                  std::span<T> scratch, const Active& active) const override {
    if (accepted_) attempt_->solve_some(on, transposed, b, x, scratch, is_mixed_ ? active.among(is_cut_) : active);
    if (!accepted_ || is_mixed_)
      natural_->solve_some(on, transposed, b, x, scratch, is_mixed_ ? active.among(is_natural_) : active);
  }

  void determinants(const Instance& on, Determinant<T>* by_system) const override {
    if (!is_mixed_) return accepted_ ? attempt_->determinants(on, by_system) : natural_->determinants(on, by_system);
    constexpr const char* label = "trellis::determinant::partitioned";
    const Buffer<Determinant<T>> of_cut(on, label, systems());
    attempt_->determinants(on, of_cut.data());
    natural_->determinants(on, by_system);
    for_each(on, label, systems(), ChooseDeterminants<T>{is_cut_, of_cut.data(), by_system});
    on.fence();
  }

 private:
  std::int64_t systems() const { return geometries_.here.num_systems; }

  void divide(const Instance& on, const std::vector<std::int64_t>& rejected) {
    std::vector<char> flags(2 * static_cast<std::size_t>(systems()));
    std::fill_n(flags.begin(), systems(), 1);
    for (const std::int64_t s : rejected) std::swap(flags.begin()[s], flags.begin()[systems() + s]);
    carve(on, "trellis::Factorization::rejected", flags_,
          [&](Carver& carver) { is_cut_ = reinterpret_cast<const bool*>(carver.upload(flags)); });
    is_natural_ = is_cut_ + systems();
    on.fence();
  }

  Geometries geometries_;
  Outcome* outcomes_;
  std::unique_ptr<Attempt<T>> attempt_;
  std::unique_ptr<Direct<T>> natural_;  // null until it is first needed
  bool accepted_ = false;
  bool is_mixed_ = false;  // The next two then tell which has each system.
  const bool* is_cut_ = nullptr;
  const bool* is_natural_ = nullptr;
  Allocation flags_;
};

}  // namespace trellis::detail
