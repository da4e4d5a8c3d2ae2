#pragma once

#include <Kokkos_Core.hpp>

#include <trellis/detail/concepts.hpp>
#include <trellis/tridiagonal/arguments.hpp>
#include <trellis/tridiagonal/detail/any_matrix.hpp>
#include <trellis/tridiagonal/detail/compiled.hpp>

namespace trellis {

/// b = A x for a matrix of any kind, ordered on `exec`. Neither allocates nor fences. Throws std::invalid_argument,
/// before any work, if the extents do not match or `b` overlaps `x`.
template <detail::ExecutionSpace Exec, detail::AnyMatrix Matrix, InputVector<typename Matrix::value_type> X,
          OutputVector<typename Matrix::value_type> B>
void multiply(const Exec& exec, const Matrix& A, const X& x, const B& b) {
  using Scalar = typename Matrix::value_type;
  static_assert(detail::reaches_all<Exec, Matrix, X, B>,
                "trellis::multiply: the execution space must reach the memory of A, x and b");
  const detail::Region region("trellis::multiply");
  detail::check_vectors("trellis::multiply", A.label(), detail::whole_of(A), detail::vector_info("x", x),
                        detail::vector_info("b", b), detail::InPlace::forbidden);
  detail::Compiled<Scalar>::multiply(detail::KokkosInstance(exec), detail::arrow_of(A),
                                     detail::whole_of(A).num_unknowns(), detail::vector_access<const Scalar>(x),
                                     detail::vector_access<Scalar>(b));
}

template <detail::ExecutionSpace Exec, detail::AnyMatrix Matrix, class X, class B>
  requires(!detail::Vectors<typename Matrix::value_type, X, B>)
void multiply(const Exec& /*exec*/, const Matrix& /*A*/, const X& /*x*/, const B& /*b*/) {
  detail::explain_vectors<typename Matrix::value_type, X, B>();
}

/// As above, between global fences.
template <class Scalar, class Layout, class Space, class X, class B>
void multiply(const BlockTridiagonal<Scalar, Layout, Space>& A, const X& x, const B& b) {
  detail::fenced<Space>("trellis::multiply", [&](const auto& exec) { multiply(exec, A, x, b); });
}

template <detail::ArrowMatrix Matrix, class X, class B>
void multiply(const Matrix& A, const X& x, const B& b) {
  detail::fenced<typename Matrix::memory_space>("trellis::multiply",
                                                [&](const auto& exec) { multiply(exec, A, x, b); });
}

}  // namespace trellis
