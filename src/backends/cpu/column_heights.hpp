#pragma once

// Screens the factors of partial pivoting as a window moves down the system, so that few need a second look.

#include <algorithm>

#include "backends/cpu/growth.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {

/// The largest magnitudes so far in each column of a window, of A and of U. Its rows must be padded with zeros.
template <class T>
class ColumnHeights {
 public:
  using R = RealOf<T>;

  /// The scratch for blocks of at most n.
  static constexpr Index values(Index n) { return 2 * spacing(n); }

  ColumnHeights(T* scratch, Index n) : in_a_{scratch}, in_u_{scratch + spacing(n)} {
    std::fill_n(scratch, values(n), T{});
  }

  TRELLIS_INLINE void add_rows_of_a(Lines<const T> rows, Index count, Index length) const {
    raise(in_a_.data, rows, count, length);
  }

  /// Whether the `count` columns that a step has eliminated are plain; the window then moves on by as many. `rows` has
  /// U to the right of them, and `triangle` is their block of the stored factors.
  TRELLIS_INLINE bool pass(Lines<const T> rows, const T* triangle, Index count, Index length, int largest_block) const {
    raise(in_u_.data + count, rows.from(0, count), count, length - count);
    bool plain = true;
    for (Index k = 0; k < count; ++k, triangle += count) {
      R tallest = in_u_[k];
      for (Index r = 0; r <= k; ++r) tallest = std::max(tallest, magnitude(triangle[r]));
      plain &= is_plain_pivoted_column<R>(tallest, magnitude(triangle[k]), in_a_[k], largest_block);
    }
    for (Index c = 0; c < length; c += width<T>) {
      for (T* const heights : {in_a_.data, in_u_.data}) store(heights + c, load(heights + count + c));
    }
    return plain;
  }

 private:
  static constexpr Index spacing(Index n) { return round_up(4 * n + width<T>, width<T>); }

  static TRELLIS_INLINE void raise(T* heights, Lines<const T> rows, Index count, Index length) {
    for (Index c = 0; c < length; c += width<T>) {
      Vector<T> most{};
      for (Index r = 0; r < count; ++r) most = greater(magnitudes<T>(load(rows[r] + c)), most);
      store(heights + c, greater(most, load(heights + c)));
    }
  }

  RowValues<T> in_a_;
  RowValues<T> in_u_;
};

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
