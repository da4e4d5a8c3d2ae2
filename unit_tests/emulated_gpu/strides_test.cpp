// The GPU's kernels on the user's own order: [block row][system][r][c], with NaN wherever there is no entry.

#include "problem.hpp"

namespace trellis::test {
namespace {

template <class T>
class EmulatedStrides : public testing::Test {
 protected:
  static constexpr std::int64_t systems = 3;
  static constexpr std::int64_t rows = 4;

  /// Vectors with one unused value after each block row.
  struct Gapped {
    std::vector<T> values;
    VectorAccess<T> access;

    Gapped(int n, std::int64_t columns, bool block_row_first)
        : values(systems * rows * (n + 1) * columns, not_a_number<T>()) {
      const std::int64_t by_block_row = (n + 1) * (block_row_first ? systems : 1);
      const std::int64_t by_system = (n + 1) * (block_row_first ? 1 : rows);
      access = {{values.data(), 1, systems * rows * (n + 1)}, columns, by_block_row - n, by_system - rows * n};
    }
  };

  template <class Visit>
  static void for_each_unknown(const Geometry& geometry, std::int64_t columns, const Visit& visit) {
    for (std::int64_t k = 0; k < systems * rows; ++k) {
      for (std::int64_t e = 0; e < geometry.common_size() * columns; ++e) {
        visit([&](const VectorAccess<T>& v) -> T& {
          return v.at(geometry, k / rows, k % rows)(e / columns, e % columns);
        });
      }
    }
  }

  /// System 0 is dominant, system 1 needs pivots, and system 2 is singular if asked. The packed order is the reference.
  static void expect_same_solution(int n, std::int64_t columns, bool fused, bool singular = false) {
    SCOPED_TRACE(testing::Message() << "size " << n << ", columns " << columns);
    Problem<T> problem(Sizes(systems, std::vector<int>(rows, n)), [](std::int64_t s) { return s != 1; });
    problem.entry(1, 0, 0, 0, 0) = T{};
    for (int c = 0; c < n && singular; ++c) problem.entry(2, 0, 0, 0, c) = problem.entry(2, 0, 1, 0, c) = T{};
    const Geometry& geometry = problem.A.geometry;

    const std::int64_t block = std::int64_t{n} * n;
    std::vector<T> blocks(3 * rows * systems * block, not_a_number<T>());
    const auto band = [&](int k) {
      return Band<T>{blocks.data() + k * rows * systems * block, {}, {nullptr, systems * block}, n, 1, {block}};
    };
    const MatrixAccess<T> wrapped{geometry, band(0).from_second_block(), band(1), band(2)};
    for (std::int64_t k = 0; k < systems * rows; ++k) {
      const std::int64_t s = k / rows;
      const std::int64_t i = k % rows;
      for (std::int64_t j = std::max<std::int64_t>(i - 1, 0); j < std::min(i + 2, rows); ++j) {
        for (int e = 0; e < block; ++e) {
          const_cast<T&>(wrapped.block(s, i, j)(e / n, e % n)) = problem.entry(s, i, j, e / n, e % n);
        }
      }
    }

    std::vector<T> values = problem.draw(systems * rows * n * columns);
    const VectorAccess<T> plain{{values.data(), 1, systems * rows * n}, columns};
    const Gapped b(n, columns, false);
    const Gapped x(n, columns, true);
    for_each_unknown(geometry, columns, [&](const auto& of) { of(b.access) = of(plain); });
    const Gapped alike(n, columns, true);
    for_each_unknown(geometry, columns, [&](const auto& of) { of(alike.access) = of(plain); });
    solve_emulated(problem.A, plain.as_const(), plain, fused);
    if (n > 40 && columns >= 4) {
      // Only vectors without gaps take the wide kernel, whose other order of summation shows in entries near zero.
      solve_emulated(problem.A, alike.access.as_const(), alike.access, fused);
      double most = 0;
      for (const T value : values) most = std::max(most, magnitude(value));
      for_each_unknown(geometry, columns, [&](const auto& of) {
        EXPECT_LE(magnitude(of(alike.access) - of(plain)), 1e-13 * most);
        of(plain) = of(alike.access);
      });
    }
    const Report report = solve_emulated(wrapped, b.access.as_const(), x.access, fused);
    solve_emulated(wrapped, b.access.as_const(), b.access, fused);
    EXPECT_FALSE(report[0].pivoted);
    EXPECT_TRUE(report[1].pivoted);
    EXPECT_EQ(report.num_failed(), singular ? 1 : 0);

    int wrong = 0;
    for_each_unknown(geometry, columns, [&](const auto& of) {
      for (const Gapped* found : {&b, &x}) {
        const T value = of(found->access);
        wrong += (is_finite(of(plain)) ? magnitude(value - of(plain)) <= 1e-12 * magnitude(value) : !is_finite(value))
                     ? 0
                     : 1;
      }
    });
    EXPECT_EQ(wrong, 0);
    const auto finite = [](T value) { return is_finite(value); };
    EXPECT_EQ(std::ranges::count_if(x.values, finite), (systems - report.num_failed()) * rows * n * columns);
  }
};

constexpr bool fused = true;
constexpr bool with_factors = false;

using StridedScalars = testing::Types<EMULATED_SCALARS>;
TYPED_TEST_SUITE(EmulatedStrides, StridedScalars);

TYPED_TEST(EmulatedStrides, LanesStepOverTheGaps) {
  for (const int n : {1, 2, 5, 8, 16}) {
    this->expect_same_solution(n, 1, fused);
    this->expect_same_solution(n, 2, with_factors, true);
    this->expect_same_solution(n, 9, with_factors);
  }
}

TYPED_TEST(EmulatedStrides, TeamsStepOverTheGaps) {
  for (const int n : {17, 43}) {
    this->expect_same_solution(n, 1, with_factors, true);
    this->expect_same_solution(n, 5, with_factors);
  }
  this->expect_same_solution(129, 1, with_factors);
}

}  // namespace
}  // namespace trellis::test
