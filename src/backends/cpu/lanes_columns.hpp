#pragma once

// A plain solve of a pack for several columns, which stay vectors, in scratch, through both sweeps.

#include <algorithm>

#include "backends/cpu/entries.hpp"
#include "backends/cpu/lanes_pack.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {

/// The steps of lanes_sweeps.hpp, for one block size.
template <class T>
struct RowSteps {
  using V = Vector<T>;

  void (*forward)(const V* factors, PackLayout layout, Index i, bool first_use, V* b, V* y);
  void (*backward)(const V* factors, PackLayout layout, Index i, bool last, bool first_use, V* y, V* x);
};

template <class T>
RowSteps<T> plain_steps(int n);

template <class T>
struct PackColumns {
  using V = Vector<T>;

  static Index kept_vectors(Index n, Index rows, Index columns) { return columns * (rows + 1) * n; }

  const V* factors;
  PackLayout layout;
  Index rows;
  Index columns;
  V* kept;
  bool is_cached;  ///< The factors are.

  /// load(i, column, b) adds to b, which is zero. It returns false if the column is zero so far.
  template <class Load>
  void solve(const RowSteps<T>& steps, const Load& load) const {
    const Index n = layout.n;
    Array<V, largest_lane_block> given;
    for (Index i = 0; i < rows; ++i) {
      for (Index c = 0; c < columns; ++c) {
        V* const y = slot(c, i);
        for (Index r = 0; r < n; ++r) {
          given[r] = V{};
          y[r] = i > 0 ? y[r - n] : V{};
        }
        if (load(i, c, given)) steps.forward(factors, layout, i, c == 0 && !is_cached, given, y);
      }
    }
    // x_i takes the place of y_i+1.
    for (Index i = rows - 1; i >= 0; --i) {
      for (Index c = 0; c < columns; ++c) {
        V* const x = slot(c, i + 1);
        for (Index r = 0; r < n && i + 1 < rows; ++r) x[r] = x[r + n];
        steps.backward(factors, layout, i, i + 1 == rows, c == 0 && !is_cached, x - n, x);
      }
    }
  }

  /// A vector for each unknown.
  V* solution(Index column) const { return slot(column, 1); }

  V* slot(Index column, Index i) const { return kept + (column * (rows + 1) + i) * layout.n; }
};

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
