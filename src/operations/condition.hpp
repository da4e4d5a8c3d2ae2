#pragma once

// The 1-norm condition number by Hager's method with Higham's safeguards (ACM TOMS 14, 1988), for all systems at once.
// Every |A^-1 v|_1 / |v|_1 is a lower bound on the norm of the inverse. From v = ones, the largest entry of
// A^-H sign(A^-1 v) names the unit vector to try next; a vector of alternating signs catches what that climb misses.

#include <cstdint>
#include <limits>

#include "operations/residual.hpp"
#include "operations/solve.hpp"

namespace trellis::detail {

/// The state of one system.
struct Estimating {
  double norm;        ///< Of A, over `scale`: the norm itself may overflow.
  double scale;       ///< Of the trial vectors. Near the root of the norm, both they and their solutions stay in range.
  double condition;   ///< The best lower bound so far.
  double last;        ///< The bound from the last trial vector.
  std::int64_t unit;  ///< The unknown of the system whose unit vector is next.
  bool climbing;

  /// For a solution of size `size` from a vector of size `scale`. An overflow counts as infinity.
  TRELLIS_INLINE double bound_from(double size) {
    const double bound = size * norm;
    condition = worse(condition, bound);
    return bound;
  }
};

/// The largest of some sizes and where it first occurs, or their sum.
struct Peak {
  double size = -1;
  std::int64_t unknown = 0;

  TRELLIS_INLINE void join(const Peak& other) {
    if (other.size > size || std::isnan(other.size) || (other.size == size && other.unknown < unknown)) *this = other;
  }
};
/// It carries its rounding errors along, so that it does not depend on the order, and so on a system's place.
struct Total {
  double sum = 0;
  double lost = 0;

  TRELLIS_INLINE void join(const Total& other) {
    const double next = sum + other.sum;
    lost += other.lost + (sum > other.sum ? other.sum - (next - sum) : sum - (next - other.sum));
    sum = next;
  }

  TRELLIS_INLINE double size() const { return is_finite(sum) ? sum + lost : sum; }
};

/// The largest of some sums. One that overflows is given times -2^-shift, and is larger than any that does not.
struct Norm {
  static constexpr int shift = 64;

  double plain = -1;
  double shrunk = 0;

  TRELLIS_INLINE void join(const Norm& other) {
    if (other.plain > plain || std::isnan(other.plain)) plain = other.plain;
    if (other.shrunk > shrunk) shrunk = other.shrunk;
  }
};

template <class T>
struct SumColumns {
  Arrow<T> M;
  Borders<T> borders;
  double* sums;

  TRELLIS_INLINE void operator()(const Geometry& /*geometry*/, const Stretch& at, std::int64_t /*column*/) const {
    if (!is_plain(M)) {
      return add_up(at, [&](int r, const auto& add) {
        for_each_in_row(M, true, at.s, at.i, r, [&](std::int64_t /*j*/, int /*c*/, T a) { add(precise(a)); });
      });
    }
    const BlockRowEntries<T> entries(M.A, true, at.s, at.i, borders);
    add_up(at, [&](int r, const auto& add) {
      for (int part = 0; part < entries.parts; ++part) {
        for (int c = 0; c < entries.width(part); ++c) add(entries(part, r, c));
      }
    });
  }

  template <class Terms>
  TRELLIS_INLINE void add_up(const Stretch& at, const Terms& terms) const {
    for (int r = at.first; r < at.end; ++r) {
      const auto sum_times = [&](double factor) {
        double sum = 0;
        terms(r, [&](Precise<T> a) { sum += modulus(a * factor); });
        return sum;
      };
      const double sum = sum_times(1);
      sums[at.origin + r] = is_finite(sum) ? sum : -sum_times(shifted(1.0, -Norm::shift));
    }
  }
};

struct StartEstimates {
  using Value = Norm;

  const double* sums;
  const Outcome* outcomes;
  Estimating* states;

