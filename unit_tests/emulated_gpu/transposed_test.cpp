// The GPU's transposed solves and determinants on fibers, against dense arithmetic.

#include <gtest/gtest.h>

#include <complex>

#include "problem.hpp"

namespace trellis::test {
namespace {

using DenseValue = std::complex<double>;
using DenseRows = std::vector<std::vector<DenseValue>>;

[[maybe_unused]] DenseValue dense_value(double a) { return a; }
[[maybe_unused]] DenseValue dense_value(Complex<double> a) { return {a.re, a.im}; }

template <class T>
DenseRows dense_rows(const MatrixAccess<T>& A, std::int64_t s) {
  const Geometry& p = A.geometry;
  DenseRows rows(p.unknowns(s), std::vector<DenseValue>(p.unknowns(s)));
  const auto first = [&](std::int64_t i) {
    return p.first_unknown[p.first_row[s] + i] - p.first_unknown[p.first_row[s]];
  };
  for (std::int64_t i = 0; i < p.rows(s); ++i) {
    for (std::int64_t j = i - 1; j <= i + 1; ++j) {
      for (int c = 0; c < p.size(s, j); ++c) {
        for (int r = 0; r < p.size(s, i); ++r) rows[first(i) + r][first(j) + c] = dense_value(A.block(s, i, j)(r, c));
      }
    }
  }
  return rows;
}

DenseValue log_of_determinant(DenseRows rows) {
  DenseValue sum = 0;
  for (auto top = rows.begin(); top != rows.end(); ++top) {
    const std::size_t k = top - rows.begin();
    const auto best = std::ranges::max_element(top, rows.end(), {}, [k](const auto& row) { return std::norm(row[k]); });
    sum += std::log(best == top ? (*best)[k] : -(*best)[k]);
    std::iter_swap(top, best);
    for (auto row = top + 1; row != rows.end(); ++row) {
      const DenseValue l = (*row)[k] / (*top)[k];
      for (std::size_t c = k; l != 0.0 && c < rows.size(); ++c) (*row)[c] -= l * (*top)[c];
    }
  }
  return sum;
}

template <class T>
class EmulatedTransposes : public testing::Test {
 protected:
  /// Even systems are dominant and the others pivot. There is a gap after each block row of x, unless it is b.
  static void expect_answers(const Sizes& sizes, int columns, bool in_place, std::int64_t failing = -1) {
    Problem<T> problem(sizes, [](std::int64_t s) { return s % 2 == 0; });
    SCOPED_TRACE(testing::Message() << "largest block " << problem.largest_size);
    if (failing >= 0) problem.entry(failing, 0, 0, 0, 0) = not_a_number<T>();
    const Geometry& geometry = problem.A.geometry;
    const EmulatedGpu on;
    Direct<T> direct(on, {geometry, geometry}, nullptr, Pivoting::when_needed);
    const Report report = direct.factor(on, problem.A, "A");

    const std::int64_t n = problem.unknowns.back();
    const std::int64_t longest = std::ssize(problem.unknowns);
    const std::int64_t stride = in_place ? n : n + longest * geometry.num_systems;
    const std::vector<T> b = problem.draw(n * columns);
    std::vector<T> values = in_place ? b : problem.draw(stride * columns);
    const VectorAccess<T> x{{values.data(), 1, stride}, columns, in_place ? 0 : 1, {in_place ? 0 : longest}};
    direct.solve(on, true, in_place ? x.as_const() : VectorAccess<const T>{{b.data(), 1, n}, columns}, x, {});
    std::vector<Determinant<T>> determinants(sizes.size(), {quiet_nan<double>, T{}});
    direct.determinants(on, determinants.data());

    for (std::int64_t s = 0; s < geometry.num_systems; ++s) {
      SCOPED_TRACE(testing::Message() << "system " << s);
      ASSERT_EQ(report[s].status == Status::ok, s != failing);
      const DenseRows A = dense_rows(problem.A, s);
      for (int column = 0; column < columns; ++column) {
        std::vector<DenseValue> solution;
        for (std::int64_t i = 0; i < geometry.rows(s); ++i) {
          for (int r = 0; r < sizes[s][i]; ++r) solution.push_back(dense_value(x.at(geometry, s, i)(r, column)));
        }
        if (s == failing) {
          EXPECT_TRUE(std::ranges::all_of(solution, [](DenseValue a) { return std::isnan(a.real()); }));
        } else {
          expect_small_residual(A, solution, b.data() + column * n + problem.unknowns[problem.rows[s]]);
        }
      }
      if (s == failing) continue;
      const DenseValue expected = log_of_determinant(A);
      EXPECT_NEAR(determinants[s].log_magnitude, expected.real(), 1e-9);
      EXPECT_LE(std::abs(dense_value(determinants[s].phase) - std::polar(1.0, expected.imag())), 1e-9);
    }
  }

  static void expect_small_residual(const DenseRows& A, const std::vector<DenseValue>& x, const T* b) {
    double size = 0;
    for (const DenseValue value : x) size = std::max(size, std::abs(value));
    for (std::size_t c = 0; c < A.size(); ++c) {
      DenseValue residual = dense_value(b[c]);
      double norm = 1;
      for (std::size_t r = 0; r < A.size(); ++r) {
        residual -= A[r][c] * x[r];
        norm += std::abs(A[r][c].real());
      }
      ASSERT_LE(std::abs(residual), 1e-13 * norm * size) << "row " << c;
    }
  }
};

using TransposedScalars = testing::Types<EMULATED_SCALARS>;
TYPED_TEST_SUITE(EmulatedTransposes, TransposedScalars);

TYPED_TEST(EmulatedTransposes, OneSizeAtDifferentLengths) {
  for (int n = 1; n <= 17; ++n) {
    Sizes sizes;
    for (const int rows : {4, 3, 0, 1, 2, 5, 1}) sizes.emplace_back(rows, n);
    if (n == 3) sizes.resize(140, std::vector<int>(2, n));
    this->expect_answers(sizes, 2, n % 2 == 0, n % 3 == 0 ? 1 : -1);
  }
}

TYPED_TEST(EmulatedTransposes, RaggedSizesWithWarpsAndTeams) {
  this->expect_answers({{3, 5, 2}, {0, 3, 0, 2, 0}, {}, {16, 1, 9, 8}, {7, 0, 0, 15, 16}, {2, 7}, {2}}, 3, false, 5);
  this->expect_answers({{17, 33, 4}, {40, 2, 65, 20}, {4, 4}, {5, 20, 19}, {130, 31}, {9, 131, 3}}, 1, true);
  this->expect_answers({{64, 32}, {32, 64, 33}, {50, 2}}, 2, false, 2);
}

TYPED_TEST(EmulatedTransposes, WholeAndPartGroupsOfColumns) {
  for (const int columns : {4, 5, 11})
    this->expect_answers({{3, 5, 2}, {17, 33, 4}, {4, 4}, {40, 2, 65, 20}, {2, 7}}, columns, columns == 5, 4);
}

}  // namespace
}  // namespace trellis::test
