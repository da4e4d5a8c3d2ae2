// The program of docs/tutorial.md. A substance is fed into a rod, diffuses, and decays at the rate k into products:
//
//   -u_0'' + k u_0 = sin(pi x),      -u_r'' = k u_0  for r > 0.
//
// Each step solves a larger form of this, and compares with the exact solution of the difference equations.

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <trellis/ragged.hpp>
#include <trellis/tridiagonal.hpp>

namespace tutorial {

using Exec = Kokkos::DefaultExecutionSpace;
using Matrix = trellis::BlockTridiagonal<double>;
using State = trellis::RaggedView<double*, trellis::Outer<2>>;

constexpr double pi = Kokkos::numbers::pi;
constexpr int points = 63;
constexpr double h = 1.0 / (points + 1);
constexpr double coupling = 1 / (h * h);

KOKKOS_INLINE_FUNCTION double position(std::int64_t i) { return static_cast<double>(i + 1) * h; }
KOKKOS_INLINE_FUNCTION double source(std::int64_t i) { return Kokkos::sin(pi * position(i)); }

// Substance r at point i, if it vanishes at x = 0 and at x = end.
KOKKOS_INLINE_FUNCTION double exact(double k, std::int64_t i, int r, double end) {
  const double lambda = 2 * coupling * (1 - Kokkos::cos(pi * h));
  if (r == 0) return source(i) / (lambda + k);
  return k / (lambda * (lambda + k)) * (source(i) - Kokkos::sin(pi * end) * position(i) / end);
}

// `error` is a sum of squares, so that a NaN anywhere fails too.
void check(const std::string& step, std::int64_t unknowns, double error) {
  const double rms = Kokkos::sqrt(error / static_cast<double>(unknowns));
  std::printf("%s: %lld unknowns, error %.0e\n", step.c_str(), static_cast<long long>(unknowns), rms);
  if (!(rms < 1e-12)) throw std::runtime_error(step + " is wrong");
}

void one_substance(const Exec& exec) {
  const double k = 5;
  const auto structure = trellis::make_uniform_structure(exec, /*systems*/ 1, /*block rows*/ points, /*block size*/ 1);
  const trellis::BlockTridiagonal<double> A("A", structure);
  const Kokkos::View<double*> b("b", points), u("u", points);

  Kokkos::parallel_for(
      "fill", Kokkos::RangePolicy(exec, 0, points), KOKKOS_LAMBDA(std::int64_t i) {
        A.diagonal(0, i)(0, 0) = 2 * coupling + k;
        if (i > 0) A.lower(0, i)(0, 0) = -coupling;
        if (i < points - 1) A.upper(0, i)(0, 0) = -coupling;
        b(i) = source(i);
      });

  trellis::solve(exec, A, b, u).throw_if_failed();

  const auto answer = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), u);
  double error = 0;
  for (int i = 0; i < points; ++i) error += Kokkos::pow(answer(i) - exact(k, i, 0, 1), 2);
  check("one substance", points, error);
}

// Writes block row i of system s, whatever the sizes of its blocks.
KOKKOS_INLINE_FUNCTION void fill_block_row(const Matrix& A, std::int64_t s, std::int64_t i, double k, double shift) {
  const auto lower = A.lower(s, i), diagonal = A.diagonal(s, i), upper = A.upper(s, i);
  for (int r = 0; r < diagonal.extent_int(0); ++r) {
    diagonal(r, r) = 2 * coupling + shift;
    diagonal(r, 0) += r == 0 ? k : -k;
    if (r < lower.extent_int(1)) lower(r, r) = -coupling;
    if (r < upper.extent_int(1)) upper(r, r) = -coupling;
  }
}

void several_substances(const Exec& exec) {
  const double k = 5;
  const int substances = 3;
  const auto structure = trellis::make_uniform_structure(exec, 1, points, substances);
  const Matrix A("A", structure);
  const Kokkos::View<double**> b("b", points, substances), u("u", points, substances);

  Kokkos::parallel_for(
      "fill", Kokkos::RangePolicy(exec, 0, points), KOKKOS_LAMBDA(std::int64_t i) {
        fill_block_row(A, 0, i, k, /*shift*/ 0);
        b(i, 0) = source(i);
      });

  trellis::solve(exec, A, trellis::block_vector(b), trellis::block_vector(u)).throw_if_failed();

  const auto answer = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), u);
  double error = 0;
  for (int i = 0; i < points; ++i) {
    for (int r = 0; r < substances; ++r) error += Kokkos::pow(answer(i, r) - exact(k, i, r, 1), 2);
  }
  check("several substances", structure.num_unknowns(), error);
}

constexpr int rods = 1000;

KOKKOS_INLINE_FUNCTION double decay_rate(std::int64_t s) { return 1 + 0.01 * static_cast<double>(s); }
KOKKOS_INLINE_FUNCTION double trap(int r) { return 1 - 0.25 * r; }

Kokkos::View<int**> count_substances(const Exec& exec) {
  const Kokkos::View<int**> sizes("sizes", rods, points);
  Kokkos::parallel_for(
      "count", Kokkos::MDRangePolicy<Exec, Kokkos::Rank<2>>(exec, {0, 0}, {rods, points}), KOKKOS_LAMBDA(int s, int i) {
        for (int r = 0; r <= s % 4; ++r) {
          if (position(i) < trap(r)) ++sizes(s, i);
        }
      });
  return sizes;
}

void fill_rods(const Exec& exec, const Matrix& A, const State& b, double shift) {
  Kokkos::parallel_for(
      "fill", Kokkos::MDRangePolicy<Exec, Kokkos::Rank<2>>(exec, {0, 0}, {rods, points}), KOKKOS_LAMBDA(int s, int i) {
        fill_block_row(A, s, i, decay_rate(s), shift);
        b(s, i, 0) = source(i);
      });
}

double squared_error(const Exec& exec, const State& u) {
  return trellis::transform_reduce(
      "error", exec, u, KOKKOS_LAMBDA(std::int64_t s, std::int64_t i, int r) {
        return Kokkos::pow(u(s, i, r) - exact(decay_rate(s), i, r, trap(r)), 2);
      });
}

void ragged_batch(const Exec& exec) {
  const State u("u", count_substances(exec));
  const State b("b", u.shape());
  const Matrix A("A", trellis::make_structure(exec, u.shape()));
  fill_rods(exec, A, b, /*shift*/ 0);

  const trellis::Report report = trellis::solve(exec, A, b, u);
  report.throw_if_failed();
  check("ragged batch", A.structure().num_unknowns(), squared_error(exec, u));
}

void time_steps(const Exec& exec) {
  const State u("u", count_substances(exec));
  const State b("b", u.shape());
  const Matrix A("A", trellis::make_structure(exec, u.shape()));
  const double dt = 0.1;
  fill_rods(exec, A, b, /*shift*/ 1 / dt);

  const auto lu = trellis::factor(exec, A);
  lu.report().throw_if_failed();
  auto work = lu.make_workspace(exec, /*columns*/ 1);
  for (int step = 0; step < 50; ++step) {
    trellis::scale(exec, u, 1 / dt);
    trellis::axpy(exec, 1.0, b, u);
    lu.solve(exec, u, u, work);
  }
  // Each step about halves the distance to the steady state.
  check("time steps", A.structure().num_unknowns(), squared_error(exec, u));
  std::printf("%s\n", lu.describe().c_str());
}

}  // namespace tutorial

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Kokkos::DefaultExecutionSpace exec;
  tutorial::one_substance(exec);
  tutorial::several_substances(exec);
  tutorial::ragged_batch(exec);
  tutorial::time_steps(exec);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
