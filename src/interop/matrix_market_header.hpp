#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <trellis/interop/matrix_market.hpp>

#include "interop/line_reader.hpp"

namespace trellis::detail {

inline constexpr std::string_view coordinate_size_rule =
    "the size line of a coordinate file must have three numbers: rows, columns and entries";

enum class Symmetry : std::uint8_t { general, symmetric, skew_symmetric, hermitian };

/// What the banner and the size line of a Matrix Market file say.
struct MatrixMarketHeader {
  bool is_vector = false;  ///< One column, whose index is not given.
  bool is_array = false;
  bool is_complex = false;
  Symmetry symmetry = Symmetry::general;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t entries = 0;  ///< The lines that follow, or zero unless `is_counted`.
  bool is_counted = true;    ///< ARPACK's size line may leave the number of entries out.
  bool has_b = false;        ///< Lis may append a right-hand side to the matrix,
  bool has_x = false;        ///< and then a solution.
  std::int64_t size_line = 0;

  std::size_t indices_per_entry() const { return is_array ? 0 : is_vector ? 1 : 2; }
  std::string extents() const { return std::to_string(rows) + " x " + std::to_string(columns); }
  std::string promise() const {
    return "the " + std::to_string(entries) + " entries that line " + std::to_string(size_line) + " promises";
  }
};

/// Reads up to the size line, and checks that the file and the memory can hold what it promises.
MatrixMarketHeader read_header(LineReader& reader, const ReadOptions& options);

}  // namespace trellis::detail
