#pragma once

#include <vector>

#include "backends/backend.hpp"
#include "numerics/determinant.hpp"

namespace trellis::detail {

/// One pass over some systems of a batch: its kernels, their plan, and one allocation for factors and scratch.
template <class T>
struct Stage {
  Choice<T> choice;
  Plan plan;
  Allocation tables;
  Allocation allocation;
  Factors<T> factors;
  std::span<T> scratch;
  Outcome* spare_outcomes = nullptr;  ///< On a device, with pivots: room for another set.
  bool any_reflected = false;

  /// Chooses kernels, plans for the picked systems and sets up. It holds the outcomes too if `outcomes` is null.
  void lay_out(const Instance& on, const char* label, const Planner& planner, const Request& request, Outcome* outcomes,
               const Picked& picked = {});

  /// The scratch for `choice` and `plan`, to factor and to examine.
  std::int64_t scratch_needed(const Instance& on) const;

  /// Lays out the plan, for the geometry and outcomes in `factors`. It holds the outcomes too if that has none.
  void set_up(const Instance& on, const char* label, std::int64_t scratch_values);

  /// For a stage that has all systems as block rows. If they are alike it takes the subset's own list, and no kernel.
  Plan plan_subset(const Instance& on, const Planner& planner, Allocation& its_tables, const Active& active) const;

  /// `factors`, with only those systems scheduled that `part` has. They must have a place here.
  Factors<T> restricted_to(const Plan& part) const;

  /// Launches the kernels that pivot and examine `some`, which are `factors` or restricted ones. It does not fence.
  void pivot(const Instance& on, const MatrixAccess<T>& A, const Factors<T>& some) const;

  /// After `pivot`: returns the outcomes of the whole batch, and fences the instance.
  std::vector<Outcome> finish_pivoting(const Instance& on);

  /// Both, for all its systems.
  std::vector<Outcome> factor_with_pivots(const Instance& on, const MatrixAccess<T>& A);

  /// Copies from `old` the pivoted factors of this stage's systems that are not active.
  void keep_from(const Instance& on, const Stage& old, const Active& active);

  void solve(const Instance& on, const Substitution<T>& job, std::span<T> workspace, const Active& active = {}) const;
};

/// The product of each system's pivots. Those that are zero or not finite are left out.
template <class T>
void multiply_pivots(const Instance& on, const Geometry& geometry, const T* by_unknown, Determinant<T>* by_system);

}  // namespace trellis::detail
