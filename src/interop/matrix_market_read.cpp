#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>
#include <tuple>
#include <utility>

#include <trellis/interop/matrix_market.hpp>

#include "interop/line_reader.hpp"
#include "interop/matrix_market_header.hpp"

namespace trellis {
namespace {

using detail::LineReader;
using detail::MatrixMarketHeader;
using detail::Symmetry;

/// An entry and where it came from. Unless the file is general, it lies in the lower triangle.
struct FileEntry {
  MatrixEntry entry;
  std::int64_t line = 0;
  bool was_mirrored = false;
};

MatrixEntry mirror_image(const MatrixEntry& entry, Symmetry symmetry) {
  const std::complex<double> value = symmetry == Symmetry::skew_symmetric ? -entry.value
                                     : symmetry == Symmetry::hermitian    ? std::conj(entry.value)
                                                                          : entry.value;
  return {entry.column, entry.row, value};
}

std::string position_of(const MatrixEntry& entry) {
  return '(' + std::to_string(entry.row + 1) + ", " + std::to_string(entry.column + 1) + ")";
}

std::int64_t read_index(const LineReader& reader, std::size_t field, std::int64_t extent) {
  const std::string_view what = field == 0 ? "row index" : "column index";
  const std::int64_t index = reader.integer(field, what);
  if (index < 1 || index > extent) {
    reader.fail("the " + std::string(what) + " " + std::to_string(index) + " is out of range; indices run from 1 to " +
                std::to_string(extent));
  }
  return index - 1;
}

std::complex<double> read_value(const LineReader& reader, const MatrixMarketHeader& header) {
  const std::size_t field = header.is_array ? 0 : 2;
  return {reader.real(field), header.is_complex ? reader.real(field + 1) : 0};
}

void move_to_entry(LineReader& reader, const MatrixMarketHeader& header, std::int64_t entries_read) {
  if (!reader.next_data_line()) {
    reader.fail("the file ends after " + std::to_string(entries_read) + " of the " + std::to_string(header.entries) +
                " entries that line " + std::to_string(header.size_line) + " promises; it is truncated");
  }
  if (reader.fields().size() != header.fields_per_entry()) {
    reader.fail("expected " + std::to_string(header.fields_per_entry()) + " field" +
                (header.fields_per_entry() > 1 ? "s (" : " (") + (header.is_array ? "" : "row, column, ") +
                (header.is_complex ? "real part, imaginary part" : "value") + ") separated by blanks, but found " +
                std::to_string(reader.fields().size()) + ", starting with " + detail::quote(reader.fields()[0]));
  }
}

void check_diagonal(const LineReader& reader, Symmetry symmetry, const MatrixEntry& entry) {
  // Computed Hermitian matrices often keep a trace of rounding in the imaginary parts of their diagonal.
  constexpr double rounding = 1e-12;
  if (symmetry == Symmetry::skew_symmetric && entry.value != 0.0) {
    reader.fail("entry " + position_of(entry) + " is not zero, but the banner says skew-symmetric");
  }
  if (symmetry == Symmetry::hermitian && std::abs(entry.value.imag()) > rounding * std::abs(entry.value.real())) {
    reader.fail("entry " + position_of(entry) + " is not real, but the banner says Hermitian");
  }
}

/// An array file lists each column from this row down.
std::int64_t first_listed_row(Symmetry symmetry, std::int64_t column) {
  if (symmetry == Symmetry::general) return 0;
  return symmetry == Symmetry::skew_symmetric ? column + 1 : column;
}

std::vector<FileEntry> read_entries(LineReader& reader, const MatrixMarketHeader& header) {
  std::vector<FileEntry> entries;
  if (reader.bytes_left()) entries.reserve(static_cast<std::size_t>(header.entries));
  MatrixEntry entry{first_listed_row(header.symmetry, 0) - 1, 0, {}};
  for (std::int64_t k = 0; k < header.entries; ++k) {
    move_to_entry(reader, header, k);
    if (!header.is_array) {
      entry.row = read_index(reader, 0, header.rows);
      entry.column = read_index(reader, 1, header.columns);
    } else if (++entry.row == header.rows) {
      entry.row = first_listed_row(header.symmetry, ++entry.column);
    }
    entry.value = read_value(reader, header);
    if (entry.row == entry.column) check_diagonal(reader, header.symmetry, entry);
    const bool mirror = header.symmetry != Symmetry::general && entry.row < entry.column;
    entries.push_back({mirror ? mirror_image(entry, header.symmetry) : entry, reader.line(), mirror});
  }
  if (reader.next_data_line()) {
    reader.fail("the file goes on after the " + std::to_string(header.entries) + " entries that line " +
                std::to_string(header.size_line) + " promises");
  }
  return entries;
}

/// Sums in the order of the file, and leaves the result sorted by column and row.
std::vector<MatrixEntry> sum_duplicates(const LineReader& reader, std::vector<FileEntry> entries) {
  const auto position = [](const FileEntry& e) { return std::pair(e.entry.column, e.entry.row); };
  std::ranges::sort(entries, {}, [](const FileEntry& e) { return std::tuple(e.entry.column, e.entry.row, e.line); });

  std::vector<MatrixEntry> sums;
  sums.reserve(entries.size());
  const FileEntry* previous = nullptr;
  for (const FileEntry& current : entries) {
    if (previous == nullptr || position(*previous) != position(current)) {
      sums.push_back(current.entry);
    } else if (previous->was_mirrored == current.was_mirrored || previous->entry.value == 0.0 ||
               current.entry.value == 0.0) {
      sums.back().value += current.entry.value;
      if (current.entry.value == 0.0) continue;
    } else {
      // Summing would double a matrix that was written in full under a symmetric banner.
      reader.fail_at(current.line, "entry " + position_of(current.entry) + " and its mirror image are both stored, " +
                                       "here and on line " + std::to_string(previous->line) +
                                       "; store one triangle, or say 'general' in the banner");
    }
    previous = &current;
  }
  return sums;
}

void add_upper_triangle(std::vector<MatrixEntry>& entries, Symmetry symmetry) {
  const std::size_t stored = entries.size();
  entries.reserve(2 * stored);
  for (std::size_t k = 0; k < stored; ++k) {
    if (entries[k].row != entries[k].column) entries.push_back(mirror_image(entries[k], symmetry));
  }
}

}  // namespace

SparseMatrix read_matrix_market(std::istream& in, const std::string& name, const ReadOptions& options) {
  LineReader reader(in, name);
  const MatrixMarketHeader header = detail::read_header(reader, options);
  SparseMatrix A{header.rows, header.columns, header.is_complex, sum_duplicates(reader, read_entries(reader, header))};
  if (header.symmetry != Symmetry::general) add_upper_triangle(A.entries, header.symmetry);
  return A;
}

SparseMatrix read_matrix_market(const std::filesystem::path& path, const ReadOptions& options) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError(path.string() + ": cannot be opened: " + std::generic_category().message(errno));
  return read_matrix_market(file, path.string(), options);
}

}  // namespace trellis