  TRELLIS_INLINE void add(Norm& norm, const Geometry& /*geometry*/, const Stretch& at, std::int64_t /*column*/) const {
    for (std::int64_t u = at.origin + at.first; u < at.origin + at.end; ++u) {
      norm.join(sums[u] < 0 ? Norm{0, -sums[u]} : Norm{sums[u], 0});
    }
  }
  TRELLIS_INLINE void finish(const Norm& norm, std::int64_t s, std::int64_t /*column*/) const {
    const int shift = norm.shrunk > 0 ? Norm::shift : 0;
    const double size = shift > 0 ? norm.shrunk : norm.plain;
    if (size > 0 && is_finite(size) && outcomes[s].status == Status::ok) {
      const int half = (exponent_of(size) + shift) / 2;
      states[s] = {shifted(size, shift - half), shifted(1.0, half), 1, 0, -1, true};
    } else {
      const bool empty = size < 0;
      states[s] = {0, 1, empty ? 1 : quiet_nan<double>, 0, -1, false};
    }
  }
};

/// The unknown of the batch that would be the first of the whole system.
TRELLIS_INLINE std::int64_t start_of(const Wholes& wholes, const Geometry& geometry, std::int64_t s) {
  return first_unknown_of(geometry, s) - wholes.of(geometry, s).unknowns_before;
}

enum class Trial : std::uint8_t { ones, ramp, unit, alternating };

template <class T>
struct FillTrial {
  Trial trial;
  Wholes wholes;
  const Estimating* states;
  T* v;

  TRELLIS_INLINE void operator()(const Geometry& geometry, const Stretch& at, std::int64_t /*column*/) const {
    const Estimating& state = states[at.s];
    const std::int64_t start = start_of(wholes, geometry, at.s);
    const auto n = static_cast<double>(wholes.of(geometry, at.s).unknowns);
    for (std::int64_t u = at.origin + at.first; u < at.origin + at.end; ++u) {
      double value = trial != Trial::unit || u - start == state.unit ? 1 : 0;
      if ((trial == Trial::ramp || trial == Trial::alternating) && n > 1) {
        value = (1 + static_cast<double>(u - start) / (n - 1)) *
                (trial == Trial::ramp || (u - start) % 2 == 0 ? 1 : -1) / 1.5;
      }
      v[u] = from_real<T>(static_cast<RealOf<T>>(value * state.scale));
    }
  }
};

/// After a solve with a trial vector.
template <class T>
struct TakeBound {
  using Value = Total;

  Trial trial;
  Wholes wholes;
  Geometry geometry;
  const T* v;
  Estimating* states;

  TRELLIS_INLINE void add(Total& total, const Geometry& /*geometry*/, const Stretch& at,
                          std::int64_t /*column*/) const {
    for (int r = at.first; r < at.end; ++r) total.join(Total{modulus(precise(v[at.origin + r]))});
  }
  TRELLIS_INLINE void finish(const Total& total, std::int64_t s, std::int64_t /*column*/) const {
    Estimating& state = states[s];
    if (state.norm == 0 || (trial == Trial::unit && !state.climbing)) return;
    const double bound = state.bound_from(
        trial == Trial::unit ? total.size() : total.size() / static_cast<double>(wholes.of(geometry, s).unknowns));
    state.climbing = bound > state.last && is_finite(bound);
    state.last = bound;
  }
};

/// The signs are conjugated, so that the plain transpose gives the moduli that the conjugate one would.
template <class T>
struct TakeSigns {
  const Estimating* states;
  T* v;

  TRELLIS_INLINE void operator()(const Geometry& /*geometry*/, const Stretch& at, std::int64_t /*column*/) const {
    const Estimating& state = states[at.s];
    for (std::int64_t u = at.origin + at.first; u < at.origin + at.end; ++u) {
      v[u] = state.climbing ? convert<T>(conjugate(phase_of(precise(v[u]))) * state.scale) : T{};
    }
  }
};

/// After a transposed solve with the signs, whose largest entry is a bound too.
template <class T>
struct ChooseUnit {
  using Value = Peak;

  Wholes wholes;
  const T* v;
  Estimating* states;
  int* any_climbing;

  TRELLIS_INLINE void add(Peak& peak, const Geometry& geometry, const Stretch& at, std::int64_t /*column*/) const {
    const std::int64_t start = start_of(wholes, geometry, at.s);
    for (std::int64_t u = at.origin + at.first; u < at.origin + at.end; ++u)
      peak.join({modulus(precise(v[u])), u - start});
  }
  TRELLIS_INLINE void finish(const Peak& peak, std::int64_t s, std::int64_t /*column*/) const {
    Estimating& state = states[s];
    if (!state.climbing) return;
    state.climbing = is_finite(state.bound_from(peak.size)) && peak.unknown != state.unit;
    state.unit = peak.unknown;
    if (state.climbing) set_flag(any_climbing);
  }
};

template <class Real>
struct InvertConditions {
  const Estimating* states;
  Real* results;

