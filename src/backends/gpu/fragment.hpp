#pragma once

// The arithmetic of team_tile.hpp, on 16 rows and 8 columns in the registers of a warp. Lane l holds the rows
// l / 4 + h (warp_width / 4) and the columns 2 (l % 4) + {0, 1}. The matrix instruction takes its left operand in the
// same layout if the depth is numbered 0, 2, 4, 6, 1, 3, 5, 7, so a result is an operand as it stands.

#include "backends/gpu/crew.hpp"

namespace trellis::detail::gpu {

inline constexpr int fragment_rows = 16;
inline constexpr int fragment_width = 8;

/// The rows that a warp's lanes cover at once, and how many of a fragment's a lane therefore has.
inline constexpr int rows_at_once = warp_width / 4;
inline constexpr int rows_per_lane = fragment_rows / rows_at_once;

template <class T>
struct Fragment {
  T values[rows_per_lane][2];

  /// Calls visit(value, h, e) for this lane's values.
  template <class Visit>
  TRELLIS_DEVICE void each(const Visit& visit) {
    TRELLIS_DEVICE_UNROLL
    for (int k = 0; k < 2 * rows_per_lane; ++k) visit(values[k / 2][k % 2], k / 2, k % 2);
  }
};

/// A right operand of 8 x 8 in shared memory, by columns.
template <class T>
struct Square {
  struct alignas(sizeof(T) == 4 ? 8 : 16) Pair {
    T of[2];
  };
  struct alignas(16) Column {
    Pair pairs[fragment_width / 2];

    TRELLIS_DEVICE T& operator[](int k) { return pairs[k / 2].of[k % 2]; }
  };

  TRELLIS_DEVICE T& operator()(int k, int c) { return pair(k >> 1, c).of[k & 1]; }
  TRELLIS_DEVICE const T& operator()(int k, int c) const { return pair(k >> 1, c).of[k & 1]; }

  /// Rows 2 index and 2 index + 1 of column c.
  TRELLIS_DEVICE Pair& pair(int index, int c) { return columns[place(c)].pairs[index ^ twist(c)]; }
  TRELLIS_DEVICE const Pair& pair(int index, int c) const { return columns[place(c)].pairs[index ^ twist(c)]; }

  TRELLIS_DEVICE Column column(int c) const {
    if constexpr (sizeof(T) == 4) return columns[place(c)];
    return {{pair(0, c), pair(1, c), pair(2, c), pair(3, c)}};
  }

  TRELLIS_DEVICE void set_column(int c, const Column& values) {
    TRELLIS_DEVICE_UNROLL
    for (int index = 0; index < fragment_width / 2; ++index) pair(index, c) = values.pairs[index];
  }

  // These spread the columns that neighbouring lanes read over the banks.
  static TRELLIS_DEVICE int place(int c) { return sizeof(T) == 4 ? c ^ (c >> 2) : c; }
  static TRELLIS_DEVICE int twist(int c) { return sizeof(T) == 4 ? 0 : sizeof(T) == 8 ? c >> 1 : c & 3; }

  Column columns[fragment_width];
};

/// Writes each row of a fragment as a column of two squares.
template <class T>
TRELLIS_DEVICE void put_rows(const Fragment<T>& fragment, Square<T>* squares, int lane) {
  TRELLIS_DEVICE_UNROLL
  for (int h = 0; h < rows_per_lane; ++h) {
    squares[(lane >> 5) + h].pair(
        lane & 3, (lane >> 2) & 7) = {{detached(fragment.values[h][0]), detached(fragment.values[h][1])}};
  }
}

template <class T>
TRELLIS_DEVICE Fragment<T> get_rows(const Square<T>* squares, int lane) {
  Fragment<T> fragment;
  TRELLIS_DEVICE_UNROLL
  for (int h = 0; h < rows_per_lane; ++h) {
    const auto pair = squares[(lane >> 5) + h].pair(lane & 3, (lane >> 2) & 7);
    fragment.values[h][0] = pair.of[0];
    fragment.values[h][1] = pair.of[1];
  }
  return fragment;
}

/// A fragment as the left operand of several products.
template <class T, bool = has_matrix_instruction<RealOf<T>>>
class LeftOperand {
 public:
  TRELLIS_DEVICE LeftOperand(const Fragment<T>& left, int lane) : left_(left), lane_(lane) {}

  /// c - left right
  TRELLIS_DEVICE Fragment<T> subtract_from(Fragment<T> c, const Square<T>& right) const {
    const auto pair = right.pair(lane_ & 3, lane_ >> 2);
    tall_multiply_subtract(c.values, left_.values, pair.of);
    return c;
  }

 private:
  Fragment<T> left_;
  int lane_;
};

/// Without the instruction, a lane gathers its rows whole.
template <class T>
class LeftOperand<T, false> {
 public:
  TRELLIS_DEVICE LeftOperand(const Fragment<T>& left, int lane) : column_(2 * (lane & 3)) {
    TRELLIS_DEVICE_UNROLL
    for (int k = 0; k < fragment_width; ++k) {
      TRELLIS_DEVICE_UNROLL
      for (int h = 0; h < rows_per_lane; ++h) rows_[h][k] = shuffle(left.values[h][k % 2], (lane & ~3) + k / 2);
    }
  }

  TRELLIS_DEVICE Fragment<T> subtract_from(Fragment<T> c, const Square<T>& right) const {
    TRELLIS_DEVICE_UNROLL
    for (int e = 0; e < 2; ++e) {
      auto column = right.column(column_ + e);
      TRELLIS_DEVICE_UNROLL
      for (int k = 0; k < fragment_width; ++k) {
        TRELLIS_DEVICE_UNROLL
        for (int h = 0; h < rows_per_lane; ++h) c.values[h][e] = minus_product(c.values[h][e], rows_[h][k], column[k]);
      }
    }
    return c;
  }

 private:
  T rows_[rows_per_lane][fragment_width];
  int column_;
};

/// By one thread: solves y U = x in place, where U is the upper triangle of `square`, whose pivots have these
/// `inverses`. An entry depends on none after it.
template <class T>
TRELLIS_DEVICE void substitute(typename Square<T>::Column& x, const Square<T>& square,
                               typename Square<T>::Column inverses) {
  TRELLIS_DEVICE_UNROLL
  for (int j = 0; j < fragment_width; ++j) {
    auto above = square.column(j);
    TRELLIS_DEVICE_UNROLL
    for (int k = 0; k < j; ++k) x[j] = minus_product(x[j], x[k], above[k]);
    x[j] = x[j] * inverses[j];
  }
}

/// The same for column c of `x`, and pivots that have no safe reciprocal.
template <class T>
TRELLIS_DEVICE void substitute_by_division(Square<T>& x, int c, const Square<T>& square) {
  TRELLIS_DEVICE_NO_UNROLL
  for (int j = 0; j < fragment_width; ++j) {
    for (int k = 0; k < j; ++k) x(j, c) = minus_product(x(j, c), x(k, c), square(k, j));
    x(j, c) = divide(x(j, c), square(j, j));
  }
}

/// What screening needs of some entries of the factors; see `is_plain_column`.
template <class T>
struct Screening {
  RealOf<T> sum = 0;
  unsigned over_one = 0;

  TRELLIS_DEVICE void see(T value) {
    sum += magnitude(value);
    if (magnitude(value) > 1) over_one = 1;
  }
};

}  // namespace trellis::detail::gpu
