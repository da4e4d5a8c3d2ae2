#pragma once

// Textbook dense arithmetic in long double on one system. It knows nothing of blocks, and only skips zeros.

#include <cstdint>
#include <vector>

#include <trellis/tridiagonal/measures.hpp>
#include <trellis/tridiagonal/transpose.hpp>

#include "operations/arrow.hpp"

namespace trellis::test {

struct Inverse {
  Arrow entries;                         ///< Those in the pattern of the matrix.
  double largest = 0;                    ///< Of all its entries.
  double condition = 1;                  ///< In the 1-norm.
  LogDeterminant<Number> determinant{};  ///< Of the matrix itself.
};

/// By LU with partial pivoting, or with complete pivoting where that grows. The matrix must not be singular.
Inverse dense_inverse(const Arrow& A);

/// inverse(L^H) z, where A = L L^H.
Vectors dense_solve_factor(const Arrow& A, const Vectors& z);

Vectors dense_product(const Arrow& A, const Vectors& x);

/// For the worst column. They are infinite if x is not finite.
BackwardError<double> dense_backward_error(const Arrow& A, const Vectors& b, const Vectors& x, Transpose transpose);

}  // namespace trellis::test
