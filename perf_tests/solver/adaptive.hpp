#pragma once

// What an adaptive code and a Newton iteration pay, in double precision. Each returns the backward error.

#include "harness.hpp"
#include "solver/solver.hpp"

namespace trellis::bench {

/// make_structure from sizes where the kernels run, realloc, rebuild and solve. Three sets of sizes take turns, and
/// writing the matrix and b is outside the timer.
double time_step(Run& run, const Problem& problem);

/// rebuild with the same sizes. Unlike a refactor, it cannot know which systems will pivot.
double time_rebuild(Run& run, const Problem& problem);

/// For one system in ten, drawn at random. The factor includes make_subset.
double time_subset_factor(Run& run, const Problem& problem);
double time_subset_solve(Run& run, const Problem& problem);

}  // namespace trellis::bench
