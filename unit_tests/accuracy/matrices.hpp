#pragma once

#include <trellis/tridiagonal/transpose.hpp>

#include "support/generators.hpp"

namespace trellis::test {

/// One block, whose last column equals its diagonal. Partial pivoting exchanges no rows, and doubles that column n - 1
/// times.
System wilkinson(int n, double diagonal = 1, double below = -1);

/// As `embedded`, and a ring has corners of zero.
System placed(Scalar scalar, const System& core, const Sizes& sizes, int first, Boundary boundary);

System times(Scalar scalar, System A, Number factor);
Vectors times(Scalar scalar, Vectors x, double factor);

/// Those from `first` on, in every column.
Vectors rows_of(const Vectors& x, std::int64_t first, std::int64_t count);

System transposed(const System& A, Transpose transpose = Transpose::plain);

}  // namespace trellis::test
