#pragma once

// Factors one system on the calling thread, and lists its solve as the steps of storage/line_steps.hpp, and as the
// bands of storage/line_bands.hpp if it has that form.

#include <optional>
#include <vector>

#include <trellis/tridiagonal/options.hpp>

#include "storage/line_bands.hpp"

namespace trellis::detail {

template <class T>
struct BandTables {
  LineBands<T> form;  ///< Without addresses.
  std::vector<T> forward;
  std::vector<T> backward;
};

template <class T>
struct StepTables {
  std::vector<LineStep<T>> steps;
  std::vector<LineTerm<T>> terms;
  BandTables<T> bands;
};

/// A is on the host. There are no steps if it fails, needs reflections, or has a pivot that cannot be inverted.
template <class T>
std::optional<StepTables<T>> list_steps(const MatrixAccess<T>& A, Pivoting pivoting, Transpose transpose);

}  // namespace trellis::detail
