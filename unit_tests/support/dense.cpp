#include "support/dense.hpp"

#include <algorithm>
#include <cmath>

namespace trellis::test {
namespace {

using Entry = std::complex<long double>;

long double size_of(Entry a) { return std::sqrt(a.real() * a.real() + a.imag() * a.imag()); }

/// Without the library call by which operator* treats infinities.
Entry times(Entry a, Entry b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

void raise(double& worst, long double error, long double scale) {
  if (error == 0) return;
  const auto ratio = static_cast<double>(error / scale);
  worst = std::isnan(ratio) ? std::numeric_limits<double>::infinity() : std::max(worst, ratio);
}

long double one_norm(const std::vector<std::vector<Entry>>& rows, std::size_t first_column) {
  long double norm = 0;
  for (std::size_t c = 0; c < rows.size(); ++c) {
    long double sum = 0;
    for (const auto& row : rows) sum += size_of(row[first_column + c]);
    norm = std::max(norm, sum);
  }
  return norm;
}

}  // namespace

Dense::Dense(const System& A, Transpose transpose) : rows_(A.unknowns(), std::vector<Entry>(A.unknowns())) {
  for (int r = 0; r < A.unknowns(); ++r) {
    for (int c = A.first_column(r); c < A.end_column(r); ++c) {
      (transpose == Transpose::none ? rows_[r][A.wrapped(c)] : rows_[A.wrapped(c)][r]) +=
          transpose == Transpose::conjugate ? std::conj(A(r, c)) : A(r, c);
    }
  }
}

BackwardError<double> Dense::backward_error(const Vectors& x, const Vectors& b, std::int64_t first) const {
  BackwardError<double> worst;
  const auto n = std::ssize(rows_);
  for (std::int64_t j = 0; j < x.columns; ++j) {
    long double norm = 0;
    long double largest_x = 0;
    long double largest_b = 0;
    std::vector<long double> residuals;
    for (std::int64_t r = 0; r < n; ++r) {
      Entry residual = b(first + r, j);
      long double bound = size_of(residual);
      long double sum = 0;
      largest_b = std::max(largest_b, bound);
      largest_x = std::max(largest_x, size_of(x(first + r, j)));
      for (std::int64_t c = 0; c < n; ++c) {
        if (rows_[r][c] == Entry()) continue;
        const Entry term = times(rows_[r][c], x(first + c, j));
        residual -= term;
        bound += size_of(term);
        sum += size_of(rows_[r][c]);
      }
      norm = std::max(norm, sum);
      residuals.push_back(size_of(residual));
      raise(worst.componentwise, residuals.back(), bound);
    }
    for (const long double residual : residuals) raise(worst.normwise, residual, norm * largest_x + largest_b);
  }
  return worst;
}

Dense::Inverse Dense::invert() const {
  const std::size_t n = rows_.size();
  Rows both = rows_;
  for (std::size_t r = 0; r < n; ++r) {
    both[r].resize(2 * n);
    both[r][n + r] = 1;
  }
  Entry sign = 1;
  long double log_abs = 0;
  for (std::size_t k = 0; k < n; ++k) {
    std::size_t best = k;
    for (std::size_t r = k; r < n; ++r) best = std::norm(both[r][k]) > std::norm(both[best][k]) ? r : best;
    std::swap(both[k], both[best]);
    const Entry pivot = both[k][k];
    sign *= (best == k ? pivot : -pivot) / size_of(pivot);
    log_abs += std::log(size_of(pivot));
    const Entry inverse = Entry(1) / pivot;
    std::vector<std::size_t> filled;
    for (std::size_t c = k; c < 2 * n; ++c) {
      both[k][c] = times(both[k][c], inverse);
      if (both[k][c] != Entry()) filled.push_back(c);
    }
    for (std::size_t r = 0; r < n; ++r) {
      const Entry multiplier = both[r][k];
      if (r == k || multiplier == Entry()) continue;
      for (const std::size_t c : filled) both[r][c] -= times(multiplier, both[k][c]);
    }
  }
  return {{Number(sign), static_cast<double>(log_abs)},
          n == 0 ? 1 : static_cast<double>(one_norm(rows_, 0) * one_norm(both, n))};
}

std::vector<BackwardError<double>> dense_errors(const Batch& A, Transpose transpose, const Vectors& x,
                                                const Vectors& b) {
  std::vector<BackwardError<double>> errors;
  std::int64_t first = 0;
  for (const System& system : A) {
    errors.push_back(Dense(system, transpose).backward_error(x, b, first));
    first += system.unknowns();
  }
  return errors;
}

}  // namespace trellis::test
