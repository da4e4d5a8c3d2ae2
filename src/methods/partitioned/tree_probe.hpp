#pragma once

// In a tree, what a singular matrix lacks can be spread over the pivots of several levels, so that none is tiny. One
// solve shows it all the same: with a right-hand side that is random, the terms of A x are then about 1 / epsilon times
// their sums, or those sums are not b.

#include <limits>

#include "methods/partitioned/tree_fronts.hpp"
#include "numerics/drawn.hpp"
#include "storage/couplings.hpp"

namespace trellis::detail {

/// An item is one of the `shares` of the rows of a node's pair. Before the solve it writes b to x; after it, it judges
/// x.
template <class T>
struct ProbeRows {
  using R = RealOf<T>;
  /// epsilon^(-3/4), so that a singular matrix passes only if b happens to lie very near its range.
  static constexpr R most_growth = static_cast<R>(sizeof(R) == sizeof(float) ? 0x1p17 : 0x1p39);
  /// What rounding leaves of a row at that growth.
  static constexpr R most_residual = most_growth * std::numeric_limits<R>::epsilon();
  /// In single precision one b in fifty lies that near.
  static constexpr int rounds = sizeof(R) == sizeof(float) ? 3 : 1;

  Forest<T> forest;
  MatrixAccess<T> A;
  T* x;
  int shares;
  int round;
  int* rejected;  ///< By tree; null before the solve.

  TRELLIS_INLINE void operator()(std::int64_t item) const {
    const std::int64_t node = item / shares;
    const std::int64_t tree = forest.tree_of(node);
    const std::int64_t s = forest.systems[tree];
    if (!forest.active.has(s)) return;
    const std::int64_t first = 2 * forest.pair_of(tree, node) - 2;
    for (std::int64_t i = first; i < first + 2; ++i) {
      for (auto r = static_cast<int>(item % shares); r < A.geometry.size(s, i); r += shares) take_row(tree, {s, i, r});
    }
  }

 private:
  TRELLIS_INLINE std::int64_t unknown(std::int64_t s, std::int64_t i) const {
    return A.geometry.first_unknown[A.geometry.first_row[s] + i];
  }

  TRELLIS_INLINE void take_row(std::int64_t tree, const Place& row) const {
    R tallest = 0;
    R terms = 0;
    T minus_sum{};
    for (int side = -1; side <= 1; ++side) {
      const Coupling<T> part = coupling(A, false, row.s, row.i, side);
      for (int c = 0; c < part.width; ++c) {
        const T entry = part.block(row.r, c);
        tallest = Kokkos::max(tallest, magnitude(entry));
        if (rejected == nullptr) continue;
        const T known = x[unknown(row.s, part.neighbour) + c];
        terms += magnitude(entry) * magnitude(known);
        minus_sum = minus_product(minus_sum, entry, known);
      }
    }
    const std::int64_t own = unknown(row.s, row.i) + row.r;
    const T b = from_real<T>(tallest * drawn<R>((own - unknown(row.s, 0)) * rounds + round));
    if (rejected == nullptr) {
      x[own] = b;
    } else if (!(terms / most_growth <= tallest && magnitude(b + minus_sum) <= most_residual * tallest)) {
      set_flag(rejected + tree);
    }
  }
};

}  // namespace trellis::detail
