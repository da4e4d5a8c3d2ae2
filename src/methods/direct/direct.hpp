#pragma once

// The batch kernels in natural order: make the first attempt, find the systems it rejected, and factor those with
// pivots.

#include <cstdint>
#include <span>
#include <string>

#include "methods/direct/stage.hpp"
#include "methods/method.hpp"
#include "storage/plan.hpp"

namespace trellis::detail {

enum class Use : std::uint8_t {
  many_solves,
  read_factors,  ///< Keeps them as block rows.
  /// For part of a reordered matrix. A rejected system is only reported, as `pivoted`, and `solve` leaves its part of x
  /// alone. The owner gives up on one that is `nearly_singular` too, so that natural order decides.
  attempt_only,
};

/// Whether the owner of an `attempt_only` may keep a system.
TRELLIS_INLINE bool is_plain(const Outcome& outcome) { return !outcome.pivoted && !outcome.nearly_singular; }

inline bool is_plain(const Report& report) { return report.num_pivoted() + report.num_nearly_singular() == 0; }

template <class T>
class Direct final : public Method<T> {
 public:
  /// Allocates all that the first attempt needs, and the outcomes too if `outcomes` is null.
  Direct(const Instance& on, const Geometries& geometries, Outcome* outcomes, Pivoting pivoting,
         Use use = Use::many_solves);

  /// Turns to another batch, with outcomes of its own. Allocates only if that takes more bytes than it holds.
  void replan(const Instance& on, const Geometries& geometries);

  WorkspaceNeeds needs() const override { return {planner_.largest_block(), 0}; }
  std::string describe() const override;
  const Outcome* outcomes() const { return first_.factors.outcomes; }
  const Stage<T>& last_stage() const { return fallback_.plan.count > 0 ? fallback_ : first_; }

  Report factor(const Instance& on, const MatrixAccess<T>& A, const std::string& label) override;
  void solve(const Instance& on, bool transposed, const VectorAccess<const T>& b, const VectorAccess<T>& x,
             std::span<T> scratch) const override;
  void determinants(const Instance& on, Determinant<T>* by_system) const override;

  void pivots(const Instance& on, T* by_unknown) const;

  /// `factor` and `solve`, with a look at x. Fences the instance.
  Solved solve_once(const Instance& on, const MatrixAccess<T>& A, const std::string& label,
                    const VectorAccess<const T>& b, const VectorAccess<T>& x);

 private:
  void set_up_first(const Instance& on, const Geometry& here, Outcome* outcomes);

  Planner planner_;
  Use use_;
  Pivoting pivoting_;
  bool flag_is_clear_ = false;
  Stage<T> first_;
  Stage<T> fallback_;
};

}  // namespace trellis::detail
