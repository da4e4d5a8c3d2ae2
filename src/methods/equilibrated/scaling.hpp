#pragma once

// The kernels of equilibration. Scale factors are kept as exponents of two, and a value is shifted once by their sum,
// so no factor and no product of factors has to be a floating-point number.

#include <cstdint>
#include <limits>

#include "numerics/determinant.hpp"
#include "runtime/by_unknown.hpp"
#include "storage/couplings.hpp"
#include "storage/packed.hpp"

namespace trellis::detail {

/// The exponents of the least and the greatest normal number.
template <class T>
inline constexpr int least_exponent = std::numeric_limits<RealOf<T>>::min_exponent - 1;
template <class T>
inline constexpr int greatest_exponent = std::numeric_limits<RealOf<T>>::max_exponent - 1;

/// The exponents of some values, leaving out those that are zero or not finite.
struct ExponentRange {
  static constexpr int none = 1 << 20;

  int low = none;
  int high = -none;

  TRELLIS_INLINE void join(const ExponentRange& other) {
    low = lesser(low, other.low);
    high = greater(high, other.high);
  }

  /// Takes in a 2^shift.
  template <class T>
  TRELLIS_INLINE void add(T a, int shift) {
    const double size = larger_part(precise(a));
    if (size == 0 || !is_finite(a)) return;
    const int e = exponent_of(size) + shift;
    join({e, e});
  }

  /// Brings the largest value into [1, 2).
  TRELLIS_INLINE int shift_largest_to_one() const { return low == none ? 0 : -high; }

  /// The same for a row or column of A, but it stops before the smallest would underflow.
  template <class T>
  TRELLIS_INLINE int shift_to_one() const {
    return low == none ? 0 : greater(-high, lesser(0, least_exponent<T> - low));
  }

  /// For a scaled right-hand side: zero, unless that is near either end of the range. Its largest value is kept in the
  /// middle half, which leaves the solution room, as far as its smallest stays normal.
  template <class T>
  TRELLIS_INLINE int shift_into_range() const {
    if (low == none) return 0;
    constexpr int half = greatest_exponent<T> / 2;
    const int central = greater(-half - high, lesser(0, half - high));
    const int most = greater(half - high, lesser(0, greatest_exponent<T> - high));
    return greater(central, lesser(least_exponent<T> - low, most));
  }

  TRELLIS_INLINE static int lesser(int a, int b) { return a < b ? a : b; }
  TRELLIS_INLINE static int greater(int a, int b) { return a > b ? a : b; }
};

template <class T>
TRELLIS_INLINE T times_power_of_two(T a, int e) {
  return convert<T>(shifted(precise(a), e));
}

TRELLIS_INLINE std::int64_t origin_of(const Geometry& geometry, std::int64_t s, std::int64_t i) {
  return geometry.first_unknown[geometry.first_row[s] + i];
}

/// Chooses the shifts of the rows or, once those are known, of the columns.
template <class T>
struct ChooseShifts {
  MatrixAccess<T> A;
  Borders<T> borders;
  VectorAccess<const int> row_shifts;  ///< With no columns while choosing them.
  Ghosts<int> beyond;
  int* shifts;
  bool spares_smallest = true;

  TRELLIS_INLINE void operator()(const Geometry& geometry, const Stretch& at, std::int64_t /*column*/) const {
    const bool of_columns = row_shifts.columns > 0;
    const Coupling<T> blocks[3] = {coupling(A, borders, of_columns, at.s, at.i, -1),
                                   coupling(A, of_columns, at.s, at.i, 0),
                                   coupling(A, borders, of_columns, at.s, at.i, 1)};
    for (int r = at.first; r < at.end; ++r) {
      ExponentRange range;
      for (const Coupling<T>& to : blocks) {
        const int* const known = of_columns ? beyond.at(row_shifts, geometry, at.s, to.neighbour).data : nullptr;
        for (int c = 0; c < to.width; ++c) range.add(to.block(r, c), of_columns ? known[c] : 0);
      }
      shifts[at.origin + r] = spares_smallest ? range.shift_to_one<T>() : range.shift_largest_to_one();
    }
  }
};

template <class T, class To = T>
struct ScaleMatrix {
  MatrixAccess<T> A;
  const int* row_shifts;
  const int* column_shifts;
  MatrixAccess<To> scaled;

  TRELLIS_INLINE void operator()(const Geometry& geometry, const Stretch& at, std::int64_t /*column*/) const {
    for (int side = -1; side <= 1; ++side) {
      const Coupling<T> from = coupling(A, false, at.s, at.i, side);
      if (from.width == 0) continue;
      const Block<To> to = writable(scaled.beside(at.s, at.i, side));
      const int* const by_column = column_shifts + origin_of(geometry, at.s, from.neighbour);
      for (int c = 0; c < from.width; ++c) {
        for (int r = at.first; r < at.end; ++r) {
          to(r, c) = convert<To>(times_power_of_two(from.block(r, c), row_shifts[at.origin + r] + by_column[c]));
        }
      }
    }
  }
};

/// Finds one more shift for each system and column of a right-hand side.
template <class T>
struct ChooseVectorShifts {
  using Value = ExponentRange;

  VectorAccess<const T> b;
  const int* shifts;
  int* by_system;
  Active active;

  TRELLIS_INLINE void add(Value& range, const Geometry& geometry, const Stretch& at, std::int64_t column) const {
    if (!active.has(at.s)) return;
    const Block<const T> own = b.at(geometry, at.s, at.i);
    for (int r = at.first; r < at.end; ++r) range.add(own(r, column), shifts[at.origin + r]);
  }
  TRELLIS_INLINE void finish(const Value& range, std::int64_t s, std::int64_t column) const {
    by_system[s * b.columns + column] = range.shift_into_range<T>();
  }
};

template <class T>
struct ScaleVectors {
  VectorAccess<const T> from;
  const int* shifts;
  const int* by_system;
  int sign;  ///< Of the shifts by system.
  VectorAccess<T> to;

  TRELLIS_INLINE void operator()(const Geometry& geometry, const Stretch& at, std::int64_t column) const {
    const int common = sign * by_system[at.s * to.columns + column];
    const Block<const T> input = from.at(geometry, at.s, at.i);
    const Block<T> output = to.at(geometry, at.s, at.i);
    for (int r = at.first; r < at.end; ++r) {
      output(r, column) = times_power_of_two(input(r, column), shifts[at.origin + r] + common);
    }
  }
};

template <class T>
struct UnscaleDeterminants {
  struct Value {
    std::int64_t shift = 0;

    TRELLIS_INLINE void join(const Value& other) { shift += other.shift; }
  };

  const int* row_shifts;
  const int* column_shifts;
  Determinant<T>* by_system;

  TRELLIS_INLINE void add(Value& sum, const Geometry& /*geometry*/, const Stretch& at, std::int64_t /*column*/) const {
    for (int r = at.first; r < at.end; ++r) sum.shift += row_shifts[at.origin + r] + column_shifts[at.origin + r];
  }
  TRELLIS_INLINE void finish(const Value& sum, std::int64_t s, std::int64_t /*column*/) const {
    by_system[s].log_magnitude -= static_cast<double>(sum.shift) * log_of_two;
  }
};

}  // namespace trellis::detail
