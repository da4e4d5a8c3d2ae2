#pragma once

#include <memory>

#include "methods/method.hpp"

namespace trellis::detail {

// Methods whose matrix is an Arrow with a border. They take no subsets.

template <class T>
std::unique_ptr<Method<T>> make_bordered_lu(const Instance& on, const Geometries& core, const Geometries& whole,
                                            Outcome* outcomes, const FactorOptions& options);

template <class T>
std::unique_ptr<Method<T>> make_bordered_cholesky(const Instance& on, const Geometries& core, const Geometries& whole,
                                                  Outcome* outcomes, const FactorOptions& options);

}  // namespace trellis::detail
