#pragma once

// One system as a dense matrix in long double, for references that share neither code nor structure with the library.

#include <complex>
#include <vector>

#include <trellis/tridiagonal/measures.hpp>
#include <trellis/tridiagonal/transpose.hpp>

#include "support/batch.hpp"

namespace trellis::test {

class Dense {
 public:
  /// Blocks that fall on the same entries are added.
  explicit Dense(const System& A, Transpose transpose = Transpose::none);

  /// For the worst column of the rows of x and b from `first` on.
  BackwardError<double> backward_error(const Vectors& x, const Vectors& b, std::int64_t first) const;

  struct Inverse {
    LogDeterminant<Number> determinant;  ///< Of the matrix itself.
    double condition = 1;                ///< In the 1-norm.
  };
  /// By Gauss-Jordan elimination with row exchanges. Needs a matrix that is not singular.
  Inverse invert() const;

 private:
  using Rows = std::vector<std::vector<std::complex<long double>>>;

  Rows rows_;
};

/// Dense::backward_error of each system. A value that is not finite makes them infinite.
std::vector<BackwardError<double>> dense_errors(const Batch& A, Transpose transpose, const Vectors& x,
                                                const Vectors& b);

}  // namespace trellis::test
