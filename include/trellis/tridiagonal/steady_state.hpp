#pragma once

#include <Kokkos_Core.hpp>
#include <concepts>
#include <cstdint>
#include <string>

#include <trellis/detail/concepts.hpp>
#include <trellis/detail/error.hpp>
#include <trellis/tridiagonal/arguments.hpp>
#include <trellis/tridiagonal/detail/compiled.hpp>
#include <trellis/tridiagonal/matrix.hpp>
#include <trellis/tridiagonal/report.hpp>

namespace trellis {

/// Which way the rate in entry (r, c) of a rate matrix R points.
enum class Rates : std::uint8_t {
  column_to_row,  ///< From state c to state r, as in dn/dt = R n.
  row_to_column,  ///< From state r to state c, as in the generator or the transition matrix of a Markov chain.
};

struct SteadyStateOptions {
  Rates rates = Rates::column_to_row;
};

/// A rank-1 Kokkos::View of Scalar in any layout, or a block_vector without columns, that can be written.
template <class V, class Scalar>
concept PopulationVector = OutputVector<V, Scalar> && !detail::has_columns<V>;

namespace detail {

/// In the compiled library, for each real scalar and execution space.
template <class Scalar, class Exec>
Report compute_steady_state(const Exec& exec, const Geometry& on_host, const MatrixAccess<Scalar>& R,
                            const std::string& label, const VectorAccess<Scalar>& n, Rates rates);

}  // namespace detail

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
  static_assert(
      detail::is_compiled_for<Exec>,
      "trellis::steady_state: it runs on the default execution space, the default host one and Kokkos::Serial");
  if (R.structure().boundary() == Boundary::periodic) {
    detail::throw_invalid_argument("trellis::steady_state", "matrix \"", R.label(),
                                   "\" is periodic; fold the ring into one chain whose block row i holds rows i and "
                                   "n - 1 - i");
  }
  const detail::VectorInfo populations = detail::vector_info("n", n);
  detail::check_vectors("trellis::steady_state", R.label(), R.structure(), populations, populations,
                        detail::InPlace::allowed);
  return detail::compute_steady_state(exec, detail::host_geometry_of(R.structure()), detail::access_to(R), R.label(),
                                      detail::vector_access<Scalar>(n), options.rates);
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
