// Weak scaling: every rank holds equally many block rows of each system, so the systems grow with the ranks. It runs on
// the first 1, 2, 4, ... ranks and on all. Each answer is checked.

#include <mpi.h>

#include <CLI/CLI.hpp>
#include <Kokkos_Core.hpp>
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <stdexcept>
#include <trellis/distributed.hpp>

#include "timing.hpp"

namespace {

namespace distributed = trellis::distributed;
using Exec = Kokkos::DefaultExecutionSpace;
using trellis::bench::Clock;
using Range = Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>>;

struct Settings {
  int systems = 1024;
  int rows = 128;
  int block_size = 5;
  int repetitions = 7;
  bool pivot = false;
  bool periodic = false;
  bool wrapped = false;
  bool shared = false;
};

KOKKOS_FUNCTION double wave(std::int64_t k) { return static_cast<double>(k * 37 % 101) / 101 - 0.5; }

/// Dense, diagonally dominant blocks. If the lines share a matrix, all have the same.
template <class Matrix>
void assemble(const Exec& exec, const Matrix& A, const Settings& settings) {
  const std::int64_t rows = settings.rows;
  const int n = settings.block_size;
  const bool alike = settings.shared;
  Kokkos::parallel_for(
      "assemble", Range(exec, 0, A.structure().num_systems() * rows), KOKKOS_LAMBDA(std::int64_t k) {
        const std::int64_t s = k / rows;
        const std::int64_t i = k % rows;
        std::int64_t entry = alike ? i : k;
        for (int side = -1; side <= 1; ++side) {
          const auto block = side < 0 ? A.lower(s, i) : side == 0 ? A.diagonal(s, i) : A.upper(s, i);
          for (int c = 0; c < block.extent_int(1); ++c) {
            for (int r = 0; r < n; ++r) block(r, c) = wave(entry++) + (side == 0 && r == c ? 2 * n : 0);
          }
        }
      });
}

using Values = Kokkos::View<double*>;

void set_to_solution(const Exec& exec, const Values& x) {
  Kokkos::parallel_for(
      "solution", Range(exec, 0, static_cast<std::int64_t>(x.size())),
      KOKKOS_LAMBDA(std::int64_t k) { x(k) = wave(k); });
}

void check(const Exec& exec, const Values& x) {
  std::int64_t wrong = 0;
  Kokkos::parallel_reduce(
      "check", Range(exec, 0, static_cast<std::int64_t>(x.size())),
      KOKKOS_LAMBDA(std::int64_t k, std::int64_t& count) { count += Kokkos::abs(x(k) - wave(k)) < 1e-12 ? 0 : 1; },
      wrong);
  if (wrong > 0) throw std::runtime_error("the solution is wrong");
}

constexpr std::array column_names{"refactor", "solve", "both", "one-shot", "work of both"};
using Times = std::array<double, column_names.size()>;

/// as_vector(values) is what the calls take. Wrapped arrays are solved in place.
template <class Matrix, class AsVector>
Times time_calls(const Exec& exec, MPI_Comm comm, const Settings& settings, const Matrix& A,
                 const AsVector& as_vector) {
  const Values given("b", static_cast<std::size_t>(A.structure().num_unknowns()));
  const Values solution("x", given.size());
  const auto b = as_vector(settings.wrapped ? solution : given);
  const auto x = as_vector(solution);
  assemble(exec, A, settings);
  set_to_solution(exec, solution);
  distributed::multiply(exec, A, x, as_vector(given));
  const auto time = [&](Clock clock, const auto& call) {
    const auto reset = [&] { Kokkos::deep_copy(solution, given); };
    return trellis::bench::slowest_median(comm, clock, settings.repetitions, reset, [&] {
      call();
      exec.fence();
    });
  };
  const auto checked = [&](double milliseconds) {
    check(exec, solution);
    return milliseconds;
  };

  const trellis::FactorOptions options{settings.pivot ? trellis::Pivoting::always : trellis::Pivoting::when_needed};
  const distributed::BlockTridiagonal<double> one(
      "one",
      distributed::make_uniform_structure(exec, comm, 1, settings.rows, settings.block_size, A.structure().boundary()));
  assemble(exec, one, settings);
  auto lu = settings.shared ? distributed::factor(exec, one, options) : distributed::factor(exec, A, options);
  if (!settings.pivot && lu.report().num_pivoted() > 0) throw std::runtime_error("a dominant system pivoted");
  const auto work = lu.make_workspace(exec);
  const auto refactor = [&] { (settings.shared ? lu.refactor(exec, one) : lu.refactor(exec, A)).throw_if_failed(); };
  const auto solve = [&] { settings.shared ? lu.solve_each(exec, b, x) : lu.solve(exec, b, x, work); };
  const auto both = [&] {
    refactor();
    solve();
  };
  return {time(Clock::wall, refactor), checked(time(Clock::wall, solve)), checked(time(Clock::wall, both)),
          checked(time(Clock::wall, [&] { distributed::solve(exec, A, b, x, options).throw_if_failed(); })),
          checked(time(Clock::work, both))};
}

Times measure(const Exec& exec, MPI_Comm comm, const Settings& settings) {
  const auto boundary = settings.periodic ? trellis::Boundary::periodic : trellis::Boundary::open;
  const int n = settings.block_size;
  if (!settings.wrapped) {
    const distributed::BlockTridiagonal<double> A(
        "A", distributed::make_uniform_structure(exec, comm, settings.systems, settings.rows, n, boundary));
    return time_calls(exec, comm, settings, A, [](const Values& values) { return values; });
  }
  constexpr auto order = trellis::IndexOrder::block_row_first;
  const auto band = [&] {
    return Kokkos::View<double****, Kokkos::LayoutRight>("A", settings.rows, settings.systems, n, n);
  };
  return time_calls(exec, comm, settings,
                    distributed::wrap_matrix(exec, comm, band(), band(), band(), {boundary, order}),
                    [&](const Values& values) {
                      using Field = Kokkos::View<double***, Kokkos::LayoutRight>;
                      return trellis::block_vector(Field(values.data(), settings.rows, settings.systems, n), order);
                    });
}

void run(const Settings& settings) {
  const Exec exec;
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (rank == 0) {
    std::printf(
        "%d systems, %d block rows a rank, blocks of %d, double, %s with concurrency %d; ms (over one rank)\nranks",
        settings.systems, settings.rows, settings.block_size, Exec::name(), exec.concurrency());
    for (const char* name : column_names) std::printf(" %17s", name);
  }
  Times alone{};
  for (int ranks = 1;; ranks = std::min(2 * ranks, size)) {
    trellis::bench::wait_for_all();
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, rank < ranks ? 0 : MPI_UNDEFINED, rank, &comm);
    if (comm != MPI_COMM_NULL) {
      const Times times = measure(exec, comm, settings);
      if (ranks == 1) alone = times;
      if (rank == 0) std::printf("\n%5d", ranks);
      for (std::size_t k = 0; k < times.size() && rank == 0; ++k)
        std::printf(" %9.4f (%5.2f)", times[k], times[k] / alone[k]);
      MPI_Comm_free(&comm);
    }
    if (ranks == size) break;
  }
  if (rank == 0) std::printf("\n");
}

}  // namespace

