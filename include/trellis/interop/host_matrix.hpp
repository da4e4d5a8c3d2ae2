#pragma once

// General matrices on the host, as they come from a file. Indices start at zero here, and at one in messages.

#include <complex>
#include <cstdint>
#include <stdexcept>
#include <vector>

namespace trellis {

/// Data that cannot be used: a malformed file, a matrix that does not fit the stated blocks, or one too large for
/// memory.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct MatrixEntry {
  std::int64_t row = 0;
  std::int64_t column = 0;
  std::complex<double> value;
};

/// A list of entries that lie within the extents, with at most one for each position.
struct SparseMatrix {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  bool is_complex = false;  ///< If not, every imaginary part is zero.
  std::vector<MatrixEntry> entries;
};

struct DenseMatrix {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  bool is_complex = false;                   ///< If not, every imaginary part is zero.
  std::vector<std::complex<double>> values;  ///< Column after column.

  std::complex<double>& operator()(std::int64_t r, std::int64_t c) {
    return values[static_cast<std::size_t>(c * rows + r)];
  }
  const std::complex<double>& operator()(std::int64_t r, std::int64_t c) const {
    return values[static_cast<std::size_t>(c * rows + r)];
  }
};

/// A real matrix with `value` everywhere. Throws InputError, before allocating, if it would not fit in memory.
DenseMatrix make_dense(std::int64_t rows, std::int64_t columns, double value = 0);

/// Throws as make_dense does.
DenseMatrix to_dense(const SparseMatrix& A);

/// A x, summed in long double. Throws std::invalid_argument if the extents do not match.
DenseMatrix multiply(const SparseMatrix& A, const DenseMatrix& x);

/// The normwise backward error |b - A x| / (|A| |x| + |b|) in maximum norms, of the worst column, computed in long
/// double. It is NaN if any value is not finite. Throws std::invalid_argument if the extents do not match.
double backward_error(const SparseMatrix& A, const DenseMatrix& b, const DenseMatrix& x);

bool is_finite(const DenseMatrix& A);

}  // namespace trellis
