#include "interop/matrix_market_header.hpp"

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "interop/memory.hpp"

namespace trellis::detail {
namespace {

/// An entry is held twice while the file is read, once with its line number.
constexpr double bytes_per_entry = 3 * sizeof(MatrixEntry);
/// What ordering a matrix and solving with it take for each row, however few entries there are.
constexpr double bytes_per_row = 256;

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return result;
}

/// The position among `choices` of a word of the banner.
std::size_t choose(const LineReader& reader, std::size_t field, const std::string& what,
                   std::initializer_list<std::string_view> choices) {
  const auto* const found = std::ranges::find(choices, lower_case(reader.fields()[field]));
  if (found != choices.end()) return static_cast<std::size_t>(found - choices.begin());
  std::string cause = "the banner's " + what + " is " + quote(reader.fields()[field]) + "; it can be";
  for (const std::string_view choice : choices) cause.append(choice == *choices.begin() ? " " : ", ").append(choice);
  reader.fail(cause);
}

void read_banner(LineReader& reader, MatrixMarketHeader& header) {
  const std::string example = "'%%MatrixMarket matrix coordinate real general'";
  if (!reader.next_line()) reader.fail("the file is empty");
  const std::string first = lower_case(reader.fields()[0]);
  if (first.starts_with("\x1F\x8B")) reader.fail("the file is compressed; unpack it with gunzip");
  if (first.starts_with("\xFF\xFE") || first.starts_with("\xFE\xFF")) {
    reader.fail("the file is in UTF-16; save it as UTF-8 or ASCII");
  }
  if (first != "%%matrixmarket" && first != "%matrixmarket") {
    reader.fail("a Matrix Market file starts with a banner such as " + example + ", not with " +
                quote(reader.fields()[0]));
  }
  if (reader.fields().size() != 5) {
    reader.fail("the banner must have five words, as in " + example + ", but " +
                (reader.fields().size() > 5 ? "it goes on with " + quote(reader.fields()[5])
                                            : "it ends with " + quote(reader.fields().back())));
  }
  if (lower_case(reader.fields()[3]) == "pattern") reader.fail("this is a pattern file, which holds no values");

  choose(reader, 1, "object", {"matrix"});
  header.is_array = choose(reader, 2, "format", {"coordinate", "array"}) == 1;
  header.is_complex = choose(reader, 3, "field", {"complex", "real", "double", "integer"}) == 0;
  header.symmetry =
      static_cast<Symmetry>(choose(reader, 4, "symmetry", {"general", "symmetric", "skew-symmetric", "hermitian"}));
}

std::int64_t read_count(const LineReader& reader, std::size_t field, const std::string& what) {
  const std::int64_t count = reader.integer(field, what);
  if (count < 0) reader.fail("the " + what + " is negative: " + std::to_string(count));
  return count;
}

void check_extents(const LineReader& reader, const MatrixMarketHeader& header, const ReadOptions& options) {
  if (header.rows != header.columns && (options.square || header.symmetry != Symmetry::general)) {
    reader.fail("the matrix is " + header.extents() + ", which is not square");
  }
  if (options.rows && header.rows != *options.rows) {
    reader.fail("the file is " + header.extents() + ", but it must have " + std::to_string(*options.rows) + " rows");
  }
}

double array_entries(const MatrixMarketHeader& header) {
  const auto rows = static_cast<double>(header.rows);
  if (header.symmetry == Symmetry::general) return rows * static_cast<double>(header.columns);
  return rows * (header.symmetry == Symmetry::skew_symmetric ? rows - 1 : rows + 1) / 2;
}

void check_room(const LineReader& reader, const MatrixMarketHeader& header, double entries) {
  const std::string promise = "the size line promises a " + header.extents() + " matrix" +
                              (header.is_array ? "" : " with " + std::to_string(header.entries) + " entries");
  // A field takes at least a digit and a separator, which the last one may lack.
  const double least_bytes = entries * 2 * static_cast<double>(header.fields_per_entry()) - 1;
  if (const auto left = reader.bytes_left(); left && least_bytes > static_cast<double>(*left)) {
    reader.fail(promise + ", but only " + std::to_string(*left) + " bytes follow; the file is truncated");
  }
  const double expanded = header.symmetry == Symmetry::general ? entries : 2 * entries;
  const auto longer_side = static_cast<double>(std::max(header.rows, header.columns));
  if (const auto shortfall = memory_shortfall(expanded * bytes_per_entry + longer_side * bytes_per_row)) {
    reader.fail(promise + ", which needs " + *shortfall);
  }
}

}  // namespace

MatrixMarketHeader read_header(LineReader& reader, const ReadOptions& options) {
  MatrixMarketHeader header;
  read_banner(reader, header);

  if (!reader.next_data_line()) reader.fail("the file ends before its size line; it is truncated");
  if (reader.fields().size() != (header.is_array ? 2U : 3U)) {
    reader.fail(header.is_array
                    ? "the size line of an array file must have two numbers: rows and columns"
                    : "the size line of a coordinate file must have three numbers: rows, columns and entries");
  }
  header.size_line = reader.line();
  header.rows = read_count(reader, 0, "number of rows");
  header.columns = read_count(reader, 1, "number of columns");
  if (!header.is_array) header.entries = read_count(reader, 2, "number of entries");
  check_extents(reader, header, options);

  const double entries = header.is_array ? array_entries(header) : static_cast<double>(header.entries);
  check_room(reader, header, entries);
  header.entries = static_cast<std::int64_t>(entries);
  return header;
}

}  // namespace trellis::detail
