#include "support/oracle.hpp"

#include <algorithm>
#include <cmath>

namespace trellis::test {
namespace {

using Real = long double;
using Wide = std::complex<Real>;

Real modulus(Wide a) {
  return a.imag() == 0 ? std::abs(a.real()) : std::sqrt(a.real() * a.real() + a.imag() * a.imag());
}

Wide row_times(const System& A, int r, const Number* x) {
  Real real = 0;
  Real imaginary = 0;
  for (int c = A.first_column(r); c < A.end_column(r); ++c) {
    const Number& a = A(r, c);
    const Number& v = x[A.wrapped(c)];
    real += Real{a.real()} * v.real();
    if (a.imag() == 0 && v.imag() == 0) continue;
    real -= Real{a.imag()} * v.imag();
    imaginary += Real{a.real()} * v.imag() + Real{a.imag()} * v.real();
  }
  return {real, imaginary};
}

Real row_sum(const System& A, int r) {
  Real sum = 0;
  for (int c = A.first_column(r); c < A.end_column(r); ++c) sum += modulus(A(r, c));
  return sum;
}

/// The larger of `worst` and error / scale, where a NaN counts as infinite.
double worse(double worst, Real error, Real scale) {
  if (error == 0) return worst;
  const auto ratio = static_cast<double>(error / scale);
  return std::isnan(ratio) ? std::numeric_limits<double>::infinity() : std::max(worst, ratio);
}

Real largest(const Number* values, int count) {
  Real result = 0;
  for (int r = 0; r < count; ++r) result = std::max(result, modulus(values[r]));
  return result;
}

double normwise_error(const System& A, const Vectors& x, const Vectors& b, std::int64_t first) {
  // Long double arithmetic on NaNs is very slow.
  if (x.columns > 0 && std::isnan(x(first, 0).real())) return std::numeric_limits<double>::infinity();
  Real norm = 0;
  for (int r = 0; r < A.unknowns(); ++r) norm = std::max(norm, row_sum(A, r));
  double worst = 0;
  for (std::int64_t j = 0; j < x.columns; ++j) {
    const Real scale = norm * largest(&x(first, j), A.unknowns()) + largest(&b(first, j), A.unknowns());
    for (int r = 0; r < A.unknowns(); ++r) {
      worst = worse(worst, modulus(Wide(b(first + r, j)) - row_times(A, r, &x(first, j))), scale);
    }
  }
  return worst;
}

double componentwise_error(const System& A, const Vectors& x, const Vectors& b, std::int64_t first) {
  double worst = 0;
  for (std::int64_t j = 0; j < x.columns; ++j) {
    for (int r = 0; r < A.unknowns(); ++r) {
      Real scale = modulus(b(first + r, j));
      for (int c = A.first_column(r); c < A.end_column(r); ++c)
        scale += modulus(A(r, c)) * modulus(x(first + A.wrapped(c), j));
      worst = worse(worst, modulus(Wide(b(first + r, j)) - row_times(A, r, &x(first, j))), scale);
    }
  }
  return worst;
}

template <class Measure>
std::vector<double> by_system(Measure measure, const Batch& batch, const Vectors& x, const Vectors& b) {
  std::vector<double> errors;
  errors.reserve(batch.size());
  std::int64_t first = 0;
  for (const System& A : batch) {
    errors.push_back(A.unknowns() > 0 ? measure(A, x, b, first) : 0);
    first += A.unknowns();
  }
  return errors;
}

}  // namespace

Vectors product(Scalar scalar, const Batch& A, const Vectors& x) {
  Vectors b(x.rows, x.columns);
  for (std::int64_t j = 0; j < x.columns; ++j) {
    std::int64_t first = 0;
    for (const System& system : A) {
      for (int r = 0; r < system.unknowns(); ++r) {
        b(first + r, j) = scalar.round(Number(row_times(system, r, &x(first, j))));
      }
      first += system.unknowns();
    }
  }
  return b;
}

std::vector<double> normwise_errors(const Batch& A, const Vectors& x, const Vectors& b) {
  return by_system(normwise_error, A, x, b);
}

std::vector<double> componentwise_errors(const Batch& A, const Vectors& x, const Vectors& b) {
  return by_system(componentwise_error, A, x, b);
}

Growth growth_without_pivoting(const System& A) {
  const int n = A.unknowns();
  std::vector<std::vector<Wide>> U(n, std::vector<Wide>(n));
  std::vector<Real> u_sums(n);
  std::vector<Real> l_sums(n, 1);
  Real largest_diagonal = 0;
  for (int r = 0; r < n; ++r) largest_diagonal = std::max<Real>(largest_diagonal, modulus(A(r, r)));
  Growth growth;
  for (int r = 0; r < n; ++r) {
    std::vector<Wide>& row = U[r];
    for (int c = A.first_column(r); c < A.end_column(r); ++c) row[c] = A(r, c);
    Real sum = 0;
    Real diagonal = 0;
    for (int k = A.first_column(r); k < r; ++k) {
      const Wide l = row[k] / U[k][k];
      for (int c = k + 1; c < A.end_column(k); ++c) row[c] -= l * U[k][c];
      sum += modulus(l) * u_sums[k];
      l_sums[k] += modulus(l);
      diagonal += modulus(l) * modulus(U[k][r]);
      growth.multiplier = worse(growth.multiplier, std::abs(l.real()) + std::abs(l.imag()), 1);
    }
    for (int c = r; c < A.end_column(r); ++c) u_sums[r] += modulus(row[c]);
    growth.row_sum = worse(growth.row_sum, sum + u_sums[r], row_sum(A, r));
    growth.diagonal = worse(growth.diagonal, diagonal + modulus(row[r]), modulus(A(r, r)));
    growth.heavy_row = worse(growth.heavy_row, sum + u_sums[r], largest_diagonal);
  }
  std::vector<Real> a_columns(n);
  std::vector<Real> lu_columns(n);
  for (int r = 0; r < n; ++r) {
    for (int c = A.first_column(r); c < A.end_column(r); ++c) {
      a_columns[c] += modulus(A(r, c));
      if (c < r) continue;
      lu_columns[c] += l_sums[r] * modulus(U[r][c]);
      growth.height = worse(growth.height, modulus(U[r][c]), modulus(A(c, c)));
    }
  }
  growth.column_sum = worse(0, std::ranges::max(lu_columns), std::ranges::max(a_columns));
  return growth;
}

}  // namespace trellis::test
