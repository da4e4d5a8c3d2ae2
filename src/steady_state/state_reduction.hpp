#pragma once

// The steady state of one chain, by a team: the state reduction of Grassmann, Taksar and Heyman. With w(t, f) the rate
// from state f to state t, removing the states k = 0, 1, ... in turn gives, for all t, f > k,
//
//   out(k) = sum over t of w(t, k),    w(t, f) += w(t, k) / out(k) * w(k, f),
//
// and going back, n(k) = (sum over f > k of w(k, f) n(f)) / out(k). Nothing is subtracted, so nothing cancels.
//
// out(k) is zero exactly when k is the last state of a closed class. The first such state gets n = 1, and what flows
// into it is kept as a flow into a sink, so that the states that drain into it do not look closed as well.
//
// An implicit step, (I - dt R) n = before, is the steady state with one more state, the outside, whose population is 1:
// every state leaks into it at the rate 1 / dt, and gets before / dt back. No class is then closed.
//
// A front holds the rates among two neighbouring block rows, row-major, with one more row for the sink, which is also
// the outside, and one more column for what comes from there. Every thread
// of the team computes each sum and verdict for itself from the same values, so all take the same branches.

#include <cstdint>

#include <trellis/tridiagonal/detail/access.hpp>
#include <trellis/tridiagonal/detail/rate_equations.hpp>
#include <trellis/tridiagonal/outcome.hpp>

#include "numerics/extended_range.hpp"
#include "runtime/kokkos.hpp"

namespace trellis::detail {

KOKKOS_INLINE_FUNCTION bool is_zero(double a) { return a == 0; }

/// Whether a b / c, and a sum of 2^31 such terms, is a normal number whenever a, b and c all pass this test.
KOKKOS_INLINE_FUNCTION bool in_safe_range(double a) { return a == 0 || (a >= 0x1p-330 && a <= 0x1p330); }
KOKKOS_INLINE_FUNCTION bool in_safe_range(ExtendedRange /*a*/) { return true; }

/// A system, and where its parts of the workspace start.
struct Chain {
  std::int64_t system;
  std::int64_t fronts[2];  ///< Block rows use them in turn.
  std::int64_t kept;       ///< For each block row, its rows of the front, with out(k) on the diagonal.
  std::int64_t weights;    ///< The populations before they are normalised. They follow the kept rows directly.
};

struct ChainOutcome {
  Outcome outcome;
  bool out_of_range = false;  ///< There is no result yet, because a double might have overflowed or underflowed.
};

/// `Number` is double or ExtendedRange, whatever the scalar of the matrix is.
template <class Scalar, class Number, class Member>
class StateReduction {
 public:
  KOKKOS_FUNCTION StateReduction(const Member& team, const RateEquations<Scalar>& problem, const Chain& chain,
                                 Number* workspace)
      : team_(team),
        problem_(problem),
        R_(problem.R),
        chain_(chain),
        workspace_(workspace),
        dt_(problem.is_step ? problem.dt[chain.system] : 0) {}

  KOKKOS_FUNCTION ChainOutcome run() {
    const bool stands_still = problem_.is_step && dt_ == 0;
    const bool solved = check_input() && (stands_still || (check_range() && reduce() && substitute()));
    // The next attempt needs `before`, which may be the same vector.
    if (result_.out_of_range) return result_;
    const Number* const weights = workspace_ + chain_.weights;
    Kokkos::parallel_for(Kokkos::TeamVectorRange(team_, unknowns()), [&](std::int64_t k) {
      double value = Kokkos::Experimental::quiet_NaN_v<double>;
      if (solved && stands_still) value = entry(problem_.before, k);
      if (solved && !stands_still) value = static_cast<double>(problem_.is_step ? weights[k] : weights[k] / total_);
      entry(problem_.after, k) = static_cast<Scalar>(value);
    });
    return result_;
  }

 private:
  template <class Value>
  KOKKOS_FUNCTION Value& entry(const VectorAccess<Value>& v, std::int64_t k) const {
    const Block<Value> first = v.at(R_.geometry, chain_.system, 0);
    // Only blocks of one size have a gap.
    return first.data[k * first.row_stride + (v.block_row_gap != 0 ? k / size(0) * v.block_row_gap : 0)];
  }

  KOKKOS_FUNCTION double before(std::int64_t i, std::int64_t r) const {
    return problem_.before.at(R_.geometry, chain_.system, i)(r, 0);
  }

