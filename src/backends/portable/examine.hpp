#pragma once

// A second look at factors in block rows, whichever family wrote them. It takes an attempt through the stability test
// if its kernel only screened it, and decides the doubts and suspicions that the test left; and after pivoting it finds
// the cause of a failure, the pivots that cancelled, and growth, for which it factors the system again by reflections.

#include <trellis/tridiagonal/detail/in_kernel/cancellation.hpp>
#include <trellis/tridiagonal/detail/in_kernel/growth.hpp>

#include "backends/portable/factor.hpp"
#include "backends/portable/reflect.hpp"
#include "storage/couplings.hpp"

namespace trellis::detail::portable {

/// Measures of one system's matrix and factors. Every member of the crew gets the same.
template <class Crew, class T>
struct Measures {
  using R = RealOf<T>;

  const Crew& crew;
  const MatrixAccess<T>& A;
  const StoredRow<T> start;

  /// The greatest of value(row, k) over the first `count` unknowns, which end a block row; and zero.
  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION auto greatest(std::int64_t count, const Value& value) const {
    StoredRow<T> row = start;  // Each member has its own, and its unknowns ascend.
    using V = decltype(value(row, 0));
    std::int64_t first = 0;
    if constexpr (Crew::alone) {
      V most = 0;
      for (; first < count; row.advance()) {
        most = Kokkos::max(most, crew.template greatest<V>(row.n(), [&](int k) { return value(row, k); }));
        first += row.n();
      }
      return most;
    } else {
      return crew.template greatest<V>(count, [&](std::int64_t unknown) {
        for (; unknown >= first + row.n(); row.advance()) first += row.n();
        return value(row, static_cast<int>(unknown - first));
      });
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t unknowns() const { return A.geometry.unknowns(start.system()); }

  KOKKOS_FORCEINLINE_FUNCTION R diagonal(const StoredRow<T>& row, int k) const {
    return magnitude(A.diagonal(row.system(), row.index())(k, k));
  }

  /// Calls use(entry) for row k of A, or for its column k, and maybe for some zeros.
  template <class Use>
  KOKKOS_FORCEINLINE_FUNCTION void along(bool column, std::int64_t i, int k, const Use& use) const {
    for (int side = -1; side <= 1; ++side) {
      const Coupling<T> part = coupling(A, column, start.system(), i, side);
      in_kernel::for_each_entry(in_kernel::transposed(part.block), part.width, k, use);
    }
  }

  KOKKOS_FUNCTION R sum_along(bool column, const StoredRow<T>& row, int k) const {
    R sum = 0;
    along(column, row.index(), k, [&](T a) { sum += magnitude(a); });
    return sum;
  }

  KOKKOS_FUNCTION R norm(bool by_columns) const {
    return greatest(unknowns(), [&](const StoredRow<T>& row, int k) { return sum_along(by_columns, row, k); });
  }

  KOKKOS_FUNCTION R heaviest() const {
    return greatest(unknowns(), [&](const StoredRow<T>& row, int k) { return diagonal(row, k); });
  }

  /// Whether test(row, k) holds for some unknown.
  template <class Test>
  KOKKOS_FORCEINLINE_FUNCTION bool any(const Test& test) const {
    return greatest(unknowns(), [&](const StoredRow<T>& row, int k) { return test(row, k) ? R{1} : R{0}; }) > 0;
  }

  /// The first row of A that is not finite, as a failure; or success.
  KOKKOS_FUNCTION Outcome first_row_not_finite() const {
    for (StoredRow<T> row = start; row.exists(); row.advance()) {
      const int from_the_end = crew.template greatest<int>(row.n(), [&](int r) {
        bool finite = true;
        along(false, row.index(), r, [&](T a) { finite = is_finite(a) && finite; });
        return finite ? 0 : row.n() - r;
      });
      if (from_the_end > 0) return {Status::not_finite, true, row.n() - from_the_end, row.index()};
    }
    return {};
  }

  /// Condition 3. `weights` has room for two block rows, which take turns at n each.
  KOKKOS_FUNCTION bool has_bounded_columns(R* weights, int n) const {
    R most = 0;
    for (StoredRow<T> row = start; row.exists(); row.advance()) {
      const in_kernel::Front<T> front = front_of(row);
      crew.for_each(row.n(), [&](int k) {
        R sum = 1;  // of column k of |L|
        for (int r = k + 1; r < front.n; ++r) sum += magnitude(front.left.top(r, k));
        for (int r = 0; r < front.m; ++r) sum += magnitude(front.left.bottom(r, k));
        weights[row.index() % 2 * n + k] = sum;
      });
      crew.sync();
      const R found = crew.template greatest<R>(row.n(), [&](int k) {
        R sum = 0;
        row.for_column_of_u(k, [&](const T* entries, int count, int rows_back) {
          const R* const own = weights + (row.index() + rows_back) % 2 * n;
          for (int r = 0; r < count; ++r) sum += own[r] * magnitude(entries[r]);
        });
        return sum;
      });
      crew.sync();
      most = found > most ? found : most;
    }
    return is_finite(most) && (is_within_growth<R>(most, heaviest()) || is_within_growth<R>(most, norm(true)));
  }

  /// Condition 4.
  KOKKOS_FUNCTION bool has_short_columns() const {
    return !any(
        [&](const StoredRow<T>& row, int k) { return !is_within_growth<R>(tallest_in_u(row, k), diagonal(row, k)); });
  }

  /// Without pivots.
  KOKKOS_FUNCTION bool has_cancelled_pivot(R tolerance) const {
    const R most = heaviest();
    return any([&](const StoredRow<T>& row, int k) {
      return in_kernel::may_have_cancelled(magnitude(row.column(k)[k]), diagonal(row, k), most, tolerance);
    });
  }

  /// Whether the first `count` columns of pivoted factors have grown. Also calls check(row, k, the column's largest
  /// entry). A column that one entry of A explains has not. For the others there is a remedy here, so they are held to
  /// a quarter of the limits.
  template <class Check>
  KOKKOS_FORCEINLINE_FUNCTION bool has_grown(std::int64_t count, const Check& check) const {
    const int unexplained = greatest(count, [&](const StoredRow<T>& row, int k) {
      const R most = tallest_in_u(row, k);
      check(row, k, most);
      if (is_within_growth<R>(most, diagonal(row, k))) return 0;
      R sum = 0;
      R entry = 0;
      along(true, row.index(), k, [&](T a) {
        sum += magnitude(a);
        entry = magnitude(a) > entry ? magnitude(a) : entry;
      });
      return is_within_growth<R>(most, entry) ? 0 : in_kernel::height(4 * most, sum);
    });
    return unexplained > 0 && in_kernel::has_grown<R>(unexplained, in_kernel::Rounded<R>::from(norm(false)));
  }
};

/// An item is a position in the schedule.
template <class T>
struct ExamineSystems {
  using R = RealOf<T>;

  MatrixAccess<T> A;
  Factors<T> factors;

  template <class Crew>
  KOKKOS_FUNCTION void operator()(const Crew& crew, std::int64_t position, std::byte* memory) const {
    const Measures<Crew, T> measures{crew, A, {factors, position}};
    const FactorScratch<T> scratch(memory, factors.largest_block);
    const std::int64_t s = measures.start.system();
    Outcome outcome = factors.outcomes[s];
    crew.sync();
    if (factors.format == Format::pivoted_rows) {
      outcome = after_pivoting(measures, position, scratch, outcome);
    } else if (const Verdict doubt = factors.doubt_in(outcome); doubt.in_doubt()) {
      const Verdict verdict =
          doubt.has(Verdict::unjudged) ? FactorSystems<T>{A, factors}.judge_system(crew, position, scratch) : doubt;
      bool stands = !verdict.rejected();
      if (verdict.in_doubt()) {
        stands = verdict.has(Verdict::grown) ? measures.has_short_columns()
                                             : measures.has_bounded_columns(scratch.u_sums, factors.largest_block);
      }
      outcome = {.pivoted = !stands, .nearly_singular = stands && verdict.has(Verdict::cancelled)};
    }
    if (factors.format == Format::block_rows && outcome.nearly_singular)
      outcome.nearly_singular = measures.has_cancelled_pivot(factors.cancellation);
    in_kernel::once(crew, [&] { factors.outcomes[s] = outcome; });
  }

 private:
  template <class Crew>
  KOKKOS_FUNCTION Outcome after_pivoting(const Measures<Crew, T>& measures, std::int64_t position,
                                         const FactorScratch<T>& scratch, const Outcome& found) const {
    const Crew& crew = measures.crew;
    const std::int64_t s = measures.start.system();
    in_kernel::once(crew, [&] {
      factors.reflected[s] = false;
      *scratch.findings = 0;
    });
    crew.sync();
    if (found.row == pivoted_outcome(true).row) return pivoted_outcome(false);
    if (found.status == Status::ok) {
      bool is_suspect = false;
      const bool grown = measures.has_grown(measures.unknowns(), [&](const StoredRow<T>& row, int k, R tallest) {
        is_suspect |= !keeps_half<R>(magnitude(row.column(k)[k]), terms_bound<R>(tallest, factors.largest_block));
      });
      if (is_suspect) Kokkos::atomic_or(scratch.findings, Verdict::cancelled);
      crew.sync();
      if (!grown) return {.pivoted = true, .nearly_singular = *scratch.findings != 0 && has_cancelled_pivot(measures)};
    } else if (const Outcome cause = measures.first_row_not_finite(); cause.status != Status::ok) {
      return cause;
    } else if (found.status == Status::singular && !grows_before_failing(measures, position, scratch)) {
      return found;
    }
    crew.sync();
    const Outcome outcome = reflect_system(crew, A, factors, position);
    // A matrix that seemed singular because of growth does not stay nearly so.
    if (found.status != Status::ok && (outcome.status != Status::ok || outcome.nearly_singular)) return found;
    in_kernel::once(crew, [&] {
      factors.reflected[s] = true;
      set_flag(factors.needs_more);
    });
    return outcome;
  }

  template <class Crew>
  KOKKOS_FUNCTION bool has_cancelled_pivot(const Measures<Crew, T>& measures) const {
    const R heaviest = measures.norm(false);
    return measures.any([&](const StoredRow<T>& row, int k) { return has_cancelled(row, k, heaviest); });
  }

  KOKKOS_FORCEINLINE_FUNCTION bool has_cancelled(const StoredRow<T>& row, int k, R heaviest) const {
    const R pivot = magnitude(row.column(k)[k]);
    const R terms = terms_bound<R>(tallest_in_u(row, k), factors.largest_block);
    return in_kernel::has_cancelled(pivot, terms, heaviest, factors.cancellation, [&] {
      StoredRow<T> back = row;
      const auto one_earlier = [&] {
        if (back.index() == 0) return in_kernel::Front<T>{};
        back.retreat();
        return front_of(back);
      };
      const in_kernel::Front<T> previous = one_earlier();
      return in_kernel::terms_of_pivot(front_of(row), previous, one_earlier(), k);
    });
  }

  /// Two columns that grow alike can cancel to a zero pivot. The tuned kernels leave nothing of a step that fails, so
  /// this eliminates again.
  template <class Crew>
  KOKKOS_FUNCTION bool grows_before_failing(const Measures<Crew, T>& measures, std::int64_t position,
                                            const FactorScratch<T>& scratch) const {
    const Outcome again = FactorSystems<T>{A, factors}.eliminate(measures.crew, position, scratch);
    std::int64_t count = 0;
    for (StoredRow<T> row = measures.start; row.exists(); row.advance()) {
      if (again.status == Status::ok || row.index() <= again.block_row) count += row.n();
    }
    measures.crew.sync();
    return measures.has_grown(count, [](const StoredRow<T>& /*row*/, int /*k*/, R /*tallest*/) {});
  }
};

}  // namespace trellis::detail::portable
