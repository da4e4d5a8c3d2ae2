#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <functional>
#include <trellis/detail/concepts.hpp>
#include <trellis/distributed/detail/compiled.hpp>
#include <trellis/distributed/matrix.hpp>
#include <trellis/tridiagonal/arguments.hpp>

namespace trellis::distributed {

/// Collective. trellis::backward_error of the whole systems, from this rank's rows of b and x, and the same on every
/// rank. Allocates, and fences the instance. Throws as Factorization does.
template <detail::ExecutionSpace Exec, class Scalar, class Layout, class Space, InputVector<Scalar> B,
          InputVector<Scalar> X>
[[nodiscard]] Kokkos::View<BackwardError<RealType<Scalar>>*, typename Exec::memory_space> backward_error(
    const Exec& exec, const BlockTridiagonal<Scalar, Layout, Space>& A, const B& b, const X& x,
    const SolveOptions& options = {}) {
  static_assert(detail::reaches_all<Exec, Structure<Space>, B, X>,
                "trellis::distributed::backward_error: the execution space must reach the memory of A, b and x");
  constexpr const char* call = "trellis::distributed::backward_error";
  const detail::Region region(call);
  const trellis::Structure<Space>& local = A.structure().local();
  const auto input = detail::vector_access<const Scalar>(b);
  Kokkos::View<BackwardError<RealType<Scalar>>*, typename Exec::memory_space> errors;
  const auto prepare = [&] {
    detail::check_vectors(call, A.label(), local, detail::vector_info("b", b), detail::vector_info("x", x),
                          detail::InPlace::allowed);
    errors = detail::by_system<BackwardError<RealType<Scalar>>>(exec, call, local.num_systems());
  };
  detail::ranks::Ranges& ranges = *detail::ranks::ranges_of(call, A.structure());
  together(ranges, call,
           {detail::ranks::scalar_type<Scalar>,
            {"the number of columns", input.columns},
            {"the option transpose", static_cast<std::int64_t>(options.transpose)}},
           std::cref(prepare));
  detail::ranks::Compiled<Scalar>::backward_error(
      {detail::KokkosInstance(exec), call, ranges}, detail::geometries_of(local), detail::ranks::range_access(A),
      options.transpose, input, detail::vector_access<const Scalar>(x), errors.data());
  return errors;
}

/// As above, between global fences.
template <class Scalar, class Layout, class Space, InputVector<Scalar> B, InputVector<Scalar> X>
[[nodiscard]] auto backward_error(const BlockTridiagonal<Scalar, Layout, Space>& A, const B& b, const X& x,
                                  const SolveOptions& options = {}) {
  return detail::fenced<Space>("trellis::distributed::backward_error",
                               [&](const auto& exec) { return distributed::backward_error(exec, A, b, x, options); });
}

}  // namespace trellis::distributed