  KOKKOS_FUNCTION std::int64_t unknowns() const { return R_.geometry.unknowns(chain_.system); }
  KOKKOS_FUNCTION std::int64_t block_rows() const { return R_.geometry.rows(chain_.system); }
  KOKKOS_FUNCTION std::int64_t size(std::int64_t i) const { return R_.geometry.size(chain_.system, i); }
  KOKKOS_FUNCTION std::int64_t width(std::int64_t i) const { return size(i) + size(i + 1); }
  KOKKOS_FUNCTION Block<Number> front(std::int64_t i) const {
    return {workspace_ + (i % 2 == 0 ? chain_.fronts[0] : chain_.fronts[1]), width(i) + 1, 1};
  }

  /// The rates into block row `to` from block row `from`. It has no data if either is empty or past the end.
  KOKKOS_FUNCTION Block<const Scalar> rates(std::int64_t to, std::int64_t from) const {
    if (size(to) == 0 || size(from) == 0) return {};
    if (problem_.rates == Rates::column_to_row) return R_.block(chain_.system, to, from);
    const Block<const Scalar> stored = R_.block(chain_.system, from, to);
    return {stored.data, stored.column_stride, stored.row_stride};
  }

  KOKKOS_FUNCTION bool fail(Status status, std::int64_t i, std::int64_t row) {
    result_.outcome = {status, false, static_cast<int>(row), i};
    return false;
  }
  KOKKOS_FUNCTION bool leave_range() {
    result_.out_of_range = true;
    return false;
  }

  /// Finds a bad time step, or else the first row that holds a bad rate or population.
  KOKKOS_FUNCTION bool check_input() {
    if (!Kokkos::isfinite(dt_) || dt_ < 0)
      return fail(Kokkos::isfinite(dt_) ? Status::negative_rate : Status::not_finite, -1, -1);
    for (std::int64_t i = 0; i < block_rows(); ++i) {
      std::int64_t first = 0;  // twice the row, plus one if all its rates are finite
      Kokkos::parallel_reduce(
          Kokkos::TeamVectorRange(team_, size(i)),
          [&](std::int64_t r, std::int64_t& least) {
            const auto check = [&](double value) {
              const bool finite = Kokkos::isfinite(value);
              if (!finite || value < 0) least = Kokkos::min(least, 2 * r + (finite ? 1 : 0));
            };
            if (problem_.is_step) check(before(i, r));
            for (std::int64_t j = i - 1; j <= i + 1; ++j) {
              const std::int64_t columns = size(j);
              if (columns == 0) continue;
              const Block<const Scalar> block = R_.block(chain_.system, i, j);
              for (std::int64_t c = 0; c < columns; ++c) {
                if (j != i || c != r) check(block(r, c));
              }
            }
          },
          Kokkos::Min<std::int64_t>(first));
      if (first < 2 * size(i)) return fail(first % 2 == 0 ? Status::not_finite : Status::negative_rate, i, first / 2);
    }
    return true;
  }

  /// Dividing a population by the time step must not underflow. All else is checked as it is used.
  KOKKOS_FUNCTION bool check_range() {
    if (!problem_.is_step) return true;
    int outside = 0;
    Kokkos::parallel_reduce(
        Kokkos::TeamVectorRange(team_, unknowns()),
        [&](std::int64_t k, int& any) {
          any = in_safe_range(Number(static_cast<double>(entry(problem_.before, k)))) ? any : 1;
        },
        Kokkos::Max<int>(outside));
    return (outside <= 0 && in_safe_range(Number(dt_))) || leave_range();
  }

  KOKKOS_FUNCTION bool reduce() {
    Number* kept = workspace_ + chain_.kept;
    for (std::int64_t i = 0; i < block_rows(); ++i) {
      const Block<Number> w = front(i);
      const std::int64_t n = size(i);
      const std::int64_t m = width(i);
      load(i);
      team_.team_barrier();
      for (std::int64_t k = 0; k < n; ++k) {
        if (!remove_state(w, m, i, k)) return false;
        team_.team_barrier();
      }
      Kokkos::parallel_for(Kokkos::TeamVectorRange(team_, n * (m + 1)), [&](std::int64_t e) { kept[e] = w.data[e]; });
      kept += n * (m + 1);
    }
    team_.team_barrier();
    return true;
  }

