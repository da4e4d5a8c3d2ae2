#pragma once

// A one-shot solve on a device that stores no factors, and needs no copy of b to work in place. One kernel finishes the
// systems that need no pivots and do not overflow. The others keep their b, and are solved with pivots as a batch of
// their own, where they lie.

#include <optional>
#include <string>

#include "methods/method.hpp"

namespace trellis::detail {

/// Does nothing, and gives no report, unless the back end has such a kernel for the batch and the options allow it.
template <class T>
std::optional<Report> solve_fused_on_device(const Instance& on, const Geometries& geometries, const MatrixAccess<T>& A,
                                            const std::string& label, const Substitution<T>& job,
                                            const FactorOptions& options);

}  // namespace trellis::detail
