#pragma once

// Random batches for the emulated GPU.

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

#include "instance.hpp"
#include "methods/direct/direct.hpp"
#include "methods/fused/on_device.hpp"
#include "operations/multiply.hpp"

namespace trellis::test {

using namespace detail;
using Sizes = std::vector<std::vector<int>>;

inline Offsets offsets(const std::vector<std::int64_t>& table) {
  const std::int64_t step = table.size() > 1 ? table[1] : 0;
  for (std::size_t i = 0; i < table.size(); ++i) {
    if (table[i] != static_cast<std::int64_t>(i) * step) return {table.data(), 0};
  }
  return {nullptr, step};
}

/// In natural order. If `fused`, by a fused kernel where the batch has one.
template <class T>
Report solve_emulated(const MatrixAccess<T>& A, const VectorAccess<const T>& b, const VectorAccess<T>& x, bool fused,
                      Pivoting pivoting = Pivoting::when_needed, int multiprocessors = 1) {
  const EmulatedGpu on(multiprocessors);
  const Geometries geometries{A.geometry, A.geometry};
  const FactorOptions options{.pivoting = pivoting, .partitioning = Partitioning::never};
  const auto report = fused ? solve_fused_on_device<T>(on, geometries, A, "A", {false, b, x}, options) : std::nullopt;
  return report ? *report : Direct<T>(on, geometries, nullptr, pivoting).solve_once(on, A, "A", b, x).report;
}

/// Random blocks, with `shift(s)` added to the diagonal of system s.
template <class T>
struct Problem {
  std::mt19937 random{7};
  std::vector<std::int64_t> rows{0}, couplings{0}, unknowns{0}, diagonal_offsets{0}, coupling_offsets{0};
  std::vector<T> lower, diagonal, upper;
  MatrixAccess<T> A;
  int largest_size = 0;
  int multiprocessors = 1;
  bool in_place = true;

  Problem(const Sizes& sizes, const std::function<bool(std::int64_t)>& dominant) {
    for (const std::vector<int>& system : sizes) {
      for (std::size_t i = 0; i < system.size(); ++i) {
        largest_size = std::max(largest_size, system[i]);
        unknowns.push_back(unknowns.back() + system[i]);
        diagonal_offsets.push_back(diagonal_offsets.back() + std::int64_t{system[i]} * system[i]);
        if (i > 0) coupling_offsets.push_back(coupling_offsets.back() + std::int64_t{system[i]} * system[i - 1]);
      }
      rows.push_back(std::ssize(unknowns) - 1);
      couplings.push_back(std::ssize(coupling_offsets) - 1);
    }
    lower = draw(coupling_offsets.back());
    upper = draw(coupling_offsets.back());
    diagonal = draw(diagonal_offsets.back());
    A = {{std::ssize(sizes), offsets(rows), offsets(unknowns)},
         {lower.data(), offsets(couplings), offsets(coupling_offsets)},
         {diagonal.data(), offsets(rows), offsets(diagonal_offsets)},
         {upper.data(), offsets(couplings), offsets(coupling_offsets)}};
    for (std::int64_t s = 0; s < A.geometry.num_systems; ++s) {
      for (std::int64_t i = 0; dominant(s) && i < A.geometry.rows(s); ++i) {
        for (int r = 0; r < A.geometry.size(s, i); ++r) entry(s, i, i, r, r) = from_real<T>(6 * largest_size + 1);
      }
    }
  }

  T& entry(std::int64_t s, std::int64_t i, std::int64_t j, int r, int c) {
    return const_cast<T&>(A.block(s, i, j)(r, c));
  }

  std::vector<T> draw(std::int64_t count) {
    std::uniform_real_distribution<RealOf<T>> uniform(-1, 1);
    std::vector<T> values(count);
    for (T& value : values) {
      value = from_real<T>(uniform(random));
      if constexpr (is_complex<T>) value.im = uniform(random);
    }
    return values;
  }

  /// Expects a backward error at rounding level of every system that succeeds.
  Report solve(std::int64_t columns, bool fused, Pivoting pivoting = Pivoting::when_needed) {
    const std::int64_t n = unknowns.back();
    const std::vector<T> b = draw(n * columns);
    std::vector<T> x = in_place ? b : std::vector<T>(b.size(), not_a_number<T>());
    const EmulatedGpu on;
    const VectorAccess<const T> solution{{x.data(), 1, n}, columns};
    const VectorAccess<const T> given{{in_place ? x.data() : b.data(), 1, n}, columns};
    Report report = solve_emulated<T>(A, given, {{x.data(), 1, n}, columns}, fused, pivoting, multiprocessors);

    std::vector<T> product(b.size());
    multiply_batch<T>(on, n, {A}, solution, {{product.data(), 1, n}, columns});
    for (std::int64_t s = 0; s < A.geometry.num_systems; ++s) {
      double scale = 0;
      bool all_nan = true;
      const auto each = [&](const auto& visit) {
        for (std::int64_t c = 0; c < columns; ++c) {
          for (std::int64_t u = unknowns[rows[s]]; u < unknowns[rows[s + 1]]; ++u) visit(c * n + u);
        }
      };
      each([&](std::int64_t u) {
        scale = std::max<double>(scale, magnitude(x[u]) * (9 * largest_size + 1));
        all_nan = all_nan && !is_finite(x[u]);
      });
      int wrong = 0;
      each([&](std::int64_t u) {
        if (!(magnitude(product[u] - b[u]) <= 32 * std::numeric_limits<RealOf<T>>::epsilon() * scale)) ++wrong;
      });
      EXPECT_TRUE(report[s].status == Status::ok ? wrong == 0 : all_nan) << "system " << s << ", wrong: " << wrong;
    }
    return report;
  }
};

}  // namespace trellis::test
