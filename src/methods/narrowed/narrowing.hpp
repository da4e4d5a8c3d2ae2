#pragma once

// The kernels that carry a matrix and vectors to single precision and back. A system is `scaled` if its entries had to
// be equilibrated first; only then are its shifts written or read.

#include <cstdint>

#include "methods/equilibrated/scaling.hpp"
#include "numerics/narrow.hpp"

namespace trellis::detail {

/// Entries within this factor of one keep multipliers, and solutions of a b near one, far inside the range of float.
inline constexpr double widest_unscaled = 0x1p40;

/// An item is a system.
struct MarkScaled {
  int* scaled;
  int* doubtful;
  Active active;
  int value;

  TRELLIS_INLINE void operator()(std::int64_t s) const {
    if (!active.has(s)) return;
    scaled[s] = value;
    doubtful[s] = 0;
  }
};

/// Rounds the entries, and marks the systems that need scaling instead.
template <class T>
struct RoundMatrix {
  MatrixAccess<T> A;
  MatrixAccess<Narrow<T>> rounded;
  int* scaled;
  int* any_scaled;

  TRELLIS_INLINE void operator()(const Geometry& geometry, const Stretch& at, std::int64_t /*column*/) const {
    const int n = geometry.size(at.s, at.i);
    std::int64_t outside = 0;
    const auto round = [&](Narrow<T>& to, T from) {
      const double size = larger_part(from);
      outside |=
          std::int64_t{size > widest_unscaled} | (std::int64_t{size < 1 / widest_unscaled} & std::int64_t{size != 0});
      to = convert<Narrow<T>>(from);
    };
    for (int side = -1; side <= 1; ++side) {
      const Coupling<T> from = coupling(A, false, at.s, at.i, side);
      if (from.width == 0) continue;
      const Block<Narrow<T>> to = writable(rounded.beside(at.s, at.i, side));
      if (at.end - at.first == n && from.block.row_stride == 1 && from.block.column_stride == n) {
        for (std::int64_t e = 0; e < std::int64_t{n} * from.width; ++e) round(to.data[e], from.block.data[e]);
        continue;
      }
      for (int c = 0; c < from.width; ++c) {
        for (int r = at.first; r < at.end; ++r) round(to(r, c), from.block(r, c));
      }
    }
    if (outside == 0) return;
    set_flag(scaled + at.s);
    set_flag(any_scaled);
  }
};

/// Keeps a kernel or a reducer of equilibration to the scaled systems.
template <class Work>
struct IfScaled : Work {
  const int* scaled;

  TRELLIS_INLINE void operator()(const Geometry& geometry, const Stretch& at, std::int64_t column) const {
    if (scaled[at.s] != 0) Work::operator()(geometry, at, column);
  }
};

template <class T>
struct UnscaleIfScaled : UnscaleDeterminants<T> {
  using typename UnscaleDeterminants<T>::Value;

  const int* scaled;

  TRELLIS_INLINE void add(Value& sum, const Geometry& geometry, const Stretch& at, std::int64_t column) const {
    if (scaled[at.s] != 0) UnscaleDeterminants<T>::add(sum, geometry, at, column);
  }
};

/// The powers of two that a vector takes on its way in or out.
struct VectorShifts {
  const int* scaled;
  const int* by_unknown;
  int* by_system;  ///< And column. On the way in it brings the largest value near one.
};

template <class T>
struct FindLargest {
  using Value = ExponentRange;

  VectorAccess<const T> b;
  VectorShifts shifts;
  Active active;

  TRELLIS_INLINE void add(Value& range, const Geometry& geometry, const Stretch& at, std::int64_t column) const {
    if (!active.has(at.s)) return;
    const Block<const T> own = b.at(geometry, at.s, at.i);
    if (shifts.scaled[at.s] != 0) {
      for (int r = at.first; r < at.end; ++r) range.add(own(r, column), shifts.by_unknown[at.origin + r]);
      return;
    }
    // By the bits of the exponents, which the host's compiler vectorizes.
    constexpr int not_finite = 2 * exponent_bias + 1;
    int most = 0;
    for (int r = at.first; r < at.end; ++r) {
      const int biased = biased_exponent(larger_part(own(r, column)));
      most = Value::greater(most, biased < not_finite ? biased : 0);
    }
    range.join({most - exponent_bias, most - exponent_bias});
  }

  TRELLIS_INLINE void finish(const Value& range, std::int64_t s, std::int64_t column) const {
    shifts.by_system[s * b.columns + column] = range.shift_largest_to_one();
  }
};

/// to = from 2^shift, with the precision of `to`.
template <class From, class To>
TRELLIS_INLINE void carry(const Block<From>& from, const Block<To>& to, const Comb& at, const VectorShifts& shifts,
                          int common) {
  if (shifts.scaled[at.s] != 0) {
    return at.each([&](std::int64_t r) {
      to(r, 0) = convert<To>(shifted(precise(from(r, 0)), shifts.by_unknown[at.origin + r] + common));
    });
  }
  const double factor = shifted(1.0, common);
  at.each([&](std::int64_t r) { to(r, 0) = convert<To>(precise(from(r, 0)) * factor); });
}

template <class T>
struct NarrowVectors {
  VectorAccess<const T> b;
  VectorShifts shifts;
  Block<Narrow<T>> narrow;

  TRELLIS_INLINE void operator()(const Geometry& geometry, const Comb& at, std::int64_t column) const {
    carry(b.at(geometry, at.s, at.i).from(0, column), Block<Narrow<T>>{&narrow(at.origin, column), 1, 0}, at, shifts,
          shifts.by_system[at.s * b.columns + column]);
  }
};

/// Both passes for one column of a system, the second from the cache. An item is such a column.
template <class T>
struct MeasureAndNarrow {
  Geometry merged;
  FindLargest<T> measure;
  NarrowVectors<T> narrow;

  TRELLIS_INLINE void operator()(std::int64_t item) const {
    const std::int64_t s = item % merged.num_systems;
    const std::int64_t column = item / merged.num_systems;
    if (!measure.active.has(s)) return;
    const Comb all{{s, 0, merged.first_unknown[s], 0, merged.size(s, 0)}};
    ExponentRange range{};
    measure.add(range, merged, all, column);
    measure.finish(range, s, column);
    narrow(merged, all, column);
  }
};

template <class T>
struct WidenVectors {
  Block<Narrow<T>> narrow;
  VectorShifts shifts;
  VectorAccess<T> x;

  TRELLIS_INLINE void operator()(const Geometry& geometry, const Comb& at, std::int64_t column) const {
    carry(Block<Narrow<T>>{&narrow(at.origin, column), 1, 0}, x.at(geometry, at.s, at.i).from(0, column), at, shifts,
          -shifts.by_system[at.s * x.columns + column]);
  }
};

/// An item is a system.
template <class T>
struct WidenDeterminants {
  const Determinant<Narrow<T>>* from;
  Determinant<T>* to;

  TRELLIS_INLINE void operator()(std::int64_t s) const { to[s] = {from[s].log_magnitude, convert<T>(from[s].phase)}; }
};

}  // namespace trellis::detail
