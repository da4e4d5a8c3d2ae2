#pragma once

// A model of neon in a hot, dense plasma, in cells of different temperature and density.
//
// In each cell, collisions with electrons move atoms between the levels of an ion stage, ionize them, and recombine
// them. With a block for each stage the rate matrix R is block tridiagonal. A dense plasma destroys the outer levels,
// so block sizes differ by stage and by cell. The rates obey detailed balance, so their steady state is known: it is
// the Saha-Boltzmann distribution.

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <vector>

#include <trellis/tridiagonal.hpp>

namespace neon {

using Exec = Kokkos::DefaultExecutionSpace;
using Cells = Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>>;
using Populations = Kokkos::View<double*>;

constexpr int stages = 9;        // From the neutral atom to the ion that has lost its whole L shell.
constexpr int ground_shell = 2;  // The principal quantum number of level 0.

/// In eV.
KOKKOS_INLINE_FUNCTION double ionization_energy(int stage) {
  constexpr double energies[stages] = {21.56, 40.96, 63.42, 97.19, 126.25, 157.93, 207.27, 239.10, 1195.81};
  return energies[stage];
}

// Levels are hydrogen-like.
KOKKOS_INLINE_FUNCTION double shell(int level) { return ground_shell + level; }
KOKKOS_INLINE_FUNCTION double weight(int level) { return 2 * shell(level) * shell(level); }
KOKKOS_INLINE_FUNCTION double binding_energy(int stage, int level) {
  return ionization_energy(stage) * ground_shell * ground_shell / (shell(level) * shell(level));
}

/// One cell's electrons, and the rates per second that they cause.
struct Plasma {
  double temperature;  // eV
  double density;      // per cubic centimetre

  KOKKOS_FUNCTION Plasma(std::int64_t cell, std::int64_t cells) {
    const double place = (static_cast<double>(cell) + 0.5) / static_cast<double>(cells);
    temperature = 2 * Kokkos::pow(15.0, place);
    density = Kokkos::pow(10.0, 20 + Kokkos::sin(40 * place));
  }

  /// A level survives if its orbit fits into the space that an ion has. The last stage is kept as one level.
  KOKKOS_FUNCTION int levels(int stage) const {
    constexpr double bohr_radius = 5.29e-9;
    const double room = Kokkos::cbrt(3 / (4 * Kokkos::numbers::pi * density));
    const int last_shell = static_cast<int>(Kokkos::sqrt((stage + 1) * room / bohr_radius));
    return stage == stages - 1 ? 1 : last_shell - ground_shell + 1;
  }

  /// Far longer than the slowest relaxation, and so long beside the fastest that the 1 in I - dt R would be lost.
  KOKKOS_FUNCTION double time_step() const { return 1e22 / density; }

  /// The states per bound state that a freed electron can take.
  KOKKOS_FUNCTION double free_states() const { return 6.04e21 * temperature * Kokkos::sqrt(temperature) / density; }

  /// Between two levels of a stage, with a collision strength that falls with their distance.
  KOKKOS_FUNCTION double transition(int stage, int from, int to) const {
    const double strength = weight(from) * weight(to) / (16 * (stage + 1) * (stage + 1) * (to - from) * (to - from));
    const double climb = Kokkos::max(binding_energy(stage, from) - binding_energy(stage, to), 0.0);
    return density * 8.01e-8 * strength / (weight(from) * Kokkos::sqrt(temperature)) *
           Kokkos::exp(-climb / temperature);
  }

  /// From a level to the ground level of the next stage.
  KOKKOS_FUNCTION double ionization(int stage, int level) const {
    return density * ionization_scale(stage, level) * Kokkos::exp(-binding_energy(stage, level) / temperature);
  }

  /// The reverse, in which a second electron takes the energy away.
  KOKKOS_FUNCTION double recombination(int stage, int level) const {
    return density * ionization_scale(stage, level) * weight(level) / (weight(0) * free_states());
  }

  KOKKOS_FUNCTION double ionization_scale(int stage, int level) const {
    const double energy = binding_energy(stage, level);
    return 2e-6 * Kokkos::sqrt(temperature) / (energy * energy);
  }

  /// The Saha-Boltzmann population of a level, relative to one state of the neutral atom's ground level.
  KOKKOS_FUNCTION double equilibrium(int stage, int level) const {
    double energy = ionization_energy(stage) - binding_energy(stage, level);
    for (int below = 0; below < stage; ++below) energy += ionization_energy(below);
    return weight(level) * Kokkos::exp(stage * Kokkos::log(free_states()) - energy / temperature);
  }

  /// Its sum over all levels.
  KOKKOS_FUNCTION double partition_function() const {
    double total = 0;
    for (int stage = 0; stage < stages; ++stage) {
      for (int level = 0; level < levels(stage); ++level) total += equilibrium(stage, level);
    }
    return total;
  }
};

inline trellis::Structure<> count_levels(const Exec& exec, std::int64_t cells) {
  const trellis::RaggedView<int*> sizes("levels", std::vector<int>(static_cast<std::size_t>(cells), stages));
  Kokkos::parallel_for(
      "count levels", Cells(exec, 0, cells), KOKKOS_LAMBDA(std::int64_t cell) {
        for (int stage = 0; stage < stages; ++stage) sizes(cell, stage) = Plasma(cell, cells).levels(stage);
      });
  return trellis::make_structure(exec, sizes);
}

/// An item of work fills the columns of one stage, with the rates at which its atoms go elsewhere.
inline void assemble(const Exec& exec, const trellis::BlockTridiagonal<double>& R) {
  const std::int64_t cells = R.structure().num_systems();
  Kokkos::parallel_for(
      "assemble", Cells(exec, 0, cells * stages), KOKKOS_LAMBDA(std::int64_t item) {
        const std::int64_t cell = item / stages;
        const int stage = static_cast<int>(item % stages);
        const Plasma plasma(cell, cells);
        const auto within = R.diagonal(cell, stage);
        for (int from = 0; from < within.extent_int(1); ++from) {
          for (int to = 0; to < within.extent_int(0); ++to) {
            if (to != from) within(to, from) = plasma.transition(stage, from, to);
          }
          if (stage + 1 < stages) R.lower(cell, stage + 1)(0, from) = plasma.ionization(stage, from);
        }
        if (stage == 0) return;
        const auto down = R.upper(cell, stage - 1);
        for (int to = 0; to < down.extent_int(0); ++to) down(to, 0) = plasma.recombination(stage - 1, to);
      });
}

}  // namespace neon
