// trellis-demo [CELLS]: cold neon meets a hot, dense plasma, in thousands of cells of different temperature and
// density.
//
// With the rate matrix R of neon.hpp, an implicit time step solves (I - dt R) n' = n. The answer is known: the
// populations must reach the Saha-Boltzmann distribution, and no atom may be lost on the way.

#include <Kokkos_Core.hpp>
#include <charconv>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <string_view>

#include <trellis/tridiagonal.hpp>

#include "neon.hpp"

namespace neon {

constexpr int steps = 3;
constexpr double tolerance = 1e-12;

/// Every atom is neutral and in its ground level.
Populations cold_gas(const Exec& exec, const trellis::Structure<>& structure) {
  const Populations n("populations", static_cast<std::size_t>(structure.num_unknowns()));
  Kokkos::parallel_for(
      "cold gas", Cells(exec, 0, structure.num_systems()),
      KOKKOS_LAMBDA(std::int64_t cell) { n(structure.unknowns(cell, 0).first) = 1; });
  return n;
}

/// The share of a cell's atoms that is not where Saha and Boltzmann put it, in the worst cell.
double distance_from_equilibrium(const Exec& exec, const trellis::Structure<>& structure, const Populations& n) {
  const std::int64_t cells = structure.num_systems();
  double result = 0;
  Kokkos::parallel_reduce(
      "compare", Cells(exec, 0, cells),
      KOKKOS_LAMBDA(std::int64_t cell, double& worst) {
        const Plasma plasma(cell, cells);
        const double total = plasma.partition_function();
        double distance = 0;
        for (int stage = 0; stage < stages; ++stage) {
          const auto levels = Kokkos::subview(n, structure.unknowns(cell, stage));
          for (int level = 0; level < levels.extent_int(0); ++level) {
            distance += Kokkos::abs(levels(level) - plasma.equilibrium(stage, level) / total) / 2;
          }
        }
        worst = Kokkos::max(worst, Kokkos::isnan(distance) ? 1.0 : distance);
      },
      Kokkos::Max<double>(result));
  return result;
}

Kokkos::View<double*> time_steps(const Exec& exec, std::int64_t cells) {
  const Kokkos::View<double*> dt("dt", static_cast<std::size_t>(cells));
  Kokkos::parallel_for(
      "time steps", Cells(exec, 0, cells),
      KOKKOS_LAMBDA(std::int64_t cell) { dt(cell) = Plasma(cell, cells).time_step(); });
  return dt;
}

bool run(std::int64_t cells) {
  const Exec exec;
  const trellis::Structure<> structure = count_levels(exec, cells);
  const trellis::BlockTridiagonal<double> R("R", structure);
  const Kokkos::View<double*> dt = time_steps(exec, cells);
  const Populations n = cold_gas(exec, structure);
  const double error_at_start = distance_from_equilibrium(exec, structure, n);

  Kokkos::Timer timer;
  const auto lap = [&] {
    exec.fence();
    const double milliseconds = 1e3 * timer.seconds();
    timer.reset();
    return milliseconds;
  };
  assemble(exec, R);
  const double assembling = lap();
  for (int step = 0; step < steps; ++step) trellis::implicit_step(exec, R, dt, n, n).throw_if_failed();
  const double stepping = lap();
  const double error = distance_from_equilibrium(exec, structure, n);

  int largest = 0;
  for (std::int64_t cell = 0; cell < cells; ++cell) {
    for (int stage = 0; stage < stages; ++stage) largest = Kokkos::max(largest, structure.block_size(cell, stage));
  }
  std::printf("Implicit time steps of neon's level populations, from cold gas to equilibrium\n");
  std::printf("backend  %s, concurrency %d\n", Exec::name(), exec.concurrency());
  std::printf("size     %lld cells of %d ion stages with 1 to %d levels: %lld unknowns, %lld matrix entries\n",
              static_cast<long long>(cells), stages, largest, static_cast<long long>(structure.num_unknowns()),
              static_cast<long long>(structure.num_entries()));
  std::printf("time     assemble %.1f ms, each of %d steps %.1f ms\n", assembling, steps, stepping / steps);
  std::printf("error    %.1e from the Saha-Boltzmann populations (at the start %.1e, limit %.0e): %s\n", error,
              error_at_start, tolerance, error <= tolerance ? "correct" : "WRONG");
  return error <= tolerance;
}

}  // namespace neon

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const std::string_view argument = argc > 1 ? argv[1] : "4096";
  int cells = 0;
  const char* const end = std::to_address(argument.end());
  if (argc > 2 || std::from_chars(std::to_address(argument.begin()), end, cells).ptr != end || cells < 1) {
    std::fprintf(stderr, "usage: trellis-demo [CELLS], where CELLS is a positive whole number\n");
    return 2;
  }
  return neon::run(cells) ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "trellis-demo: %s\n", error.what());
  return 1;
}
