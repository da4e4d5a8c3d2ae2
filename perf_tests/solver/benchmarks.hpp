#pragma once

#include "solver/cases.hpp"

namespace trellis::bench {

/// Adds every operation of one case, for Trellis and for the peers that suit it. `tolerance` is the largest backward
/// error that passes, in epsilons.
void add_solver_benchmarks(const Case& entry, double tolerance);

}  // namespace trellis::bench
