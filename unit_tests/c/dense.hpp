#pragma once

// A bordered system as one dense matrix, and its six arrays. It shares no code with the library.

#include <algorithm>
#include <complex>
#include <numeric>
#include <vector>

#include "c/arrays.hpp"

namespace trellis::test {

struct DenseSystem {
  Sizes sizes;
  int width = 0;
  Vectors entries;

  int length() const { return std::reduce(sizes.begin(), sizes.end()); }
  int unknowns() const { return length() + width; }
};
using DenseBatch = std::vector<DenseSystem>;

enum Part : std::uint8_t { lower_part, diagonal_part, upper_part, right_part, bottom_part, corner_part, num_parts };

/// A block in a dense matrix. An end block that couples to nothing is not used.
struct Window {
  int row;
  int column;
  int rows;
  int columns;
  bool is_used = true;
};

inline std::vector<Window> windows_of(const DenseSystem& A, int part, bool with_ends) {
  const int m = A.length();
  if (part == right_part) return {{0, m, m, A.width}};
  if (part == bottom_part) return {{m, 0, A.width, m}};
  if (part == corner_part) return {{m, m, A.width, A.width}};
  std::vector<Window> windows;
  for (int i = 0, first = 0; i < std::ssize(A.sizes); first += A.sizes[i++]) {
    const int j = i + part - diagonal_part;
    if (j >= 0 && j < std::ssize(A.sizes)) {
      windows.push_back({first, j < i ? first - A.sizes[j] : first + (j - i) * A.sizes[i], A.sizes[i], A.sizes[j]});
    } else if (with_ends) {
      windows.push_back({0, 0, A.sizes[i], A.sizes[i], false});
    }
  }
  return windows;
}

inline constexpr double unused_entry = 77;

/// The entries of one array, in the order that the options give.
inline std::vector<Number> entries_of(const DenseBatch& batch, int part, const trellis_options& options) {
  std::vector<Number> entries;
  const bool by_rows = options.block_order == TRELLIS_ROW_MAJOR;
  for (const DenseSystem& A : batch) {
    for (const Window& w : windows_of(A, part, options.end_blocks != 0)) {
      for (int k = 0; k < w.rows * w.columns; ++k) {
        const int r = by_rows ? k / w.columns : k % w.rows;
        const int c = by_rows ? k % w.columns : k / w.rows;
        entries.push_back(w.is_used ? A.entries(w.row + r, w.column + c) : unused_entry);
      }
    }
  }
  return entries;
}

/// Dominant, and so positive definite if it is Hermitian.
inline DenseSystem dense_system(Generator& generate, const Sizes& sizes, int width, bool is_hermitian) {
  DenseSystem A{sizes, width, {}};
  const int n = A.unknowns();
  const Vectors values = generate.vectors(n, n);
  A.entries = Vectors(n, n);
  for (int part = 0; part < num_parts; ++part) {
    for (const Window& w : windows_of(A, part, false)) {
      for (int r = w.row; r < w.row + w.rows; ++r) {
        for (int c = w.column; c < w.column + w.columns; ++c)
          A.entries(r, c) = r == c ? n + 1.0 : is_hermitian && c > r ? std::conj(values(c, r)) : values(r, c);
      }
    }
  }
  return A;
}

/// By Gauss-Jordan elimination with partial pivoting, in long double.
inline DenseBatch inverse_of(DenseBatch batch) {
  using Wide = std::complex<long double>;
  for (DenseSystem& A : batch) {
    const int n = A.unknowns();
    std::vector<std::vector<Wide>> rows(n, std::vector<Wide>(2 * A.entries.rows));
    for (int r = 0; r < n; ++r) {
      for (int c = 0; c < n; ++c) rows[r][c] = A.entries(r, c);
      rows[r][n + r] = 1;
    }
    for (int k = 0; k < n; ++k) {
      std::swap(rows[k], *std::ranges::max_element(rows.begin() + k, rows.end(), {},
                                                   [&](const auto& row) { return std::abs(row[k]); }));
      for (int c = 2 * n - 1; c >= k; --c) rows[k][c] /= rows[k][k];
      for (int r = 0; r < n; ++r) {
        for (int c = 2 * n - 1; c >= k && r != k; --c) rows[r][c] -= rows[r][k] * rows[k][c];
      }
    }
    for (int r = 0; r < n; ++r) {
      for (int c = 0; c < n; ++c) A.entries(r, c) = Number(rows[r][n + c]);
    }
  }
  return batch;
}

/// A v, or with the conjugate transpose.
inline Vectors product_of(const DenseBatch& batch, const Vectors& v, bool is_adjoint = false) {
  Vectors result(v.rows, v.columns);
  std::int64_t first = 0;
  for (const DenseSystem& A : batch) {
    for (std::int64_t k = 0; k < v.columns; ++k) {
      for (int r = 0; r < A.unknowns(); ++r) {
        for (int c = 0; c < A.unknowns(); ++c)
          result(first + r, k) += (is_adjoint ? std::conj(A.entries(c, r)) : A.entries(r, c)) * v(first + c, k);
      }
    }
    first += A.unknowns();
  }
  return result;
}

}  // namespace trellis::test
