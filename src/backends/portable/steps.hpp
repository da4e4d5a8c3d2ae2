#pragma once

// The dense steps that the recurrences are written on. `Steps` is whoever works on one item; each of its calls is made
// by all members, takes any strides, and waits for the others at its end.
//   subtract(out, from, left, right, extents)  out = from - left right; `from` may be `out`, or stand for zeros
//   divide(X, triangle, kind, rows, n)         X = X inverse(triangle)
//   factor(panel)                              the Cholesky factor of its top, by whose adjoint the rest is divided. A
//                                              pivot that is not positive and finite is stored in place of its root
//   copy(to, from, rows, columns)
//   for_each_place(rows, columns, body)        body(r, c), each on any member
//   greatest(count, value)                     the greatest of zero and the unsigned value(k); every member gets it
//   expect(first, count), expect_to_write      hints that these values are needed after the next few steps

#include <cmath>
#include <cstdint>

#include "storage/chains.hpp"

namespace trellis::detail::portable {

struct Extents {
  int rows;
  int columns;
  int depth;
  bool is_lower = false;  ///< What is above the diagonal may be left out, or get any value.
};

enum class Divisor : std::uint8_t {
  upper,
  upper_of_upper,  ///< X is an upper triangle too, with its zeros.
  lower,
  unit_lower,
};

TRELLIS_INLINE bool is_lower(Divisor kind) { return kind == Divisor::lower || kind == Divisor::unit_lower; }

/// What `factor` stores on the diagonal.
template <class R>
TRELLIS_INLINE R root_of_pivot(R pivot) {
  return is_positive_pivot(pivot) ? std::sqrt(pivot) : pivot;
}

template <class Steps, class T>
TRELLIS_INLINE void fill_block(Steps& steps, const Block<T>& block, int rows, int columns, T value) {
  steps.for_each_place(rows, columns, [&](int r, int c) { block(r, c) = value; });
}

/// X = inverse(U), for an upper triangle.
template <class Steps, class T>
TRELLIS_INLINE void invert_upper(Steps& steps, const Block<T>& X, const Input<T>& U, int n, T one) {
  steps.subtract(X, {}, X, U, {n, n, 0});
  steps.for_each_place(n, 1, [&](int r, int /*c*/) { X(r, r) = one; });
  steps.divide(X, U, Divisor::upper_of_upper, n, n);
}

/// Hints at block (i, j) of a matrix, if it has one and that has no gaps.
template <class Steps, class T>
TRELLIS_INLINE void expect_block(Steps& steps, const MatrixAccess<T>& A, std::int64_t s, std::int64_t i,
                                 std::int64_t j) {
  const std::int64_t values = std::int64_t{A.geometry.size(s, i)} * A.geometry.size(s, j);
  if (values == 0) return;
  const Block<const T> block = A.block(s, i, j);
  if (&block(A.geometry.size(s, i) - 1, A.geometry.size(s, j) - 1) == block.data + (values - 1))
    steps.expect(block.data, values);
}

}  // namespace trellis::detail::portable
