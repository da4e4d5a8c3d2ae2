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

/// Reads a coordinate or array file of real, integer or complex values. Symmetric, skew-symmetric and Hermitian storage
/// is expanded and duplicate entries are summed.
///
/// Throws InputError with the file, the line and the cause. A size line that promises more than the file or the memory
/// holds is refused before anything is allocated for it.
SparseMatrix read_matrix_market(const std::filesystem::path& path, const ReadOptions& options = {});

/// The same from a stream, which messages call `name`.
SparseMatrix read_matrix_market(std::istream& in, const std::string& name, const ReadOptions& options = {});

/// Writes an array file from which every finite value reads back to the same bits. An existing file is replaced in one
/// step, and is left as it was if this throws std::system_error.
void write_matrix_market(const std::filesystem::path& path, const DenseMatrix& A);

/// The same to a stream, whose state tells of failure.
void write_matrix_market(std::ostream& out, const DenseMatrix& A);

}  // namespace trellis
