#pragma once

// A column of a tiny block, in a vector or a few.

#include "backends/cpu/partial.hpp"
#include "backends/cpu/tiny.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {

/// So many rows, or more that are zero.
template <class T, int Rows>
struct Column {
  static constexpr int parts = static_cast<int>(divide_up(Rows, width<T>));
  Array<Vector<T>, parts> part;

  template <class Body>
  static TRELLIS_INLINE void each(const Body& body) {
    TRELLIS_UNROLL
    for (int p = 0; p < parts; ++p) body(p);
  }

  TRELLIS_INLINE void store_whole(T* to) const {
    each([&](int p) TRELLIS_INLINE_LAMBDA { store(to + Index{p} * width<T>, part[p]); });
  }
};

/// Reads columns of a length that is known only at run time.
template <class T, int Rows>
class ColumnReader {
 public:
  TRELLIS_INLINE explicit ColumnReader(int rows) {
    Column<T, Rows>::each([&](int p) TRELLIS_INLINE_LAMBDA { firsts_[p] = FirstValues<T>(rows - p * width<T>); });
  }

  TRELLIS_INLINE Column<T, Rows> operator()(const T* from) const {
    Column<T, Rows> column;
    column.each([&](int p) TRELLIS_INLINE_LAMBDA { column.part[p] = firsts_[p].load(from + Index{p} * width<T>); });
    return column;
  }

 private:
  Array<FirstValues<T>, Column<T, Rows>::parts> firsts_;
};

template <class T>
__attribute__((noinline)) Block<const T> gathered(const Block<const T>& block, Index rows, Index columns, T* spare) {
  for (Index r = 0; r < rows; ++r) {
    for (Index c = 0; c < columns; ++c) spare[r + c * largest_tiny_block<T>] = block(r, c);
  }
  return {spare, 1, largest_tiny_block<T>};
}

/// The columns of a block, each with its rows adjacent.
template <class T>
TRELLIS_INLINE Block<const T> by_columns(const Block<const T>& block, int rows, int columns, T* spare) {
  if (block.row_stride == 1) [[likely]] {
    return block;
  }
  return gathered(block, rows, columns, spare);
}

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
