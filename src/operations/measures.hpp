#pragma once

// The operations that tell how good a solution or a matrix is, on one rank or many. Each writes a result for each
// system in the execution space's memory, allocates, and fences the instance.

#include <trellis/tridiagonal/measures.hpp>
#include <trellis/tridiagonal/transpose.hpp>

#include "operations/solve.hpp"

namespace trellis::detail {

template <class T>
struct Equations {
  Arrow<T> M;
  Transpose transpose;
  VectorAccess<const T> b;
};

template <class T>
void backward_errors(const Instance& on, const Ranks<T>& ranks, const Geometries& geometries,
                     const Equations<T>& equations, const VectorAccess<const T>& x, BackwardError<RealOf<T>>* results);

template <class T>
void refine(const Factored<T>& lu, const Equations<T>& equations, const VectorAccess<T>& x,
            BackwardError<RealOf<T>>* results);

template <class T>
void reciprocal_conditions(const Factored<T>& lu, const Arrow<T>& M, RealOf<T>* results);

template <class T>
void log_determinants(const Factored<T>& lu, LogDeterminant<T>* results);

}  // namespace trellis::detail
