#pragma once

// The boundary between the headers and the compiled library, which holds these for each scalar.

#include <Kokkos_Core.hpp>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include <trellis/tridiagonal/detail/access.hpp>
#include <trellis/tridiagonal/detail/active.hpp>
#include <trellis/tridiagonal/detail/arrow.hpp>
#include <trellis/tridiagonal/detail/geometries.hpp>
#include <trellis/tridiagonal/detail/spaces.hpp>
#include <trellis/tridiagonal/measures.hpp>
#include <trellis/tridiagonal/options.hpp>
#include <trellis/tridiagonal/report.hpp>

namespace trellis::detail {

/// The factors, and the plan by which they are computed. Only the compiled library knows what is in it.
class FactorStore;
WorkspaceNeeds workspace_needs(const FactorStore& store);
bool is_partitioned(const FactorStore& store);
std::string describe(const FactorStore& store);
void learn_from(const Instance& on, FactorStore& store, const Report& last);

/// The kind of matrix that factors are made for.
struct FactorKind {
  bool is_cholesky = false;
  bool is_bordered = false;
  Geometries core;   ///< Of the block-tridiagonal part.
  Geometries whole;  ///< Of the vectors.
};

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

template <class Scalar>
struct Compiled {
  /// Allocates all that the first attempt needs. The tables of `kind` and `outcomes` must outlive the result.
  static std::shared_ptr<FactorStore> prepare(const Instance& on, const FactorKind& kind, Outcome* outcomes,
                                              const FactorOptions& options);
  static Report factor(const Instance& on, FactorStore& store, const Arrow<Scalar>& M, const std::string& label,
                       const Active& active);

  /// The values of workspace that a solve needs, on one rank or many. It makes room for its messages too.
  static std::int64_t workspace_size(const Instance& on, const FactorStore& store, std::int64_t columns);
  static void solve(const Instance& on, const FactorsAccess& lu, Transpose transpose,
                    const VectorAccess<const Scalar>& b, const VectorAccess<Scalar>& x, std::span<Scalar> workspace,
                    const Active& active = {});
  /// For Cholesky factors.
  static void solve_factor(const Instance& on, const FactorsAccess& lu, const VectorAccess<const Scalar>& z,
                           const VectorAccess<Scalar>& x, std::span<Scalar> workspace);
  /// Writes to the blocks of G.
  static void selected_inverse(const Instance& on, const FactorsAccess& lu, const Arrow<Scalar>& G);
  /// The vectors are those of a batch of so many copies of the one system.
  static void solve_each(const Instance& on, const FactorsAccess& lu, Transpose transpose, std::int64_t lines,
                         const VectorAccess<const Scalar>& b, const VectorAccess<Scalar>& x);

  static void refine(const Instance& on, const FactorsAccess& lu, const Arrow<Scalar>& M, Transpose transpose,
                     const VectorAccess<const Scalar>& b, const VectorAccess<Scalar>& x,
                     BackwardError<RealType<Scalar>>* errors);
  static void reciprocal_condition(const Instance& on, const FactorsAccess& lu, const Arrow<Scalar>& M,
                                   RealType<Scalar>* estimates);
  static void log_determinant(const Instance& on, const FactorsAccess& lu, LogDeterminant<Scalar>* determinants);
  static void backward_error(const Instance& on, const Geometries& geometries, const Arrow<Scalar>& M,
                             Transpose transpose, const VectorAccess<const Scalar>& b,
                             const VectorAccess<const Scalar>& x, BackwardError<RealType<Scalar>>* errors);

  static Report solve_once(const Instance& on, const Geometries& geometries, const MatrixAccess<Scalar>& A,
                           const std::string& label, const VectorAccess<const Scalar>& b, const VectorAccess<Scalar>& x,
                           const FactorOptions& options);
  /// The same for a Hermitian or a bordered matrix.
  static Report solve_once(const Instance& on, const FactorKind& kind, const Arrow<Scalar>& M, const std::string& label,
                           const VectorAccess<const Scalar>& b, const VectorAccess<Scalar>& x,
                           const FactorOptions& options);

  static void multiply(const Instance& on, const Arrow<Scalar>& M, std::int64_t unknowns,
                       const VectorAccess<const Scalar>& x, const VectorAccess<Scalar>& b);

  /// Writes the entries of `from`, or else `value` if there is one, to the blocks of `to`.
  static void copy(const Instance& on, const Geometries& geometries, const MatrixAccess<Scalar>& to,
                   const MatrixAccess<Scalar>& from, const Scalar* value);
};

}  // namespace trellis::detail
