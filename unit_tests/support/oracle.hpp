#pragma once

// Plain serial arithmetic in long double, which shares no code with the library.

#include <vector>

#include "support/batch.hpp"

namespace trellis::test {

/// A x, rounded once to the scalar type.
Vectors product(Scalar scalar, const Batch& A, const Vectors& x);

/// For each system, the largest |b - A x| / (|A| |x| + |b|) over the columns: in maximum norms, or row by row. It is
/// infinite if anything in it is not finite.
std::vector<double> normwise_errors(const Batch& A, const Vectors& x, const Vectors& b);
std::vector<double> componentwise_errors(const Batch& A, const Vectors& x, const Vectors& b);

/// What elimination without row exchanges does to a matrix. Each figure is the largest of its kind.
struct Growth {
  double row_sum = 0;     ///< The sum of a row of |L||U| over that of |A|.
  double diagonal = 0;    ///< A diagonal entry of |L||U| over that of |A|.
  double multiplier = 0;  ///< An entry of |L| below the diagonal.
  double column_sum = 0;  ///< The sum of a column of |L||U| over the largest of |A|.
  double heavy_row = 0;   ///< The sum of a row of |L||U| over the largest diagonal entry of |A|.
  double height = 0;      ///< An entry of |U| over the diagonal entry of |A| in its column.
};

/// Needs pivots that are not zero.
Growth growth_without_pivoting(const System& A);

}  // namespace trellis::test
