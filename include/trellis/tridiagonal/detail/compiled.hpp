#pragma once

// The boundary between the headers and the compiled library, which holds these for each scalar and execution space.

#include <Kokkos_Core.hpp>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include <trellis/tridiagonal/detail/access.hpp>
#include <trellis/tridiagonal/measures.hpp>
#include <trellis/tridiagonal/options.hpp>
#include <trellis/tridiagonal/report.hpp>

namespace trellis::detail {

template <class Exec>
inline constexpr bool is_compiled_for =
#ifdef KOKKOS_ENABLE_SERIAL
    std::same_as<Exec, Kokkos::Serial> ||
#endif
#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
    std::same_as<Exec, Kokkos::DefaultExecutionSpace> ||
#endif
    std::same_as<Exec, Kokkos::DefaultHostExecutionSpace>;

/// The factors, and the plan by which they are computed. Only the compiled library knows what is in it.
class FactorStore;
WorkspaceNeeds workspace_needs(const FactorStore& store);
bool is_partitioned(const FactorStore& store);

/// A store that has factored a batch, and the outcomes it wrote.
struct FactorsAccess {
  const FactorStore& store;
  Geometries geometries;
  const Outcome* outcomes;
};

/// Room for a result of each system, which the compiled library fills.
template <class Value, class Exec>
Kokkos::View<Value*, typename Exec::memory_space> by_system(const Exec& exec, const char* label, std::int64_t systems) {
  return Kokkos::View<Value*, typename Exec::memory_space>(
      Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, std::string(label)), static_cast<std::size_t>(systems));
}

template <class Scalar, class Exec>
struct Compiled {
  /// Allocates all that the first attempt needs. The tables of `geometries` and `outcomes` must outlive the result.
  static std::shared_ptr<FactorStore> prepare(const Exec& exec, const Geometries& geometries, Outcome* outcomes,
                                              const FactorOptions& options);
  static Report factor(const Exec& exec, FactorStore& store, const MatrixAccess<Scalar>& A, const std::string& label);

  static std::int64_t workspace_size(const Exec& exec, const FactorStore& store, std::int64_t columns);
  static void solve(const Exec& exec, const FactorsAccess& lu, Transpose transpose, const VectorAccess<const Scalar>& b,
                    const VectorAccess<Scalar>& x, std::span<Scalar> workspace);

  static void refine(const Exec& exec, const FactorsAccess& lu, const MatrixAccess<Scalar>& A, Transpose transpose,
                     const VectorAccess<const Scalar>& b, const VectorAccess<Scalar>& x,
                     BackwardError<RealType<Scalar>>* errors);
  static void reciprocal_condition(const Exec& exec, const FactorsAccess& lu, const MatrixAccess<Scalar>& A,
                                   RealType<Scalar>* estimates);
  static void log_determinant(const Exec& exec, const FactorsAccess& lu, LogDeterminant<Scalar>* determinants);
  static void backward_error(const Exec& exec, const Geometries& geometries, const MatrixAccess<Scalar>& A,
                             Transpose transpose, const VectorAccess<const Scalar>& b,
                             const VectorAccess<const Scalar>& x, BackwardError<RealType<Scalar>>* errors);

  static Report solve_once(const Exec& exec, const Geometries& geometries, const MatrixAccess<Scalar>& A,
                           const std::string& label, const VectorAccess<const Scalar>& b, const VectorAccess<Scalar>& x,
                           const FactorOptions& options);

  static void multiply(const Exec& exec, const MatrixAccess<Scalar>& A, std::int64_t unknowns,
                       const VectorAccess<const Scalar>& x, const VectorAccess<Scalar>& b);
};

template <class Scalar, class Exec>
struct CompiledFor {
  static_assert(is_compiled_for<Exec>,
                "trellis: the solver runs on Kokkos::Cuda, Kokkos::HIP, Kokkos::Serial and the default host execution "
                "space");
  using type = Compiled<Scalar, Exec>;
};

template <class Scalar, class Exec>
using Solver = typename CompiledFor<Scalar, Exec>::type;

}  // namespace trellis::detail
