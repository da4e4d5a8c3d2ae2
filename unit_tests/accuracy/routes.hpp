#pragma once

// Each way to ask for a solution, and the error that the manual bounds for it.

#include <array>
#include <ostream>
#include <vector>

#include "accuracy/matrices.hpp"
#include "support/paths.hpp"

namespace trellis::test {

inline constexpr std::array both_boundaries{Boundary::open, Boundary::periodic};

struct Route {
  FactorOptions options;
  Transpose transpose = Transpose::none;
  bool one_shot = false;  ///< In place. It cannot transpose.

  Solution solve(DeviceBatch& device, const Vectors& b) const;
};

std::ostream& operator<<(std::ostream& out, const Route& route);

/// Natural order, segments and Pivoting::always, each with and without equilibration.
std::vector<FactorOptions> all_options();
/// With each of all_options: a one-shot solve, and a solve from factors with each transpose.
std::vector<Route> all_routes();

/// The normwise backward error of each system in units of epsilon, which with equilibration is that for R A C. It is
/// zero where underflow voids the bound, and infinite where x is not finite.
std::vector<double> bounded_errors(Scalar scalar, Batch A, Vectors x, Vectors b, const Route& route);

/// On every route, each system is `ok` and its error is at rounding level.
testing::AssertionResult accurate_on_every_route(Scalar scalar, const Batch& A, const Vectors& b);

/// For each system, all that the calls tell of it: outcomes, solutions, refinement, condition and determinant. This
/// does no arithmetic of its own.
std::vector<std::vector<Number>> all_answers(DeviceBatch& device, const Batch& A, const Vectors& b,
                                             const FactorOptions& options);

}  // namespace trellis::test
