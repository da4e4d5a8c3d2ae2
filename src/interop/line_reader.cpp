#include "interop/line_reader.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <istream>
#include <locale>
#include <sstream>
#include <utility>

#include <trellis/interop/host_matrix.hpp>

#ifdef TRELLIS_USE_FAST_FLOAT
#include <fast_float/fast_float.h>
#endif

namespace trellis::detail {
namespace {

/// Far beyond any comment, and small enough that a binary file without line ends is refused at once.
constexpr std::size_t longest_line = std::size_t{1} << 24;

bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\f' || c == '\v'; }

auto parse_start(const char* first, const char* last, std::int64_t& value) {
  return std::from_chars(first, last, value);
}

auto parse_start(const char* first, const char* last, double& value) {
#ifdef TRELLIS_USE_FAST_FLOAT
  auto result = fast_float::from_chars(first, last, value);
  // Version 3 takes a number that overflows for infinity.
  if (std::isinf(value) && std::find_if(first, last, [](char c) { return c >= '1' && c <= '9'; }) != last) {
    result.ec = std::errc::result_out_of_range;
  }
  return result;
#else
  return std::from_chars(first, last, value);
#endif
}

/// As std::from_chars, but for the whole text and with an optional '+'.
template <class Value>
std::errc parse_whole(std::string_view text, Value& value) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const char* const last = std::to_address(text.end());
  const auto [end, error] = parse_start(std::to_address(text.begin()), last, value);
  return end == last ? error : std::errc::invalid_argument;
}

/// Fortran writes exponents with a D, and drops the letter before three digits, as in 0.25-100.
std::string without_fortran_exponent(std::string text) {
  std::ranges::replace_if(text, [](char c) { return c == 'd' || c == 'D' || c == 'E'; }, 'e');
  const std::size_t sign = text.find_last_of("+-");
  const bool lacks_letter = text.find('e') == std::string::npos && sign != std::string::npos && text.find('.') < sign;
  if (lacks_letter && sign + 4 == text.size()) text.insert(sign, 1, 'e');
  return text;
}

}  // namespace

std::string quote(std::string_view text) {
  constexpr std::size_t longest = 40;
  constexpr std::string_view hex = "0123456789abcdef";
  std::string result = "'";
  for (const char c : text.substr(0, longest)) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte >= ' ' && byte <= '~') {
      result += c;
    } else {
      result += {'\\', 'x', hex[byte / 16U], hex[byte % 16U]};
    }
  }
  return result + (text.size() > longest ? "...'" : "'");
}

LineReader::LineReader(std::istream& in, std::string name) : source_(in.rdbuf()), name_(std::move(name)) {
  if (!in) throw InputError(name_ + ": cannot be read");
}

bool LineReader::read_line() {
  constexpr int end = std::char_traits<char>::eof();
  text_.clear();
  try {
    if (source_->sgetc() == end) return false;
    ++line_;
    int c = source_->sbumpc();
    for (; c != end && c != '\n' && c != '\r'; c = source_->sbumpc()) {
      if (text_.size() == longest_line) fail("the line does not end; this is not a text file");
      text_ += static_cast<char>(c);
    }
    if (c == '\r' && source_->sgetc() == '\n') source_->sbumpc();
  } catch (const std::ios_base::failure& error) {
    fail("cannot be read: " + error.code().message());
  }
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (line_ == 1 && text_.starts_with(byte_order_mark)) text_.erase(0, byte_order_mark.size());
  constexpr std::string_view no_break_space = "\xC2\xA0";
  for (std::size_t at = 0; (at = text_.find(no_break_space, at)) != std::string::npos;) text_.replace(at, 2, "  ");
  return true;
}

void LineReader::split(std::string_view text) {
  for (auto first = std::ranges::find_if_not(text, is_blank); first != text.end();) {
    const auto last = std::find_if(first, text.end(), is_blank);
    fields_.emplace_back(first, last);
    first = std::find_if_not(last, text.end(), is_blank);
  }
}

bool LineReader::next_line() {
  fields_.clear();
  while (fields_.empty() && read_line()) split(text_);
  return !fields_.empty();
}

bool LineReader::next_data_line() {
  fields_.clear();
  while (fields_.empty() && read_line()) split(std::string_view(text_).substr(0, text_.find('%')));
  return !fields_.empty();
}

bool LineReader::split_pair(std::size_t field) {
  if (field >= fields_.size() || !fields_[field].starts_with('(') || !fields_.back().ends_with(')')) return false;
  const std::string_view inside(&fields_[field].front() + 1, &fields_.back().back());
  const std::size_t comma = inside.find(',');
  if (comma == std::string_view::npos) return false;
  fields_.resize(field);
  split(inside.substr(0, comma));
  if (fields_.size() != field + 1) fail(quote(inside) + ", in brackets, is not a pair of numbers");
  split(inside.substr(comma + 1));
  return true;
}

std::int64_t LineReader::integer(std::size_t field, std::string_view what) const {
  std::int64_t value = 0;
  const std::errc error = parse_whole(fields_[field], value);
  if (error == std::errc()) return value;
  fail("the " + std::string(what) + " " + quote(fields_[field]) +
       (error == std::errc::result_out_of_range ? " is out of range" : " is not a whole number"));
}

double LineReader::real(std::size_t field) const {
  double value = 0;
  if (parse_whole(fields_[field], value) == std::errc()) return value;

  const std::string text = without_fortran_exponent(std::string(fields_[field]));
  const std::errc error = parse_whole(text, value);
  if (error == std::errc()) return value;
  if (error != std::errc::result_out_of_range) {
    const bool has_comma = text.find(',') != std::string::npos;
    fail("the value " + quote(fields_[field]) + " is not a number" +
         (has_comma ? "; numbers take a decimal point and no commas" : ""));
  }
  // from_chars does not say whether the number is too large or too small, and GCC 11's gives up on subnormals too.
  std::istringstream stream(text);
  stream.imbue(std::locale::classic());
  stream >> value;
  if (std::abs(value) < 1) return value;
  fail("the value " + quote(fields_[field]) + " is out of the range of double precision");
}

std::optional<std::int64_t> LineReader::bytes_left() const {
  const std::streamoff here = source_->pubseekoff(0, std::ios::cur, std::ios::in);
  if (here < 0) return std::nullopt;
  const std::streamoff end = source_->pubseekoff(0, std::ios::end, std::ios::in);
  source_->pubseekpos(here, std::ios::in);
  if (end < here) return std::nullopt;
  return end - here;
}

void LineReader::fail_at(std::int64_t line, const std::string& cause) const {
  throw InputError(name_ + ", line " + std::to_string(std::max<std::int64_t>(line, 1)) + ": " + cause);
}

}  // namespace trellis::detail
