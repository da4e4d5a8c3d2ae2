#include "programs/right_hand_sides.hpp"

#include <algorithm>
#include <vector>

namespace trellis::program {
namespace {

/// Enough of each to pay for a call of the solver and a pass over the factors.
constexpr std::int64_t values_at_a_time = 1 << 16;
constexpr std::int64_t least_columns_at_a_time = 32;

}  // namespace

SparseMatrix row_sums(const SparseMatrix& A) {
  const DenseMatrix sums = multiply(A, make_dense(A.columns, 1, 1.0));
  SparseMatrix b{A.rows, 1, A.is_complex, {}};
  b.entries.reserve(sums.values.size());
  for (std::int64_t r = 0; r < A.rows; ++r) b.entries.push_back({r, 0, sums(r, 0)});
  return b;
}

void solve_by_columns(SparseMatrix b, const std::function<DenseMatrix(const DenseMatrix&)>& solve, DenseMatrix* x) {
  const std::int64_t width = std::max(least_columns_at_a_time, values_at_a_time / (b.rows + 1));
  if (!std::ranges::is_sorted(b.entries, {}, &MatrixEntry::column))
    std::ranges::sort(b.entries, {}, &MatrixEntry::column);
  auto next = b.entries.begin();
  do {
    SparseMatrix part{b.rows, 0, b.is_complex, {}};
    std::vector<std::int64_t> columns;
    for (; next != b.entries.end(); ++next) {
      if (columns.empty() || columns.back() != next->column) {
        if (part.columns == width) break;
        columns.push_back(next->column);
        ++part.columns;
      }
      part.entries.push_back({next->row, part.columns - 1, next->value});
    }
    const DenseMatrix solved = solve(to_dense(part));
    if (x == nullptr) continue;
    x->is_complex = solved.is_complex;
    for (std::int64_t c = 0; c < part.columns; ++c) {
      std::copy_n(&solved(0, c), b.rows, &(*x)(0, columns[static_cast<std::size_t>(c)]));
    }
  } while (next != b.entries.end());
}

}  // namespace trellis::program
