#include "support/generators.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace trellis::test {

std::ostream& operator<<(std::ostream& out, Kind kind) {
  constexpr std::array names{"dominant", "random", "tiny first entry", "zero first entry", "stiff rates"};
  return out << names.at(static_cast<std::size_t>(kind));
}

double Generator::uniform(double low, double high) {
  return low + (high - low) * static_cast<double>(engine_() >> 11) * 0x1p-53;
}

int Generator::integer(int low, int high) { return low + static_cast<int>(engine_() % (high - low + 1)); }

std::vector<Sizes> Generator::ragged_sizes(int systems, int longest, int smallest, int largest) {
  std::vector<Sizes> result(systems);
  for (Sizes& sizes : result) {
    sizes.resize(integer(1, longest));
    for (int& n : sizes) n = integer(smallest, largest);
  }
  return result;
}

std::vector<Sizes> Generator::lines(int systems, int longest, int n) {
  std::vector<Sizes> result(systems);
  for (Sizes& sizes : result) sizes.assign(integer(0, longest), n);
  return result;
}

System Generator::rate_matrix(const Sizes& sizes) {
  // The fastest rate leaves the identity well above rounding level, so that the columns stay dominant.
  const double fastest = scalar_.is_single ? 3 : 9;
  System A(sizes);
  A.for_each([&](int r, int c, Number& a) {
    // However many levels there are, few rates of each are fast, so that some levels are nearly isolated.
    const double exponent = fastest - uniform(0, fastest * (A.end_column(r) - A.first_column(r)));
    if (r != c) a = scalar_.round(-std::pow(10.0, std::max(exponent, -12.0)));
  });
  for (int c = 0; c < A.unknowns(); ++c) {
    Number diagonal = 1;
    for (int r = A.first_column(c); r < A.end_column(c); ++r) diagonal -= A(r, c);
    A(c, c) = scalar_.round(diagonal);
  }
  return A;
}

System Generator::system(Kind kind, const Sizes& sizes, Boundary boundary) {
  if (kind == Kind::stiff_rates) return rate_matrix(sizes);
  System A(sizes, boundary);
  if (A.unknowns() == 0) return A;

  for (Number& a : A.values()) a = Number{uniform(-1, 1), scalar_.is_complex ? uniform(-1, 1) : 0};
  if (kind == Kind::dominant) {
    const double shift = (3 * std::ranges::max(sizes) + 1) * (scalar_.is_complex ? 2 : 1);
    for (int r = 0; r < A.unknowns(); ++r) A(r, r) += integer(0, 1) == 0 ? shift : -shift;
  }
  if (kind == Kind::tiny_first_entry) A(0, 0) *= scalar_.is_single ? 1e-5 : 1e-8;
  if (const int r = A.first_coupled_row(); kind == Kind::zero_first_entry && r < A.unknowns()) A(r, r) = 0;
  for (Number& a : A.values()) a = scalar_.round(a);
  return A;
}

Batch Generator::batch(Kind kind, const std::vector<Sizes>& sizes, Boundary boundary) {
  Batch result;
  result.reserve(sizes.size());
  for (const Sizes& one : sizes) result.push_back(system(kind, one, boundary));
  return result;
}

Vectors Generator::vectors(std::int64_t rows, std::int64_t columns) {
  Vectors result(rows, columns);
  for (Number& value : result.values) {
    const double magnitude = uniform(0.5, 1);
    const double phase = uniform(-std::numbers::pi, std::numbers::pi);
    value = scalar_.round(scalar_.is_complex ? std::polar(magnitude, phase) : Number(std::copysign(magnitude, phase)));
  }
  return result;
}

std::vector<double> Generator::scales(std::int64_t count, double decades) {
  std::vector<double> result(count);
  for (double& factor : result) factor = std::pow(10.0, uniform(-decades / 2, decades / 2));
  return result;
}

std::vector<Sizes> uniform_sizes(int systems, int rows, int n) {
  std::vector<Sizes> sizes(systems, Sizes(rows, n));
  return sizes;
}

System model_system(int n, int rows) {
  System A(Sizes(rows, n));
  A.for_each([&](int r, int c, Number& a) {
    if (r == c) a = 4;
    if (std::abs(r - c) == n) a = -1;
  });
  return A;
}

System embedded(Scalar scalar, const System& core, const Sizes& sizes, int first) {
  const auto in_core = [&](int k) { return k >= first && k < first + core.unknowns(); };
  System A(sizes);
  A.for_each([&](int r, int c, Number& a) {
    a = in_core(r) && in_core(c) ? scalar.round(core(r - first, c - first)) : Number(r == c ? 1 : 0);
  });
  return A;
}

void scale(Scalar scalar, Batch& batch, const std::vector<double>& rows, const std::vector<double>& columns) {
  std::int64_t first = 0;
  for (System& A : batch) {
    A.for_each(
        [&](int r, int c, Number& a) { a = scalar.round(a * (rows[first + r] * columns[first + A.wrapped(c)])); });
    first += A.unknowns();
  }
}

}  // namespace trellis::test
