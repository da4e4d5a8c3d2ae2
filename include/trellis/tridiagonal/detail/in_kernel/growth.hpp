#pragma once

// The factors of partial pivoting have grown if an entry of U is out of proportion to the sum of its column of |A|, or
// to the largest sum of a row. This measures that piece by piece, where A cannot be looked at as a whole.

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <trellis/tridiagonal/detail/in_kernel/environment.hpp>
#include <trellis/tridiagonal/detail/in_kernel/sizes.hpp>
#include <trellis/tridiagonal/detail/pivoted_growth.hpp>

namespace trellis::detail::in_kernel {

/// An entry of U has had fewer updates than three block rows have unknowns. Each at most doubles its column, or for
/// complex numbers multiplies it by 1 + sqrt(2).
template <class T>
KOKKOS_FORCEINLINE_FUNCTION bool can_grow(std::int64_t three_blocks) {
  static_assert(growth_limit >= 32);
  return three_blocks > (is_complex<T> ? 4 : 6);
}

/// The largest entry of a column of U, Rounded; or more than any such, if it has outgrown the column's sum.
template <class R>
KOKKOS_FORCEINLINE_FUNCTION int height(R tallest, R column_sum) {
  return is_within_growth<R>(tallest, column_sum) ? Rounded<R>::from(tallest) : Rounded<R>::infinite + 1;
}

/// From the greatest `height` and the largest row sum.
template <class R>
KOKKOS_FORCEINLINE_FUNCTION bool has_grown(int greatest_height, int norm) {
  return greatest_height > Rounded<R>::infinite ||
         !is_within_growth<R>(Rounded<R>::value(greatest_height), Rounded<R>::value(norm));
}

/// A block row of A.
template <class T>
struct GivenRow {
  using R = RealOf<std::remove_const_t<T>>;

  int before;
  int n;
  int after;
  Block<T> lower;
  Block<T> diagonal;
  Block<T> upper;

  /// Adds to the Rounded sums of the columns. `sums` is at the diagonal block's. Those of `upper` start here.
  template <class Crew>
  KOKKOS_FORCEINLINE_FUNCTION void add_to_columns(const Crew& crew, int* sums, bool is_first) const {
    const auto add = [&](const Block<T>& block, int columns, int* own, bool starts) {
      crew.for_each(columns, [&](int c) {
        own[c] = Rounded<R>::from(column_sum(block, n, c) + (starts ? R{0} : Rounded<R>::value(own[c])));
      });
    };
    if (before > 0) add(lower, before, sums - 1 - before, false);
    add(diagonal, n, sums, is_first);
    if (after > 0) add(upper, after, sums + n + 1, true);
  }

  /// Rounded.
  template <class Crew>
  KOKKOS_FORCEINLINE_FUNCTION int largest_row_sum(const Crew& crew) const {
    if constexpr (!Crew::on_gpu) {
      if (n >= rows_at_once) return largest_row_sum_by<rows_at_once>(crew);
    }
    return largest_row_sum_by<1>(crew);
  }

  /// The first row that is not finite, or -1.
  KOKKOS_FUNCTION int first_not_finite() const {
    for (int r = 0; r < n; ++r) {
      for (int c = -before; c < n + after; ++c) {
        if (!is_surely_finite(c < 0 ? lower(r, before + c) : c < n ? diagonal(r, c) : upper(r, c - n))) return r;
      }
    }
    return -1;
  }

 private:
  template <int Rows, class Crew>
  KOKKOS_FORCEINLINE_FUNCTION int largest_row_sum_by(const Crew& crew) const {
    return crew.template greatest<int>((n + Rows - 1) / Rows, [&](int tile) {
      const int first = Kokkos::min(tile * Rows, n - Rows);
      R sums[std::size_t{Rows}] = {};
      add_rows(lower, first, before, sums);
      add_rows(diagonal, first, n, sums);
      add_rows(upper, first, after, sums);
      int most = 0;
      for (const R sum : sums) most = Kokkos::max(most, Rounded<R>::from(sum));
      return most;
    });
  }
};

}  // namespace trellis::detail::in_kernel
