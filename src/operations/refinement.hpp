#pragma once

// Iterative refinement, for each system and column by itself: x + A^-1 (b - A x) is a candidate, which replaces x only
// if its backward error is smaller. As in LAPACK's xGERFS, the steps end at rounding level, or once one fails to halve
// either error. A correction cannot mend an x that is far off, since it cancels against it, so there
// A^-1 b is a candidate first.

#include <cmath>
#include <limits>

#include "operations/residual.hpp"
#include "operations/solve.hpp"

namespace trellis::detail {

/// The state of one column of one system.
struct Refining {
  bool active;  ///< It wants a candidate.
  bool takes;   ///< The last candidate replaces x.
};

/// Asks for candidates where either error is over its limit, and where the system failed, to make x NaN.
struct ChooseColumns {
  const BackwardError<double>* errors;
  BackwardError<double> limit;
  const Outcome* outcomes;
  std::int64_t columns;
  bool from_nothing;
  Refining* states;
  int* any_active;

  TRELLIS_INLINE void operator()(std::int64_t item) const {
    const BackwardError<double> error = errors[item];
    const bool over = error.normwise > limit.normwise || error.componentwise > limit.componentwise;
    const bool hopeless = std::isnan(error.componentwise) || outcomes[item / columns].status != Status::ok;
    states[item] = {over || (from_nothing && hopeless), false};
    if (states[item].active) set_flag(any_active);
  }
};

struct JudgeCandidates {
  BackwardError<double>* errors;
  const BackwardError<double>* candidates;
  double enough;
  const Outcome* outcomes;
  std::int64_t columns;
  Refining* states;
  int* any_active;

  TRELLIS_INLINE void operator()(std::int64_t item) const {
    const BackwardError<double> old = errors[item];
    const BackwardError<double> offered = candidates[item];
    const bool better = offered.componentwise < old.componentwise ||
                        (offered.componentwise == old.componentwise && offered.normwise < old.normwise);
    const bool hopeless = std::isnan(old.componentwise) || outcomes[item / columns].status != Status::ok;
    const bool takes = states[item].active && (better || hopeless);
    if (takes) errors[item] = offered;
    const auto halves = [&](double before, double after) { return after > enough && 2 * after <= before; };
    const bool goes_on = halves(old.componentwise, offered.componentwise) || halves(old.normwise, offered.normwise);
    states[item] = {takes && goes_on, takes};
    if (states[item].active) set_flag(any_active);
  }
};

template <class T>
struct AddSolution {
  VectorAccess<T> x;
  Block<T> correction;

  TRELLIS_INLINE void operator()(const Geometry& geometry, const Stretch& at, std::int64_t column) const {
    const Block<T> own = x.at(geometry, at.s, at.i);
    for (int r = at.first; r < at.end; ++r) {
      correction(at.origin + r, column) = correction(at.origin + r, column) + own(r, column);
    }
  }
};

template <class T>
struct TakeCandidates {
  const Refining* states;
  Block<T> candidate;
  VectorAccess<T> x;

  TRELLIS_INLINE void operator()(const Geometry& geometry, const Stretch& at, std::int64_t column) const {
    if (!states[at.s * x.columns + column].takes) return;
    const Block<T> own = x.at(geometry, at.s, at.i);
    for (int r = at.first; r < at.end; ++r) own(r, column) = candidate(at.origin + r, column);
  }
};

template <class T>
class Refinement {
 public:
  Refinement(const Factored<T>& lu, const Equations<T>& equations, const VectorAccess<T>& x)
      : lu_(lu), equations_(equations), x_(x), meter_(lu.ranks, lu.geometries, equations) {
    const std::int64_t unknowns = lu.geometries.unknowns();
    carve(lu.on, "trellis::refine::workspace", allocation_, [&](Carver& carver) {
      meter_.take_scratch(carver);
      any_active_ = carver.take<int>(1).data();
      errors_ = carver.take<BackwardError<double>>(meter_.num_errors()).data();
      candidate_errors_ = carver.take<BackwardError<double>>(meter_.num_errors()).data();
      states_ = carver.take<Refining>(meter_.num_errors()).data();
      residual_ = {{carver.take<T>(unknowns * x.columns).data(), 1, unknowns}, x.columns};
      candidate_ = {{carver.take<T>(unknowns * x.columns).data(), 1, unknowns}, x.columns};
      scratch_ = carver.take<T>(workspace_values<T>(lu.on, lu.method.needs(), x.columns));
    });
    lu.method.reserve(lu.on, x.columns);
  }

  void run(BackwardError<RealOf<T>>* results) {
    meter_.measure(lu_.on, x_.as_const(), errors_, residual_.values);
    if (choose({std::sqrt(epsilon), 1}, true)) {
      solve_with(lu_, equations_.transpose, equations_.b, candidate_, scratch_);
      offer_candidate();
      meter_.measure(lu_.on, x_.as_const(), errors_, residual_.values);
    }
    // A column that goes on took the last candidate, and so has its residual.
    bool active = choose({1, epsilon}, false);
    for (int step = 0; active && step < most_steps; ++step) {
      solve_with(lu_, equations_.transpose, residual_.as_const(), candidate_, scratch_);
      for_each_stretch(lu_.on, "trellis::refine::correct", lu_.geometries, x_.columns,
                       AddSolution<T>{x_, candidate_.values});
      active = offer_candidate();
    }
    meter_.report(lu_.on, errors_, results);
    lu_.on.fence();
  }

 private:
  static constexpr double epsilon = std::numeric_limits<RealOf<T>>::epsilon();
  /// Exact factors take one or two. The rest are for those of a nearby matrix.
  static constexpr int most_steps = 10;

  /// Tells whether any column is active.
  bool choose(const BackwardError<double>& limit, bool from_nothing) const {
    for_each(
        lu_.on, "trellis::refine::choose", meter_.num_errors(),
        ChooseColumns{errors_, limit, lu_.outcomes, x_.columns, from_nothing, states_, lowered(lu_.on, any_active_)});
    return lu_.ranks.on_any(read_flag(lu_.on, any_active_) != 0);
  }

  /// Tells whether any column is still active.
  bool offer_candidate() const {
    meter_.measure(lu_.on, candidate_.as_const(), candidate_errors_, residual_.values);
    for_each(lu_.on, "trellis::refine::judge", meter_.num_errors(),
             JudgeCandidates{errors_, candidate_errors_, epsilon, lu_.outcomes, x_.columns, states_,
                             lowered(lu_.on, any_active_)});
    for_each_stretch(lu_.on, "trellis::refine::take", lu_.geometries, x_.columns,
                     TakeCandidates<T>{states_, candidate_.values, x_});
    return lu_.ranks.on_any(read_flag(lu_.on, any_active_) != 0);
  }

  const Factored<T>& lu_;
  Equations<T> equations_;
  VectorAccess<T> x_;
  ErrorMeter<T> meter_;
  Allocation allocation_;
  int* any_active_ = nullptr;
  BackwardError<double>* errors_ = nullptr;
  BackwardError<double>* candidate_errors_ = nullptr;
  Refining* states_ = nullptr;
  VectorAccess<T> residual_;
  VectorAccess<T> candidate_;
  std::span<T> scratch_;
};

}  // namespace trellis::detail
