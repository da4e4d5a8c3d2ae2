#pragma once

// An implicit step on a caller's arrays.

#include <trellis/tridiagonal/implicit_step.hpp>

#include "bindings/core/arguments.hpp"

namespace trellis::detail::bindings {

/// For a complex T it does nothing.
template <class Ranks, class T, class Exec>
Report take_step([[maybe_unused]] Arguments<Ranks, T, Exec>& given, const Call& call, const BatchSizes& sizes,
                 [[maybe_unused]] const Blocks& R, std::span<const double> dt, VectorPair vectors) {
  vectors.input.name = "before";
  vectors.output.name = "after";
  if (dt.size() != 1 && std::ssize(dt) != sizes.systems)
    refuse("dt has ", dt.size(), " entries, but needs 1, or one for each of the ", sizes.systems, " systems");
  if (vectors.input.axes[3].extent != 1 || vectors.output.axes[3].extent != 1)
    refuse("the populations must be one column");
  [[maybe_unused]] const ImplicitStepOptions options{call.solve.transpose == Transpose::none ? Rates::column_to_row
                                                                                             : Rates::row_to_column};
  Report report;
  if constexpr (std::floating_point<T>) {
    const auto rates = given.plain_matrix(R);
    given.with_vectors(sizes, vectors, [&](const auto& before, const auto& after) {
      const auto column = []<class Vector>(const Vector& v) {
        if constexpr (AnyView<Vector>) {
          return Kokkos::subview(v, Kokkos::ALL, 0);
        } else {
          return v;
        }
      };
      report = dt.size() == 1
                   ? implicit_step(given.exec, rates, dt[0], column(before), column(after), options)
                   : implicit_step(given.exec, rates, given.uploaded(dt), column(before), column(after), options);
    });
  }
  return report;
}

}  // namespace trellis::detail::bindings
