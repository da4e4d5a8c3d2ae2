#pragma once

#include <Kokkos_Core.hpp>
#include <functional>
#include <trellis/detail/concepts.hpp>
#include <trellis/distributed/detail/compiled.hpp>
#include <trellis/distributed/matrix.hpp>
#include <trellis/tridiagonal/arguments.hpp>
#include <trellis/tridiagonal/multiply.hpp>

namespace trellis::distributed {

/// Collective. b = A x, for this rank's rows of both. Allocates buffers for the ends of the ranges, and fences the
/// instance. Throws std::invalid_argument on every rank, before any work, if on one the extents do not match or `b`
/// overlaps `x`.
template <detail::ExecutionSpace Exec, class Scalar, class Layout, class Space, InputVector<Scalar> X,
          OutputVector<Scalar> B>
void multiply(const Exec& exec, const BlockTridiagonal<Scalar, Layout, Space>& A, const X& x, const B& b) {
  static_assert(detail::reaches_all<Exec, Structure<Space>, X, B>,
                "trellis::distributed::multiply: the execution space must reach the memory of A, x and b");
  constexpr const char* call = "trellis::distributed::multiply";
  const detail::Region region(call);
  const auto check = [&] {
    detail::check_vectors(call, A.label(), A.structure().local(), detail::vector_info("x", x),
                          detail::vector_info("b", b), detail::InPlace::forbidden);
  };
  const auto local_product = [&] { trellis::multiply(exec, A.local(), x, b); };
  detail::ranks::Compiled<Scalar>::multiply(
      {detail::KokkosInstance(exec), call, *detail::ranks::ranges_of(call, A.structure())},
      detail::ranks::range_access(A), detail::vector_access<const Scalar>(x), detail::vector_access<Scalar>(b),
      std::cref(check), std::cref(local_product));
}

/// As above, between global fences.
template <class Scalar, class Layout, class Space, InputVector<Scalar> X, OutputVector<Scalar> B>
void multiply(const BlockTridiagonal<Scalar, Layout, Space>& A, const X& x, const B& b) {
  detail::fenced<Space>("trellis::distributed::multiply",
                        [&](const auto& exec) { distributed::multiply(exec, A, x, b); });
}

}  // namespace trellis::distributed
