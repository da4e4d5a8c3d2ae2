#pragma once

// Long open systems, eliminated in parallel parts. If that is unsafe for one, the batch is done again in natural order:
// its systems are too few to fill the machine, so all of them take no longer than that one would.

#include <memory>

#include "methods/direct/direct.hpp"
#include "methods/partitioned/attempt.hpp"
#include "runtime/for_each.hpp"

namespace trellis::detail {

template <class T>
class Partitioned final : public Method<T> {
 public:
  Partitioned(const Geometries& geometries, Outcome* outcomes, std::unique_ptr<Attempt<T>> attempt)
      : geometries_(geometries), outcomes_(outcomes), attempt_(std::move(attempt)) {}

  WorkspaceNeeds needs() const override { return attempt_->needs(); }
  bool is_partitioned() const override { return accepted_; }

  std::string describe() const override {
    return section("partitioned, since the systems are long and few or the options ask", attempt_->describe()) +
           (accepted_ ? "" : section("again in natural order, after the stability test", natural_->describe()));
  }

  Report factor(const Instance& on, const MatrixAccess<T>& A, const std::string& label) override {
    const std::int64_t systems = geometries_.on_host.num_systems;
    if (outcomes_ != nullptr) fill(on, "trellis::factor::outcomes", outcomes_, systems, Outcome{});
    accepted_ = attempt_->factor(on, A).empty();
    if (accepted_) return {label, systems};
    if (!natural_) natural_ = std::make_unique<Direct<T>>(on, geometries_, outcomes_, Pivoting::when_needed);
    return natural_->factor(on, A, label);
  }

  void solve(const Instance& on, bool transposed, const VectorAccess<const T>& b, const VectorAccess<T>& x,
             std::span<T> scratch) const override {
    return accepted_ ? attempt_->solve(on, transposed, b, x, scratch) : natural_->solve(on, transposed, b, x, scratch);
  }

  void determinants(const Instance& on, Determinant<T>* by_system) const override {
    return accepted_ ? attempt_->determinants(on, by_system) : natural_->determinants(on, by_system);
  }

 private:
  Geometries geometries_;
  Outcome* outcomes_;
  std::unique_ptr<Attempt<T>> attempt_;
  std::unique_ptr<Direct<T>> natural_;  // null until it is first needed
  bool accepted_ = false;
};

}  // namespace trellis::detail