int main(int argc, char** argv) try {
  int threading = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  int status = 0;
  {
    const Kokkos::ScopeGuard kokkos(argc, argv);
    Settings settings;
    CLI::App app("Weak scaling of block-tridiagonal systems that span MPI ranks");
    app.option_defaults()->always_capture_default();
    app.add_option("--systems", settings.systems, "Systems in the batch")->check(CLI::PositiveNumber);
    app.add_option("--rows", settings.rows, "Block rows of each system on each rank")->check(CLI::PositiveNumber);
    app.add_option("--block-size", settings.block_size, "Size of the blocks")->check(CLI::PositiveNumber);
    app.add_option("--repetitions", settings.repetitions, "Timed calls of each kind")->check(CLI::PositiveNumber);
    app.add_flag("--pivot", settings.pivot, "Take the pivoting path");
    app.add_flag("--periodic", settings.periodic, "Solve rings");
    app.add_flag("--wrapped", settings.wrapped, "Solve in place, in arrays of [block row][system][r][c]");
    app.add_flag("--shared", settings.shared, "Factor one system, and solve every line from it");
    try {
      app.parse(argc, argv);
      run(settings);
    } catch (const CLI::ParseError& error) {
      status = app.exit(error);
    }
  }
  MPI_Finalize();
  return status;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return MPI_Abort(MPI_COMM_WORLD, 1);
}
