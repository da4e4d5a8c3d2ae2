#pragma once

#include "numerics/scalar.hpp"
#include "runtime/by_unknown.hpp"

namespace trellis::detail {

template <class T>
struct ConjugateVectors {
  VectorAccess<const T> from;
  VectorAccess<T> to;

  TRELLIS_INLINE void operator()(const Geometry& geometry, const Stretch& at, std::int64_t column) const {
    const Block<const T> input = from.at(geometry, at.s, at.i);
    const Block<T> output = to.at(geometry, at.s, at.i);
    for (int r = at.first; r < at.end; ++r) output(r, column) = conjugate(input(r, column));
  }
};

/// Solves with the conjugate of the matrix for which solve(b) writes x.
template <class T, class Solve>
void solve_conjugated(const Instance& on, const Geometries& geometries, const VectorAccess<const T>& b,
                      const VectorAccess<T>& x, const Active& active, const Solve& solve) {
  if constexpr (is_complex<T>) {
    constexpr const char* label = "trellis::solve::conjugate";
    for_each_stretch(on, label, geometries, x.columns, ConjugateVectors<T>{b, x}, active);
    solve(x.as_const());
    for_each_stretch(on, label, geometries, x.columns, ConjugateVectors<T>{x.as_const(), x}, active);
  } else {
    solve(b);
  }
}

}  // namespace trellis::detail
