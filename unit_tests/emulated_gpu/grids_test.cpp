// The kernels that take a grid as it lies: one-shot solves in place, and many lines from the bands of one system.

#include "backends/gpu/band_lines.hpp"
#include "fibers.hpp"
#include "grid.hpp"
#include "methods/fused/on_device.hpp"
#include "methods/shared/steps.hpp"
#include "runtime/this_thread.hpp"
#include "storage/copy.hpp"

namespace trellis::test {
namespace {

using T = EMULATED_SCALARS;

constexpr auto always = [](std::int64_t) { return true; };
constexpr auto finite = [](T value) { return is_finite(value); };

bool is_close(T found, T expected) {
  return is_finite(expected) ? magnitude(found - expected) <= 1e-11 * (1 + magnitude(expected)) : !is_finite(found);
}

/// Line s becomes x_i = -(above / 4) x_i+1, and its last x is half of the largest number.
void make_huge(Problem<T>& problem, std::vector<T>& b, std::int64_t s, double above) {
  const std::int64_t rows = problem.A.geometry.rows(s);
  const int n = problem.largest_size;
  for (std::int64_t i = 0; i < rows; ++i) {
    const bool is_last = i + 1 == rows;
    for (int e = 0; e < n * n; ++e) {
      const double one = e % (n + 1) == 0 ? 1 : 0;
      problem.entry(s, i, i, e / n, e % n) = from_real<T>(is_last ? one : 4 * one);
      if (i > 0) problem.entry(s, i, i - 1, e / n, e % n) = T{};
      if (!is_last) problem.entry(s, i, i + 1, e / n, e % n) = from_real<T>(above * one);
    }
    std::fill_n(b.begin() + (s * rows + i) * n, n, from_real<T>(is_last ? largest<double> / 2 : 0));
  }
}

/// Line 1 needs pivots. Line 2 has an x that is only just in range, and line 3 one that is not. The reference is a
/// solve with factors, of the packed matrix.
void expect_solved_in_place(const Plane& plane, int n) {
  SCOPED_TRACE(testing::Message() << plane << ", size " << n);
  Problem<T> problem(Sizes(plane.lines, std::vector<int>(plane.rows, n)), always);
  const Geometry& geometry = problem.A.geometry;
  std::vector<T> packed = problem.draw(plane.points() * n);
  problem.entry(1, 0, 0, 0, 0) = T{};
  make_huge(problem, packed, 2, 4);
  make_huge(problem, packed, 3, 16);

  const EmulatedGpu on;
  const std::vector<T> blocks(3 * plane.points() * n * n, not_a_number<T>());
  const MatrixAccess<T> A = plane.matrix(blocks, n);
  copy_blocks<T>(on, "", {geometry, geometry}, {A, problem.A, false, T{}});
  EXPECT_EQ(std::ranges::count_if(blocks, finite), (3 * plane.rows - 2) * plane.lines * n * n);
  std::vector<T> field(packed.size());
  const VectorAccess<T> x = plane.vector(field, n);
  const auto in_field = [&](std::int64_t u) -> T& {
    return x.at(geometry, u / n / plane.rows, u / n % plane.rows)(u % n, 0);
  };
  for (std::int64_t u = 0; u < std::ssize(packed); ++u) in_field(u) = packed[u];

  const FactorOptions options{.partitioning = Partitioning::never};
  const VectorAccess<T> expected{{packed.data(), 1, 0}, 1};
  solve_with_factors<T>(on, {geometry, geometry}, problem.A, "", expected.as_const(), expected, options);
  const auto fused = solve_fused_on_device<T>(on, {geometry, geometry}, A, "", {false, x.as_const(), x}, options);
  ASSERT_EQ(fused.has_value(), n <= (is_complex<T> ? 4 : 12));
  if (!fused) return;
  EXPECT_EQ(fused->num_failed(), 1);
  EXPECT_EQ((*fused)[3].status, Status::not_finite);
  EXPECT_EQ(fused->num_pivoted(), n == 1 ? 2 : 3);  // A scalar line divides before it multiplies.
  int wrong = 0;
  for (std::int64_t u = 0; u < std::ssize(packed); ++u) wrong += is_close(in_field(u), packed[u]) ? 0 : 1;
  EXPECT_EQ(wrong, 0);
}

TEST(EmulatedGrids, ScalarLinesAreSolvedInPlace) {
  for (const bool along : {true, false}) {
    for (const int rows : {2, 7, 8, 9, 16, 17, 35}) expect_solved_in_place({70, rows, along}, 1);
    expect_solved_in_place({900, 3, along}, 1);
  }
}

/// Factors, and solves three columns from b into x, whose block rows are as far apart as there are lines.
TEST(EmulatedGrids, ScalarsAreStagedWhileTheirBlockRowsLieInOneBurst) {
  constexpr int burst = gpu::burst_bytes / sizeof(T);
  for (const int lines : {burst, burst + 1}) {
    const Plane plane{lines, 19, false};
    Problem<T> problem(Sizes(lines, std::vector<int>(plane.rows, 1)), always);
    problem.entry(1, 0, 0, 0, 0) = T{};
    const Geometry& geometry = problem.A.geometry;
    const EmulatedGpu on;
    const std::vector<T> blocks(3 * plane.points(), not_a_number<T>());
    const MatrixAccess<T> A = plane.matrix(blocks, 1);
    copy_blocks<T>(on, "", {geometry, geometry}, {A, problem.A, false, T{}});
    std::vector<T> packed = problem.draw(3 * plane.points());
    const VectorAccess<T> b{{packed.data(), 1, plane.points()}, 3};
    std::vector<T> field(packed.size(), not_a_number<T>());
    VectorAccess<T> x = plane.vector(field, 1);
    x.columns = 3;
    x.values.column_stride = plane.points();

    launches.clear();
    EXPECT_EQ(solve_emulated(A, b.as_const(), x, false).num_pivoted(), 1);
    EXPECT_EQ(launches.contains("trellis::factor::staged_lanes"), lines == burst);
    EXPECT_EQ(launches.contains("trellis::solve::staged_lanes"), lines == burst);
    solve_emulated(problem.A, b.as_const(), b, false);
    for (std::int64_t k = 0; k < 3 * plane.points(); ++k) {
      const auto of = [&](const VectorAccess<T>& v) { return v.at(geometry, k / 3 % lines, k / 3 / lines)(0, k % 3); };
      ASSERT_TRUE(finite(of(b)) && is_close(of(x), of(b))) << plane;
    }
  }
}

TEST(EmulatedGrids, ScalarRingsAreSolvedInPlace) {
  const EmulatedGpu on;
  const FactorOptions options{.partitioning = Partitioning::never};
  for (const bool along : {true, false}) {
    for (const int rows : {2, 3, 8, 9, 10, 17, 35}) {
      const Plane plane{70, rows, along};
      const std::vector<T> blocks = Problem<T>({}, always).draw(3 * plane.points());
      const MatrixAccess<T> A = plane.matrix(blocks, 1, true);
      for (std::int64_t k = 0; k < plane.points(); ++k)
        writable(A.diagonal(k / rows, k % rows))(0, 0) = from_real<T>(5);
      // One needs pivots at once, one in its last row, and one is singular.
      writable(A.diagonal(1, 0))(0, 0) = writable(A.diagonal(40, rows - 1))(0, 0) = T{};
      for (int k = 0; k < 3 * rows; ++k)
        writable(A.beside(69, k / 3, k % 3 - 1))(0, 0) = from_real<T>(k % 3 == 1 ? 2 : -1);
      std::vector<T> found = Problem<T>({}, always).draw(plane.points());
      std::vector<T> expected = found;
      const VectorAccess<T> x = plane.vector(found, 1);
      const VectorAccess<T> y = plane.vector(expected, 1);
      solve_with_factors<T>(on, {A.geometry, A.geometry}, A, "", y.as_const(), y, options);
      const auto fused =
          solve_fused_on_device<T>(on, {A.geometry, A.geometry}, A, "", {false, x.as_const(), x}, options);
      ASSERT_EQ(fused.has_value(), rows > 2) << plane;
      if (!fused) continue;
      EXPECT_EQ(fused->num_pivoted(), 3) << plane;
      EXPECT_TRUE((*fused)[69].nearly_singular || (*fused)[69].status == Status::singular) << plane;
      for (std::int64_t k = 0; k < std::int64_t{69} * rows; ++k)
        ASSERT_TRUE(is_close(x.at(A.geometry, k / rows, k % rows)(0, 0), y.at(A.geometry, k / rows, k % rows)(0, 0)))
            << plane;
    }
  }
}

TEST(EmulatedGrids, WarpsWhoseLinesAllNeedPivotsStopWithoutTheirTeam) {
  const EmulatedGpu on;
  const Plane plane{70, 6, false};
  Problem<T> problem(Sizes(plane.lines, std::vector<int>(plane.rows, 3)), always);
  for (int s = 0; s < 45; ++s)
    problem.entry(s, 1, 1, 0, 0) = problem.entry(s, 1, 0, 0, 0) = problem.entry(s, 0, 0, 0, 0) = T{};
  const Geometry& geometry = problem.A.geometry;
  const std::vector<T> blocks(3 * plane.points() * 9);
  const MatrixAccess<T> A = plane.matrix(blocks, 3);
  copy_blocks<T>(on, "", {geometry, geometry}, {A, problem.A, false, T{}});
  std::vector<T> found = problem.draw(plane.points() * 3);
  std::vector<T> expected = found;
  const VectorAccess<T> x = plane.vector(found, 3);
  const VectorAccess<T> y = plane.vector(expected, 3);
  solve_with_factors<T>(on, {geometry, geometry}, A, "", y.as_const(), y, {});
  const auto fused = solve_fused_on_device<T>(on, {geometry, geometry}, A, "", {false, x.as_const(), x}, {});
  EXPECT_EQ(fused.value_or(Report()).num_pivoted(), 45);
  EXPECT_TRUE(std::ranges::equal(found, expected, is_close));
}

TEST(EmulatedGrids, LinesOfBlocksAreSolvedInPlace) {
  for (const bool along : {true, false}) {
    for (const int n : {2, 3, 4, 5, 6, 7, 8, 9, 12, 13}) expect_solved_in_place({11, n <= 5 ? 17 : 9, along}, n);
    expect_solved_in_place({11, 18, along}, 4);  // An even length keeps the lines aligned.
    expect_solved_in_place({310, 2, along}, 4);
  }
}

/// Returns whether the kernel for bands took the lines. The reference is the list of steps.
bool takes_bands(const MatrixAccess<T>& one, const Plane& from, const Plane& to, Transpose transpose) {
  SCOPED_TRACE(testing::Message() << from << ", transpose " << static_cast<int>(transpose));
  const StepTables<T> tables = list_steps(one, Pivoting::when_needed, transpose).value_or(StepTables<T>{});
  EXPECT_FALSE(tables.steps.empty());
  LineBands<T> bands = tables.bands.form;
  bands.forward = tables.bands.forward.data();
  bands.backward = tables.bands.backward.data();
  const std::vector<T> b = Problem<T>({}, always).draw(from.points());
  const auto job = [&](std::vector<T>& x) {
    x.assign(b.size(), not_a_number<T>());
    return LineJob<T>{from.lines,
                      {1},
                      {b.data(), {from.line_step()}, {from.row_step()}},
                      {x.data(), {to.line_step()}, {to.row_step()}}};
  };
  const EmulatedGpu on;
  const auto& kernels = *choose_kernels<T>(on, {one.geometry}).kernels;
  std::vector<T> found;
  if (bands.width == 0 || !kernels.solve_bands(on, bands, job(found))) return false;
  std::vector<T> expected;
  solve_line_by_line<T>(
      ThisThread(), {tables.steps.data(), tables.terms.data(), std::ssize(tables.steps), static_cast<int>(from.rows)},
      job(expected));
  EXPECT_TRUE(std::ranges::all_of(expected, finite) && std::ranges::equal(found, expected, is_close));
  return true;
}

struct OneSystem {
  OneSystem(int rows, int n, bool periodic)
      : values(Problem<T>({}, always).draw(std::int64_t{3} * rows * n * n)),
        A(Plane{1, rows, true}.matrix(values, n, periodic)) {
    for (int u = 0; u < rows * n; ++u) writable(A.diagonal(0, u / n))(u % n, u % n) = from_real<T>(7 * n);
  }

