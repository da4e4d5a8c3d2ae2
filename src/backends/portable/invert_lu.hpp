#pragma once

// The selected inverse G after LU, in place in G, from the last block row to the first. Step i multiplied block rows i
// and i + 1 by M: exchanges and inverse(L), or reflections. With Z the first block column of the inverse of what that
// left, block rows i to i + 2 and block columns i and i + 1 of the inverse before the step are
//   [ inverse(U_ii)   -inverse(U_ii) (U_i,i+1 Z_0 + U_i,i+2 Z_1) ]
//   [ 0               Z_0                                        ] M.
//   [ 0               Z_1                                        ]
// The second block column is then final, and the first is the next Z. Without pivots the third block row is not needed.

#include "backends/portable/steps.hpp"
#include "numerics/householder.hpp"
#include "runtime/locate.hpp"
#include "storage/stored_row.hpp"

namespace trellis::detail::portable {

/// The factors of one step.
template <class T>
struct LuStep {
  int n = 0;
  int m = 0;
  int p = 0;  ///< Zero without pivots.
  Input<T> diagonal;
  Input<T> below;
  Input<T> beside;
  Input<T> fill{};
};

/// One block row of the window.
template <class T>
struct WindowRow {
  Block<T> left;
  Block<T> right;
  int rows;
};

/// Writes the first block row of the window as it is before M.
template <class Steps, class T>
TRELLIS_INLINE void open_window(Steps& steps, const LuStep<T>& step, const WindowRow<T> (&window)[3], T one) {
  const Block<T> upper = window[0].right;
  steps.subtract(upper, {}, step.beside, window[1].right, {step.n, step.m, step.m});
  if (step.p > 0) steps.subtract(upper, upper, step.fill, window[2].right, {step.n, step.m, step.p});
  steps.divide(transpose_of(upper), step.diagonal.transposed(), Divisor::lower, step.m, step.n);
  invert_upper(steps, window[0].left, step.diagonal, step.n, one);
}

/// Multiplies the window by inverse(L), where only its first block row has a left part as yet.
template <class Steps, class T>
TRELLIS_INLINE void divide_window(Steps& steps, const LuStep<T>& step, const WindowRow<T> (&window)[3]) {
  TRELLIS_DEVICE_NO_UNROLL
  for (int k = 0; k < 3; ++k) {
    const WindowRow<T>& row = window[k];
    if (row.rows == 0) continue;
    steps.subtract(row.left, k == 0 ? Input<T>(row.left) : Input<T>(), row.right, step.below,
                   {row.rows, step.n, step.m});
    steps.divide(row.left, step.diagonal, Divisor::unit_lower, row.rows, step.n);
  }
}

/// A row or a column that goes on from one block into another.
template <class T>
struct Joined {
  T* first;
  T* second;
  std::int64_t first_step;
  std::int64_t second_step;
  int n;

  TRELLIS_INLINE T& operator[](int k) const { return k < n ? first[k * first_step] : second[(k - n) * second_step]; }
};

template <class Steps, class T>
TRELLIS_INLINE void fill_system(Steps& steps, const MatrixAccess<T>& G, std::int64_t s, std::int64_t first,
                                std::int64_t end, T value) {
  for (std::int64_t i = first; i < end; ++i) {
    for (std::int64_t j = i - 1; j <= i + 1; ++j) {
      const int columns = G.geometry.size(s, j);
      if (columns > 0) fill_block(steps, writable(G.block(s, i, j)), G.geometry.size(s, i), columns, value);
    }
  }
}

/// An item is a position in the schedule. With pivots it needs a block of scratch.
template <class T>
struct InvertSystems {
  Factors<T> factors;
  MatrixAccess<T> G;
  bool from_last_row;

