#pragma once

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace trellis::detail {

/// Splits text into lines and fields, and turns fields into numbers. Lines end in LF, CRLF or CR; fields are separated
/// by blanks, tabs or no-break spaces; a UTF-8 byte-order mark is skipped. Every failure is an InputError that names
/// file and line.
class LineReader {
 public:
  LineReader(std::istream& in, std::string name);

  /// Moves to the next line that is not blank, and returns false if there is none.
  bool next_line();
  /// The same, with everything from a '%' on left out.
  bool next_data_line();

  std::int64_t line() const { return line_; }
  std::string_view text() const { return text_; }
  const std::vector<std::string_view>& fields() const { return fields_; }

  /// If the line ends in "(a, b)" from this field on, as C++ prints a complex number, makes a and b its last fields.
  bool split_pair(std::size_t field);

  /// `what` names the field in a message.
  std::int64_t integer(std::size_t field, std::string_view what) const;
  /// Also takes a leading '+', and Fortran's exponents as in 1.0D+00 and 1.0-100.
  double real(std::size_t field) const;

  /// Unknown for a pipe.
  std::optional<std::int64_t> bytes_left() const;

  [[noreturn]] void fail(const std::string& cause) const { fail_at(line_, cause); }
  [[noreturn]] void fail_at(std::int64_t line, const std::string& cause) const;

 private:
  bool read_line();
  /// Appends to the fields.
  void split(std::string_view text);

  std::streambuf* source_;
  std::string name_;
  std::int64_t line_ = 0;
  std::string text_;
  std::vector<std::string_view> fields_;
};

/// In quotes, shortened, and with unprintable bytes escaped.
std::string quote(std::string_view text);

}  // namespace trellis::detail
