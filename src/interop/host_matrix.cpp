#include <trellis/interop/host_matrix.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>

#include "interop/memory.hpp"

namespace trellis {
namespace {

using WideComplex = std::complex<long double>;

template <class Matrix>
std::string extents_of(const Matrix& A) {
  return std::to_string(A.rows) + " x " + std::to_string(A.columns);
}

bool has_finite_parts(std::complex<double> a) { return std::isfinite(a.real()) && std::isfinite(a.imag()); }

std::vector<WideComplex> times_column(const SparseMatrix& A, const DenseMatrix& x, std::int64_t column) {
  std::vector<WideComplex> sums(static_cast<std::size_t>(A.rows));
  const bool is_complex = A.is_complex || x.is_complex;
  for (const MatrixEntry& entry : A.entries) {
    const WideComplex a = entry.value;
    const WideComplex factor = x(entry.column, column);
    sums[static_cast<std::size_t>(entry.row)] += is_complex ? a * factor : WideComplex(a.real() * factor.real());
  }
  return sums;
}

long double largest_row_sum(const SparseMatrix& A) {
  std::vector<long double> sums(static_cast<std::size_t>(A.rows));
  for (const MatrixEntry& entry : A.entries) {
    sums[static_cast<std::size_t>(entry.row)] += std::abs(WideComplex(entry.value));
  }
  return sums.empty() ? 0 : std::ranges::max(sums);
}

long double largest_in_column(const DenseMatrix& A, std::int64_t column) {
  long double result = 0;
  for (std::int64_t r = 0; r < A.rows; ++r) result = std::max(result, std::abs(WideComplex(A(r, column))));
  return result;
}

}  // namespace

DenseMatrix make_dense(std::int64_t rows, std::int64_t columns, double value) {
  DenseMatrix A{rows, columns, false, {}};
  if (rows < 0 || columns < 0) throw std::invalid_argument("trellis::make_dense: the extents are " + extents_of(A));
  const double bytes = static_cast<double>(rows) * static_cast<double>(columns) * sizeof(std::complex<double>);
  if (const auto shortfall = detail::memory_shortfall(bytes)) {
    throw InputError("a dense " + extents_of(A) + " matrix needs " + *shortfall);
  }
  A.values.assign(static_cast<std::size_t>(rows * columns), value);
  return A;
}

DenseMatrix to_dense(const SparseMatrix& A) {
  DenseMatrix dense = make_dense(A.rows, A.columns);
  dense.is_complex = A.is_complex;
  for (const MatrixEntry& entry : A.entries) dense(entry.row, entry.column) = entry.value;
  return dense;
}

DenseMatrix multiply(const SparseMatrix& A, const DenseMatrix& x) {
  if (A.columns != x.rows) {
    throw std::invalid_argument("trellis::multiply: A is " + extents_of(A) + ", but x is " + extents_of(x));
  }
  DenseMatrix b = make_dense(A.rows, x.columns);
  b.is_complex = A.is_complex || x.is_complex;
  for (std::int64_t c = 0; c < x.columns; ++c) {
    std::int64_t r = 0;
    for (const WideComplex& sum : times_column(A, x, c)) b(r++, c) = std::complex<double>(sum);
  }
  return b;
}

double backward_error(const SparseMatrix& A, const DenseMatrix& b, const DenseMatrix& x) {
  if (A.columns != x.rows || A.rows != b.rows || b.columns != x.columns) {
    throw std::invalid_argument("trellis::backward_error: A is " + extents_of(A) + ", b is " + extents_of(b) +
                                " and x is " + extents_of(x));
  }
  if (!std::ranges::all_of(A.entries, has_finite_parts, &MatrixEntry::value) || !is_finite(b) || !is_finite(x)) {
    return std::numeric_limits<double>::quiet_NaN();
  }
  const long double norm = largest_row_sum(A);
  long double worst = 0;
  for (std::int64_t c = 0; c < x.columns; ++c) {
    long double residual = 0;
    std::int64_t r = 0;
    for (const WideComplex& sum : times_column(A, x, c)) {
      residual = std::max(residual, std::abs(WideComplex(b(r++, c)) - sum));
    }
    if (residual > 0) worst = std::max(worst, residual / (norm * largest_in_column(x, c) + largest_in_column(b, c)));
  }
  return static_cast<double>(worst);
}

bool is_finite(const DenseMatrix& A) { return std::ranges::all_of(A.values, has_finite_parts); }

}  // namespace trellis
