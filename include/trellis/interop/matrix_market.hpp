#pragma once

// Reading and writing the Matrix Market exchange format. Neither depends on the locale.

#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <optional>
#include <string>

#include <trellis/interop/host_matrix.hpp>

namespace trellis {

/// The extents that a file must have.
struct ReadOptions {
  bool square = false;
  std::optional<std::int64_t> rows = std::nullopt;
};

/// A matrix, and the right-hand side that a file in Lis's extended format may hold after it.
struct MatrixMarketSystem {
  SparseMatrix A;
  std::optional<SparseMatrix> b;
};

/// Reads a coordinate or array file of real, integer or complex values, also in the dialects of SciPy, Lis and ARPACK.
/// A vector becomes one column. Symmetric, skew-symmetric and Hermitian storage is expanded and duplicate entries are
/// summed.
///
/// Throws InputError with the file, the line and the cause. A size line that promises more than the file or the memory
/// holds is refused before anything is allocated for it.
SparseMatrix read_matrix_market(const std::filesystem::path& path, const ReadOptions& options = {});

/// The same from a stream, which messages call `name`.
SparseMatrix read_matrix_market(std::istream& in, const std::string& name, const ReadOptions& options = {});

/// As read_matrix_market, which drops the right-hand side.
MatrixMarketSystem read_matrix_market_system(const std::filesystem::path& path, const ReadOptions& options = {});
MatrixMarketSystem read_matrix_market_system(std::istream& in, const std::string& name,
                                             const ReadOptions& options = {});

/// Writes an array file from which every finite value reads back to the same bits. An existing file is replaced in one
/// step, and is left as it was if this throws std::system_error.
void write_matrix_market(const std::filesystem::path& path, const DenseMatrix& A);

/// The same to a stream, whose state tells of failure.
void write_matrix_market(std::ostream& out, const DenseMatrix& A);

}  // namespace trellis
