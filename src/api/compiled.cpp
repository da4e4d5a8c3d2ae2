// The entry points that the headers call, for each scalar.

#include <trellis/tridiagonal/detail/compiled.hpp>

#include "api/kernel_scalar.hpp"
#include "methods/bordered/bordered.hpp"
#include "methods/cholesky/chained.hpp"
#include "methods/guarded_solve.hpp"
#include "methods/shared/entries.hpp"
#include "operations/measures.hpp"
#include "operations/multiply.hpp"
#include "operations/solve_each.hpp"
#include "storage/copy.hpp"

namespace trellis::detail {
namespace {

template <class Scalar, class T = KernelScalar<Scalar>>
Factored<T> factored(const Instance& on, const FactorsAccess& lu) {
  return {on, static_cast<const Solvable<T>&>(lu.store), lu.geometries, lu.outcomes};
}

template <class Scalar, class T = KernelScalar<Scalar>>
const Method<T>& method_of(const FactorsAccess& lu) {
  return static_cast<const Method<T>&>(lu.store);
}

template <class T>
std::unique_ptr<Method<T>> method_for(const Instance& on, const FactorKind& kind, Outcome* outcomes,
                                      const FactorOptions& options) {
  const Geometries& core = kind.core;
  if (kind.is_bordered)
    return (kind.is_cholesky ? make_bordered_cholesky<T> : make_bordered_lu<T>)(on, core, kind.whole, outcomes,
                                                                                options);
  if (!kind.is_cholesky) return make_sharing_method<T>(on, core, outcomes, options);
  return std::make_unique<Chained<T>>(on, core, outcomes, options.partitioning, core.longest() * core.largest_block());
}

}  // namespace

WorkspaceNeeds workspace_needs(const FactorStore& store) { return store.needs(); }
bool is_partitioned(const FactorStore& store) { return store.is_partitioned(); }
std::string describe(const FactorStore& store) { return store.describe(); }
void learn_from(const Instance& on, FactorStore& store, const Report& last) { store.learn_from(on, last); }

template <class Scalar>
std::shared_ptr<FactorStore> Compiled<Scalar>::prepare(const Instance& on, const FactorKind& kind, Outcome* outcomes,
                                                       const FactorOptions& options) {
  return method_for<KernelScalar<Scalar>>(on, kind, outcomes, options);
}

template <class Scalar>
Report Compiled<Scalar>::factor(const Instance& on, FactorStore& store, const Arrow<Scalar>& M,
                                const std::string& label, const Active& active) {
  return static_cast<Method<KernelScalar<Scalar>>&>(store).factor_arrow(on, for_kernels(M), label, active);
}

template <class Scalar>
std::int64_t Compiled<Scalar>::workspace_size(const Instance& on, const FactorStore& store, std::int64_t columns) {
  const std::int64_t values = workspace_values<KernelScalar<Scalar>>(on, store.needs(), columns);
  store.reserve(on, columns);
  return values;
}

template <class Scalar>
void Compiled<Scalar>::solve(const Instance& on, const FactorsAccess& lu, Transpose transpose,
                             const VectorAccess<const Scalar>& b, const VectorAccess<Scalar>& x,
                             std::span<Scalar> workspace, const Active& active) {
  solve_with(factored<Scalar>(on, lu), transpose, for_kernels(b), for_kernels(x),
             {reinterpret_cast<KernelScalar<Scalar>*>(workspace.data()), workspace.size()}, active);
}

template <class Scalar>
void Compiled<Scalar>::solve_factor(const Instance& on, const FactorsAccess& lu, const VectorAccess<const Scalar>& z,
                                    const VectorAccess<Scalar>& x, std::span<Scalar> workspace) {
  if (z.columns == 0) return;
  method_of<Scalar>(lu).solve_factor(on, for_kernels(z), for_kernels(x),
                                     {reinterpret_cast<KernelScalar<Scalar>*>(workspace.data()), workspace.size()});
}

template <class Scalar>
void Compiled<Scalar>::selected_inverse(const Instance& on, const FactorsAccess& lu, const Arrow<Scalar>& G) {
  method_of<Scalar>(lu).invert_arrow(on, for_kernels(G));
  on.fence();
}

template <class Scalar>
void Compiled<Scalar>::solve_each(const Instance& on, const FactorsAccess& lu, Transpose transpose, std::int64_t lines,
                                  const VectorAccess<const Scalar>& b, const VectorAccess<Scalar>& x) {
  solve_each_line(factored<Scalar>(on, lu), transpose, lines, for_kernels(b), for_kernels(x));
}

template <class Scalar>
void Compiled<Scalar>::refine(const Instance& on, const FactorsAccess& lu, const Arrow<Scalar>& M, Transpose transpose,
                              const VectorAccess<const Scalar>& b, const VectorAccess<Scalar>& x,
                              BackwardError<RealType<Scalar>>* errors) {
  detail::refine(factored<Scalar>(on, lu), {for_kernels(M), transpose, for_kernels(b)}, for_kernels(x), errors);
}

template <class Scalar>
void Compiled<Scalar>::reciprocal_condition(const Instance& on, const FactorsAccess& lu, const Arrow<Scalar>& M,
                                            RealType<Scalar>* estimates) {
  reciprocal_conditions(factored<Scalar>(on, lu), for_kernels(M), estimates);
}

template <class Scalar>
void Compiled<Scalar>::log_determinant(const Instance& on, const FactorsAccess& lu,
                                       LogDeterminant<Scalar>* determinants) {
  log_determinants(factored<Scalar>(on, lu), reinterpret_cast<LogDeterminant<KernelScalar<Scalar>>*>(determinants));
}

template <class Scalar>
void Compiled<Scalar>::backward_error(const Instance& on, const Geometries& geometries, const Arrow<Scalar>& M,
                                      Transpose transpose, const VectorAccess<const Scalar>& b,
                                      const VectorAccess<const Scalar>& x, BackwardError<RealType<Scalar>>* errors) {
  backward_errors(on, one_rank<KernelScalar<Scalar>>(), geometries, {for_kernels(M), transpose, for_kernels(b)},
                  for_kernels(x), errors);
}

template <class Scalar>
Report Compiled<Scalar>::solve_once(const Instance& on, const Geometries& geometries, const MatrixAccess<Scalar>& A,
                                    const std::string& label, const VectorAccess<const Scalar>& b,
                                    const VectorAccess<Scalar>& x, const FactorOptions& options) {
  return detail::solve_once(on, geometries, for_kernels(A), label, for_kernels(b), for_kernels(x), options);
}

template <class Scalar>
Report Compiled<Scalar>::solve_once(const Instance& on, const FactorKind& kind, const Arrow<Scalar>& M,
                                    const std::string& label, const VectorAccess<const Scalar>& b,
                                    const VectorAccess<Scalar>& x, const FactorOptions& options) {
  using T = KernelScalar<Scalar>;
  const Buffer<Outcome> outcomes(on, "trellis::Factorization::outcomes", kind.whole.here.num_systems);
  return solve_guarded(on, kind.whole, OneRank{}, label, for_kernels(b), for_kernels(x), options,
                       [&](const VectorAccess<const T>& from, const VectorAccess<T>& to, const FactorOptions& with) {
                         return factor_and_solve(on, kind.whole, *method_for<T>(on, kind, outcomes.data(), with),
                                                 for_kernels(M), label, from, to);
                       });
}

template <class Scalar>
void Compiled<Scalar>::multiply(const Instance& on, const Arrow<Scalar>& M, std::int64_t unknowns,
                                const VectorAccess<const Scalar>& x, const VectorAccess<Scalar>& b) {
  multiply_batch(on, unknowns, for_kernels(M), for_kernels(x), for_kernels(b));
}

template <class Scalar>
void Compiled<Scalar>::copy(const Instance& on, const Geometries& geometries, const MatrixAccess<Scalar>& to,
                            const MatrixAccess<Scalar>& from, const Scalar* value) {
  using T = KernelScalar<Scalar>;
  const T filling = value != nullptr ? *reinterpret_cast<const T*>(value) : T{};
  copy_blocks<T>(on, "trellis::deep_copy::matrix", geometries,
                 {for_kernels(to), for_kernels(from), value != nullptr, filling});
}

TRELLIS_FOR_EACH_SCALAR(TRELLIS_INSTANTIATE_ONE, Kokkos::complex, struct Compiled)

}  // namespace trellis::detail
