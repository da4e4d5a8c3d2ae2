#pragma once

#include <trellis/tridiagonal/transpose.hpp>

#include "methods/conjugate.hpp"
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
void solve_with(const Factored<T>& lu, Transpose transpose, const VectorAccess<const T>& b, const VectorAccess<T>& x,
                std::span<T> scratch, const Active& active = {}) {
  if (b.columns == 0) return;
  const auto solve = [&](const VectorAccess<const T>& from) {
    solve_active(lu.method, lu.on, transpose != Transpose::none, from, x, scratch, active);
  };
  transpose == Transpose::conjugate ? solve_conjugated(lu.on, lu.geometries, b, x, active, solve) : solve(b);
}

}  // namespace trellis::detail
