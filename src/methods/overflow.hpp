#pragma once

// Kernels that find values which are not finite, and that copy vectors at another scale.

#include "methods/method.hpp"
#include "numerics/precise.hpp"
#include "runtime/by_unknown.hpp"
#include "runtime/memory.hpp"

namespace trellis::detail {

/// Sets a flag for each column of each system, or one for all, that has a value which is not finite.
template <class T>
struct FindNotFinite {
  VectorAccess<const T> v;
  int* flags;
  bool by_system;

  TRELLIS_INLINE void operator()(const Geometry& geometry, const Stretch& at, std::int64_t column) const {
    const Block<const T> own = v.at(geometry, at.s, at.i);
    bool finite = true;
    for (int r = at.first; r < at.end; ++r) finite &= is_finite(own(r, column));
    if (!finite) set_flag(flags + (by_system ? at.s * v.columns + column : 0));
  }
};

/// Looks at the first block row of a system alone. An item is a system's column.
template <class T>
struct FindAtHead {
  Geometry geometry;
  FindNotFinite<T> find;

  TRELLIS_INLINE void operator()(std::int64_t item) const {
    const std::int64_t s = item % geometry.num_systems;
    if (geometry.rows(s) > 0) find(geometry, {s, 0, 0, 0, geometry.size(s, 0)}, item / geometry.num_systems);
  }
};

/// Sets the flag if x has a value that is not finite. A backward sweep in natural order carries any such to the first
/// block row, unless an empty block is in its way.
template <class T>
void flag_not_finite(const Instance& on, const Geometries& geometries, const VectorAccess<T>& x, bool in_natural_order,
                     int* flag) {
  constexpr const char* label = "trellis::solve::check";
  const FindNotFinite<T> find{x.as_const(), flag, false};
  if (in_natural_order && geometries.here.has_common_size()) {
    for_each(on, label, geometries.here.num_systems * x.columns, FindAtHead<T>{geometries.here, find});
  } else {
    for_each_stretch(on, label, geometries, x.columns, find);
  }
}

/// to = from 2^shift, in the columns of systems that `chosen` marks, or in all if it is null. Those marked below zero
/// get NaN.
template <class T>
struct ShiftVectors {
  VectorAccess<const T> from;
  VectorAccess<T> to;
  int shift;
  const int* chosen;

  TRELLIS_INLINE void operator()(const Geometry& geometry, const Stretch& at, std::int64_t column) const {
    const int choice = chosen != nullptr ? chosen[at.s * to.columns + column] : 1;
    const Block<const T> input = from.at(geometry, at.s, at.i);
    const Block<T> output = to.at(geometry, at.s, at.i);
    if (shift == 0 && chosen == nullptr) {
      for (int r = at.first; r < at.end; ++r) output(r, column) = input(r, column);
      return;
    }
    for (int r = at.first; r < at.end && choice != 0; ++r) {
      output(r, column) = choice < 0 ? not_a_number<T>() : convert<T>(shifted(precise(input(r, column)), shift));
    }
  }
};

template <class T>
class OverflowGuard {
 public:
  OverflowGuard(const Instance& on, const Geometries& geometries) : on_(on), geometries_(geometries) {}

  /// For each column of each system, whether it has a value that is not finite. Allocates, and fences the instance.
  std::vector<int> not_finite(const VectorAccess<const T>& v) const {
    const Buffer<int> flags(on_, label, geometries_.here.num_systems * v.columns);
    fill(on_, label, flags.data(), std::ssize(flags), 0);
    for_each_stretch(on_, label, geometries_, v.columns, FindNotFinite<T>{v, flags.data(), true});
    return read_back(on_, flags.data(), std::ssize(flags));
  }

  /// A copy of v times 2^shift, in `allocation`.
  VectorAccess<T> copy(const VectorAccess<const T>& v, int shift, Allocation& allocation) const {
    const std::int64_t rows = geometries_.unknowns();
    VectorAccess<T> result{{nullptr, 1, rows}, v.columns};
    carve(on_, label, allocation,
          [&](Carver& carver) { result.values.data = carver.take<T>(rows * v.columns).data(); });
    for_each_stretch(on_, label, geometries_, v.columns, ShiftVectors<T>{v, result, shift, nullptr});
    return result;
  }

  /// Undoes `copy`, and fences the instance.
  void restore(const VectorAccess<const T>& copied, const VectorAccess<T>& v) const {
    for_each_stretch(on_, label, geometries_, v.columns, ShiftVectors<T>{copied, v, 0, nullptr});
    on_.fence();
  }

  void overwrite(const VectorAccess<const T>& from, const VectorAccess<T>& to, int shift,
                 const std::vector<int>& chosen) const {
    const Buffer<int> marks(on_, label, std::ssize(chosen));
    on_.upload(marks.data(), chosen);
    for_each_stretch(on_, label, geometries_, to.columns, ShiftVectors<T>{from, to, shift, marks.data()});
    on_.fence();
  }

 private:
  static constexpr const char* label = "trellis::solve::overflow";

  const Instance& on_;
  Geometries geometries_;
};

}  // namespace trellis::detail
