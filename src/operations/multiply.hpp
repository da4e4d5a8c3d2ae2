#pragma once

// b_i = lower_i x_i-1 + diagonal_i x_i + upper_i x_i+1. A stretch has at most `Span` rows.

#include <cstdint>

#include "numerics/scalar.hpp"
#include "runtime/by_unknown.hpp"
#include "storage/arrow_rows.hpp"
#include "storage/couplings.hpp"

namespace trellis::detail {

template <class T, int Span>
struct Multiply {
  MatrixAccess<T> A;
  VectorAccess<const T> x;
  VectorAccess<T> b;

  TRELLIS_INLINE void operator()(const Geometry& geometry, const Stretch& at, std::int64_t column) const {
    const auto [s, i, origin, first, end] = at;
    const int rows = end - first;
    T sums[static_cast<std::size_t>(Span)];
    for (int r = 0; r < Span && r < rows; ++r) sums[r] = T{};
    const bool coincide = geometry.periodic && geometry.rows(s) <= 2;
    if (coincide) multiply_short_ring(s, i, first, rows, column, sums);
    for (int side = -1; side <= 1 && !coincide; ++side) {
      const std::int64_t j = geometry.neighbour(s, i, side);
      const int width = geometry.size(s, j);
      if (width == 0) continue;
      const Block<const T> block = A.beside(s, i, side).from(first, 0);
      const Block<const T> input = x.at(geometry, s, j);
      for (int c = 0; c < width; ++c) {
        const T negated = -input(c, column);
        for (int r = 0; r < Span && r < rows; ++r) sums[r] = minus_product(sums[r], block(r, c), negated);
      }
    }
    const Block<T> output = b.at(geometry, s, i).from(first, column);
    for (int r = 0; r < Span && r < rows; ++r) output(r, 0) = sums[r];
  }

 private:
  /// Blocks that fall on the same entries may cancel, so they are added first.
  TRELLIS_INLINE void multiply_short_ring(std::int64_t s, std::int64_t i, int first, int rows, std::int64_t column,
                                          T* sums) const {
    const BlockRowEntries<T> entries(A, false, s, i);
    for (int part = 0; part < BlockRowEntries<T>::parts; ++part) {
      for (int c = 0; c < entries.width(part); ++c) {
        const T negated = -x.at(A.geometry, s, entries.neighbour(part))(c, column);
        for (int r = 0; r < Span && r < rows; ++r)
          sums[r] = minus_product(sums[r], convert<T>(entries(part, first + r, c)), negated);
      }
    }
  }
};

/// For a Hermitian or a bordered matrix.
template <class T>
struct MultiplyArrow {
  Arrow<T> M;
  VectorAccess<const T> x;
  VectorAccess<T> b;

  TRELLIS_INLINE void operator()(const Geometry& whole, const Stretch& at, std::int64_t column) const {
    for (int r = at.first; r < at.end; ++r) {
      T sum{};
      for_each_in_row(M, false, at.s, at.i, r, [&](std::int64_t j, int c, T a) {
        sum = minus_product(sum, a, -x.at(whole, at.s, j)(c, column));
      });
      b.at(whole, at.s, at.i)(r, column) = sum;
    }
  }
};

template <class T>
void multiply_batch(const Instance& on, std::int64_t unknowns, const Arrow<T>& M, const VectorAccess<const T>& x,
                    const VectorAccess<T>& b) {
  constexpr const char* label = "trellis::multiply";
  if (!is_plain(M)) return for_each_stretch(on, label, M.whole, unknowns, x.columns, MultiplyArrow<T>{M, x, b});
  const MatrixAccess<T>& A = M.A;
  if (on.is_device()) return for_each_stretch(on, label, A.geometry, unknowns, x.columns, Multiply<T, 1>{A, x, b});
  for_each_stretch(on, label, A.geometry, unknowns, x.columns, Multiply<T, host_stretch>{A, x, b});
}

}  // namespace trellis::detail
