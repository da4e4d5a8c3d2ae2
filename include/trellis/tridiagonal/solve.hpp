#pragma once

#include <Kokkos_Core.hpp>
#include <string>

#include <trellis/detail/concepts.hpp>
#include <trellis/tridiagonal/arguments.hpp>
#include <trellis/tridiagonal/detail/compiled.hpp>
#include <trellis/tridiagonal/detail/local_state.hpp>

namespace trellis {

/// Solves A x = b once, on `exec`, and keeps no factors. `A` is left unchanged, and so is `b` unless it is `x`. A
/// system that fails is reported and gets NaN. May allocate, and fences the instance. Throws std::invalid_argument,
/// before any work, if the extents do not match or `x` overlaps `b` in part.
template <detail::ExecutionSpace Exec, class Scalar, class Layout, class Space, InputVector<Scalar> B,
          OutputVector<Scalar> X>
[[nodiscard]] Report solve(const Exec& exec, const BlockTridiagonal<Scalar, Layout, Space>& A, const B& b, const X& x,
                           const FactorOptions& options = {}) {
  static_assert(detail::reaches_all<Exec, Structure<Space>, B, X>,
                "trellis::solve: the execution space must reach the memory of A, b and x");
  const detail::Region region("trellis::solve");
  const std::string label = A.label();
  detail::check_vectors("trellis::solve", label, A.structure(), detail::vector_info("b", b),
                        detail::vector_info("x", x), detail::InPlace::allowed);
  const auto input = detail::vector_access<const Scalar>(b);
  return detail::Compiled<Scalar>::solve_once(
      detail::KokkosInstance(exec, detail::entries_read(A.structure(), input.columns)),
      detail::geometries_of(A.structure()), detail::access_to(A), label, input, detail::vector_access<Scalar>(x),
      options);
}

/// The same for a Bordered, and by Cholesky for a HermitianBlockTridiagonal.
template <detail::ExecutionSpace Exec, detail::ArrowMatrix Matrix, InputVector<typename Matrix::value_type> B,
          OutputVector<typename Matrix::value_type> X>
[[nodiscard]] Report solve(const Exec& exec, const Matrix& A, const B& b, const X& x,
                           const FactorOptions& options = {}) {
  using Scalar = typename Matrix::value_type;
  static_assert(detail::reaches_all<Exec, Matrix, B, X>,
                "trellis::solve: the execution space must reach the memory of A, b and x");
  constexpr const char* call = "trellis::solve";
  const detail::Region region(call);
  const detail::Arrow<Scalar> arrow = A.impl_arrow();
  detail::check_can_factor(call, A, arrow.is_hermitian, options);
  detail::check_vectors(call, A.label(), A.impl_whole(), detail::vector_info("b", b), detail::vector_info("x", x),
                        detail::InPlace::allowed);
  const auto input = detail::vector_access<const Scalar>(b);
  const detail::FactorKind kind{arrow.is_hermitian, arrow.is_bordered, detail::geometries_of(A.structure()),
                                detail::geometries_of(A.impl_whole())};
  return detail::Compiled<Scalar>::solve_once(
      detail::KokkosInstance(exec, detail::entries_read(A.impl_whole(), input.columns)), kind, arrow, A.label(), input,
      detail::vector_access<Scalar>(x), options);
}

template <detail::ExecutionSpace Exec, detail::AnyMatrix Matrix, class B, class X>
  requires(!detail::Vectors<typename Matrix::value_type, B, X>)
Report solve(const Exec& /*exec*/, const Matrix& /*A*/, const B& /*b*/, const X& /*x*/,
             const FactorOptions& /*options*/ = {}) {
  detail::explain_vectors<typename Matrix::value_type, B, X>();
  return {};
}

/// As above, between global fences.
template <class Scalar, class Layout, class Space, class B, class X>
[[nodiscard]] Report solve(const BlockTridiagonal<Scalar, Layout, Space>& A, const B& b, const X& x,
                           const FactorOptions& options = {}) {
  return detail::fenced<Space>("trellis::solve", [&](const auto& exec) { return solve(exec, A, b, x, options); });
}

template <detail::ArrowMatrix Matrix, class B, class X>
[[nodiscard]] Report solve(const Matrix& A, const B& b, const X& x, const FactorOptions& options = {}) {
  return detail::fenced<typename Matrix::memory_space>("trellis::solve",
                                                       [&](const auto& exec) { return solve(exec, A, b, x, options); });
}

}  // namespace trellis
