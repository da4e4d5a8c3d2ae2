#pragma once

// A one-shot solve on the host that stores no factors, and needs no copy of b to work in place. Each pass of the
// kernels finishes the systems that it can, and leaves the rest untouched for the next. Any that remain are solved one
// by one.

#include <optional>
#include <string>

#include "methods/method.hpp"

namespace trellis::detail {

/// Does nothing, and gives no report, unless the back end has such kernels for the batch and the options allow them.
template <class T>
std::optional<Report> solve_fused_on_host(const Instance& on, const MatrixAccess<T>& A, const std::string& label,
                                          const Substitution<T>& job, const FactorOptions& options);

}  // namespace trellis::detail
