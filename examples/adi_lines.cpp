// An ADI line solve assembled inside a kernel. Three species diffuse into one another on the unit square,
//
//   du/dt = D (d2u/dx2 + d2u/dy2),   u = 0 on the boundary,   D a 3 x 3 matrix,
//
// by Peaceman-Rachford steps, each half of which is implicit along one direction. A team builds its grid line's system
// in scratch memory, solves it and drops it, so no matrix is ever stored.

#include <Kokkos_Core.hpp>
#include <cstdio>
#include <exception>
#include <numbers>
#include <trellis/tridiagonal.hpp>

namespace {

constexpr int species = 3;
constexpr int points = 31;  // Interior points of a line.
constexpr int steps = 10;
constexpr double spacing = 1.0 / (points + 1);
constexpr double time_step = 1e-3;
constexpr double pi = std::numbers::pi;

using Field = Kokkos::View<double** [species]>;  // (x, y, species)
using Teams = Kokkos::TeamPolicy<>;
using Scratch = Teams::execution_space::scratch_memory_space;
using LineVector = Kokkos::View<double*, Scratch, Kokkos::MemoryTraits<Kokkos::Unmanaged>>;

// D is 1 on the diagonal and 1/4 elsewhere. Its eigenvalues are 3/2 for (1, 1, 1) and 3/4 for (1, 0, -1).
KOKKOS_FUNCTION double diffusivity(int r, int c) { return r == c ? 1 : 0.25; }

// The exact solution: a sine mode along each of those two eigenvectors.
KOKKOS_FUNCTION double exact(int i, int j, int r, double time) {
  const double x = pi * (i + 1) * spacing;
  const double y = pi * (j + 1) * spacing;
  return Kokkos::exp(-1.5 * 2 * pi * pi * time) * Kokkos::sin(x) * Kokkos::sin(y) +
         Kokkos::exp(-0.75 * 5 * pi * pi * time) * Kokkos::sin(2 * x) * Kokkos::sin(y) * (1 - r);
}

// Implicit along the first index of `from` and explicit along the second. The result has the two exchanged, so the
// next call takes the other direction. Returns the number of lines that failed.
int half_step(const Field& from, const Field& to, const Kokkos::View<int*>& sizes) {
  const auto host_sizes = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), sizes);
  const std::size_t system_bytes = trellis::system_bytes<double>(host_sizes);
  const std::size_t workspace_bytes = trellis::workspace_bytes<double>(host_sizes);
  constexpr int unknowns = points * species;
  Teams teams(points, Kokkos::AUTO);
  teams.set_scratch_size(0, Kokkos::PerTeam(system_bytes + workspace_bytes + LineVector::shmem_size(unknowns)));

  int failures = 0;
  Kokkos::parallel_reduce(
      "adi::half_step", teams,
      KOKKOS_LAMBDA(const Teams::member_type& team, int& failed) {
        const int j = team.league_rank();
        const LineVector u(team.team_scratch(0), unknowns);
        const auto line = trellis::make_system<double>(team, sizes, team.team_scratch(0).get_shmem(system_bytes));
        auto* const workspace = team.team_scratch(0).get_shmem(workspace_bytes);

        Kokkos::parallel_for(Kokkos::TeamVectorRange(team, unknowns), [&](int k) {
          const int i = k / species;
          const int r = k % species;
          u(k) = from(i, j, r);
          for (int c = 0; c < species; ++c) {
            const double coupling = diffusivity(r, c) * time_step / (2 * spacing * spacing);
            line.diagonal(i)(r, c) = (r == c ? 1 : 0) + 2 * coupling;
            if (i > 0) line.lower(i)(r, c) = -coupling;
            if (i + 1 < points) line.upper(i)(r, c) = -coupling;
            const double neighbours = (j > 0 ? from(i, j - 1, c) : 0) + (j + 1 < points ? from(i, j + 1, c) : 0);
            u(k) += coupling * (neighbours - 2 * from(i, j, c));
          }
        });

        const trellis::Outcome outcome = trellis::team_solve(team, line, u, u, workspace);

        Kokkos::parallel_for(Kokkos::TeamVectorRange(team, unknowns),
                             [&](int k) { to(j, k / species, k % species) = u(k); });
        Kokkos::single(Kokkos::PerTeam(team), [&] { failed += outcome.status == trellis::Status::ok ? 0 : 1; });
      },
      failures);
  return failures;
}

bool run() {
  const Kokkos::View<int*> sizes("sizes", points);
  Kokkos::deep_copy(sizes, species);
  const Field u("u", points, points);
  const Field halfway("halfway", points, points);
  const Kokkos::MDRangePolicy<Kokkos::Rank<2>> grid({0, 0}, {points, points});
  Kokkos::parallel_for(
      "adi::start", grid, KOKKOS_LAMBDA(int i, int j) {
        for (int r = 0; r < species; ++r) u(i, j, r) = exact(i, j, r, 0);
      });

  int failures = 0;
  for (int step = 0; step < steps; ++step) {
    failures += half_step(u, halfway, sizes);
    failures += half_step(halfway, u, sizes);
  }

  double squares = 0;
  Kokkos::parallel_reduce(
      "adi::error", grid,
      KOKKOS_LAMBDA(int i, int j, double& sum) {
        for (int r = 0; r < species; ++r) sum += Kokkos::pow(u(i, j, r) - exact(i, j, r, steps * time_step), 2);
      },
      squares);
  const double error = spacing * Kokkos::sqrt(squares);
  std::printf("%d steps on %d x %d points, %d lines failed, error %.1e\n", steps, points, points, failures, error);
  return failures == 0 && error < spacing * spacing;  // The scheme is of second order.
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const Kokkos::ScopeGuard kokkos(argc, argv);
    return run() ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
