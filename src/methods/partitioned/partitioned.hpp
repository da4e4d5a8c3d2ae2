#pragma once

// Long open systems, eliminated in parallel parts. Those for which that is unsafe go to a tree of reflections, or to
// natural order, which also has the last word on any that the tree finds nearly singular.

#include <array>
#include <memory>
#include <vector>

#include "methods/direct/direct.hpp"
#include "methods/partitioned/attempt.hpp"
#include "methods/partitioned/reflection_tree.hpp"

namespace trellis::detail {

template <class T>
class Partitioned final : public Method<T> {
 public:
  Partitioned(const Geometries& geometries, Outcome* outcomes, std::unique_ptr<Attempt<T>> attempt,
              Partitioning partitioning);

  WorkspaceNeeds needs() const override { return attempt_->needs(); }
  bool is_partitioned() const override { return accepted_; }
  std::string describe() const override;

  Report factor_some(const Instance& on, const MatrixAccess<T>& A, const std::string& label,
                     const Active& active) override;
  void solve_some(const Instance& on, bool transposed, const VectorAccess<const T>& b, const VectorAccess<T>& x,
                  std::span<T> scratch, const Active& active) const override;
  void determinants(const Instance& on, Determinant<T>* by_system) const override;

 private:
  enum Route : std::uint8_t { cut, reflected, natural, num_routes };

  std::int64_t systems() const { return geometries_.here.num_systems; }
  std::int64_t count(Route route) const { return counts_.at(route); }
  const bool* flags_of(Route route) const { return flags_ + route * systems(); }
  /// The active systems that take this route.
  Active on_route(Route route, const Active& active) const;

  /// Returns the route of each system, and gives the kernels their flags.
  std::vector<Route> divide(const Instance& on, const std::vector<std::int64_t>& rejected,
                            const std::vector<std::int64_t>& in_tree);
  Report factor_in_natural_order(const Instance& on, const MatrixAccess<T>& A, const Active& active);

  Geometries geometries_;
  Outcome* outcomes_;
  bool always_;
  std::unique_ptr<Attempt<T>> attempt_;
  ReflectionTree<T> tree_;
  std::unique_ptr<Direct<T>> natural_;  // null until it is first needed
  Allocation for_natural_;
  Outcome* natural_outcomes_ = nullptr;  // its own, in which only its systems say `pivoted`
  bool accepted_ = false;                // The last factor of the whole batch rejected none.
  std::array<std::int64_t, num_routes> counts_{};
  Allocation for_flags_;
  const bool* flags_ = nullptr;  // by route and system, if there are several routes
};

}  // namespace trellis::detail
