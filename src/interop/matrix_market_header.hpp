#pragma once

#include <cstdint>
#include <string>

#include <trellis/interop/matrix_market.hpp>

#include "interop/line_reader.hpp"

namespace trellis::detail {

enum class Symmetry : std::uint8_t { general, symmetric, skew_symmetric, hermitian };

/// What the banner and the size line of a Matrix Market file say.
struct MatrixMarketHeader {
  bool is_array = false;
  bool is_complex = false;
  Symmetry symmetry = Symmetry::general;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t entries = 0;  ///< The lines that follow.
  std::int64_t size_line = 0;

  std::size_t fields_per_entry() const { return (is_array ? 0U : 2U) + (is_complex ? 2U : 1U); }
  std::string extents() const { return std::to_string(rows) + " x " + std::to_string(columns); }
};

/// Reads up to the size line, and checks that the file and the memory can hold what it promises.
MatrixMarketHeader read_header(LineReader& reader, const ReadOptions& options);

}  // namespace trellis::detail
