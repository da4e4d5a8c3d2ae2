// Compiled and linked with -ffast-math, so numbers that are not finite are made and recognized by their bits.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <trellis/tridiagonal/in_kernel.hpp>
#include <vector>

namespace trellis::test {
namespace {

constexpr std::uint64_t infinity_bits = 0x7ff0'0000'0000'0000;
constexpr std::uint64_t nan_bits = 0x7ff8'0000'0000'0000;

void set_bits(double& x, std::uint64_t bits) {
  const volatile std::uint64_t hidden = bits;
  bits = hidden;
  std::memcpy(&x, &bits, sizeof x);
}

bool is_nan(const double& x) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &x, sizeof x);
  const volatile std::uint64_t hidden = bits;
  return hidden << 1 > infinity_bits << 1;
}

/// Two block rows of `n`, which start as a multiple of the identity, with that for b too.
template <class T>
struct Problem {
  Problem(int n, T diagonal) : list{n, n}, x(2 * static_cast<std::size_t>(n), diagonal) {
    for (int k = 0; k < 2 * n; ++k) system.diagonal(k / n)(k % n, k % n) = diagonal;
  }

  Outcome solve() {
    std::vector<char> workspace(workspace_bytes<T>(sizes));
    const Kokkos::View<T*, Kokkos::HostSpace> view(x.data(), x.size());
    return thread_solve(system, view, view, workspace.data());
  }

  std::array<int, 2> list;
  Kokkos::View<int*, Kokkos::HostSpace> sizes{list.data(), list.size()};
  std::vector<char> memory = std::vector<char>(system_bytes<T>(sizes));
  LocalSystem<T> system = make_system<T>(sizes, memory.data());
  std::vector<T> x;
};

TEST(KernelCallsWithFastMath, ReportEachEntryThatIsNotFinite) {
  constexpr int n = 5;
  for (const std::uint64_t bits : {infinity_bits, nan_bits}) {
    for (int r = 0; r < n; ++r) {
      for (int c = 0; c < 2 * n; ++c) {
        Problem<double> problem(n, 1);
        set_bits(c < n ? problem.system.lower(1)(r, c) : problem.system.diagonal(1)(r, c - n), bits);
        const Outcome outcome = problem.solve();
        EXPECT_TRUE(outcome.status == Status::not_finite && outcome.block_row == 1 && outcome.row == r);
        EXPECT_TRUE(std::ranges::all_of(problem.x, is_nan));
      }
    }
  }
}

TEST(KernelCallsWithFastMath, ReportFactorsThatOverflow) {
  Problem<double> problem(1, 1);
  problem.system.lower(1)(0, 0) = -1;
  problem.system.upper(0)(0, 0) = problem.system.diagonal(1)(0, 0) = 1.5e308;
  EXPECT_TRUE(problem.solve().status == Status::not_finite);
  EXPECT_TRUE(is_nan(problem.x[0]));
}

TEST(KernelCallsWithFastMath, ReportFactorsThatGrow) {
  constexpr int n = 56;
  Problem<double> problem(n, 1);
  for (int r = 0; r < n; ++r) {
    for (int c = 0; c < r; ++c) problem.system.diagonal(0)(r, c) = -1;
    problem.system.diagonal(0)(r, n - 1) = 1;
  }
  EXPECT_TRUE(problem.solve().status == Status::unstable);
  EXPECT_TRUE(is_nan(problem.x[0]));
}

TEST(KernelCallsWithFastMath, SolveAtBothEndsOfTheRange) {
  using Complex = Kokkos::complex<double>;
  for (const Complex diagonal : {Complex(1e304, 1e299), Complex(1e-300, 3e-300)}) {
    Problem<Complex> problem(2, diagonal);
    problem.system.lower(1)(0, 0) = problem.system.upper(0)(0, 0) = -0.5 * diagonal;
    EXPECT_TRUE(problem.solve().status == Status::ok);
    ASSERT_FALSE(is_nan(problem.x[0].real()) || is_nan(problem.x[0].imag()));
    EXPECT_LT(std::abs(problem.x[0].real() - 2) + std::abs(problem.x[0].imag()), 1e-14);
  }
}

}  // namespace
}  // namespace trellis::test
