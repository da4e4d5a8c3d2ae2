// Kinds of fault that other solvers have shipped, each on every path through ours.

#include <limits>
#include <numeric>

#include "support/generators.hpp"
#include "support/oracle.hpp"
#include "support/paths.hpp"

namespace trellis::test {
namespace {

TRELLIS_SCALAR_SUITE(KernelFaults);
TRELLIS_SCALAR_SUITE(LargeFaults);

/// More than fill the widest pack of systems that share SIMD lanes or a warp.
constexpr int many = 35;

void expect_solution(Scalar scalar, const Batch& A, const Vectors& b, const Vectors& x, double epsilons,
                     const std::vector<Path>& paths = all_paths()) {
  for (const Path& path : paths) {
    const Solution solution = solve(scalar, A, b, path);
    EXPECT_TRUE(solved(scalar, A, b, solution)) << path;
    EXPECT_TRUE(close_to(solution.x, x, epsilons * scalar.epsilon())) << path;
  }
}

void expect_answer(Scalar scalar, System system, const std::vector<double>& b, const std::vector<double>& x) {
  for (Number& a : system.values()) a = scalar.round(a);
  for (const int copies : {1, many}) {
    Vectors rounded = repeated(b, copies);
    for (Number& value : rounded.values) value = scalar.round(value);
    expect_solution(scalar, Batch(copies, system), rounded, repeated(x, copies), 4);
  }
}

/// For well-conditioned input.
void expect_recovers_x(Scalar scalar, const Batch& A, const std::vector<Path>& paths = all_paths()) {
  const Vectors x = Generator(scalar, 2).vectors(count_unknowns(A));
  expect_solution(scalar, A, product(scalar, A, x), x, 64, paths);
}

TEST_P(KernelFaults, ZeroOnTheDiagonalIsSolved) {
  expect_answer(scalar, System({2}, {{0, 2}, {-3, 0}}), {1, -4}, {4.0 / 3, 0.5});
}

TEST_P(KernelFaults, PivotsCrossBlocks) {
  const System A({1, 1, 1, 1}, {{0, 1, 0, 0}, {1, 0, 1, 0}, {0, 1, 0, 1}, {0, 0, 1, 0}});
  expect_answer(scalar, A, {2, 4, 6, 3}, {1, 2, 3, 4});
}

TEST_P(KernelFaults, TinyPivotIsAvoided) {
  expect_answer(scalar, System({1, 1}, {{1e-20, 1}, {1, 1}}), {1, 2}, {1, 1});
}

TEST_P(KernelFaults, TinyPivotHiddenByScalingIsAvoided) {
  expect_answer(scalar, System({1, 1, 1}, {{1e-20, 1, 0}, {1, 1, 1e30}, {0, 0, 1e30}}), {1, 3, 1}, {1, 1, 1e-30});
}

TEST_P(KernelFaults, PivotWhoseReciprocalOverflowsIsDividedBy) {
  const double tiny = scalar.is_single ? 1e-39 : 1e-310;
  expect_answer(scalar, System({1}, {{tiny}}), {tiny}, {1});
  expect_answer(scalar, System({3}, {{1, 0, 0}, {0, tiny, 0}, {0, tiny, 1}}), {2, tiny, 3}, {2, 1, 3});
}

TEST_P(KernelFaults, SingularSystemLeavesItsNeighboursRight) {
  Generator generate(scalar);
  for (const Sizes& sizes : {Sizes{2}, Sizes{1, 1}}) {
    for (const int systems : {3, many}) {
      Batch A = generate.batch(Kind::dominant, std::vector<Sizes>(systems, sizes));
      std::vector<bool> failing(systems);
      A[systems / 2] = System(sizes, {{1, 1}, {0, 0}});
      failing[systems / 2] = true;
      for (const int columns : {1, 3}) {
        const Vectors b = generate.vectors(count_unknowns(A), columns);
        for (const Path& path : main_paths()) {
          const Solution solution = solve(scalar, A, b, path);
          EXPECT_TRUE(solved_except(scalar, A, b, solution, failing, Status::singular)) << path;
          EXPECT_EQ(count_pivoted(solution.outcomes), path.always_pivots() ? systems : 1) << path;
        }
      }
    }
  }
}

TEST_P(KernelFaults, EntryThatIsNotFiniteIsReportedWhereverItIs) {
  const System sound = model_system(2, 3);
  for (const double bad : {std::numeric_limits<double>::quiet_NaN(), std::numeric_limits<double>::infinity()}) {
    std::vector<Number> entries{{bad, 0}, {-bad, 0}};
    if (scalar.is_complex) entries.emplace_back(1, bad);
    Batch A;
    std::vector<bool> failing;
    for (const Number entry : entries) {
      for (std::size_t k = 0; k < sound.values().size(); ++k) {
        A.insert(A.end(), {sound, sound});
        A.back().values()[k] = entry;
        failing.insert(failing.end(), {false, true});
      }
    }
    const Vectors b = Generator(scalar).vectors(count_unknowns(A));
    for (const Path& path : all_paths()) {
      EXPECT_TRUE(solved_except(scalar, A, b, solve(scalar, A, b, path), failing, Status::not_finite))
          << bad << ", " << path;
    }
  }
}

TEST_P(KernelFaults, ReportNamesARowThatExists) {
  for (const Sizes& sizes : {Sizes{0, 3, 2, 0}, Sizes{3, 3}}) {
    const System sound = Generator(scalar).system(Kind::dominant, sizes);
    Batch A(sound.unknowns(), sound);
    for (int s = 0; s < sound.unknowns(); ++s) {
      A[s].for_each([s](int r, int, Number& a) { a = r == s ? 0 : a; });
    }
    const Vectors b(count_unknowns(A), 1, 1);
    const std::vector<bool> failing(A.size(), true);
    for (const Path& path : all_paths()) {
      EXPECT_TRUE(solved_except(scalar, A, b, solve(scalar, A, b, path), failing, Status::singular)) << path;
    }
  }
}

TEST_P(KernelFaults, ReportNamesTheZeroPivot) {
  for (const Sizes& sizes : {Sizes{0, 3, 2, 0}, Sizes{3, 3, 3}}) {
    const System sound = Generator(scalar).system(Kind::dominant, sizes);
    Batch A(sound.unknowns(), sound);
    for (int s = 0; s < sound.unknowns(); ++s) {
      A[s].for_each([s](int, int c, Number& a) { a = c == s ? 0 : a; });
    }
    const Vectors b(count_unknowns(A), 1, 1);
    for (const Path& path : main_paths()) {
      const Solution solution = solve(scalar, A, b, path);
      ASSERT_TRUE(solved_except(scalar, A, b, solution, std::vector<bool>(A.size(), true), Status::singular)) << path;
      for (int s = 0; s < sound.unknowns(); ++s) {
        const Outcome& outcome = solution.outcomes[s];
        EXPECT_EQ(std::accumulate(sizes.begin(), sizes.begin() + outcome.block_row, outcome.row), s) << path;
      }
    }
  }
}

/// Block sizes that reach each kernel for larger blocks, and rows at the edges of its panels and blocks.
constexpr std::array tiled_sizes{20, 41, 130};
std::vector<int> edge_rows(int n) { return {16, n - 1, n, 2 * n - 1}; }

TEST_P(KernelFaults, FailureInALargerBlockIsReportedWhereItIs) {
  for (const int n : tiled_sizes) {
    const System sound = Generator(scalar).system(Kind::dominant, {n, n});
    const std::vector<int> rows = edge_rows(n);
    for (const Status status : {Status::singular, Status::not_finite}) {
      Batch A(rows.size() + 1, sound);
      for (std::size_t s = 0; s < rows.size(); ++s) {
        if (status == Status::singular) A[s].for_each([&](int, int c, Number& a) { a = c == rows[s] ? 0 : a; });
        if (status == Status::not_finite) A[s](rows[s], (rows[s] + 3) % (2 * n)) = s % 2 == 0 ? std::nan("") : HUGE_VAL;
      }
      std::vector<bool> failing(A.size(), true);
      failing.back() = false;
      const Vectors b(count_unknowns(A), status == Status::singular ? 1 : 5, 1);
      const Solution solution = solve(scalar, A, b, {});
      ASSERT_TRUE(solved_except(scalar, A, b, solution, failing, status)) << "blocks of " << n;
      for (std::size_t s = 0; s < rows.size(); ++s) {
        EXPECT_EQ(solution.outcomes[s].block_row * n + solution.outcomes[s].row, rows[s]) << "blocks of " << n;
      }
    }
  }
}

TEST_P(KernelFaults, PivotWhoseReciprocalOverflowsInALargerBlockIsDividedBy) {
  const double tiny = scalar.is_single ? 1e-39 : 1e-310;
  for (const int n : tiled_sizes) {
    Batch A;
    for (const int row : edge_rows(n))
      A.push_back(embedded(scalar, System({2}, {{tiny, 0}, {tiny / 2, 1}}), {n, n}, std::min(row, 2 * n - 2)));
    for (const int columns : {1, 5}) {
      const Vectors x(count_unknowns(A), columns, 1);
      expect_solution(scalar, A, product(scalar, A, x), x, 4, {Path{}});
    }
  }
}

TEST_P(KernelFaults, NothingToDoSucceeds) {
  const std::vector<std::vector<Sizes>> batches{
      {}, {Sizes{}}, {Sizes{}, Sizes{}}, {Sizes{0}}, {Sizes{0, 0, 0}}, {{0, 3, 0, 2, 0}}, {{}, {3, 3}, {}}};
  for (const auto& sizes : batches) {
    const Batch A = Generator(scalar).batch(Kind::dominant, sizes);
    for (const int columns : {0, 1, 2}) {
      const Vectors b = Generator(scalar).vectors(count_unknowns(A), columns);
      for (const Path& path : main_paths()) {
        const PoisonedAllocations allocations;
        EXPECT_TRUE(solved(scalar, A, b, solve(scalar, A, b, path))) << testing::PrintToString(sizes) << ", " << path;
        EXPECT_LT(allocations.bytes(), 16 << 20) << path;
      }
    }
  }
}

TEST_P(KernelFaults, RangeSafeScalingDoesNotOverflow) {
  const double huge = scalar.is_single ? 1e30 : 1e300;
  std::vector<Number> factors{1 / huge, huge};
  if (scalar.is_complex)
    factors.insert(factors.end(), {Number(0, 1), Number(1, 1) * (scalar.is_single ? 1e25 : 1e200)});
  for (const Number factor : factors) {
    SCOPED_TRACE(factor);
    System A = model_system(2, 3);
    for (Number& a : A.values()) a = scalar.round(a * factor);
    expect_recovers_x(scalar, Batch(3, A));
  }
}

TEST_P(KernelFaults, ResultsComeInTheCallersOrder) {
  Generator generate(scalar);
  for (const bool one_size : {true, false}) {
    Batch A;
    std::vector<bool> failing;
    for (int s = 0; s < many; ++s) {
      const Sizes sizes(2 + s * 7 % 9, one_size ? 3 : 1 + s * 5 % 11);
      A.push_back(generate.system(s % 3 == 1 ? Kind::zero_first_entry : Kind::dominant, sizes));
      failing.push_back(s % 8 == 5);
      if (failing.back()) A.back() = System(sizes);
    }
    const Vectors b = generate.vectors(count_unknowns(A));
    for (const Path& path : main_calls()) {
      const Solution solution = solve(scalar, A, b, path);
      ASSERT_TRUE(solved_except(scalar, A, b, solution, failing, Status::singular)) << path;
      for (int s = 0; s < many; ++s) {
        EXPECT_EQ(solution.outcomes[s].pivoted, path.always_pivots() || failing[s] || s % 3 == 1) << s << ", " << path;
      }
    }
  }
}

TEST_P(KernelFaults, StaleMemoryDoesNotReachTheResult) {
  Generator generate(scalar);
  for (const auto& sizes : {generate.lines(many, 5, 3), generate.ragged_sizes(9, 4, 0, 19)}) {
    for (const int columns : {1, 3}) {
      const PoisonedAllocations allocations;
      const Batch first = generate.batch(Kind::zero_first_entry, sizes);
      const Vectors b = generate.vectors(count_unknowns(first), columns);
      const Vectors not_numbers(b.rows, columns, std::numeric_limits<double>::quiet_NaN());
      const VectorForm form{.with_workspace = true};
      const auto device = upload(scalar, first);
      EXPECT_TRUE(solved(scalar, first, b, device->solve_once(b, {})));
      EXPECT_GT(count_pivoted(device->factor()), 0);

      for (const Kind kind : {Kind::dominant, Kind::zero_first_entry, Kind::random, Kind::dominant}) {
        const Batch A = generate.batch(kind, sizes);
        device->assign(A);
        const Outcomes outcomes = device->refactor();
        device->solve(not_numbers, form);
        EXPECT_TRUE(solved(scalar, A, b, {outcomes, device->solve(b, form)})) << kind;
        EXPECT_EQ(count_pivoted(outcomes) == 0, kind == Kind::dominant) << kind;

        Batch ruined = A;
        for (System& system : ruined) std::ranges::fill(system.values(), not_numbers(0, 0));
        device->assign(ruined);
        if (kind == Kind::random) device->refactor();
      }
      EXPECT_GT(allocations.bytes(), 0U);
    }
  }
}

TEST_P(LargeFaults, ShortestSystemsAreSolved) {
  for (const int n : {1, 2, 3, 5, 8, 16, 17}) {
    for (const int rows : {1, 2, 3, 4, 5, 31, 32, 33}) {
      SCOPED_TRACE(testing::Message() << rows << " blocks of " << n);
      expect_recovers_x(scalar, {model_system(n, rows)}, main_paths());
    }
  }
}

TEST_P(LargeFaults, SeveralRightHandSidesEqualSingleSolves) {
  for (const auto& [rows, columns] : {std::pair{17, 3}, std::pair{2, 1025}}) {
    const Batch A{model_system(3, rows)};
    const Vectors x = Generator(scalar).vectors(count_unknowns(A), columns);
    const Vectors b = product(scalar, A, x);
    for (const Path& path : all_paths()) {
      const Solution together = solve(scalar, A, b, path);
      EXPECT_TRUE(close_to(together.x, x, 32 * epsilon)) << path;
      for (const int j : {0, columns / 2, columns - 1}) {
        EXPECT_TRUE(close_to(together.x.column(j), solve(scalar, A, b.column(j), path).x, 16 * epsilon)) << path;
      }
    }
  }
}

TEST_P(LargeFaults, BlocksBeyondScratchMemoryAreSolved) {
  Generator generate(scalar);
  for (const int n : {27, 32, 33, 64, 65, 129}) {
    expect_recovers_x(scalar, generate.batch(Kind::dominant, uniform_sizes(1, 3, n)), main_calls());
  }
  std::vector<Sizes> sizes = generate.ragged_sizes(200, 4, 1, 4);
  sizes[77] = {2, 300, 1};
  expect_recovers_x(scalar, generate.batch(Kind::dominant, sizes), main_calls());
}

TEST_P(LargeFaults, MoreSystemsThanAGridDimensionAreSolved) {
  Batch A = Generator(scalar).batch(Kind::dominant, uniform_sizes(70000, 1, 3));
  for (const int systems : {70000, 65537, 65536, 65535}) {
    if (systems != 65537 && (scalar.is_single || scalar.is_complex)) continue;
    A.erase(A.begin() + systems, A.end());
    const Vectors b = Generator(scalar).vectors(count_unknowns(A));
    // Complex scalars have no kernels for one block size.
    for (const Path& path : scalar.is_complex ? main_calls() : main_paths()) {
      EXPECT_TRUE(solved(scalar, A, b, solve(scalar, A, b, path))) << path;
    }
  }
}

}  // namespace
}  // namespace trellis::test
