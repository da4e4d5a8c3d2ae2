#pragma once

#include <Kokkos_Core.hpp>

#include <trellis/detail/concepts.hpp>
#include <trellis/tridiagonal/arguments.hpp>
#include <trellis/tridiagonal/detail/compiled.hpp>
#include <trellis/tridiagonal/matrix.hpp>

namespace trellis {

/// b = A x, ordered on `exec`. Neither allocates nor fences. Throws std::invalid_argument, before any work, if the
/// extents do not match or `b` overlaps `x`.
template <detail::ExecutionSpace Exec, class Scalar, class Layout, class Space, InputVector<Scalar> X,
          OutputVector<Scalar> B>
void multiply(const Exec& exec, const BlockTridiagonal<Scalar, Layout, Space>& A, const X& x, const B& b) {
  static_assert(detail::reaches_all<Exec, Structure<Space>, X, B>,
                "trellis::multiply: the execution space must reach the memory of A, x and b");
  const detail::Region region("trellis::multiply");
  detail::check_vectors("trellis::multiply", A.label(), A.structure(), detail::vector_info("x", x),
                        detail::vector_info("b", b), detail::InPlace::forbidden);
  detail::Compiled<Scalar>::multiply(detail::KokkosInstance(exec), detail::access_to(A), A.structure().num_unknowns(),
                                     detail::vector_access<const Scalar>(x), detail::vector_access<Scalar>(b));
}

template <detail::ExecutionSpace Exec, class Scalar, class Layout, class Space, class X, class B>
  requires(!detail::Vectors<Scalar, X, B>)
void multiply(const Exec& /*exec*/, const BlockTridiagonal<Scalar, Layout, Space>& /*A*/, const X& /*x*/,
              const B& /*b*/) {
  detail::explain_vectors<Scalar, X, B>();
}

/// As above, between global fences.
template <class Scalar, class Layout, class Space, class X, class B>
void multiply(const BlockTridiagonal<Scalar, Layout, Space>& A, const X& x, const B& b) {
  detail::fenced<Space>("trellis::multiply", [&](const auto& exec) { multiply(exec, A, x, b); });
}

}  // namespace trellis
