#pragma once

// Householder reflections H = I - 2 v v^H / (v^H v) of the rows [k, rows) of a column, which is anything with []. The
// first entry of v is 1, and the rest are stored below row k. Each reflection negates a determinant. Sums are in double
// precision.

#include "numerics/precise.hpp"

namespace trellis::detail {

/// Turns rows k and on of a column into the diagonal entry of R and the rest of v.
template <class T, class Column>
TRELLIS_INLINE void make_reflection(const Column& x, int k, int rows) {
  double size = 0;
  for (int r = k; r < rows; ++r) {
    if (!is_finite(x[r])) x[k] = not_a_number<T>();
    size = larger_part(precise(x[r])) > size ? larger_part(precise(x[r])) : size;
  }
  if (size == 0 || !is_finite(x[k])) return;
  const int exponent = exponent_of(size);
  const auto scaled = [&](int r) { return shifted(precise(x[r]), -exponent); };
  double square = 0;
  for (int r = k; r < rows; ++r) square += squared_modulus(scaled(r));
  const Precise<T> image = -phase_of(scaled(k)) * std::sqrt(square);
  const Precise<T> inverse = reciprocal(scaled(k) - image);
  for (int r = k + 1; r < rows; ++r) x[r] = convert<T>(scaled(r) * inverse);
  x[k] = convert<T>(shifted(image, exponent));
}

/// 2 / (v^H v).
template <class Column>
TRELLIS_INLINE double reflection_weight(const Column& stored, int k, int rows) {
  double square = 1;
  for (int r = k + 1; r < rows; ++r) square += squared_modulus(precise(stored[r]));
  return 2 / square;
}

/// Applies a reflection, or its conjugate, to y, and to the columns that follow it in each row: `Count` in all.
template <class T, int Count = 1, class Column, class Target>
TRELLIS_INLINE void apply_reflection(const Column& stored, double weight, int k, int rows, bool conjugated,
                                     const Target& y) {
  const auto v = [&](int r) { return precise(conjugated ? conjugate(stored[r]) : stored[r]); };
  Precise<T> steps[std::size_t{Count}];
  for (int c = 0; c < Count; ++c) steps[c] = precise((&y[k])[c]);
  for (int r = k + 1; r < rows; ++r) {
    const Precise<T> entry = conjugate(v(r));
    const T* const row = &y[r];
    for (int c = 0; c < Count; ++c) steps[c] = steps[c] + entry * precise(row[c]);
  }
  for (int c = 0; c < Count; ++c) {
    steps[c] = steps[c] * weight;
    (&y[k])[c] = convert<T>(precise((&y[k])[c]) - steps[c]);
  }
  for (int r = k + 1; r < rows; ++r) {
    const Precise<T> entry = v(r);
    T* const row = &y[r];
    for (int c = 0; c < Count; ++c) row[c] = convert<T>(minus_product(precise(row[c]), entry, steps[c]));
  }
}

}  // namespace trellis::detail
