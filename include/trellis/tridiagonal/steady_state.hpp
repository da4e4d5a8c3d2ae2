#pragma once

#include <Kokkos_Core.hpp>
#include <concepts>
#include <optional>

#include <trellis/detail/concepts.hpp>
#include <trellis/tridiagonal/arguments.hpp>
#include <trellis/tridiagonal/detail/rate_equations.hpp>
#include <trellis/tridiagonal/matrix.hpp>
#include <trellis/tridiagonal/rates.hpp>
#include <trellis/tridiagonal/report.hpp>

namespace trellis {

struct SteadyStateOptions {
  Rates rates = Rates::column_to_row;
};

/// The populations `n` at which the flows into and out of every state balance. Those of each system sum to one, and
/// each has a small relative error, however small it is. Only the entries of `R` off its main diagonal are read.
///
/// A system with a negative or non-finite rate, or with more than one closed class of states, is reported and gets NaN.
/// Allocates, and fences the instance. Throws std::invalid_argument, before any work, if the extents do not match
/// or the structure is periodic.
template <detail::ExecutionSpace Exec, std::floating_point Scalar, class Layout, class Space,
          PopulationVector<Scalar> N>
[[nodiscard]] Report steady_state(const Exec& exec, const BlockTridiagonal<Scalar, Layout, Space>& R, const N& n,
                                  const SteadyStateOptions& options = {}) {
  static_assert(detail::reaches_all<Exec, Structure<Space>, N>,
                "trellis::steady_state: the execution space must reach the memory of R and n");
  const detail::Region region("trellis::steady_state");
  return detail::solve_rate_equations("trellis::steady_state", exec, R, {"n", "n"}, n, n, std::nullopt, options.rates);
}

template <detail::ExecutionSpace Exec, std::floating_point Scalar, class Layout, class Space, class N>
  requires(!OutputVector<N, Scalar>)
Report steady_state(const Exec& /*exec*/, const BlockTridiagonal<Scalar, Layout, Space>& /*R*/, const N& /*n*/,
                    const SteadyStateOptions& /*options*/ = {}) {
  detail::explain_vectors<Scalar, N, N>();
  return {};
}

/// As above, between global fences.
template <std::floating_point Scalar, class Layout, class Space, PopulationVector<Scalar> N>
[[nodiscard]] Report steady_state(const BlockTridiagonal<Scalar, Layout, Space>& R, const N& n,
                                  const SteadyStateOptions& options = {}) {
  return detail::fenced<Space>("trellis::steady_state",
                               [&](const auto& exec) { return steady_state(exec, R, n, options); });
}

}  // namespace trellis
