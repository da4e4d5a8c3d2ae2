#pragma once

// What the solver of one node and that across ranks both do to share factors among lines.

#include <memory>
#include <utility>

#include "methods/shared/shared.hpp"
#include "methods/shared/steps.hpp"

namespace trellis::detail {

/// make_method, for factors that may be asked to `solve_lines`.
template <class T>
std::unique_ptr<Method<T>> make_sharing_method(const Instance& on, const Geometries& geometries, Outcome* outcomes,
                                               const FactorOptions& options) {
  auto method = make_method<T>(on, geometries, outcomes, options);
  if (!suits_sharing(geometries, options)) return method;
  return std::make_unique<Shared<T>>(on, geometries, options.pivoting, std::move(method));
}

template <class T>
LineSteps<T> upload_steps(Carver& carver, const StepTables<T>& tables, int unknowns) {
  return {carver.upload(tables.steps), carver.upload(tables.terms), std::ssize(tables.steps), unknowns};
}

/// The steps are on single unknowns, whatever the blocks were.
template <class T>
const Kernels<T>& line_kernels(const Instance& on, const LineSteps<T>& steps, std::int64_t lines) {
  return *choose_kernels<T>(on, {{lines, {nullptr, steps.unknowns}, {nullptr, 1}}}).kernels;
}

}  // namespace trellis::detail
