#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>
#include <tuple>
#include <utility>

#include <trellis/interop/matrix_market.hpp>

#include "interop/line_reader.hpp"
#include "interop/matrix_market_entries.hpp"
#include "interop/matrix_market_header.hpp"

namespace trellis {
namespace {

using detail::FileEntry;
using detail::LineReader;
using detail::MatrixMarketHeader;
using detail::Symmetry;

MatrixEntry mirror_image(const MatrixEntry& entry, Symmetry symmetry) {
  const std::complex<double> value = symmetry == Symmetry::skew_symmetric ? -entry.value
                                     : symmetry == Symmetry::hermitian    ? std::conj(entry.value)
                                                                          : entry.value;
  return {entry.column, entry.row, value};
}

std::string position_of(const MatrixEntry& entry) {
  return '(' + std::to_string(entry.row + 1) + ", " + std::to_string(entry.column + 1) + ")";
}

void check_diagonal(const LineReader& reader, Symmetry symmetry, const FileEntry& current) {
  // Computed Hermitian matrices often keep a trace of rounding in the imaginary parts of their diagonal.
  constexpr double rounding = 1e-12;
  const MatrixEntry& entry = current.entry;
  if (symmetry == Symmetry::skew_symmetric && entry.value != 0.0) {
    reader.fail_at(current.line, "entry " + position_of(entry) + " is not zero, but the banner says skew-symmetric");
  }
  if (symmetry == Symmetry::hermitian && std::abs(entry.value.imag()) > rounding * std::abs(entry.value.real())) {
    reader.fail_at(current.line, "entry " + position_of(entry) + " is not real, but the banner says Hermitian");
  }
}

void move_to_lower_triangle(const LineReader& reader, std::vector<FileEntry>& entries, Symmetry symmetry) {
  for (FileEntry& current : entries) {
    if (current.entry.row == current.entry.column) check_diagonal(reader, symmetry, current);
    current.was_mirrored = current.entry.row < current.entry.column;
    if (current.was_mirrored) current.entry = mirror_image(current.entry, symmetry);
  }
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

SparseMatrix read_matrix(LineReader& reader, const MatrixMarketHeader& header) {
  auto [entries, is_complex] = detail::read_entries(reader, header);
  if (header.symmetry != Symmetry::general) move_to_lower_triangle(reader, entries, header.symmetry);
  SparseMatrix A{header.rows, header.columns, is_complex, sum_duplicates(reader, std::move(entries))};
  if (header.symmetry != Symmetry::general) add_upper_triangle(A.entries, header.symmetry);
  return A;
}

}  // namespace

MatrixMarketSystem read_matrix_market_system(std::istream& in, const std::string& name, const ReadOptions& options) {
  LineReader reader(in, name);
  const MatrixMarketHeader header = detail::read_header(reader, options);
  const MatrixMarketHeader appended{.is_vector = true,
                                    .is_complex = header.is_complex,
                                    .rows = header.rows,
                                    .columns = 1,
                                    .entries = header.rows,
                                    .size_line = header.size_line};
  MatrixMarketSystem system{read_matrix(reader, header), std::nullopt};
  if (header.has_b) system.b = read_matrix(reader, appended);
  if (header.has_x) read_matrix(reader, appended);
  if (reader.next_data_line()) reader.fail("the file goes on after " + header.promise());
  return system;
}

MatrixMarketSystem read_matrix_market_system(const std::filesystem::path& path, const ReadOptions& options) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError(path.string() + ": cannot be opened: " + std::generic_category().message(errno));
  // libc++ would read it as an empty file.
  if (std::filesystem::is_directory(path)) throw InputError(path.string() + ": cannot be read: it is a directory");
  return read_matrix_market_system(file, path.string(), options);
}

SparseMatrix read_matrix_market(std::istream& in, const std::string& name, const ReadOptions& options) {
  return read_matrix_market_system(in, name, options).A;
}

SparseMatrix read_matrix_market(const std::filesystem::path& path, const ReadOptions& options) {
  return read_matrix_market_system(path, options).A;
}

}  // namespace trellis
