// Weak scaling: every rank holds equally many block rows of each system, so the systems grow with the ranks. It runs on
// the first 1, 2, 4, ... ranks and on all. Each time is the median over the repetitions of the slowest rank's, and each
// answer is checked.

#include <mpi.h>

#include <CLI/CLI.hpp>
#include <Kokkos_Core.hpp>
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <functional>
#include <stdexcept>
#include <thread>
#include <trellis/distributed.hpp>
#include <vector>

namespace {

namespace distributed = trellis::distributed;
using Exec = Kokkos::DefaultExecutionSpace;
using Matrix = distributed::BlockTridiagonal<double>;
using Vector = Kokkos::View<double*>;
using Range = Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>>;

struct Settings {
  int systems = 1024;
  int rows = 128;
  int block_size = 5;
  int repetitions = 7;
  bool pivot = false;
};

KOKKOS_FUNCTION double wave(std::int64_t k) { return static_cast<double>(k * 37 % 101) / 101 - 0.5; }

/// Dense, diagonally dominant blocks, and the solution.
void assemble(const Exec& exec, const Matrix& A, const Vector& x, const Settings& settings) {
  const std::int64_t rows = settings.rows;
  const int n = settings.block_size;
  Kokkos::parallel_for(
      "assemble", Range(exec, 0, settings.systems * rows), KOKKOS_LAMBDA(std::int64_t k) {
        const std::int64_t s = k / rows;
        const std::int64_t i = k % rows;
        std::int64_t entry = k;
        for (int side = -1; side <= 1; ++side) {
          const auto block = side < 0 ? A.lower(s, i) : side == 0 ? A.diagonal(s, i) : A.upper(s, i);
          for (int c = 0; c < block.extent_int(1); ++c) {
            for (int r = 0; r < n; ++r) block(r, c) = wave(entry++) + (side == 0 && r == c ? 2 * n : 0);
          }
        }
        for (int r = 0; r < n; ++r) x(k * n + r) = wave(k * n + r);
      });
}

void check(const Exec& exec, const Vector& x) {
  std::int64_t wrong = 0;
  Kokkos::parallel_reduce(
      "check", Range(exec, 0, static_cast<std::int64_t>(x.size())),
      KOKKOS_LAMBDA(std::int64_t k, std::int64_t& count) { count += Kokkos::abs(x(k) - wave(k)) < 1e-12 ? 0 : 1; },
      wrong);
  if (wrong > 0) throw std::runtime_error("the solution is wrong");
}

double milliseconds(const Exec& exec, MPI_Comm comm, int repetitions, const std::function<void()>& work) {
  std::vector<double> times;
  for (int k = 0; k < repetitions; ++k) {
    exec.fence();
    MPI_Barrier(comm);
    const double start = MPI_Wtime();
    work();
    exec.fence();
    times.push_back(MPI_Wtime() - start);
  }
  MPI_Allreduce(MPI_IN_PLACE, times.data(), repetitions, MPI_DOUBLE, MPI_MAX, comm);
  std::ranges::sort(times);
  return 1e3 * times[times.size() / 2];
}

struct Times {
  double refactor = 0;
  double solve = 0;
};

Times measure(const Exec& exec, MPI_Comm comm, const Settings& settings) {
  const Matrix A("A",
                 distributed::make_uniform_structure(exec, comm, settings.systems, settings.rows, settings.block_size));
  const Vector b("b", static_cast<std::size_t>(A.structure().num_unknowns()));
  const Vector x("x", b.size());
  assemble(exec, A, x, settings);
  distributed::multiply(exec, A, x, b);
  Kokkos::deep_copy(exec, x, 0.0);

  auto lu = distributed::factor(
      exec, A, {.pivoting = settings.pivot ? trellis::Pivoting::always : trellis::Pivoting::when_needed});
  const auto work = lu.make_workspace(exec);
  const Times times{milliseconds(exec, comm, settings.repetitions, [&] { lu.refactor(exec, A).throw_if_failed(); }),
                    milliseconds(exec, comm, settings.repetitions, [&] { lu.solve(exec, b, x, work); })};
  check(exec, x);
  if (!settings.pivot && lu.report().num_pivoted() > 0) throw std::runtime_error("a dominant system pivoted");
  return times;
}

/// Ranks that sit a round out sleep, and leave the memory and the cores to the others.
void wait_for_all() {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && done == 0;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

void run(const Settings& settings) {
  const Exec exec;
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (rank == 0) {
    std::printf("%d systems, %d block rows a rank, blocks of %d, double, %s, %s with concurrency %d\n",
                settings.systems, settings.rows, settings.block_size, settings.pivot ? "pivoting" : "fast path",
                Exec::name(), exec.concurrency());
    std::printf("%6s %12s %12s %12s %12s\n", "ranks", "refactor ms", "/ one rank", "solve ms", "/ one rank");
  }
  Times alone;
  for (int ranks = 1;; ranks = std::min(2 * ranks, size)) {
    wait_for_all();
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, rank < ranks ? 0 : MPI_UNDEFINED, rank, &comm);
    if (comm != MPI_COMM_NULL) {
      const Times times = measure(exec, comm, settings);
      if (ranks == 1) alone = times;
      if (rank == 0) {
        std::printf("%6d %12.3f %12.2f %12.3f %12.2f\n", ranks, times.refactor, times.refactor / alone.refactor,
                    times.solve, times.solve / alone.solve);
      }
      MPI_Comm_free(&comm);
    }
    if (ranks == size) return;
  }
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
