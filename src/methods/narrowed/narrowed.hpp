#pragma once

// Single-precision factors of a double-precision matrix.

#include <memory>

#include "methods/method.hpp"

namespace trellis::detail {

/// Hands a rounded copy of the matrix to the method that make_method chooses for that precision, and carries vectors
/// there and back. `outcomes` is not null. Throws std::invalid_argument if the build lacks that precision.
template <class T>
std::unique_ptr<Method<T>> make_narrowed(const Instance& on, const Geometries& geometries, Outcome* outcomes,
                                         const FactorOptions& options);

}  // namespace trellis::detail
