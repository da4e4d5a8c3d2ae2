// The steady-state ion populations of neon, against their Saha-Boltzmann answer. In a cold cell the high ion stages are
// emptier than the low ones by over a hundred decades, and each population must still be right to twelve digits.

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <cstdio>
#include <exception>

#include <trellis/tridiagonal.hpp>

#include "neon.hpp"

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const neon::Exec exec;
  constexpr std::int64_t cells = 512;
  constexpr double tolerance = 1e-12;

  const trellis::Structure<> structure = neon::count_levels(exec, cells);
  const trellis::BlockTridiagonal<double> R("R", structure);
  neon::assemble(exec, R);

  const Kokkos::View<double*> n("n", static_cast<std::size_t>(structure.num_unknowns()));
  trellis::steady_state(exec, R, n).throw_if_failed();

  const auto found = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), n);
  double smallest = 1;
  double worst = 0;
  for (std::int64_t cell = 0; cell < cells; ++cell) {
    const neon::Plasma plasma(cell, cells);
    const double total = plasma.partition_function();
    for (int stage = 0; stage < neon::stages; ++stage) {
      const auto levels = Kokkos::subview(found, structure.unknowns(cell, stage));
      for (int level = 0; level < levels.extent_int(0); ++level) {
        const double expected = plasma.equilibrium(stage, level) / total;
        const double error = Kokkos::abs(levels(level) / expected - 1);
        smallest = Kokkos::min(smallest, expected);
        worst = Kokkos::max(worst, Kokkos::isnan(error) ? 1.0 : error);
      }
    }
  }
  std::printf("%lld populations in %lld cells, down to %.0e; largest relative error %.1e (limit %.0e)\n",
              static_cast<long long>(structure.num_unknowns()), static_cast<long long>(cells), smallest, worst,
              tolerance);
  return worst <= tolerance ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "trellis-steady-populations: %s\n", error.what());
  return 1;
}
