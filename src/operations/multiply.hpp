#pragma once

// b_i = lower_i x_i-1 + diagonal_i x_i + upper_i x_i+1. A work item takes `Span` consecutive unknowns of one column,
// whatever systems they are in, so the load is balanced for any sizes.

#include <cstdint>

#include "numerics/scalar.hpp"
#include "runtime/locate.hpp"
#include "storage/couplings.hpp"

namespace trellis::detail {

template <class T, int Span>
struct Multiply {
  MatrixAccess<T> A;
  VectorAccess<const T> x;
  VectorAccess<T> b;
  std::int64_t unknowns;

  TRELLIS_INLINE std::int64_t items_per_column() const { return (unknowns + Span - 1) / Span; }

  TRELLIS_INLINE void operator()(std::int64_t item) const {
    const Geometry& geometry = A.geometry;
    const std::int64_t column = item / items_per_column();
    std::int64_t next = item % items_per_column() * Span;
    const std::int64_t end = next + Span < unknowns ? next + Span : unknowns;
    std::int64_t block_row = index_of(geometry.first_unknown, geometry.first_row[geometry.num_systems], next);
    std::int64_t s = index_of(geometry.first_row, geometry.num_systems, block_row);
    for (; next < end; ++block_row) {
      while (geometry.first_row[s + 1] <= block_row) ++s;
      const std::int64_t i = block_row - geometry.first_row[s];
      const std::int64_t first = next - geometry.first_unknown[block_row];
      const std::int64_t left = geometry.size(s, i) - first;
      const auto rows = static_cast<int>(left < end - next ? left : end - next);
      if (rows > 0) multiply_rows(s, i, first, rows, column);
      next += rows;
    }
  }

 private:
  TRELLIS_INLINE void multiply_rows(std::int64_t s, std::int64_t i, std::int64_t first, int rows,
                                    std::int64_t column) const {
    const Geometry& geometry = A.geometry;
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

  /// Blocks that fall on the same entries may cancel, so they are added first.
  TRELLIS_INLINE void multiply_short_ring(std::int64_t s, std::int64_t i, std::int64_t first, int rows,
                                          std::int64_t column, T* sums) const {
    const BlockRowEntries<T> entries(A, false, s, i);
    for (int part = 0; part < BlockRowEntries<T>::parts; ++part) {
      for (int c = 0; c < entries.width(part); ++c) {
        const T negated = -x.at(A.geometry, s, entries.neighbour(part))(c, column);
        for (int r = 0; r < Span && r < rows; ++r)
          sums[r] = minus_product(sums[r], convert<T>(entries(part, static_cast<int>(first) + r, c)), negated);
      }
    }
  }
};

}  // namespace trellis::detail
