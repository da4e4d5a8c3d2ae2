#pragma once

#include <span>

#include <trellis/interop/host_matrix.hpp>
#include <trellis/interop/ordering.hpp>

namespace trellis::program {

/// The reciprocal condition number of A in the 1-norm, from those of the systems it was divided into. It is not their
/// least: the norm of A and that of its inverse may come from different systems.
double whole_reciprocal_condition(const SparseMatrix& A, const BlockOrdering& ordering,
                                  std::span<const double> by_system);

}  // namespace trellis::program
