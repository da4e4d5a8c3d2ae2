// libFuzzer's entry point for the Matrix Market reader; `.ci/full fuzz` builds and runs it. What it finds becomes a
// case in unit_tests/interop/matrix_market_test.cpp.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <set>
#include <sstream>
#include <string>

#include <trellis/interop/matrix_market.hpp>
#include <trellis/interop/ordering.hpp>

namespace trellis::fuzz {
namespace {

void expect(bool holds, const char* claim) {
  if (holds) return;
  std::fprintf(stderr, "It is not so that %s\n", claim);
  std::abort();
}

std::optional<SparseMatrix> read_or_refuse(const std::string& text) {
  std::istringstream in(text);
  try {
    return read_matrix_market(in, "in.mtx");
  } catch (const InputError& error) {
    const std::string message = error.what();
    expect(message.starts_with("in.mtx, line "), "a message names the file and the line");
    expect(message.size() < 400 && std::ranges::all_of(message, [](char c) { return c >= ' ' && c <= '~'; }),
           "a message is one short line of plain text");
    return std::nullopt;
  }
}

bool same_value(std::complex<double> a, std::complex<double> b) {
  const auto same = [](double x, double y) { return x == y || (std::isnan(x) && std::isnan(y)); };
  return same(a.real(), b.real()) && same(a.imag(), b.imag());
}

bool same_matrix(const SparseMatrix& A, const SparseMatrix& B) {
  return A.rows == B.rows && A.columns == B.columns && A.is_complex == B.is_complex &&
         std::ranges::equal(to_dense(A).values, to_dense(B).values, same_value);
}

void check_entries(const SparseMatrix& A) {
  std::set<std::pair<std::int64_t, std::int64_t>> seen;
  for (const MatrixEntry& entry : A.entries) {
    expect(entry.row >= 0 && entry.row < A.rows && entry.column >= 0 && entry.column < A.columns,
           "entries lie within the extents");
    expect(seen.emplace(entry.row, entry.column).second, "a position has one entry");
    expect(A.is_complex || entry.value.imag() == 0, "a real matrix has no imaginary parts");
  }
}

/// With other line ends, blanks and letter case.
std::string retyped(const std::string& text) {
  std::string result;
  for (const char c : text) {
    if (c == '\n') {
      result += " \r\n\r\n";
    } else if (c == ' ') {
      result += "\t ";
    } else {
      result += c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
    }
  }
  return result;
}

void check_file(const std::string& text) {
  const std::optional<SparseMatrix> A = read_or_refuse(text);
  if (!A) return;
  check_entries(*A);
  constexpr std::int64_t small = 40;
  if (A->rows > small || A->columns > small) return;

  const std::optional<SparseMatrix> again = read_or_refuse(retyped(text));
  expect(again && same_matrix(*A, *again), "the way a file is typed does not matter");

  std::ostringstream out;
  write_matrix_market(out, to_dense(*A));
  const std::optional<SparseMatrix> back = read_or_refuse(out.str());
  expect(back && same_matrix(*A, *back), "a written file reads back");

  // This throws unless the level sets make the matrix block tridiagonal.
  if (A->rows == A->columns) detail::place_unknowns(*A, order_by_level_sets(*A), sizeof(double), true);
}

}  // namespace
}  // namespace trellis::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  trellis::fuzz::check_file(std::string(data, data + size));
  return 0;
}
