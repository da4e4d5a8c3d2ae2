#pragma once

// LU of one strip of a front, in a contiguous copy. A pivot costs a barrier, a second if it is searched for, and a
// third if rows are exchanged.

#include <Kokkos_Core.hpp>
#include <cstdint>

#include <trellis/tridiagonal/detail/arithmetic.hpp>
#include <trellis/tridiagonal/detail/in_kernel/crew.hpp>
#include <trellis/tridiagonal/detail/in_kernel/environment.hpp>
#include <trellis/tridiagonal/detail/in_kernel/front.hpp>
#include <trellis/tridiagonal/detail/in_kernel/triangle.hpp>

namespace trellis::detail::in_kernel {

/// The columns [first, first + width) of a front, from row `first` down. Its own indices start there.
template <class T>
struct Strip {
  int first;
  int width;
  int rows;
  Block<T> values;  ///< Padded with zeros to `strip_width` columns.

  KOKKOS_FORCEINLINE_FUNCTION Strip(const Front<T>& front, int first_column, T* memory)
      : first(first_column),
        width(front.n - first < strip_width ? front.n - first : int{strip_width}),
        rows(front.n + front.m - first),
        values{memory, 1, rows} {}
};

template <class Crew, class T>
KOKKOS_FORCEINLINE_FUNCTION void load_strip(const Crew& crew, const Front<T>& front, const Strip<T>& strip) {
  crew.for_each(strip.rows, [&](int r) {
    const Segment<T> row(transposed(front.left_row(strip.first + r, strip.first)), strip.width);
    row.store(transposed(strip.values.from(r, 0)), strip_width);
  });
}

template <class Crew, class T>
KOKKOS_FORCEINLINE_FUNCTION void store_strip(const Crew& crew, const Front<T>& front, const Strip<T>& strip) {
  crew.for_each(strip.rows, [&](int r) {
    const Segment<T> row(transposed(strip.values.from(r, 0)), strip_width);
    row.store(transposed(front.left_row(strip.first + r, strip.first)), strip.width);
  });
}

/// The first of the largest entries of column k, from the diagonal down. Syncs.
template <class Crew, class T>
KOKKOS_FORCEINLINE_FUNCTION int find_pivot(const Crew& crew, const Strip<T>& strip, int k, Candidate<T>* candidates) {
  int searchers = most_searchers;
  if ((Crew::alone || !Crew::on_gpu) && crew.size() < searchers) searchers = crew.size();
  crew.for_each(searchers, [&](int searcher) {
    Candidate<T> best{-1, k};
    // Several entries are loaded before any is compared. The zeros that follow the last never win.
    for (int r = k + searcher; r < strip.rows; r += searchers * strip_width) {
      const Segment<T> entries({&strip.values(r, k), searchers, 0}, (strip.rows - r + searchers - 1) / searchers);
      TRELLIS_DEVICE_UNROLL
      for (int q = 0; q < strip_width; ++q) {
        // A NaN is chosen, so that it is reported.
        const RealOf<T> size =
            is_finite(entries.values[q]) ? magnitude(entries.values[q]) : RealOf<T>{largest<RealOf<T>>};
        if (size > best.weight) best = {size, r + q * searchers};
      }
    }
    candidates[searcher] = best;
  });
  crew.sync();
  Candidate<T> best = candidates[0];
  for (int searcher = 1; searcher < searchers; ++searcher) {
    const Candidate<T> other = candidates[searcher];
    if (other.weight > best.weight || (other.weight == best.weight && other.row < best.row)) best = other;
  }
  return best.row;
}

/// Turns column k below the diagonal into multipliers, and updates the strip's later columns.
template <class Crew, class T>
KOKKOS_FORCEINLINE_FUNCTION void eliminate_column(const Crew& crew, const Strip<T>& strip, int k, T pivot) {
  const Block<T> below = strip.values.from(k + 1, k);
  const Block<T> pivot_row = strip.values.from(k, k);
  const int rows = strip.rows - k - 1;
  const int width = strip.width - k;
  const bool multiplies = has_safe_reciprocal(pivot);
  const auto by_rows = [&](int r) {
    const Segment<T> u(transposed(pivot_row), width);
    Segment<T> row(transposed(below.from(r, 0)), width);
    row.values[0] = divide(row.values[0], pivot);
    TRELLIS_DEVICE_UNROLL
    for (int c = 1; c < strip_width; ++c) row.values[c] = minus_product(row.values[c], row.values[0], u.values[c]);
    row.store(transposed(below.from(r, 0)), width);
  };
  const auto by_columns = [&](int first, int end) {
    T* const multipliers = below.data;
    if (multiplies) {
      const T inverse = reciprocal(pivot);
      for (int r = first; r < end; ++r) multipliers[r] = multipliers[r] * inverse;
    } else {
      for (int r = first; r < end; ++r) multipliers[r] = divide(multipliers[r], pivot);
    }
    for (int c = 1; c < width; ++c) {
      const T u = pivot_row(0, c);
      T* const column = below.from(0, c).data;
      for (int r = first; r < end; ++r) column[r] = minus_product(column[r], multipliers[r], u);
    }
  };
  if constexpr (Crew::on_gpu) {
    crew.for_each(rows, by_rows);
  } else {
    for_each_run(crew, rows, by_columns);
  }
}

struct StripResult {
  Status status = Status::ok;
  int failed_row = -1;     ///< Within the front.
  bool exchanged = false;  ///< Any rows were.
  bool crossed = false;    ///< A pivot came from the second block row.
};

/// Every member gets the same result. Ends with a sync, unless it fails.
template <class Crew, class T>
KOKKOS_FORCEINLINE_FUNCTION StripResult factor_strip(const Crew& crew, const Front<T>& front, const Strip<T>& strip,
                                                     Candidate<T>* candidates) {
  StripResult result;
  for (int k = 0; k < strip.width; ++k) {
    const int row = front.pivots != nullptr ? find_pivot(crew, strip, k, candidates) : k;
    if (front.pivots != nullptr) once(crew, [&] { front.pivots[strip.first + k] = strip.first + row; });
    if (row != k) {
      result.exchanged = true;
      result.crossed = result.crossed || strip.first + row >= front.n;
      crew.for_each(strip.width, [&](int c) { exchange(strip.values(k, c), strip.values(row, c)); });
      crew.sync();
    }
    const T pivot = strip.values(k, k);
    if (assumes_finite && !is_surely_finite(pivot)) return {Status::not_finite, strip.first + k};
    if (status_of_pivot(pivot) != Status::ok) return {status_of_pivot(pivot), strip.first + k};
    eliminate_column(crew, strip, k, pivot);
    crew.sync();
  }
  return result;
}

}  // namespace trellis::detail::in_kernel
