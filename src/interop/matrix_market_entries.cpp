#include "interop/matrix_market_entries.hpp"

#include <algorithm>
#include <limits>
#include <string>
#include <string_view>

namespace trellis::detail {
namespace {

std::string out_of_range(std::string_view what, std::int64_t index, std::int64_t extent) {
  return "the " + std::string(what) + " " + std::to_string(index) + " is out of range; indices run from 1 to " +
         std::to_string(extent);
}

/// One less than the file says. An index of 0 is left to settle_first_index.
std::int64_t read_index(const LineReader& reader, std::size_t field, std::int64_t extent) {
  const std::string_view what = field == 0 ? "row index" : "column index";
  const std::int64_t index = reader.integer(field, what);
  if (index < 0 || index > extent) reader.fail(out_of_range(what, index, extent));
  return index - 1;
}

/// A value in brackets makes the matrix complex, since ARPACK's banner does not say so.
MatrixEntry read_entry(LineReader& reader, const MatrixMarketHeader& header, bool& any_complex) {
  const std::size_t indices = header.indices_per_entry();
  const bool is_complex = reader.split_pair(indices) || header.is_complex;
  const std::size_t fields = indices + (is_complex ? 2 : 1);
  if (reader.fields().size() != fields) {
    reader.fail("expected " + std::to_string(fields) + (fields > 1 ? " fields (" : " field (") +
                (indices > 0 ? "row, " : "") + (indices > 1 ? "column, " : "") +
                (is_complex ? "real part, imaginary part" : "value") + ") separated by blanks, but found " +
                std::to_string(reader.fields().size()) + ", starting with " + quote(reader.fields()[0]));
  }
  any_complex = any_complex || is_complex;
  return {indices > 0 ? read_index(reader, 0, header.rows) : 0,
          indices > 1 ? read_index(reader, 1, header.columns) : 0,
          {reader.real(indices), is_complex ? reader.real(indices + 1) : 0}};
}

std::vector<FileEntry> read_lines(LineReader& reader, const MatrixMarketHeader& header, bool& any_complex) {
  // SciPy may list the zeros on the diagonal of a skew-symmetric array. Only the number of lines tells.
  const bool may_add_diagonal = header.is_array && header.symmetry == Symmetry::skew_symmetric;
  const std::int64_t most = header.is_counted ? header.entries + (may_add_diagonal ? header.rows : 0)
                                              : std::numeric_limits<std::int64_t>::max();
  std::vector<FileEntry> entries;
  if (reader.bytes_left()) entries.reserve(static_cast<std::size_t>(header.entries));
  while (std::ssize(entries) < most && reader.next_data_line())
    entries.push_back({read_entry(reader, header, any_complex), reader.line()});

  const std::int64_t count = std::ssize(entries);
  if (!header.is_counted && count == 0) reader.fail_at(header.size_line, std::string(coordinate_size_rule));
  if (count < header.entries) {
    reader.fail("the file ends after " + std::to_string(count) + " of " + header.promise() + "; it is truncated");
  }
  if (may_add_diagonal && count != header.entries && count != most) {
    reader.fail("the file has " + std::to_string(count) + " entries, but a skew-symmetric " + header.extents() +
                " array has " + std::to_string(header.entries) + ", or " + std::to_string(most) + " with its diagonal");
  }
  return entries;
}

/// An array file lists column after column: all of each, or from the diagonal down, or from below it.
void place_array(std::vector<FileEntry>& entries, const MatrixMarketHeader& header) {
  const bool skips_diagonal = header.symmetry == Symmetry::skew_symmetric && std::ssize(entries) == header.entries;
  const std::int64_t below = skips_diagonal ? 1 : 0;
  std::int64_t row = below;
  std::int64_t column = 0;
  for (FileEntry& current : entries) {
    current.entry.row = row;
    current.entry.column = column;
    if (++row < header.rows) continue;
    ++column;
    row = header.symmetry == Symmetry::general ? 0 : column + below;
  }
}

/// ARPACK's files may count from 0. That is certain if rows and columns both have that index, and neither has its last.
void settle_first_index(const LineReader& reader, std::vector<FileEntry>& entries, const MatrixMarketHeader& header) {
  const auto in_row = [&](std::int64_t r) {
    return std::ranges::find(entries, r, [](const FileEntry& e) { return e.entry.row; });
  };
  const auto in_column = [&](std::int64_t c) {
    return std::ranges::find(entries, c, [](const FileEntry& e) { return e.entry.column; });
  };
  const auto none = entries.end();
  const auto zero_row = in_row(-1);
  const auto zero_column = in_column(-1);
  if (zero_row == none && zero_column == none) return;
  if (zero_row == none || in_row(header.rows - 1) != none ||
      (!header.is_vector && (zero_column == none || in_column(header.columns - 1) != none))) {
    reader.fail_at(std::min(zero_row, zero_column)->line, zero_row <= zero_column
                                                              ? out_of_range("row index", 0, header.rows)
                                                              : out_of_range("column index", 0, header.columns));
  }
  for (FileEntry& current : entries) {
    ++current.entry.row;
    if (!header.is_vector) ++current.entry.column;
  }
}

}  // namespace

FileEntries read_entries(LineReader& reader, const MatrixMarketHeader& header) {
  FileEntries result{{}, header.is_complex};
  result.entries = read_lines(reader, header, result.is_complex);
  if (header.is_array) {
    place_array(result.entries, header);
  } else {
    settle_first_index(reader, result.entries, header);
  }
  return result;
}

}  // namespace trellis::detail
