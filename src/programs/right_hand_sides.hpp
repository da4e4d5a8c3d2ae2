#pragma once

#include <functional>

#include <trellis/interop/host_matrix.hpp>

namespace trellis::program {

/// A times a vector of ones.
SparseMatrix row_sums(const SparseMatrix& A);

/// Calls `solve`, at least once, on a few columns of b at a time, so that memory does not grow with their number.
/// Columns without entries are left out, since their solution is zero. Stores the results in `x`, unless that is null.
void solve_by_columns(SparseMatrix b, const std::function<DenseMatrix(const DenseMatrix&)>& solve, DenseMatrix* x);

}  // namespace trellis::program