  TRELLIS_INLINE void operator()(std::int64_t s) const {
    results[s] = is_finite(states[s].condition) ? static_cast<Real>(1 / states[s].condition) : 0;
  }
};

template <class T>
class ConditionEstimator {
 public:
  explicit ConditionEstimator(const Factored<T>& lu) : lu_(lu), borders_(lu.ranks.borders()) {
    const std::int64_t unknowns = lu.geometries.unknowns();
    carve(lu.on, "trellis::reciprocal_condition::workspace", allocation_, [&](Carver& carver) {
      any_climbing_ = carver.take<int>(1).data();
      states_ = carver.take<Estimating>(lu.geometries.here.num_systems).data();
      column_sums_ = carver.take<double>(unknowns).data();
      norms_ = carver.take<Norm>(tree_size(lu.geometries)).data();
      peaks_ = carver.take<Peak>(tree_size(lu.geometries)).data();
      totals_ = carver.take<Total>(tree_size(lu.geometries)).data();
      v_ = {{carver.take<T>(unknowns).data(), 1, unknowns}, 1};
      scratch_ = carver.take<T>(workspace_values<T>(lu.on, lu.method.needs(), 1));
    });
    lu.method.reserve(lu.on, 1);
  }

  void run(const Arrow<T>& M, RealOf<T>* results) const {
    for_each_stretch(lu_.on, "trellis::condition::column_sums", lu_.geometries, 1,
                     SumColumns<T>{M, borders_, column_sums_});
    reduce_by_system(lu_.on, lu_.ranks, "trellis::condition::norm", lu_.geometries, 1, norms_,
                     StartEstimates{column_sums_, lu_.outcomes, states_});
    // A border is often a column of ones, whose solution would end the climb at once.
    try_vector(M.is_bordered ? Trial::ramp : Trial::ones);
    for (int step = 0; step < most_units && choose_units(); ++step) try_vector(Trial::unit);
    try_vector(Trial::alternating);
    for_each(lu_.on, "trellis::condition::invert", lu_.geometries.here.num_systems,
             InvertConditions<RealOf<T>>{states_, results});
    lu_.on.fence();
  }

 private:
  /// The climb nearly always ends after two.
  static constexpr int most_units = 4;

  void try_vector(Trial trial) const {
    T* const v = v_.values.data;
    for_each_stretch(lu_.on, "trellis::condition::trial", lu_.geometries, 1,
                     FillTrial<T>{trial, borders_.wholes, states_, v});
    lu_.method.solve(lu_.on, false, v_.as_const(), v_, scratch_);
    reduce_by_system(lu_.on, lu_.ranks, "trellis::condition::bound", lu_.geometries, 1, totals_,
                     TakeBound<T>{trial, borders_.wholes, lu_.geometries.here, v, states_});
  }

  /// Tells whether any system has a new unit vector to try.
  bool choose_units() const {
    T* const v = v_.values.data;
    for_each_stretch(lu_.on, "trellis::condition::signs", lu_.geometries, 1, TakeSigns<T>{states_, v});
    lu_.method.solve(lu_.on, true, v_.as_const(), v_, scratch_);
    reduce_by_system(lu_.on, lu_.ranks, "trellis::condition::choose", lu_.geometries, 1, peaks_,
                     ChooseUnit<T>{borders_.wholes, v, states_, lowered(lu_.on, any_climbing_)});
    return lu_.ranks.on_any(read_flag(lu_.on, any_climbing_) != 0);
  }

  const Factored<T>& lu_;
  Borders<T> borders_;
  Allocation allocation_;
  int* any_climbing_ = nullptr;
  Estimating* states_ = nullptr;
  double* column_sums_ = nullptr;
  Norm* norms_ = nullptr;
  Peak* peaks_ = nullptr;
  Total* totals_ = nullptr;
  VectorAccess<T> v_;
  std::span<T> scratch_;
};

}  // namespace trellis::detail