  template <class Steps>
  TRELLIS_INLINE void operator()(Steps& steps, std::int64_t position, T* scratch) const {
    const std::int64_t s = factors.schedule.system(position);
    if (!factors.holds(s)) return;
    const std::int64_t rows = factors.geometry.rows(s);
    if (factors.outcomes[s].status != Status::ok) return fill_system(steps, G, s, 0, rows, not_a_number<T>());
    StoredRow<T> next = StoredRow<T>::after_last(factors, position);
    if (from_last_row && rows > 0) next.retreat();
    while (next.index() > 0) {
      StoredRow<T> row = next;
      row.retreat();
      if (row.index() > 0) expect_step(steps, row);
      if (row.n() > 0) take_step(steps, row, next, scratch);
      next = row;
    }
  }

 private:
  template <class Steps>
  TRELLIS_INLINE void expect_step(Steps& steps, const StoredRow<T>& row) const {
    // The step before stored U and then L, just before this block row's diagonal block.
    const std::int64_t values =
        std::int64_t{row.before()} * (row.before() + 2 * row.n() + (row.pivots() ? row.after() : 0));
    steps.expect(row.column(0) - values, values);
    if constexpr (Steps::fetches_to_write) {
      const std::int64_t i = row.index();
      expect_block(steps, G, row.system(), i - 1, i);
      expect_block(steps, G, row.system(), i - 1, i - 1);
      expect_block(steps, G, row.system(), i, i - 1);
    }
  }

  template <class Steps>
  TRELLIS_INLINE void take_step(Steps& steps, const StoredRow<T>& row, const StoredRow<T>& next, T* scratch) const {
    const std::int64_t s = row.system();
    const std::int64_t i = row.index();
    const int n = row.n();
    const int m = row.after();
    const int p = m > 0 ? row.fill() : 0;
    const auto stored = [&](int column) { return Block<T>{row.column(column), 1, n}; };
    const LuStep<T> step{n, m, p, stored(0), Block<T>{next.column(-n), 1, m}, stored(n), stored(n + m)};
    WindowRow<T> window[3] = {{writable(G.diagonal(s, i)), {}, n}, {{}, {}, m}, {{scratch, 1, p}, {}, p}};
    if (m > 0) {
      window[0].right = writable(G.upper(s, i));
      window[1].left = writable(G.lower(s, i + 1));
      window[1].right = writable(G.diagonal(s, i + 1));
    }
    if (p > 0) window[2].right = writable(G.lower(s, i + 2));

    open_window(steps, step, window, from_real<T>(1));
    const bool is_reflected = row.pivots() != nullptr && factors.reflected[s];
    if (!is_reflected) divide_window(steps, step, window);
    if (row.pivots() == nullptr) return;
    TRELLIS_DEVICE_NO_UNROLL
    for (int k = 0; k < 3; ++k) {
      const WindowRow<T>& part = window[k];
      steps.for_each_place(part.rows, 1, [&](int r, int /*c*/) {
        const Joined<T> y{&part.left(r, 0), m > 0 ? &part.right(r, 0) : nullptr, part.left.column_stride,
                          part.right.column_stride, n};
        is_reflected ? reflect_row(step, y, k > 0) : exchange_row(row.pivots(), y);
      });
    }
  }

  TRELLIS_INLINE static void exchange_row(const int* pivots, const Joined<T>& y) {
    for (int k = y.n - 1; k >= 0; --k) {
      const T kept = y[k];
      y[k] = y[pivots[k]];
      y[pivots[k]] = kept;
    }
  }

  TRELLIS_INLINE static void reflect_row(const LuStep<T>& step, const Joined<T>& y, bool starts_at_zero) {
    for (int k = 0; k < step.n && starts_at_zero; ++k) y[k] = T{};
    for (int k = step.n - 1; k >= 0; --k) {
      const Joined<const T> stored{step.diagonal.from(0, k).data, step.below.from(0, k).data, 1, 1, step.n};
      apply_reflection<T>(stored, reflection_weight(stored, k, step.n + step.m), k, step.n + step.m, true, y);
    }
  }
};

}  // namespace trellis::detail::portable
