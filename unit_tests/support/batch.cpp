#include "support/batch.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

namespace trellis::test {
namespace {

double to_single(double a) {
  // GCC 12's vectorizer drops a pair of conversions to float and back unless the value passes through memory.
  const volatile auto single = static_cast<float>(a);
  return single;
}

}  // namespace

Number Scalar::round(Number a) const {
  const double imaginary = is_complex ? a.imag() : 0;
  return is_single ? Number(to_single(a.real()), to_single(imaginary)) : Number(a.real(), imaginary);
}

std::ostream& operator<<(std::ostream& out, Scalar scalar) {
  return out << (scalar.is_complex ? "complex_" : "") << (scalar.is_single ? "float" : "double");
}

System::System(Sizes sizes, Boundary boundary) : sizes_(std::move(sizes)), boundary_(boundary) {
  const bool periodic = boundary == Boundary::periodic;
  rows_.reserve(std::accumulate(sizes_.begin(), sizes_.end(), 0));
  std::int64_t stored = 0;
  for (std::size_t i = 0; i < sizes_.size(); ++i) {
    const int first = unknowns() - (i > 0 ? sizes_[i - 1] : periodic ? sizes_.back() : 0);
    const int end = unknowns() + sizes_[i] + (i + 1 < sizes_.size() ? sizes_[i + 1] : periodic ? sizes_[0] : 0);
    for (int r = 0; r < sizes_[i]; ++r) {
      rows_.push_back({stored - first, first, end});
      stored += end - first;
    }
  }
  values_.resize(stored);
}

System::System(Sizes sizes, std::initializer_list<std::initializer_list<double>> rows) : System(std::move(sizes)) {
  for_each([&](int r, int c, Number& a) { a = std::data(std::data(rows)[r])[c]; });
}

int System::first_coupled_row() const {
  int r = 0;
  while (r < unknowns() && end_column(r) == r + 1) ++r;
  return r;
}

std::int64_t count_unknowns(const Batch& batch) {
  std::int64_t count = 0;
  for (const System& system : batch) count += system.unknowns();
  return count;
}

std::vector<Sizes> sizes_of(const Batch& batch) {
  std::vector<Sizes> sizes;
  sizes.reserve(batch.size());
  for (const System& system : batch) sizes.push_back(system.sizes());
  return sizes;
}

Boundary boundary_of(const Batch& batch) { return batch.empty() ? Boundary::open : batch[0].boundary(); }

Vectors Vectors::column(std::int64_t c) const {
  Vectors result(rows, 1);
  std::copy_n(values.begin() + c * rows, rows, result.values.begin());
  return result;
}

Vectors Vectors::with_rows(std::int64_t num_rows) const {
  Vectors result(num_rows, columns, 1);
  for (std::int64_t c = 0; c < columns; ++c) {
    std::copy_n(values.begin() + c * rows, std::min(rows, num_rows), result.values.begin() + c * num_rows);
  }
  return result;
}

Vectors repeated(const std::vector<double>& values, int times) {
  Vectors result(std::ssize(values) * times, 1);
  for (std::int64_t r = 0; r < result.rows; ++r) result(r, 0) = values[r % std::ssize(values)];
  return result;
}

bool same_bits(std::span<const Number> a, std::span<const Number> b) {
  const auto bytes = std::as_bytes(a);
  return a.size() == b.size() && (a.empty() || std::memcmp(bytes.data(), std::as_bytes(b).data(), bytes.size()) == 0);
}

}  // namespace trellis::test
