#pragma once

#include <Kokkos_Core.hpp>
#include <functional>
#include <trellis/detail/concepts.hpp>
#include <trellis/distributed/factorization.hpp>
#include <trellis/distributed/matrix.hpp>
#include <trellis/tridiagonal/arguments.hpp>

namespace trellis::distributed {

/// Collective. Solves A x = b once, for this rank's rows of b and x. `A` is left unchanged, and
/// so is `b` unless it is `x`. A system that fails, or whose x overflows, is reported and gets NaN, on every rank.
/// May allocate, and fences the instance. Throws as Factorization does.
template <detail::ExecutionSpace Exec, class Scalar, class Layout, class Space, InputVector<Scalar> B,
          OutputVector<Scalar> X>
[[nodiscard]] Report solve(const Exec& exec, const BlockTridiagonal<Scalar, Layout, Space>& A, const B& b, const X& x,
                           const FactorOptions& options = {}) {
  static_assert(detail::reaches_all<Exec, Structure<Space>, B, X>,
                "trellis::distributed::solve: the execution space must reach the memory of A, b and x");
  constexpr const char* call = "trellis::distributed::solve";
  const detail::Region region(call);
  const trellis::Structure<Space>& local = A.structure().local();
  const auto check = [&] {
    detail::check_vectors(call, A.label(), local, detail::vector_info("b", b), detail::vector_info("x", x),
                          detail::InPlace::allowed);
  };
  detail::ranks::Ranges& ranges = *detail::ranks::ranges_of(call, A.structure());
  const auto input = detail::vector_access<const Scalar>(b);
  detail::ranks::agree_to_factor<Scalar>(ranges, call, options, input.columns, std::cref(check));
  return detail::ranks::Compiled<Scalar>::solve_once(
      {detail::KokkosInstance(exec, detail::entries_read(local, input.columns)), call, ranges},
      detail::geometries_of(local), detail::ranks::range_access(A), A.label(), input, detail::vector_access<Scalar>(x),
      options);
}

/// As above, between global fences.
template <class Scalar, class Layout, class Space, InputVector<Scalar> B, OutputVector<Scalar> X>
[[nodiscard]] Report solve(const BlockTridiagonal<Scalar, Layout, Space>& A, const B& b, const X& x,
                           const FactorOptions& options = {}) {
  return detail::fenced<Space>("trellis::distributed::solve",
                               [&](const auto& exec) { return distributed::solve(exec, A, b, x, options); });
}

}  // namespace trellis::distributed