  /// The rates among block row i and the outside come from the front before, and the others from the matrix.
  KOKKOS_FUNCTION void load(std::int64_t i) const {
    const std::int64_t n = size(i);
    const std::int64_t m = width(i);
    const Block<Number> w = front(i);
    const Block<Number> carried = i > 0 ? front(i - 1).from(size(i - 1), size(i - 1)) : Block<Number>{};
    const Block<const Scalar> within = rates(i, i);
    const Block<const Scalar> down = rates(i, i + 1);
    const Block<const Scalar> up = rates(i + 1, i);
    const Block<const Scalar> next = rates(i + 1, i + 1);
    Kokkos::parallel_for(Kokkos::TeamThreadRange(team_, m + 1), [&](std::int64_t t) {
      Kokkos::parallel_for(Kokkos::ThreadVectorRange(team_, m + 1), [&](std::int64_t f) {
        if (i > 0 && (f < n || f == m) && (t < n || t == m)) {
          w(t, f) = carried(t < n ? t : n, f < n ? f : n);
        } else if (t == f || (!problem_.is_step && (t == m || f == m))) {
          w(t, f) = Number{};
        } else if (t == m || f == m) {
          w(t, f) = Number(t == m ? 1.0 : t < n ? before(i, t) : before(i + 1, t - n)) / Number(dt_);
        } else if (t < n) {
          w(t, f) = Number(static_cast<double>(f < n ? within(t, f) : down(t, f - n)));
        } else {
          w(t, f) = Number(static_cast<double>(f < n ? up(t - n, f) : next(t - n, f - n)));
        }
      });
    });
  }

  /// Reads row and column k of the front, and writes only below and to the right of them, and where they cross.
  KOKKOS_FUNCTION bool remove_state(const Block<Number>& w, std::int64_t m, std::int64_t i, std::int64_t k) {
    const Number* const into = &w(k, 0);
    Number out = w(m, k);
    bool safe = in_safe_range(out) && in_safe_range(into[m]);
    for (std::int64_t t = k + 1; t < m; ++t) {
      out = out + w(t, k);
      safe = safe && in_safe_range(w(t, k)) && in_safe_range(into[t]);
    }
    if (!safe || !in_safe_range(out)) return leave_range();

    const bool closed = is_zero(out);
    if (closed && found_closed_class_) return fail(Status::not_unique, i, k);
    found_closed_class_ = found_closed_class_ || closed;

    Kokkos::parallel_for(Kokkos::TeamThreadRange(team_, k + 1, m + 1), [&](std::int64_t t) {
      const Number share = closed ? Number(t == m ? 1.0 : 0.0) : w(t, k) / out;
      if (is_zero(share)) return;
      Number* const row = &w(t, 0);
      Kokkos::parallel_for(Kokkos::ThreadVectorRange(team_, k + 1, m + 1),
                           [&](std::int64_t f) { row[f] = row[f] + share * into[f]; });
    });
    Kokkos::single(Kokkos::PerTeam(team_), [&] { w(k, k) = out; });
    return true;
  }

  KOKKOS_FUNCTION bool substitute() {
    const Number* kept = workspace_ + chain_.weights;
    Number* weights = workspace_ + chain_.weights + unknowns();
    for (std::int64_t i = block_rows() - 1; i >= 0; --i) {
      const std::int64_t n = size(i);
      const std::int64_t m = width(i);
      kept -= n * (m + 1);
      weights -= n;
      const Block<const Number> w{kept, m + 1, 1};
      Number* const inflow = front(i).data;
      Kokkos::parallel_for(Kokkos::TeamVectorRange(team_, n), [&](std::int64_t t) {
        Number sum = w(t, m);
        for (std::int64_t f = n; f < m; ++f) sum = sum + w(t, f) * weights[f];
        inflow[t] = sum;
      });
      team_.team_barrier();
      for (std::int64_t k = n - 1; k >= 0; --k) {
        const Number weight = is_zero(w(k, k)) ? Number(1.0) : inflow[k] / w(k, k);
        if (!in_safe_range(weight)) return leave_range();
        if (problem_.is_step && !Kokkos::isfinite(static_cast<Scalar>(static_cast<double>(weight))))
          return fail(Status::not_finite, -1, -1);
        total_ = total_ + weight;
        Kokkos::parallel_for(Kokkos::TeamVectorRange(team_, k),
                             [&](std::int64_t t) { inflow[t] = inflow[t] + w(t, k) * weight; });
        Kokkos::single(Kokkos::PerTeam(team_), [&] { weights[k] = weight; });
        team_.team_barrier();
      }
    }
    return true;
  }

  const Member& team_;
  const RateEquations<Scalar>& problem_;
  const MatrixAccess<Scalar>& R_;
  Chain chain_;
  Number* workspace_;
  double dt_;
  bool found_closed_class_ = false;
  Number total_{};
  ChainOutcome result_;
};

}  // namespace trellis::detail
