#pragma once

// The two halves of a solve with a Reduction of one system, as steps on a line in place. Between them the separators'
// unknowns hold the right-hand side for S, and must be given its solution.

#include <optional>
#include <span>
#include <vector>

#include "methods/shared/steps.hpp"

namespace trellis::detail::ranks {

template <class T>
struct LevelSteps {
  StepTables<T> forward;
  StepTables<T> backward;
  std::vector<int> separators;  ///< Their unknowns.
};

/// All is on the host. There are none if a segment has none.
template <class T>
std::optional<LevelSteps<T>> list_level_steps(const MatrixAccess<T>& A, std::span<const std::int64_t> separators,
                                              Transpose transpose);

}  // namespace trellis::detail::ranks
