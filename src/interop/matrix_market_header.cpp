#include "interop/matrix_market_header.hpp"

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "interop/memory.hpp"
#include "interop/other_formats.hpp"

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

/// The fields that "%%MatrixMarket" takes up, with any blanks in it.
std::size_t read_tag(LineReader& reader) {
  if (!reader.next_line()) reader.fail("the file is empty");
  std::string tag;
  for (std::size_t field = 0; field < reader.fields().size(); ++field) {
    tag += lower_case(reader.fields()[field]);
    if (tag == "%%matrixmarket" || tag == "%matrixmarket") return field + 1;
  }
  const std::int64_t line = reader.line();
  reader.fail_at(line, describe_other_format(reader));
}

void read_banner(LineReader& reader, MatrixMarketHeader& header) {
  const std::size_t first = read_tag(reader);
  const std::vector<std::string_view>& words = reader.fields();
  if (words.size() != first + 4) {
    reader.fail("the banner must have five words, as in " + std::string(example_banner) + ", but " +
                (words.size() > first + 4 ? "it goes on with " + quote(words[first + 4])
                                          : "it ends with " + quote(words.back())));
  }
  if (lower_case(words[first + 2]) == "pattern") reader.fail("this is a pattern file, which holds no values");

  header.is_vector = choose(reader, first, "object", {"matrix", "vector"}) == 1;
  header.is_array = choose(reader, first + 1, "format", {"coordinate", "array"}) == 1;
  header.is_complex =
      choose(reader, first + 2, "field", {"complex", "real", "double", "integer", "unsigned-integer"}) == 0;
  header.symmetry = static_cast<Symmetry>(
      choose(reader, first + 3, "symmetry", {"general", "symmetric", "skew-symmetric", "hermitian"}));
  // SciPy writes this where a value and its mirror image add up to 2^8, 2^16, 2^32 or 2^64, and does not say which.
  if (header.symmetry == Symmetry::skew_symmetric && lower_case(words[first + 2]) == "unsigned-integer") {
    reader.fail("unsigned integers cannot be skew-symmetric; save the matrix as general, or with a signed type");
  }
}

std::int64_t read_count(const LineReader& reader, std::size_t field, const std::string& what) {
  const std::int64_t count = reader.integer(field, what);
  if (count < 0) reader.fail("the " + what + " is negative: " + std::to_string(count));
  return count;
}

void read_vector_size(const LineReader& reader, MatrixMarketHeader& header) {
  header.columns = 1;
  // Lis gives the length alone, and lists every entry.
  header.entries = reader.fields().size() == 2 ? read_count(reader, 1, "number of entries") : header.rows;
}

void read_matrix_size(const LineReader& reader, MatrixMarketHeader& header) {
  const std::size_t numbers = reader.fields().size();
  if (header.is_array && numbers != 2) {
    reader.fail("the size line of an array file must have two numbers: rows and columns");
  }
  const auto is_flag = [&](std::size_t field) {
    return reader.fields()[field] == "0" || reader.fields()[field] == "1";
  };
  if ((numbers == 5 || numbers == 6) && is_flag(3) && is_flag(4)) {
    if (numbers == 6) reader.fail("the entries are in Lis's binary format; have Lis write them with LIS_FMT_MM");
    header.has_b = reader.fields()[3] == "1";
    header.has_x = reader.fields()[4] == "1";
  } else if (numbers != 2 && numbers != 3) {
    reader.fail(std::string(coordinate_size_rule));
  }
  header.columns = read_count(reader, 1, "number of columns");
  header.is_counted = header.is_array || numbers > 2;
  header.entries = numbers > 2 ? read_count(reader, 2, "number of entries") : 0;
}

void check_extents(const LineReader& reader, const MatrixMarketHeader& header, const ReadOptions& options) {
  if (header.rows != header.columns && (options.square || header.symmetry != Symmetry::general)) {
    reader.fail("the matrix is " + header.extents() + ", which is not square");
  }
  if (options.rows && header.rows != *options.rows) {
    reader.fail("the file is " + header.extents() + ", but it must have " + std::to_string(*options.rows) + " rows" +
                (header.columns == *options.rows ? "; save its transpose" : ""));
  }
}

double array_entries(const MatrixMarketHeader& header) {
  const auto rows = static_cast<double>(header.rows);
  if (header.symmetry == Symmetry::general) return rows * static_cast<double>(header.columns);
  return rows * (header.symmetry == Symmetry::skew_symmetric ? rows - 1 : rows + 1) / 2;
}

void check_room(const LineReader& reader, const MatrixMarketHeader& header, double entries) {
  const std::string promise =
      "the size line promises a " + header.extents() + " matrix" +
      (header.is_array || !header.is_counted ? "" : " with " + std::to_string(header.entries) + " entries");
  // A field takes at least a digit and a separator, which the last one may lack.
  const double least_bytes =
      entries * 2 * static_cast<double>(header.indices_per_entry() + (header.is_complex ? 2 : 1)) - 1;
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
  header.size_line = reader.line();
  header.rows = read_count(reader, 0, "number of rows");
  // A vector may also be laid out as a matrix.
  if (reader.fields().size() > (header.is_array ? 1U : 2U)) header.is_vector = false;
  (header.is_vector ? read_vector_size : read_matrix_size)(reader, header);
  check_extents(reader, header, options);

  const double entries = header.is_array ? array_entries(header) : static_cast<double>(header.entries);
  check_room(reader, header, entries);
  header.entries = static_cast<std::int64_t>(entries);
  return header;
}

}  // namespace trellis::detail
