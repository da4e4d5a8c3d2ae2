#pragma once

// The dense steps of portable/steps.hpp that need no tiles: those on entries, and those for one row.

#include "backends/gpu/crew.hpp"
#include "backends/portable/steps.hpp"

namespace trellis::detail::gpu {

using portable::Extents;

template <class T>
class CrewSteps {
 public:
  static constexpr bool fetches_to_write = false;

  TRELLIS_DEVICE explicit CrewSteps(const Crew& crew) : crew_(crew) {}

  template <class Body>
  TRELLIS_DEVICE void for_each_place(int rows, int columns, const Body& body) const {
    // Short columns are taken several at a time, to keep the lanes busy.
    const int height = columns == 1 ? crew_.threads() : rows <= 8 ? 8 : rows <= 16 ? 16 : warp_width;
    const int first = crew_.thread() / height;
    TRELLIS_DEVICE_NO_UNROLL
    for (int c = first; c < columns; c += crew_.threads() / height) {
      for (int r = crew_.thread() - first * height; r < rows; r += height) body(r, c);
    }
    crew_.sync();
  }

  template <class Value>
  TRELLIS_DEVICE unsigned greatest(int count, const Value& value) const {
    unsigned most = 0;
    for (int k = crew_.lane; k < count; k += warp_width) most = greater(value(k), most);
    return warp_max(most, crew_.lane);
  }

  TRELLIS_DEVICE void expect(const T* first, std::int64_t count) const {
    constexpr int line = 128 / static_cast<int>(sizeof(T));
    // More would push each other out of the cache before they are used.
    constexpr int most = 128 * line;
    for (int k = crew_.thread() * line; k < count && k < most * crew_.warps; k += crew_.threads() * line)
      prefetch(first + k);
  }
  TRELLIS_DEVICE void expect_to_write(const T* /*first*/, std::int64_t /*count*/) const {}

 protected:
  Crew crew_;
};

/// For a solve with one column. A thread takes an entry of the row.
template <class T>
class RowSteps : public CrewSteps<T> {
  using CrewSteps<T>::crew_;

 public:
  using CrewSteps<T>::CrewSteps;

  TRELLIS_DEVICE void subtract(const Block<T>& out, const Input<T>& from, const Input<T>& left, const Input<T>& right,
                               const Extents& extents) const {
    TRELLIS_DEVICE_NO_UNROLL
    for (int first = crew_.warp * warp_width; first < extents.columns; first += crew_.threads()) {
      const int c = first + crew_.lane;
      const bool has_entry = c < extents.columns;
      const T given = has_entry && from.data != nullptr ? from(0, c) : T{};
      T sum{};
      TRELLIS_DEVICE_NO_UNROLL
      for (int k = 0; k < extents.depth; k += together) {
        const int count = smaller(extents.depth - k, together);
        const T known = crew_.lane < count ? left(0, k + crew_.lane) : T{};
        T column[together];
        read(right.from(k, c), has_entry ? count : 0, column);
        TRELLIS_DEVICE_UNROLL
        for (int j = 0; j < together; ++j) sum = minus_product(sum, shuffle(known, j), column[j]);
      }
      if (has_entry) out(0, c) = given + sum;
    }
    crew_.sync();
  }

  TRELLIS_DEVICE void divide(const Block<T>& X, const Input<T>& triangle, portable::Divisor kind, int /*rows*/,
                             int n) const {
    if (n == 0) return;
    const Block<T> Y = is_lower(kind) ? reversed_columns(X, n) : X;
    const Input<T> U = is_lower(kind) ? triangle.reversed(n) : triangle;
    TRELLIS_DEVICE_NO_UNROLL
    for (int first = 0; first < n; first += warp_width) {
      const int end = smaller(first + warp_width, n);
      if (crew_.warp == 0) divide_corner(Y.from(0, first), U.from(first, first), end - first);
      crew_.sync();
      if (end < n)
        subtract(Y.from(0, end), Y.from(0, end), Y.from(0, first), U.from(first, end), {1, n - end, end - first});
    }
  }

 private:
  /// The loads of a thread that are under way at once.
  static constexpr int together = sizeof(T) <= 8 ? 16 : 8;

  /// So many entries of a column, and then zeros.
  static TRELLIS_DEVICE void read(Input<T> column, int count, T (&values)[together]) {
    TRELLIS_DEVICE_UNROLL
    for (int j = 0; j < together; ++j, column.data += column.row_stride) values[j] = j < count ? column(0, 0) : T{};
  }

  /// The diagonal holds roots, which are real and have safe reciprocals.
  TRELLIS_DEVICE void divide_corner(const Block<T>& x, const Input<T>& U, int n) const {
    const int c = crew_.lane;
    T value = c < n ? x(0, c) : T{};
    const RealOf<T> inverse = c < n ? fast_reciprocal(real_part(U(c, c))) : 0;
    TRELLIS_DEVICE_NO_UNROLL
    for (int k = 0; k + 1 < n; k += together) {
      const int above = c < n ? c - k : 0;
      T column[together];
      read(U.from(k, c), above, column);
      TRELLIS_DEVICE_UNROLL
      for (int j = 0; j < together; ++j) {
        const T known = shuffle(value * inverse, k + j);
        if (j < above) value = minus_product(value, known, column[j]);
      }
    }
    if (c < n) x(0, c) = value * inverse;
  }
};

}  // namespace trellis::detail::gpu
