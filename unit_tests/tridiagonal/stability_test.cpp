// When the solver may do without pivoting, and how accurate it is either way.

#include <algorithm>
#include <numeric>

#include "support/generators.hpp"
#include "support/oracle.hpp"
#include "support/paths.hpp"

namespace trellis::test {
namespace {

TRELLIS_SCALAR_SUITE(KernelStability);
TRELLIS_SCALAR_SUITE(Stability);
TRELLIS_SCALAR_SUITE(Properties);

constexpr double growth_limit = 32;

/// Puts a dense core of three rows in every place of a larger system, inside blocks and across them.
void expect_pivots_wherever_it_is(Scalar scalar, const System& core, const std::vector<double>& core_x) {
  for (const int n : {2, 3, 7, 16, 19, 41, 130}) {
    const Sizes sizes(n < 40 ? 3 : 2, n);
    const int unknowns = n * static_cast<int>(sizes.size());
    std::vector<int> firsts(unknowns - 2);
    std::iota(firsts.begin(), firsts.end(), 0);
    if (n >= 40) firsts = {15, n - 3, n - 2, n - 1, unknowns - 3};  // large blocks: only at edges
    if (n > 66) firsts.insert(firsts.end(), {63, 64});
    const auto places = std::ssize(firsts);
    Batch A;
    Vectors x(places * unknowns, 1, 1);
    for (const int first : firsts) {
      for (int k = 0; k < 3; ++k) x(std::ssize(A) * unknowns + first + k, 0) = core_x[k];
      A.push_back(embedded(scalar, core, sizes, first));
    }
    const Vectors b = product(scalar, A, x);
    for (const Path& path : main_paths()) {
      const Solution solution = solve(scalar, A, b, path);
      EXPECT_TRUE(solved(scalar, A, b, solution)) << "blocks of " << n << ", " << path;
      EXPECT_EQ(count_pivoted(solution.outcomes), places) << "blocks of " << n << ", " << path;
      EXPECT_LE(std::ranges::max(componentwise_errors(A, solution.x, b)), 8 * scalar.epsilon()) << path;
    }
  }
}

TEST_P(KernelStability, GrowthOfARowSumAloneForcesPivoting) {
  const System core({3}, {{1e-20, 0, 1}, {1, 1, 1}, {0, 0, 1}});
  const Growth growth = growth_without_pivoting(core);
  ASSERT_GT(growth.row_sum, growth_limit);
  ASSERT_LE(growth.diagonal, growth_limit);
  expect_pivots_wherever_it_is(scalar, core, {1, 1, 1});
}

TEST_P(KernelStability, GrowthOfADiagonalEntryAloneForcesPivoting) {
  const System core({3}, {{1e-20, 1, 0}, {1, 1, 1e30}, {0, 0, 1e30}});
  const Growth growth = growth_without_pivoting(core);
  ASSERT_LE(growth.row_sum, growth_limit);
  ASSERT_GT(growth.diagonal, growth_limit);
  expect_pivots_wherever_it_is(scalar, core, {1, 1, 1e-30});
}

TEST_P(KernelStability, ComplexMultipliersAreMeasuredAsPivotsAre) {
  // A modulus under 1 would pass these, but partial pivoting exchanges rows here, and without that the factors explode.
  const Number below = scalar.is_complex ? Number(-0.7, -0.7) : Number(-1.01);
  System A(Sizes{40});
  A.for_each([&](int r, int c, Number& a) { a = scalar.round(r == c || c == 39 ? 1 : r > c ? below : 0); });
  const Vectors b = Generator(scalar).vectors(40);
  for (const Path& path : main_paths()) {
    const Solution solution = solve(scalar, {A}, b, path);
    EXPECT_TRUE(solved(scalar, {A}, b, solution)) << path;
    EXPECT_EQ(count_pivoted(solution.outcomes), 1) << path;
  }
}

TEST_P(KernelStability, HugeMultiplierDoesNotAmplifyUnderflow) {
  const double t = scalar.round(scalar.is_single ? 1e-25 : 1e-170).real();
  const Vectors b = repeated({0, t}, 1);
  for (const Sizes& sizes : {Sizes{2}, Sizes{1, 1}}) {
    const Batch A{System(sizes, {{t, t}, {1, 2}})};
    for (const Path& path : main_paths()) EXPECT_TRUE(solved(scalar, A, b, solve(scalar, A, b, path))) << path;
  }
}

TEST_P(Stability, StiffRateMatricesStayUnpivotedThoughTheyGrow) {
  Generator generate(scalar);
  for (const auto& sizes : {uniform_sizes(100, 6, 2), uniform_sizes(100, 4, 5), uniform_sizes(20, 3, 16),
                            generate.ragged_sizes(100, 5, 1, 6), generate.ragged_sizes(20, 4, 1, 40),
                            uniform_sizes(4, 2, 50), uniform_sizes(2, 2, 130)}) {
    const Batch A = generate.batch(Kind::stiff_rates, sizes);
    ASSERT_TRUE(std::ranges::any_of(A, [](const System& system) {
      return growth_without_pivoting(system).row_sum > 2 * growth_limit;
    })) << "no system needs the rule on multipliers";
    const Vectors b = generate.vectors(count_unknowns(A));
    for (const Path& path : all_paths()) {
      if (path.always_pivots()) continue;
      const Solution solution = solve(scalar, A, b, path);
      EXPECT_TRUE(solved(scalar, A, b, solution)) << path;
      EXPECT_EQ(count_pivoted(solution.outcomes), 0) << path;
    }
  }
}

/// Systems from plainly dominant to plainly not, some with scaled columns, so that every verdict occurs.
Batch borderline_batch(Scalar scalar, Generator& generate, const std::vector<Sizes>& sizes) {
  Batch A = generate.batch(Kind::random, sizes);
  for (System& system : A) {
    const double shift = std::pow(generate.uniform(0, 2), 2) * std::sqrt(std::ranges::max(system.sizes()));
    const std::vector<double> columns = generate.scales(system.unknowns(), generate.integer(0, 2) * 2);
    if (generate.integer(0, 3) == 0) system(0, 0) = std::pow(10.0, generate.uniform(-3, 0)) - shift;
    const std::vector<double> rows = generate.scales(system.unknowns(), generate.integer(0, 1) * 2);
    system.for_each(
        [&](int r, int c, Number& a) { a = scalar.round((r == c ? a + shift : a) * rows[r] * columns[c]); });
  }
  return A;
}

TEST_P(Stability, PivotsExactlyWhereTheConditionsSaySo) {
  // Rounding may decide a close case either way, and complex magnitudes may be taken as |re| + |im|.
  const double margin = scalar.is_complex ? 2.1 : 1.05;
  Generator generate(scalar);
  std::vector<std::vector<Sizes>> shapes{generate.ragged_sizes(300, 5, 1, 7), generate.ragged_sizes(60, 3, 1, 40)};
  for (int n = 1; n <= 16; ++n) shapes.push_back(uniform_sizes(n < 8 ? 300 : 100, n < 3 ? 12 : 3, n));
  // The kernels for larger blocks, on the host and on a GPU. Block rows of two sizes keep the oracle quick.
  for (const int n : {24, 32, 48, 64, 96, 128, 140, 260})
    shapes.emplace_back(n <= 64 ? 30 : 12, Sizes{n, std::min(n, 48)});
  // A GPU has its full tile for blocks of one size.
  shapes.push_back(uniform_sizes(30, 2, 56));
  for (const int n : {6, 10}) shapes.emplace_back(60, Sizes{n, n - 1, n});
  // There many teams share each of a few such systems, in narrow sweeps or wide ones, and one team takes each of many.
  shapes.insert(shapes.end(), {uniform_sizes(12, 2, 96), uniform_sizes(12, 2, 140), uniform_sizes(24, 1, 330)});
  for (const int n : {65, 97}) shapes.push_back(uniform_sizes(200, 1, n));
  for (const auto& sizes : shapes) {
    const Batch A = borderline_batch(scalar, generate, sizes);
    std::vector<std::size_t> safe;
    std::vector<std::size_t> unsafe;
    for (std::size_t s = 0; s < A.size(); ++s) {
      const Growth growth = growth_without_pivoting(A[s]);
      const double ratio = std::max(growth.row_sum, growth.diagonal);
      const auto holds = [&](double growth_found) { return growth_found < growth_limit / margin; };
      const auto fails = [&](double growth_found) { return growth_found > growth_limit * margin; };
      const bool columns_hold = holds(growth.column_sum) && holds(growth.heavy_row);
      const bool columns_fail = fails(growth.column_sum) && fails(growth.heavy_row) && std::ranges::max(sizes[s]) > 1;
      if (growth.multiplier < 0.99 ? holds(ratio) || holds(growth.height) : holds(ratio) && columns_hold)
        safe.push_back(s);
      if (growth.multiplier > 1.01 && (fails(ratio) || columns_fail)) unsafe.push_back(s);
    }
    ASSERT_FALSE(safe.empty() || unsafe.empty());
    const Vectors b = generate.vectors(count_unknowns(A));
    for (const Path& path : main_paths()) {
      if (path.always_pivots()) continue;
      SCOPED_TRACE(testing::Message() << path << ", sizes like " << testing::PrintToString(sizes[0]));
      const Solution solution = solve(scalar, A, b, path);
      EXPECT_TRUE(solved(scalar, A, b, solution));
      for (const std::size_t s : safe) ASSERT_FALSE(solution.outcomes[s].pivoted) << "system " << s;
      for (const std::size_t s : unsafe) ASSERT_TRUE(solution.outcomes[s].pivoted) << "system " << s;
    }
    // One scalar line has a kernel of its own in a one-shot solve.
    const auto pivots_once = [&](std::size_t s) {
      return upload(scalar, {A[s]})->solve_once(generate.vectors(A[s].unknowns()), {}).outcomes[0].pivoted;
    };
    if (sizes[0] == Sizes(12, 1)) {
      for (const std::size_t s : safe) EXPECT_FALSE(pivots_once(s)) << s;
      for (const std::size_t s : unsafe) EXPECT_TRUE(pivots_once(s)) << s;
      // A GPU has another for scalars whose block rows lie apart.
      const Outcomes apart = upload(scalar, A, BlockLayout::wrapped_arrays)->factor();
      for (const std::size_t s : safe) EXPECT_FALSE(apart[s].pivoted) << s;
      for (const std::size_t s : unsafe) EXPECT_TRUE(apart[s].pivoted) << s;
    }
    // The threads share a large system that is alone, in another kernel.
    if (sizes[0][0] < 128) continue;
    for (const std::size_t s : safe) EXPECT_FALSE(upload(scalar, {A[s]})->factor()[0].pivoted) << sizes[0][0];
    for (const std::size_t s : unsafe) EXPECT_TRUE(upload(scalar, {A[s]})->factor()[0].pivoted) << sizes[0][0];
  }
}

struct Scaling {
  bool rows;
  bool columns;
};

/// Whether the textbook's partial pivoting meets a pivot of exactly zero when each product is rounded. It can in a
/// regular matrix, if one row swamps two others.
bool meets_a_zero_pivot(Scalar scalar, System A) {
  const int n = A.unknowns();
  std::vector<std::vector<Number>> rows(n, std::vector<Number>(n));
  A.for_each([&](int r, int c, const Number& a) { rows[r][c] = a; });
  for (int k = 0; k < n; ++k) {
    const auto size = [k](const std::vector<Number>& row) { return std::abs(row[k]); };
    std::swap(rows[k], *std::ranges::max_element(rows.begin() + k, rows.end(), {}, size));
    if (size(rows[k]) == 0) return true;
    for (int r = k + 1; r < n; ++r) {
      const Number l = scalar.round(rows[r][k] * scalar.round(1.0 / rows[k][k]));
      for (int c = k + 1; c < n; ++c) rows[r][c] = scalar.round(rows[r][c] - scalar.round(l * rows[k][c]));
    }
  }
  return false;
}

/// Checks the accuracy contract over several batches that together are one family of systems.
void check_family(Scalar scalar, Kind kind, Scaling scaling, const std::vector<std::vector<Sizes>>& shapes) {
  const double decades = scalar.is_single ? 12 : 24;
  const std::vector<Path> paths = main_calls();
  std::vector<int> unpivoted(paths.size());
  std::vector<int> inaccurate(paths.size());
  Generator generate(scalar, 10 + 4 * static_cast<int>(kind) + (scaling.rows ? 2 : 0) + (scaling.columns ? 1 : 0));

  for (const auto& sizes : shapes) {
    Batch A = generate.batch(kind, sizes);
    Vectors x = generate.vectors(count_unknowns(A));
    const std::vector<double> rows = generate.scales(x.rows, scaling.rows ? decades : 0);
    const std::vector<double> columns = generate.scales(x.rows, scaling.columns ? decades : 0);
    scale(scalar, A, rows, columns);
    for (std::int64_t r = 0; r < x.rows; ++r) x(r, 0) /= columns[r];
    const Vectors b = product(scalar, A, x);

    for (std::size_t p = 0; p < paths.size(); ++p) {
      const Solution solution = solve(scalar, A, b, paths[p]);
      std::vector<bool> swamped(A.size());
      for (std::size_t s = 0; s < A.size(); ++s)
        swamped[s] =
            scaling.rows && solution.outcomes[s].status == Status::singular && meets_a_zero_pivot(scalar, A[s]);
      EXPECT_TRUE(solved_except(scalar, A, b, solution, swamped, Status::singular)) << paths[p];
      if (paths[p].always_pivots()) continue;
      if (kind == Kind::dominant && !scaling.columns) {
        EXPECT_EQ(count_pivoted(solution.outcomes), 0) << paths[p];
      }
      if (scaling.rows) continue;
      const std::vector<double> errors = componentwise_errors(A, solution.x, b);
      for (std::size_t s = 0; s < A.size(); ++s) {
        if (solution.outcomes[s].pivoted) continue;
        ++unpivoted[p];
        if (errors[s] > 100 * scalar.epsilon()) ++inaccurate[p];
      }
    }
  }
  for (std::size_t p = 0; p < paths.size(); ++p) EXPECT_LE(1000 * inaccurate[p], unpivoted[p]) << paths[p];
}

void check_families(Scalar scalar, const std::vector<std::vector<Sizes>>& shapes) {
  for (const Kind kind : {Kind::dominant, Kind::random, Kind::tiny_first_entry}) {
    for (const Scaling scaling : {Scaling{false, false}, {true, false}, {false, true}, {true, true}}) {
      SCOPED_TRACE(testing::Message() << kind << (scaling.rows ? ", rows scaled" : "")
                                      << (scaling.columns ? ", columns scaled" : ""));
      check_family(scalar, kind, scaling, shapes);
    }
  }
}

TEST_P(Properties, RaggedBatchesHaveSmallBackwardErrors) {
  check_families(scalar, {Generator(scalar).ragged_sizes(2000, 6, 1, 5)});
}

TEST_P(Properties, UniformBatchesHaveSmallBackwardErrors) {
  check_families(scalar, {uniform_sizes(400, 8, 1), uniform_sizes(400, 5, 2), uniform_sizes(400, 4, 3),
                          uniform_sizes(400, 2, 4), uniform_sizes(400, 3, 5)});
}

}  // namespace
}  // namespace trellis::test