  std::vector<T> values;
  MatrixAccess<T> A;
};

TEST(EmulatedGrids, LinesTakeTheBandsOfOneSystem) {
  for (const bool periodic : {false, true}) {
    for (const int rows : {1, 2, 3, 8, 9, 64, 65, 121, 127, 128, 129, 256, 257, 601}) {
      const OneSystem one(rows, 1, periodic);
      const Plane along{37, rows, true};
      const Plane across{37, rows, false};
      EXPECT_TRUE(takes_bands(one.A, along, across, Transpose::none));
      EXPECT_TRUE(takes_bands(one.A, across, along, Transpose::plain));
      EXPECT_TRUE(takes_bands(one.A, along, along, Transpose::conjugate));
    }
  }
}

TEST(EmulatedGrids, BandsAreNarrowNeedNoExchangesAndFitATeam) {
  const auto is_taken = [](const OneSystem& one) {
    const Plane plane{3, count_unknowns(one.A.geometry), true};
    return takes_bands(one.A, plane, plane, Transpose::none);
  };
  constexpr int longest = gpu::LineTile<T>::values - gpu::LineTile<T>::run;
  EXPECT_TRUE(is_taken({longest, 1, false}));
  EXPECT_FALSE(is_taken({longest + 1, 1, false}));

  const OneSystem blocks(6, 2, false);
  EXPECT_FALSE(is_taken(blocks));
  for (int i = 1; i < 6; ++i) writable(blocks.A.lower(0, i))(1, 0) = writable(blocks.A.upper(0, i - 1))(0, 1) = T{};
  EXPECT_TRUE(is_taken(blocks)) << "five diagonals";

  const OneSystem exchanged(2, 1, false);
  writable(exchanged.A.diagonal(0, 0))(0, 0) = T{};
  EXPECT_FALSE(is_taken(exchanged));
}

}  // namespace
}  // namespace trellis::test
