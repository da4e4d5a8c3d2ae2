#pragma once

#include <trellis/tridiagonal/transpose.hpp>

#include "methods/method.hpp"
#include "runtime/by_unknown.hpp"
#include "storage/borders.hpp"

namespace trellis::detail {

/// Factors, and the outcomes that were written with them. Operations give their results by system, in the execution
/// space's memory, and all but `solve` allocate and fence.
template <class T>
struct Factored {
  const Instance& on;
  const Solvable<T>& method;
  Geometries geometries;
  const Outcome* outcomes;
  const Ranks<T>& ranks = one_rank<T>();
};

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

template <class T>
void solve_with(const Factored<T>& lu, Transpose transpose, const VectorAccess<const T>& b, const VectorAccess<T>& x,
                std::span<T> scratch, const Active& active = {}) {
  if (b.columns == 0) return;
  if constexpr (is_complex<T>) {
    if (transpose == Transpose::conjugate) {  // x = conj(A^-T conj(b))
      constexpr const char* label = "trellis::solve::conjugate";
      for_each_stretch(lu.on, label, lu.geometries, x.columns, ConjugateVectors<T>{b, x}, active);
      solve_active(lu.method, lu.on, true, x.as_const(), x, scratch, active);
      for_each_stretch(lu.on, label, lu.geometries, x.columns, ConjugateVectors<T>{x.as_const(), x}, active);
      return;
    }
  }
  solve_active(lu.method, lu.on, transpose != Transpose::none, b, x, scratch, active);
}

}  // namespace trellis::detail
