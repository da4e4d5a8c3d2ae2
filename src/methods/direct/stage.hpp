#pragma once

#include <vector>

#include "backends/backend.hpp"
#include "numerics/determinant.hpp"

namespace trellis::detail {

/// One pass over some systems of a batch: its kernels, their plan, and one allocation for factors, tables and scratch.
template <class T>
struct Stage {
  Choice<T> choice;
  Plan plan;
  Allocation allocation;
  Factors<T> factors;
  std::span<T> scratch;
  bool any_reflected = false;

  /// The scratch for `choice` and `plan`, to factor and to examine.
  std::int64_t scratch_needed(const Instance& on) const;

  /// Lays out the plan, for the geometry and outcomes in `factors`. It holds the outcomes too if that has none.
  void set_up(const Instance& on, const char* label, std::int64_t scratch_values);

  void clear_flag(const Instance& on) const;

  /// For a plan with pivots. Returns the outcomes of the whole batch, and fences the instance.
  std::vector<Outcome> factor_with_pivots(const Instance& on, const MatrixAccess<T>& A);

  void solve(const Instance& on, const Substitution<T>& job, std::span<T> workspace) const;
};

/// The product of each system's pivots. Those that are zero or not finite are left out.
template <class T>
void multiply_pivots(const Instance& on, const Geometry& geometry, const T* by_unknown, Determinant<T>* by_system);

}  // namespace trellis::detail
