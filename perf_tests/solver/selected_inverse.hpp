#pragma once

#include "harness.hpp"
#include "solver/solver.hpp"

namespace trellis::bench {

/// Times selected_inverse in double precision, after Cholesky if the batch is symmetric. Returns the relative error.
double time_selected_inverse(Run& run, const Problem& problem);

}  // namespace trellis::bench
