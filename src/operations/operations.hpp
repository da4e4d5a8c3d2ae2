#pragma once

// What can be asked of any Method beyond a plain solve.

#include <span>

#include <trellis/tridiagonal/measures.hpp>
#include <trellis/tridiagonal/transpose.hpp>

#include "methods/method.hpp"

namespace trellis::detail {

/// A method that has factored a batch, and the outcomes it wrote.
template <class T>
struct Factored {
  const Backend<T>& backend;
  const Method<T>& method;
  Geometries geometries;
  const Outcome* outcomes;
};

/// LogDeterminant, in the kernels' scalar.
template <class T>
struct SignedLogarithm {
  T sign;
  RealOf<T> log_abs;
};

/// The results are by system, in the execution space's memory. All but `solve` allocate and fence.
template <class T>
struct Operations {
  using Real = RealOf<T>;

  static void solve(const Factored<T>& lu, Transpose transpose, const VectorAccess<const T>& b,
                    const VectorAccess<T>& x, std::span<T> scratch);

  static void log_determinants(const Factored<T>& lu, SignedLogarithm<T>* results);
  static void reciprocal_conditions(const Factored<T>& lu, const MatrixAccess<T>& A, Real* results);

  static void backward_errors(const Backend<T>& backend, const Geometries& geometries, const MatrixAccess<T>& A,
                              Transpose transpose, const VectorAccess<const T>& b, const VectorAccess<const T>& x,
                              BackwardError<Real>* results);
  static void refine(const Factored<T>& lu, const MatrixAccess<T>& A, Transpose transpose,
                     const VectorAccess<const T>& b, const VectorAccess<T>& x, BackwardError<Real>* results);
};

}  // namespace trellis::detail
