#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>

#include "in_kernel/hard_systems.hpp"
#include "in_kernel/kernels.hpp"
#include "in_kernel/reference.hpp"
#include "support/generators.hpp"
#include "support/oracle.hpp"
#include "support/paths.hpp"

namespace trellis::test {
namespace {

constexpr Launch by_thread{.team_size = 0};
constexpr Launch by_team{.team_size = 16, .vector_length = 4};

// Sizes on both sides of the strips and tiles, and empty blocks in every position.
std::vector<Sizes> awkward_sizes() {
  return {{},
          {0},
          {1},
          {0, 3, 0, 2, 0},
          {2, 0, 0, 9},
          {1, 1, 1, 1, 1},
          {7, 8, 9},
          {17, 3, 16, 5},
          {2, 33, 1, 15},
          {4, 1, 25, 24, 2}};
}

testing::AssertionResult solves(Scalar scalar, const Batch& A, const Vectors& b, const Launch& launch) {
  return solved(scalar, applied(launch.transpose, A), b, solve_copies(scalar, A, b, launch))
         << " with " << launch.team_size << " x " << launch.vector_length << " threads, transpose "
         << static_cast<int>(launch.transpose) << ", " << b.columns << " columns";
}

TRELLIS_SCALAR_SUITE(KernelCalls);

TEST_P(KernelCalls, SolveEveryTransposeWithAnyColumns) {
  Generator generator(scalar);
  for (const Kind kind : {Kind::dominant, Kind::random, Kind::zero_first_entry}) {
    const Batch A = generator.batch(kind, awkward_sizes());
    for (Launch launch : {by_thread, by_team}) {
      for (const Transpose transpose : all_transposes) {
        for (const int columns : {0, 1, 3}) {
          launch.transpose = transpose;
          launch.in_place = !launch.in_place;
          EXPECT_TRUE(solves(scalar, A, generator.vectors(count_unknowns(A), columns), launch)) << kind;
        }
      }
    }
  }
}

TEST_P(KernelCalls, WorkForAnyTeamAndVectorSize) {
  Generator generator(scalar);
  std::vector<Sizes> sizes = awkward_sizes();
  sizes.push_back({65, 96, 3, 40});
  const Batch A = generator.batch(Kind::random, sizes);
  const Vectors b = generator.vectors(count_unknowns(A), 2);
  for (Launch launch : {Launch{1, 1}, Launch{1, 32}, Launch{3, 2}, Launch{32, 8}, Launch{96, 1}, Launch{256, 1}}) {
    for (const Transpose transpose : {Transpose::none, Transpose::conjugate}) {
      launch.transpose = transpose;
      EXPECT_TRUE(solves(scalar, A, b, launch));
    }
  }
}

TEST_P(KernelCalls, WorkInScratchMemory) {
  Generator generator(scalar);
  const Batch A = generator.batch(Kind::random, generator.ragged_sizes(40, 4, 0, 10));
  const Vectors b = generator.vectors(count_unknowns(A));
  for (Launch launch : {by_thread, by_team}) {
    for (const int level : {0, 1}) {
      launch.scratch_level = level;
      EXPECT_TRUE(solves(scalar, A, b, launch));
    }
  }
}

TEST_P(KernelCalls, PivotAcrossBlockRows) {
  const Batch A{System({1, 1, 1, 1}, {{0, 1, 0, 0}, {1, 0, 1, 0}, {0, 1, 0, 1}, {0, 0, 1, 0}})};
  for (const Launch& launch : {by_thread, by_team}) {
    const Solution solution = solve_copies(scalar, A, repeated({2, 4, 6, 3}, 1), launch);
    EXPECT_TRUE(close_to(solution.x, repeated({1, 2, 3, 4}, 1), epsilon));
    EXPECT_TRUE(solution.outcomes[0].pivoted);
    EXPECT_EQ(solution.outcomes[0].row, -1);
    EXPECT_EQ(solution.outcomes[0].block_row, -1);
  }
}

TEST_P(KernelCalls, DivideByPivotsWhoseReciprocalOverflows) {
  const double tiny = std::ldexp(1.0, scalar.is_single ? -132 : -1030);
  const Batch A{System({1}, {{tiny}}), System({1, 1}, {{2 * tiny, 0}, {tiny, 4 * tiny}})};
  for (const Launch& launch : {by_thread, by_team}) {
    const Solution solution = solve_copies(scalar, A, repeated({tiny, 2 * tiny, 5 * tiny}, 1), launch);
    EXPECT_TRUE(close_to(solution.x, repeated({1}, 3), epsilon));
  }
}

TEST_P(KernelCalls, SolveAtBothEndsOfTheRange) {
  const double huge = scalar.is_single ? 1e30 : 1e300;
  for (const double size : {huge, 1 / huge}) {
    Batch A{model_system(2, 3)};
    for (Number& entry : A[0].values()) entry = scalar.round(entry * Number(size, size));
    const Vectors x = repeated({1, 2, 3}, 2);
    EXPECT_TRUE(close_to(solve_copies(scalar, A, product(scalar, A, x), by_team).x, x, 16 * epsilon));
  }
}

// The systems must fail with `status` where the batch solver says they do. A sound one that follows is unharmed.
void expect_failures(Scalar scalar, Batch A, Status status) {
  std::vector<bool> failing(A.size(), true);
  A.push_back(model_system(2, 3));
  failing.push_back(false);
  const Vectors b = Generator(scalar).vectors(count_unknowns(A), 2);
  const Outcomes expected = upload(scalar, A)->factor({Pivoting::always});
  for (const Launch& launch : {by_thread, by_team}) {
    const Solution solution = solve_copies(scalar, A, b, launch);
    EXPECT_TRUE(solved_except(scalar, A, b, solution, failing, status));
    for (std::size_t s = 0; s < A.size(); ++s) {
      EXPECT_EQ(solution.outcomes[s].block_row, expected[s].block_row) << "system " << s;
      EXPECT_EQ(solution.outcomes[s].row, expected[s].row) << "system " << s;
    }
  }
}

TEST_P(KernelCalls, ReportAZeroRowOrColumn) {
  const System sound = Generator(scalar).system(Kind::dominant, {0, 3, 10, 2, 0});
  Batch A;
  for (int k = 0; k < sound.unknowns(); ++k) {
    A.emplace_back(sound).for_each([&](int r, int, Number& entry) { entry = r == k ? 0 : entry; });
    A.emplace_back(sound).for_each([&](int, int c, Number& entry) { entry = c == k ? 0 : entry; });
  }
  expect_failures(scalar, A, Status::singular);
}

TEST_P(KernelCalls, ReportTheFirstRowThatIsNotFinite) {
  const System sound = Generator(scalar).system(Kind::random, {2, 9, 1, 2});
  Batch A;
  for (std::size_t k = 0; k < sound.values().size(); ++k) {
    A.emplace_back(sound).values()[k] = std::numeric_limits<double>::quiet_NaN();
    A.emplace_back(sound).values()[k] = std::numeric_limits<double>::infinity();
  }
  // A zero pivot is met long before the NaN.
  System& both = A.emplace_back(Sizes{1, 1, 1, 1, 2});
  both(5, 5) = std::numeric_limits<double>::quiet_NaN();
  expect_failures(scalar, A, Status::not_finite);
}

TEST_P(KernelCalls, ReportFactorsThatOverflow) {
  const double huge = scalar.is_single ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
  expect_failures(scalar, {System({1, 1}, {{1, huge}, {-1, huge}})}, Status::not_finite);
}

TEST_P(KernelCalls, ReportASolutionThatOverflowsButNotANanInB) {
  const Batch A(2, System({1, 1}, {{0x1p-100, 0}, {0, 1}}));
  Vectors b(4, 2, 1.0);
  b(0, 0) = scalar.is_single ? 0x1p100 : 0x1p1000;
  b(1, 1) = b(3, 1) = std::nan("");
  for (const Launch& launch : {by_thread, by_team}) {
    const Solution solution = solve_copies(scalar, A, b, launch);
    EXPECT_EQ(solution.outcomes[0].status, Status::not_finite);
    EXPECT_TRUE(std::isnan(solution.x(1, 0).real()));
    EXPECT_EQ(solution.outcomes[1].status, Status::ok);
    EXPECT_EQ(solution.x(2, 0), 0x1p100);
  }
}

TEST_P(KernelCalls, ReportFactorsThatGrow) {
  // Also where growth spans block rows, overflows, leaves a zero pivot, or is dwarfed by another column or row.
  Batch A{
      growing({56}, 0, 56),    growing({3, 28, 28, 2}, 3, 56), growing({2, 0, 7, 7, 1}, 2, 14), growing({56}, 0, 56),
      growing({70}, 0, 70, 2), growing({56, 1}, 0, 56),        growing({6, 1, 9}, 1, 6),        model_system(2, 3)};
  for (Number& a : A[3].values()) a = scalar.round(a * (scalar.is_single ? 1e30 : 1e300));
  A[5](56, 56) = scalar.round(1e30);
  const std::vector<bool> failing{true, true, true, true, true, true, false, false};
  const Vectors b = Generator(scalar).vectors(count_unknowns(A), 2);
  for (const Launch& launch : {by_thread, by_team}) {
    EXPECT_TRUE(solved_except(scalar, A, b, solve_copies(scalar, A, b, launch), failing, Status::unstable));
  }
}

TEST_P(KernelCalls, HoldEachColumnToItsOwnSumAndAllToTheLargestRowSum) {
  // The last columns of U reach 256 and 512, and those of A sum to 9 and 10.
  Batch A{growing({4, 5}, 0, 9), growing({4, 6}, 0, 10), growing({10, 12}, 0, 10)};
  // Now that column sums to 22, but no row to more than 10.
  for (int r = 10; r < 22; ++r) A[2](r, 9) = 1;
  const Vectors b = Generator(scalar).vectors(count_unknowns(A));
  for (const Launch& launch : {by_thread, by_team}) {
    const Outcomes outcomes = solve_copies(scalar, A, b, launch).outcomes;
    EXPECT_EQ(outcomes[0].status, Status::ok);
    EXPECT_EQ(outcomes[1].status, Status::unstable);
    EXPECT_EQ(outcomes[2].status, Status::unstable);
  }
}

TEST_P(KernelCalls, FlagPivotsThatCancel) {
  Generator generator(scalar);
  Batch A;
  for (const Sizes& sizes : {Sizes(9, 1), Sizes(17, 1), Sizes{3, 9, 1, 1, 4}, Sizes{20}}) {
    for (int gap = 2; gap <= 9; ++gap) A.push_back(neumann(scalar, sizes, gap < 9 ? gap : -1));
  }
  const std::size_t singular = A.size();
  A.push_back(System({1, 1}, {{1, 0}, {0, scalar.round(1e-20).real()}}));
  for (const Sizes& sizes : awkward_sizes()) A.push_back(generator.system(Kind::dominant, sizes));
  for (const Launch& launch : {by_thread, by_team}) {
    const Outcomes outcomes = solve_copies(scalar, A, generator.vectors(count_unknowns(A)), launch).outcomes;
    for (std::size_t s = 0; s < A.size(); ++s) {
      EXPECT_EQ(outcomes[s].nearly_singular, s < singular && outcomes[s].status != Status::singular) << "system " << s;
    }
    EXPECT_GT(std::ranges::count(outcomes, true, &Outcome::nearly_singular), 0);
  }
}

template <class T, class Layout, bool ByTeam>
void expect_factors_to_last(Scalar scalar, const std::vector<Sizes>& sizes) {
  Generator generator(scalar);
  Batch A = generator.batch(Kind::random, sizes);
  std::vector<bool> failing(A.size(), false);
  failing.back() = true;
  A.back() = System(sizes.back());
  const Vectors b = generator.vectors(count_unknowns(A), 2);
  Uploaded<T, Layout> data(A, b, ByTeam ? by_team : by_thread);
  using Kernel = UseStored<BlockTridiagonal<T, Layout>, ByTeam>;
  data.run(Kernel{data.A, data.arrays, true});
  for (const Transpose transpose : all_transposes) {
    data.arrays.launch.transpose = transpose;
    data.run(Kernel{data.A, data.arrays, false});
    EXPECT_TRUE(solved_except(scalar, applied(transpose, A), b, data.download(), failing, Status::singular));
  }
}

TEST(KernelCallsOnAMatrix, KeepFactorsForLaterKernelsInEveryLayout) {
  expect_factors_to_last<double, Kokkos::LayoutLeft, true>({false, false}, awkward_sizes());
  expect_factors_to_last<Kokkos::complex<float>, Kokkos::LayoutRight, false>({true, true}, awkward_sizes());
  expect_factors_to_last<float, LayoutInterleaved, true>({true, false}, uniform_sizes(35, 4, 19));
}

using HostSizes = Kokkos::View<int*, Kokkos::HostSpace>;
using HostBytes = Kokkos::View<char*, Kokkos::HostSpace>;

TEST(OneSystem, HasTheSameSizesWhereverItIsStored) {
  Sizes list{3, 0, 5, 2};
  const HostSizes sizes(list.data(), list.size());
  const HostBytes memory("memory", system_bytes<double>(sizes));
  const auto local = make_system<double>(sizes, memory);
  const BlockTridiagonal<double> A("A", make_structure(Exec(), std::vector<Sizes>{{4}, list}));
  const auto stored = A.system(1);
  EXPECT_EQ(local.num_unknowns(), 10);
  EXPECT_EQ(stored.num_unknowns(), 10);
  EXPECT_EQ(workspace_bytes<double>(stored), workspace_bytes<double>(sizes));
  for (int i = 0; i < 4; ++i) {
    EXPECT_EQ(local.unknowns(i).first, stored.unknowns(i).first);
    EXPECT_EQ(local.unknowns(i).second, stored.unknowns(i).second);
    EXPECT_EQ(local.lower(i).extent(1), stored.lower(i).extent(1));
    EXPECT_EQ(local.upper(i).extent(1), stored.upper(i).extent(1));
  }
}

TEST(OneSystem, NeedsNoMoreWorkspaceThanProgramsHaveSetAside) {
  Sizes list{3, 0, 5, 2};
  EXPECT_EQ(workspace_bytes<double>(HostSizes(list.data(), list.size())), 1312);
}

TEST(OneSystem, IsSolvedInAnyFloatingPointEnvironment) {
  using Complex = Kokkos::complex<double>;
  Sizes list{2};
  const HostSizes sizes(list.data(), list.size());
  const HostBytes memory("memory", system_bytes<Complex>(sizes));
  const HostBytes workspace("workspace", workspace_bytes<Complex>(sizes));
  const auto solve = [&](Complex diagonal, Complex coupling, bool is_hostile) {
    const auto system = make_system<Complex>(sizes, memory);
    system.diagonal(0)(0, 0) = system.diagonal(0)(1, 1) = diagonal;
    system.diagonal(0)(0, 1) = system.diagonal(0)(1, 0) = coupling;
    std::vector<Number> x{diagonal.real(), coupling.real()};
    std::vector<Complex> values(x.begin(), x.end());
    const Kokkos::View<Complex*, Kokkos::HostSpace> view(values.data(), values.size());
    {
      std::optional<HostileEnvironment> environment;
      if (is_hostile) environment.emplace();
      thread_solve(system, view, view, workspace);
      EXPECT_TRUE(!environment || environment->is_intact());
    }
    std::ranges::transform(values, x.begin(), [](const Complex& a) { return to_number(a); });
    return x;
  };
  const double nan = std::numeric_limits<double>::quiet_NaN();
  for (const auto& [diagonal, coupling] : std::vector<std::pair<Complex, Complex>>{
           {{1e304, 1e299}, -4e303}, {3e-310, 1e-310}, {1.7e308, -1e308}, {0.3, 0.7}, {1, nan}}) {
    EXPECT_TRUE(same_bits(solve(diagonal, coupling, true), solve(diagonal, coupling, false))) << diagonal;
  }
}

template <class Call>
std::string complaint_of(const Call& call) {
  try {
    call();
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
  return "nothing was thrown";
}

TEST(OneSystem, RejectsMisuseBeforeAnyWork) {
  Sizes list{2, 1};
  const HostSizes sizes(list.data(), list.size());
  const HostBytes memory("memory", system_bytes<double>(sizes));
  const HostBytes workspace("workspace", workspace_bytes<double>(sizes));
  const auto system = make_system<double>(sizes, memory);
  system.diagonal(0)(0, 0) = 4;
  system.diagonal(0)(1, 0) = 2;
  const Kokkos::View<double*, Kokkos::HostSpace> x("x", 3), longer("longer", 4);
  const Kokkos::View<double**, Kokkos::HostSpace> wide("wide", 3, 2);

  EXPECT_EQ(complaint_of([&] { thread_solve(system, longer, x, workspace); }),
            "trellis::thread_solve: the rows of b differ from the system's unknowns: 4 against 3");
  EXPECT_EQ(complaint_of([&] { thread_substitute(system, x, longer, workspace); }),
            "trellis::thread_substitute: the rows of x differ from the system's unknowns: 4 against 3");
  EXPECT_EQ(complaint_of([&] { thread_solve(system, x, wide, workspace); }),
            "trellis::thread_solve: the columns of x differ from those of b: 2 against 1");
  EXPECT_THROW(thread_factor(system, HostBytes(workspace.data(), workspace.size() - 1)), std::invalid_argument);
  EXPECT_THROW(thread_factor(system, static_cast<char*>(nullptr)), std::invalid_argument);
  EXPECT_THROW(make_system<double>(sizes, HostBytes(memory.data(), memory.size() - 1)), std::invalid_argument);
  EXPECT_EQ(system.diagonal(0)(1, 0), 2);

  list[1] = -1;
  EXPECT_EQ(complaint_of([&] { system_bytes<double>(sizes); }),
            "trellis::system_bytes: a block size is negative: -1 against 0");
  list[1] = std::numeric_limits<int>::max();
  EXPECT_THROW(workspace_bytes<double>(sizes), std::invalid_argument);
  list[1] = 46341;
  EXPECT_GT(system_bytes<double>(sizes), std::size_t{46341} * 46341 * sizeof(double));
}

}  // namespace
}  // namespace trellis::test
