#include "operations/reference.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

namespace trellis::test {
namespace {

using Real = long double;
using Complex = std::complex<Real>;

Real size_of(Real a) { return std::abs(a); }
Real size_of(Complex a) { return std::sqrt(a.real() * a.real() + a.imag() * a.imag()); }

Real times(Real a, Real b) { return a * b; }
/// Without the library call by which operator* treats infinities.
Complex times(Complex a, Complex b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

template <class T>
using Rows = std::vector<std::vector<T>>;

template <class T>
Rows<T> to_rows(const Arrow& A) {
  Rows<T> rows(A.unknowns(), std::vector<T>(A.unknowns()));
  A.for_each([&](int r, int c) {
    if constexpr (std::is_same_v<T, Real>) {
      rows[r][c] = A(r, c).real();
    } else {
      rows[r][c] = A(r, c);
    }
  });
  return rows;
}

template <class T>
std::vector<int> nonzeros(const std::vector<T>& row, int first, int end) {
  std::vector<int> columns;
  for (int c = first; c < end; ++c) {
    if (row[c] != T()) columns.push_back(c);
  }
  return columns;
}

template <class T>
class DenseLu {
 public:
  DenseLu(const Arrow& A, bool searches_columns)
      : n_(A.unknowns()), rows_(to_rows<T>(A)), origin_(n_), lower_(n_), upper_(n_) {
    std::iota(origin_.begin(), origin_.end(), 0);
    column_origin_ = origin_;
    for (int k = 0; k < n_; ++k) {
      if (searches_columns) take_best_column(k);
      eliminate(k);
    }
  }

  Real largest_in_upper() const {
    Real largest = 0;
    for (const Terms& row : upper_) {
      for (const auto& term : row) largest = std::max(largest, std::norm(term.second));
    }
    return std::sqrt(largest);
  }

  LogDeterminant<Number> determinant() const { return {Number(Complex(sign_)), static_cast<double>(log_abs_)}; }

  std::vector<T> column_of_inverse(int c) const {
    std::vector<T> x(n_);
    const auto first = static_cast<int>(std::ranges::find(origin_, c) - origin_.begin());
    x[first] = 1;
    for (int r = first + 1; r < n_; ++r) x[r] = -dot(lower_[r], x);
    for (int r = n_ - 1; r >= 0; --r) x[r] = times(x[r] - dot(upper_[r], x), rows_[r][r]);
    std::vector<T> column(n_);
    for (int r = 0; r < n_; ++r) column[column_origin_[r]] = x[r];
    return column;
  }

 private:
  using Terms = std::vector<std::pair<int, T>>;

  static T dot(const Terms& terms, const std::vector<T>& x) {
    T sum = 0;
    for (const auto& [c, a] : terms) sum += times(a, x[c]);
    return sum;
  }

  void take_best_column(int k) {
    std::pair<Real, int> best{0, k};
    for (int r = k; r < n_; ++r) {
      for (const int c : nonzeros(rows_[r], k, n_)) best = std::max(best, {std::norm(rows_[r][c]), c});
    }
    const int other = best.second;
    if (other == k) return;
    for (auto& row : rows_) std::swap(row[k], row[other]);
    for (Terms& row : upper_) {
      for (auto& [c, u] : row) c = c == k ? other : c == other ? k : c;
    }
    std::swap(column_origin_[k], column_origin_[other]);
    sign_ = -sign_;
  }

  /// Leaves the pivot's reciprocal in its place.
  void eliminate(int k) {
    int best = k;
    for (int r = k; r < n_; ++r) best = std::norm(rows_[r][k]) > std::norm(rows_[best][k]) ? r : best;
    std::swap(rows_[k], rows_[best]);
    std::swap(lower_[k], lower_[best]);
    std::swap(origin_[k], origin_[best]);
    const T pivot = std::exchange(rows_[k][k], T(1) / rows_[k][k]);
    sign_ *= (best == k ? pivot : -pivot) / size_of(pivot);
    log_abs_ += std::log(size_of(pivot));
    for (const int c : nonzeros(rows_[k], k + 1, n_)) upper_[k].emplace_back(c, rows_[k][c]);
    for (int r = k + 1; r < n_; ++r) {
      if (rows_[r][k] == T()) continue;
      const T multiplier = times(rows_[r][k], rows_[k][k]);
      lower_[r].emplace_back(k, multiplier);
      for (const auto& [c, u] : upper_[k]) rows_[r][c] -= times(multiplier, u);
    }
  }

  int n_;
  Rows<T> rows_;
  std::vector<int> origin_;
  std::vector<int> column_origin_;
  std::vector<Terms> lower_;
  std::vector<Terms> upper_;
  T sign_ = 1;
  Real log_abs_ = 0;
};

double one_norm(const Arrow& A) {
  std::vector<double> sums(A.unknowns());
  A.for_each([&](int r, int c) { sums[c] += std::sqrt(std::norm(A(r, c))); });
  return std::ranges::max(sums);
}

template <class T>
Inverse invert(const Arrow& A) {
  if (A.unknowns() == 0) return {A};
  DenseLu<T> lu(A, false);
  if (lu.largest_in_upper() > 8 * one_norm(A)) lu = DenseLu<T>(A, true);
  Inverse inverse{A, 0, 1, lu.determinant()};
  double norm = 0;
  for (int c = 0; c < A.unknowns(); ++c) {
    const std::vector<T> column = lu.column_of_inverse(c);
    double sum = 0;
    for (int r = 0; r < A.unknowns(); ++r) {
      const auto entry = Number(Complex(column[r]));
      if (A.stores(r, c)) inverse.entries(r, c) = entry;
      const double size = std::sqrt(std::norm(entry));
      inverse.largest = std::max(inverse.largest, size);
      sum += size;
    }
    norm = std::max(norm, sum);
  }
  inverse.condition = norm * one_norm(A);
  return inverse;
}

struct Term {
  int row;
  int column;
  Number value;
  double size;
};

std::vector<Term> terms_of(const Arrow& A, Transpose transpose) {
  std::vector<Term> terms;
  A.for_each([&](int r, int c) {
    const Number a = transpose == Transpose::conjugate ? std::conj(A(r, c)) : A(r, c);
    if (transpose != Transpose::none) std::swap(r, c);
    if (a != Number()) terms.push_back({r, c, a, std::sqrt(std::norm(a))});
  });
  return terms;
}

std::vector<Complex> product(const std::vector<Term>& terms, const Vectors& x, std::int64_t j) {
  std::vector<Complex> b(x.rows);
  for (const Term& term : terms) b[term.row] += times(Complex(term.value), Complex(x(term.column, j)));
  return b;
}

}  // namespace

Inverse dense_inverse(const Arrow& A) {
  bool is_real = true;
  A.for_each([&](int r, int c) { is_real = is_real && A(r, c).imag() == 0; });
  return is_real ? invert<Real>(A) : invert<Complex>(A);
}

Vectors dense_solve_factor(const Arrow& A, const Vectors& z) {
  const int n = A.unknowns();
  Rows<Complex> L = to_rows<Complex>(A);
  std::vector<std::vector<int>> filled(n);
  for (int r = 0; r < n; ++r) {
    for (int c = 0; c <= r; ++c) {
      Complex rest = L[r][c];
      for (const int k : filled[c]) rest -= times(L[r][k], std::conj(L[c][k]));
      L[r][c] = c == r ? Complex(std::sqrt(rest.real())) : rest / L[c][c].real();
      if (c < r && rest != Complex()) filled[r].push_back(c);
    }
  }
  Vectors x(n, z.columns);
  for (std::int64_t j = 0; j < z.columns; ++j) {
    std::vector<Complex> rest(z.values.begin() + j * n, z.values.begin() + (j + 1) * n);
    for (int r = n - 1; r >= 0; --r) {
      const Complex value = rest[r] / L[r][r].real();
      x(r, j) = Number(value);
      for (const int c : filled[r]) rest[c] -= times(std::conj(L[r][c]), value);
    }
  }
  return x;
}

Vectors dense_product(const Arrow& A, const Vectors& x) {
  const std::vector<Term> terms = terms_of(A, Transpose::none);
  Vectors b(x.rows, x.columns);
  for (std::int64_t j = 0; j < x.columns; ++j) {
    const std::vector<Complex> column = product(terms, x, j);
    for (std::int64_t r = 0; r < x.rows; ++r) b(r, j) = Number(column[r]);
  }
  return b;
}

BackwardError<double> dense_backward_error(const Arrow& A, const Vectors& b, const Vectors& x, Transpose transpose) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (!std::ranges::all_of(x.values, [](Number a) { return std::isfinite(a.real() + a.imag()); }))
    return {infinity, infinity};
  BackwardError<double> worst;
  if (x.rows == 0) return worst;
  const std::vector<Term> terms = terms_of(A, transpose);
  std::vector<double> sums(x.rows);
  for (const Term& term : terms) sums[term.row] += term.size;
  for (std::int64_t j = 0; j < x.columns; ++j) {
    std::vector<double> sizes(x.rows);
    std::vector<double> bounds(x.rows);
    for (std::int64_t r = 0; r < x.rows; ++r) {
      sizes[r] = static_cast<double>(size_of(Complex(x(r, j))));
      bounds[r] = static_cast<double>(size_of(Complex(b(r, j))));
    }
    const double scale = std::ranges::max(sums) * std::ranges::max(sizes) + std::ranges::max(bounds);
    for (const Term& term : terms) bounds[term.row] += term.size * sizes[term.column];
    const std::vector<Complex> found = product(terms, x, j);
    for (std::int64_t r = 0; r < x.rows; ++r) {
      const auto residual = static_cast<double>(size_of(found[r] - Complex(b(r, j))));
      if (residual == 0) continue;
      worst = {std::max(worst.normwise, residual / scale), std::max(worst.componentwise, residual / bounds[r])};
    }
  }
  return worst;
}

}  // namespace trellis::test
