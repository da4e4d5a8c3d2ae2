#pragma once

#include <Kokkos_Core.hpp>

#include <trellis/detail/concepts.hpp>
#include <trellis/tridiagonal/arguments.hpp>
#include <trellis/tridiagonal/detail/any_matrix.hpp>
#include <trellis/tridiagonal/detail/compiled.hpp>
#include <trellis/tridiagonal/measures.hpp>
#include <trellis/tridiagonal/options.hpp>

namespace trellis {

/// How nearly x solves each system of A x = b, or of the transpose in `options`, in the memory of `exec`. Allocates,
/// and fences the instance. Throws std::invalid_argument, before any work, for vectors that `solve` would refuse.
template <detail::ExecutionSpace Exec, detail::AnyMatrix Matrix, class Scalar = typename Matrix::value_type,
          InputVector<Scalar> B, InputVector<Scalar> X>
[[nodiscard]] Kokkos::View<BackwardError<RealType<Scalar>>*, typename Exec::memory_space> backward_error(
    const Exec& exec, const Matrix& A, const B& b, const X& x, const SolveOptions& options = {}) {
  static_assert(detail::reaches_all<Exec, Matrix, B, X>,
                "trellis::backward_error: the execution space must reach the memory of A, b and x");
  constexpr const char* call = "trellis::backward_error";
  const detail::Region region(call);
  detail::check_vectors(call, A.label(), detail::whole_of(A), detail::vector_info("b", b), detail::vector_info("x", x),
                        detail::InPlace::allowed);
  auto errors = detail::by_system<BackwardError<RealType<Scalar>>>(exec, call, detail::whole_of(A).num_systems());
  detail::Compiled<Scalar>::backward_error(
      detail::KokkosInstance(exec), detail::geometries_of(detail::whole_of(A)), detail::arrow_of(A), options.transpose,
      detail::vector_access<const Scalar>(b), detail::vector_access<const Scalar>(x), errors.data());
  return errors;
}

template <detail::ExecutionSpace Exec, detail::AnyMatrix Matrix, class Scalar = typename Matrix::value_type, class B,
          class X>
  requires(!InputVector<B, Scalar> || !InputVector<X, Scalar>)
Kokkos::View<BackwardError<RealType<Scalar>>*, typename Exec::memory_space> backward_error(
    const Exec& /*exec*/, const Matrix& /*A*/, const B& /*b*/, const X& /*x*/, const SolveOptions& /*options*/ = {}) {
  detail::explain_vectors<Scalar, B, X>();
  return {};
}

/// As above, between global fences.
template <class Scalar, class Layout, class Space, InputVector<Scalar> B, InputVector<Scalar> X>
[[nodiscard]] auto backward_error(const BlockTridiagonal<Scalar, Layout, Space>& A, const B& b, const X& x,
                                  const SolveOptions& options = {}) {
  return detail::fenced<Space>("trellis::backward_error",
                               [&](const auto& exec) { return backward_error(exec, A, b, x, options); });
}

template <detail::ArrowMatrix Matrix, class Scalar = typename Matrix::value_type, InputVector<Scalar> B,
          InputVector<Scalar> X>
[[nodiscard]] auto backward_error(const Matrix& A, const B& b, const X& x, const SolveOptions& options = {}) {
  return detail::fenced<typename Matrix::memory_space>(
      "trellis::backward_error", [&](const auto& exec) { return backward_error(exec, A, b, x, options); });
}

}  // namespace trellis
