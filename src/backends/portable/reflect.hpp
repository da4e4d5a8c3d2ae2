#pragma once

// Householder QR of one system, which cannot grow, in the place of its pivoted factors. Step i turns the front of
// factor.hpp into R with a reflection H for each of its first n columns. These take the place of L, and each is marked
// as an exchange, since it negates the determinant.
//   A x = b:   x = R^-1 (H_last .. H_first b);      A' x = b:   x = conj(H_first .. H_last) R'^-1 b.
// It is for the rare matrix on which partial pivoting is unstable, and is not tuned.

#include <trellis/tridiagonal/detail/in_kernel/substitute.hpp>

#include "backends/portable/factor.hpp"
#include "numerics/householder.hpp"

namespace trellis::detail::portable {

/// One column of a front or of its vectors, with its rows counted through both block rows.
template <class T>
struct FrontColumn {
  Block<T> top;
  Block<T> bottom;
  int n;

  TRELLIS_INLINE T& operator[](int r) const { return r < n ? top(r, 0) : bottom(r - n, 0); }
};

template <class T>
KOKKOS_INLINE_FUNCTION FrontColumn<T> column_of(const in_kernel::Front<T>& front, int c) {
  return {front.top_from(c), front.bottom_from(c), front.n};
}

/// Applies reflection k of a front, or its conjugate, to y.
template <class T>
KOKKOS_INLINE_FUNCTION void reflect(const in_kernel::Front<T>& front, int k, bool conjugated, const FrontColumn<T>& y) {
  const FrontColumn<T> stored = column_of(front, k);
  const int rows = front.n + front.m;
  apply_reflection<T>(stored, reflection_weight(stored, k, rows), k, rows, conjugated, y);
}

/// R can get an exact zero where elimination found none. A rounding error of its column takes the place, so that the
/// system is nearly singular, and is still solved.
template <class T>
KOKKOS_INLINE_FUNCTION void lift_zero_pivot(const StoredRow<T>& row, int k) {
  T& pivot = row.column(k)[k];
  if (magnitude(pivot) == 0) pivot = from_real<T>(cancellation_tolerance<RealOf<T>>(1) / 8 * tallest_in_u(row, k));
}

/// Every member gets the same outcome. Syncs last.
template <class Crew, class T>
KOKKOS_FUNCTION Outcome reflect_system(const Crew& crew, const MatrixAccess<T>& A, const Factors<T>& factors,
                                       std::int64_t position) {
  Outcome outcome{Status::ok, true};
  StoredRow<T> row(factors, position);
  load_block_row(crew, A, row);
  while (row.exists() && outcome.status == Status::ok) {
    StoredRow<T> next = row;
    next.advance();
    load_block_row(crew, A, next);
    const in_kernel::Front<T> front = front_of(row);
    in_kernel::clear_fill(crew, front);
    for (int k = 0; k < front.n && outcome.status == Status::ok; ++k) {
      in_kernel::once(crew, [&] {
        make_reflection<T>(column_of(front, k), k, front.n + front.m);
        lift_zero_pivot(row, k);
        front.pivots[k] = -1;
      });
      crew.sync();
      crew.for_each(front.n + front.m + front.p - k - 1,
                    [&](int c) { reflect(front, k, false, column_of(front, k + 1 + c)); });
      crew.sync();
      const T pivot = front.left.top(k, k);
      if (status_of_pivot(pivot) != Status::ok) outcome = {status_of_pivot(pivot), true, k, row.index()};
      row.for_column_of_u(k, [&](const T* entries, int count, int /*rows_back*/) {
        for (int r = 0; r < count && outcome.status == Status::ok; ++r) {
          if (!is_finite(entries[r])) outcome = {Status::not_finite, true, k, row.index()};
          if (magnitude(pivot) <= factors.cancellation * magnitude(entries[r])) outcome.nearly_singular = true;
        }
      });
    }
    row = next;
  }
  crew.sync();
  if (outcome.status != Status::ok) outcome.nearly_singular = false;
  return outcome;
}

/// In place of the sweep with L, or with its transpose.
template <class Crew, class T>
KOKKOS_INLINE_FUNCTION void apply_reflections(const in_kernel::Sweeps<Crew, T>& sweeps, bool transposed) {
  const int n = sweeps.front.n;
  sweeps.crew.for_each(sweeps.columns, [&](std::int64_t c) {
    const FrontColumn<T> y{sweeps.x.from(0, c), sweeps.front.m > 0 ? sweeps.next().from(0, c) : Block<T>{}, n};
    for (int k = 0; k < n; ++k) reflect(sweeps.front, transposed ? n - 1 - k : k, transposed, y);
  });
  sweeps.crew.sync();
}

}  // namespace trellis::detail::portable
