#pragma once

// A tile of a matrix in the registers of one warp, and the product that all blocked kernels are built on. Lane l holds
// the rows l / 4 + a (warp_width / 4) and the columns 2 (l % 4) + {0, 1} + 8 b, as the matrix instruction has them.

#include <cstdint>

#include "backends/gpu/crew.hpp"

namespace trellis::detail::gpu {

/// A column-major matrix.
template <class T>
struct Columns {
  T* data;
  int stride;

  TRELLIS_DEVICE T& operator()(int r, int c) const { return (data + std::int64_t{c} * stride)[r]; }
  TRELLIS_DEVICE Columns from(int r, int c) const { return {&(*this)(r, c), stride}; }
};

/// A matrix in shared memory, with strides known at compile time.
template <class T, int RowStride, int ColumnStride>
struct Staged {
  T* data;

  TRELLIS_DEVICE T& operator()(int r, int c) const { return data[r * RowStride + c * ColumnStride]; }
};

/// The part of a Height x Width tile that lies inside its matrix; the rest holds zeros and touches no memory.
template <class T, int Height, int Width>
class Tile {
 public:
  TRELLIS_DEVICE Tile(int rows, int columns, int lane)
      : rows_(rows), columns_(columns), row_(lane / 4), quarter_(lane % 4) {}

  template <class Matrix>
  TRELLIS_DEVICE void load(const Matrix& from) {
    each([&](T& value, int r, int c) { value = r < rows_ && c < columns_ ? from(r, c) : T{}; });
  }

  template <class Matrix>
  TRELLIS_DEVICE void store(const Matrix& to) {
    each([&](const T& value, int r, int c) {
      if (r < rows_ && c < columns_) to(r, c) = value;
    });
  }

  /// tile -= left(:, 0 : depth) right(0 : depth, :)
  template <class Left, class Right>
  TRELLIS_DEVICE void subtract_product(const Left& left, const Right& right, int depth) {
    if constexpr (has_matrix_instruction<RealOf<T>> && Height % 16 == 0) {
      // Loads for this many steps of 4 columns are issued before the first is used.
      constexpr int steps = sizeof(T) * Height * Width <= 2048 ? 4 : 2;
      TRELLIS_DEVICE_NO_UNROLL
      for (int k = 0; k < depth; k += 4 * steps) {
        subtract_by_instruction<steps>(left.from(row_, k + quarter_), right.from(k + quarter_, row_), depth - k);
      }
    } else {
      constexpr int steps = sizeof(T) * Height * Width <= 2048 ? 4 : 2;
      TRELLIS_DEVICE_NO_UNROLL
      for (int k = 0; k < depth; k += steps) {
        subtract_by_lanes<steps>(left.from(row_, k), right.from(k, 2 * quarter_), depth - k);
      }
    }
  }

 private:
  static constexpr int lane_rows = warp_width / 4;
  static constexpr int down = Height / lane_rows;
  static constexpr int across = Width / 8;

  template <class Visit>
  TRELLIS_DEVICE void each(const Visit& visit) {
    TRELLIS_DEVICE_UNROLL
    for (int c = 0; c < 2 * across; ++c) {
      TRELLIS_DEVICE_UNROLL
      for (int a = 0; a < down; ++a) visit(values_[a][c / 2][c % 2], row_ + a * lane_rows, 2 * quarter_ + offset(c));
    }
  }

  static TRELLIS_DEVICE int offset(int c) { return c / 2 * 8 + c % 2; }

  template <int Steps, class Left, class Right>
  TRELLIS_DEVICE void subtract_by_instruction(const Left& left, const Right& right, int depth) {
    T l[Steps][down];
    T r[Steps][across];
    TRELLIS_DEVICE_UNROLL
    for (int t = 0; t < Steps; ++t) {
      const bool inside = 4 * t + quarter_ < depth;
      TRELLIS_DEVICE_UNROLL
      for (int a = 0; a < down; ++a) l[t][a] = inside && row_ + 8 * a < rows_ ? left(8 * a, 4 * t) : T{};
      TRELLIS_DEVICE_UNROLL
      for (int b = 0; b < across; ++b) r[t][b] = inside && row_ + 8 * b < columns_ ? right(4 * t, 8 * b) : T{};
    }
    TRELLIS_DEVICE_UNROLL
    for (int t = 0; t < Steps; t += 2) {
      TRELLIS_DEVICE_UNROLL
      for (int a = 0; a < down; a += 2) {
        const T rows[2][2] = {{l[t][a], l[t + 1][a]}, {l[t][a + 1], l[t + 1][a + 1]}};
        TRELLIS_DEVICE_UNROLL
        for (int b = 0; b < across; ++b) {
          const T column[2] = {r[t][b], r[t + 1][b]};
          T c[2][2] = {{values_[a][b][0], values_[a][b][1]}, {values_[a + 1][b][0], values_[a + 1][b][1]}};
          tall_multiply_subtract(c, rows, column);
          TRELLIS_DEVICE_UNROLL
          for (int k = 0; k < 4; ++k) values_[a + k / 2][b][k % 2] = c[k / 2][k % 2];
        }
      }
    }
  }

  template <int Steps, class Left, class Right>
  TRELLIS_DEVICE void subtract_by_lanes(const Left& left, const Right& right, int depth) {
    TRELLIS_DEVICE_UNROLL
    for (int t = 0; t < Steps; ++t) {
      T l[down];
      TRELLIS_DEVICE_UNROLL
      for (int a = 0; a < down; ++a) l[a] = t < depth && row_ + a * lane_rows < rows_ ? left(a * lane_rows, t) : T{};
      TRELLIS_DEVICE_UNROLL
      for (int c = 0; c < 2 * across; ++c) {
        const T r = t < depth && 2 * quarter_ + offset(c) < columns_ ? right(t, offset(c)) : T{};
        TRELLIS_DEVICE_UNROLL
        for (int a = 0; a < down; ++a) values_[a][c / 2][c % 2] = minus_product(values_[a][c / 2][c % 2], l[a], r);
      }
    }
  }

  int rows_;
  int columns_;
  int row_;
  int quarter_;
  T values_[down][across][2]{};
};

}  // namespace trellis::detail::gpu
