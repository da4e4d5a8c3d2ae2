// An adaptive code, whose block sizes change on the device every step.
//
// Each cell has a few stages of ionization, and each stage keeps more levels the hotter its cell is. A heat wave runs
// through the cells. Every step moves the populations onto the new levels, and takes one implicit step of
//   dn/dt = R n + source - n^2 / 2
// by Newton's method, in which the cells that have converged drop out. The source is chosen so that the answer is
// known.

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <cstdio>
#include <trellis/ragged.hpp>
#include <trellis/tridiagonal.hpp>

using Exec = Kokkos::DefaultExecutionSpace;
using State = trellis::RaggedView<double*, trellis::Outer<2>>;  // n(cell, stage, level)
using Matrix = trellis::BlockTridiagonal<double>;

constexpr int cells = 2000;
constexpr int stages = 6;
constexpr int steps = 12;
constexpr double rate = 0.5;  // From each level to every other of its stage and of the stages beside it, with dt = 1.

KOKKOS_INLINE_FUNCTION double heat(std::int64_t cell, int step) {
  const double distance = (static_cast<double>(cell) / cells - 1.0 * step / steps) * 8;
  return Kokkos::exp(-distance * distance);
}

/// Every level of a cell ends the step with this population, which R then leaves alone.
KOKKOS_INLINE_FUNCTION double answer(std::int64_t cell, int step) { return 1 + 9 * heat(cell, step); }

void choose_levels(const Exec& exec, const Kokkos::View<int**>& levels, int step) {
  Kokkos::parallel_for(
      "choose levels", Kokkos::RangePolicy(exec, 0, cells), KOKKOS_LAMBDA(int cell) {
        for (int stage = 0; stage < stages; ++stage)
          levels(cell, stage) = 1 + stage % 2 + static_cast<int>(6 * heat(cell, step));
      });
}

/// Writes the Jacobian and the residual of the cells in `active`.
void linearize(const Exec& exec, const trellis::Subset<>& active, const State& n, const Matrix& J,
               const State& residual, int step) {
  Kokkos::parallel_for(
      "linearize", Kokkos::RangePolicy(exec, 0, active.size()), KOKKOS_LAMBDA(std::int64_t k) {
        const std::int64_t cell = active[k];
        const double target = answer(cell, step);
        for (int stage = 0; stage < stages; ++stage) {
          for (int level = 0; level < n.extent_at(cell, stage); ++level) {
            const double own = n(cell, stage, level);
            double sum = own - target + (own * own - target * target) / 2;
            double outflow = 0;
            for (int other = Kokkos::max(stage - 1, 0); other <= Kokkos::min(stage + 1, stages - 1); ++other) {
              const auto block = other < stage   ? J.lower(cell, stage)
                                 : other > stage ? J.upper(cell, stage)
                                                 : J.diagonal(cell, stage);
              for (int from = 0; from < n.extent_at(cell, other); ++from) {
                block(level, from) = -rate;
                sum += rate * (own - n(cell, other, from));
                outflow += rate;
              }
            }
            J.diagonal(cell, stage)(level, level) += outflow + 1 + own;
            residual(cell, stage, level) = sum;
          }
        }
      });
}

/// Applies the corrections, and clears the flag of each cell whose correction was small.
void correct(const Exec& exec, const trellis::Subset<>& active, const State& n, const State& correction,
             const Kokkos::View<bool*>& unfinished) {
  Kokkos::parallel_for(
      "correct", Kokkos::RangePolicy(exec, 0, active.size()), KOKKOS_LAMBDA(std::int64_t k) {
        const std::int64_t cell = active[k];
        double largest = 0;
        for (int stage = 0; stage < stages; ++stage) {
          for (int level = 0; level < n.extent_at(cell, stage); ++level) {
            n(cell, stage, level) -= correction(cell, stage, level);
            largest = Kokkos::max(largest, Kokkos::abs(correction(cell, stage, level)));
          }
        }
        unfinished(cell) = largest > 1e-7;
      });
}

double largest_error(const Exec& exec, const State& n, int step) {
  return trellis::transform_reduce<Kokkos::Max<double>>(
      "error", exec, n, KOKKOS_LAMBDA(std::int64_t cell, std::int64_t stage, int level) {
        return Kokkos::abs(n(cell, stage, level) - answer(cell, step));
      });
}

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Exec exec;
  const Kokkos::View<int**> levels("levels", cells, stages);
  const Kokkos::View<bool*> unfinished("unfinished", cells);
  State n("n", levels);
  State correction("correction", n.shape());
  Matrix J;
  trellis::Factorization<double> lu;

  bool right = true;
  for (int step = 0; step < steps; ++step) {
    choose_levels(exec, levels, step);
    trellis::resize(exec, n, levels);  // New levels start empty.
    trellis::realloc(exec, correction, n.shape());
    trellis::realloc(exec, J, trellis::make_structure(exec, n.shape()));

    Kokkos::deep_copy(exec, unfinished, true);
    auto active = trellis::make_subset(exec, unfinished);
    std::int64_t solves = 0;
    for (int iteration = 0; active.size() > 0 && iteration < 20; ++iteration) {
      linearize(exec, active, n, J, correction, step);
      (iteration == 0 ? lu.rebuild(exec, J) : lu.refactor(exec, J, active)).throw_if_failed();
      lu.solve(exec, correction, correction, active);
      correct(exec, active, n, correction, unfinished);
      solves += active.size();
      active = trellis::make_subset(exec, unfinished);
    }
    const double error = largest_error(exec, n, step);
    std::printf("step %2d: %lld unknowns, %.1f iterations a cell, error %.1e\n", step, static_cast<long long>(n.size()),
                static_cast<double>(solves) / cells, error);
    right = right && active.size() == 0 && error < 1e-12;
  }
  return right ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
