#pragma once

#include <Kokkos_Core.hpp>
#include <concepts>
#include <cstdint>
#include <memory>
#include <utility>

#include <trellis/detail/concepts.hpp>
#include <trellis/detail/error.hpp>
#include <trellis/tridiagonal/arguments.hpp>
#include <trellis/tridiagonal/detail/compiled.hpp>
#include <trellis/tridiagonal/detail/local_state.hpp>
#include <trellis/tridiagonal/matrix.hpp>
#include <trellis/tridiagonal/measures.hpp>
#include <trellis/tridiagonal/options.hpp>
#include <trellis/tridiagonal/report.hpp>
#include <trellis/tridiagonal/subset.hpp>
#include <trellis/tridiagonal/workspace.hpp>

namespace trellis {

/// The LU factors of a batch, from trellis::factor. It owns all it needs, so the matrix may be changed or freed.
/// Misuse throws std::invalid_argument before any work. Overloads without an instance fence before and after. Its base
/// has report, outcomes and describe.
template <SolverScalar Scalar, detail::MemorySpace Space = Kokkos::DefaultExecutionSpace::memory_space>
class Factorization
    : public detail::FactorizationBase<Factorization<Scalar, Space>, Scalar, Space, detail::LocalState<Space>,
                                       Workspace<Scalar, Space>, detail::lu_names> {
  using State = detail::LocalState<Space>;
  using Base = typename Factorization::FactorizationBase;
  using Base::factored, Base::held, Base::names_, Base::state_;

 public:
  using real_type = RealType<Scalar>;
  using Base::log_determinant, Base::reciprocal_condition, Base::refine;
  using Base::make_workspace, Base::refactor, Base::solve, Base::solve_each;
  using typename Base::workspace_type;

  /// Holds no factors until one is assigned to it. A factorization can be moved, and not copied.
  Factorization() = default;

  /// The same as trellis::factor.
  template <detail::ExecutionSpace Exec, detail::MatrixOf<Scalar> Matrix>
  Factorization(const Exec& exec, const Matrix& A, const FactorOptions& options = {}) {
    start(exec, A, options);
  }

  /// That of the vectors. A border is one more block row at the end of each system.
  Structure<Space> structure() const { return state_ ? state_->structure : Structure<Space>(); }

  /// Whether the last factor or refactor cut the systems into segments. See Partitioning.
  bool is_partitioned() const { return state_ && detail::is_partitioned(*factored(names_->is_partitioned).store); }

  /// Factors new values of the same structure, with the same options. Fences the instance. Allocates only if the
  /// systems that need pivots take more bytes than it holds for them, the first time that partitioning is rejected, or
  /// for Precision::single; should that throw, so does every use of the factors until a refactor succeeds.
  template <detail::ExecutionSpace Exec, detail::MatrixOf<Scalar> Matrix>
  [[nodiscard]] Report refactor(const Exec& exec, const Matrix& A) {
    static_assert(Base::template serves<Exec, Matrix>,
                  "trellis::Factorization::refactor: the execution space must reach the matrix and own the factors");
    const char* const call = names_->refactor;
    const detail::Region region(call);
    const State& state = held(call);
    state.check_fits(call, A);
    detail::check_can_factor(call, A, names_->is_cholesky, state.options);
    state.store ? compute(exec, A) : build(exec, A);
    return state.report;
  }

  /// Factors the systems of `active` alone, and reads no other system of A. The others keep their factors and their
  /// outcomes, which the report includes. Fences the instance, and may allocate.
  template <detail::ExecutionSpace Exec, detail::MatrixOf<Scalar> Matrix>
  [[nodiscard]] Report refactor(const Exec& exec, const Matrix& A, const Subset<Space>& active) {
    static_assert(Base::template serves<Exec, Matrix>,
                  "trellis::Factorization::refactor: the execution space must reach the matrix and own the factors");
    const char* const call = names_->refactor;
    const detail::Region region(call);
    const State& state = factored(call);
    state.check_fits(call, A);
    state.check_subset(call, active);
    detail::check_can_factor(call, A, names_->is_cholesky, state.options);
    if (active.size() > 0) compute(exec, A, active.impl_active());
    return state.report;
  }

  template <detail::MatrixOf<Scalar> Matrix>
  [[nodiscard]] Report refactor(const Matrix& A, const Subset<Space>& active) {
    return detail::fenced<Space>(names_->refactor, [&](const auto& exec) { return refactor(exec, A, active); });
  }

  template <detail::ExecutionSpace Exec, class Matrix, detail::AnyView Flags>
  Report refactor(const Exec& /*exec*/, const Matrix& /*A*/, const Flags& /*flags*/) {
    detail::explain_flags<Flags>();
    return {};
  }

  /// Like refactor, for a matrix of any structure. An empty factorization takes the default options. It reuses its
  /// memory and never gives any back; what it has to allocate has room for a quarter more.
  template <detail::ExecutionSpace Exec, detail::MatrixOf<Scalar> Matrix>
  [[nodiscard]] Report rebuild(const Exec& exec, const Matrix& A) {
    static_assert(Base::template serves<Exec, Matrix>,
                  "trellis::Factorization::rebuild: the execution space must reach the matrix and own the factors");
    const detail::Region region(names_->rebuild);
    detail::check_can_factor(names_->rebuild, A, names_->is_cholesky, state_ ? state_->options : FactorOptions());
    if (!state_) state_ = std::make_unique<State>();
    state_->recycler.keep_all();
    build(exec, A);
    return state_->report;
  }

  template <detail::ExecutionSpace Exec, detail::AnyMatrix Matrix>
    requires(!detail::MatrixOf<Matrix, Scalar>)
  Report rebuild(const Exec& /*exec*/, const Matrix& /*A*/) {
    static_assert(detail::MatrixOf<Matrix, Scalar>,
                  "trellis::Factorization::rebuild: the matrix must have the scalar type of the factors");
    return {};
  }

  template <detail::MatrixOf<Scalar> Matrix>
  [[nodiscard]] Report rebuild(const Matrix& A) {
    return detail::fenced<Space>(names_->rebuild, [&](const auto& exec) { return rebuild(exec, A); });
  }

  /// Allocates memory for solves with up to `columns` right-hand sides on instances like `exec`.
  template <detail::ExecutionSpace Exec>
  workspace_type make_workspace(const Exec& exec, std::int64_t columns = 1) const {
    workspace_type work;
    fit(names_->make_workspace, exec, work, columns);
    return work;
  }

  /// Makes `work` serve these factors, as after a rebuild. It keeps its memory where that is enough and no copy shares
  /// it; where it grows, it takes room for a quarter more.
  template <detail::ExecutionSpace Exec>
  void realloc_workspace(const Exec& exec, workspace_type& work, std::int64_t columns = 1) const {
    fit(names_->realloc_workspace, exec, work, columns);
  }

  /// Solves A x = b, or with the transpose in `options`, ordered on `exec`. Never allocates or fences, unless the host
  /// needs a table to check a ragged vector that is a subview or uniform. x may be b. A system that failed gets NaN.
  template <detail::ExecutionSpace Exec, InputVector<Scalar> B, OutputVector<Scalar> X>
  void solve(const Exec& exec, const B& b, const X& x, const workspace_type& work,
             const SolveOptions& options = {}) const {
    substitute(names_->solve, exec, b, x, nullptr, &work, options);
  }

  /// As above, with a workspace of its own, which it may have to allocate.
  template <detail::ExecutionSpace Exec, InputVector<Scalar> B, OutputVector<Scalar> X>
  void solve(const Exec& exec, const B& b, const X& x, const SolveOptions& options = {}) const {
    substitute(names_->solve, exec, b, x, nullptr, nullptr, options);
  }

  /// The same two for the systems of `active` alone. The rest of x stays as it is.
  template <detail::ExecutionSpace Exec, InputVector<Scalar> B, OutputVector<Scalar> X>
  void solve(const Exec& exec, const B& b, const X& x, const Subset<Space>& active, const workspace_type& work,
             const SolveOptions& options = {}) const {
    substitute(names_->solve, exec, b, x, &active, &work, options);
  }

  template <detail::ExecutionSpace Exec, InputVector<Scalar> B, OutputVector<Scalar> X>
  void solve(const Exec& exec, const B& b, const X& x, const Subset<Space>& active,
             const SolveOptions& options = {}) const {
    substitute(names_->solve, exec, b, x, &active, nullptr, options);
  }

  template <InputVector<Scalar> B, OutputVector<Scalar> X>
  void solve(const B& b, const X& x, const Subset<Space>& active, const workspace_type& work,
             const SolveOptions& options = {}) const {
    detail::fenced<Space>(names_->solve, [&](const auto& exec) { solve(exec, b, x, active, work, options); });
  }

  template <InputVector<Scalar> B, OutputVector<Scalar> X>
  void solve(const B& b, const X& x, const Subset<Space>& active, const SolveOptions& options = {}) const {
    detail::fenced<Space>(names_->solve, [&](const auto& exec) { solve(exec, b, x, active, options); });
  }

  template <detail::ExecutionSpace Exec, InputVector<Scalar> B, OutputVector<Scalar> X, detail::AnyView Flags,
            class... Rest>
  void solve(const Exec& /*exec*/, const B& /*b*/, const X& /*x*/, const Flags& /*flags*/,
             const Rest&... /*rest*/) const {
    detail::explain_flags<Flags>();
  }

  /// For the factors of one system: solves every line of b with them. b and x are grid vectors, block vectors, or Views
  /// that hold one line after another. x may be b. Ordered on `exec`; it may allocate and fence the instance.
  template <detail::ExecutionSpace Exec, InputVector<Scalar> B, OutputVector<Scalar> X>
  void solve_each(const Exec& exec, const B& b, const X& x, const SolveOptions& options = {}) const {
    static_assert(Base::template serves<Exec, B, X>,
                  "trellis::Factorization::solve_each: the execution space must reach b and x and own the factors");
    const char* const call = names_->solve_each;
    const detail::Region region(call);
    const State& state = factored(call);
    if (state.is_bordered)
      detail::throw_invalid_argument(call, "it does not combine with the border of \"", state.label, '"');
    const std::int64_t lines = state.count_lines(call, b, x);
    const auto input = detail::vector_access<const Scalar>(b);
    detail::Compiled<Scalar>::solve_each(
        detail::KokkosInstance(exec, detail::entries_read(state.structure, lines * input.columns)), state.factors(),
        options.transpose, lines, input, detail::vector_access<Scalar>(x));
  }

  /// Improves x by iterative refinement against A, which is the matrix that was factored or one near it, and returns
  /// each system's backward error. It starts from x, which may be zero or any other guess, and changes a column only to
  /// lower its error. A system that failed gets NaN. x must not overlap b. Allocates, and fences the instance.
  template <detail::ExecutionSpace Exec, detail::MatrixOf<Scalar> Matrix, InputVector<Scalar> B, OutputVector<Scalar> X>
  Kokkos::View<BackwardError<real_type>*, Space> refine(const Exec& exec, const Matrix& A, const B& b, const X& x,
                                                        const SolveOptions& options = {}) const {
    static_assert(Base::template serves<Exec, Matrix, B, X>,
                  "trellis::Factorization::refine: the execution space must reach A, b and x and own the factors");
    const char* const call = names_->refine;
    const detail::Region region(call);
    const State& state = factored(call);
    state.check_fits(call, A);
    state.check_b_and_x(call, b, x, detail::InPlace::forbidden);
    auto errors = detail::by_system<BackwardError<real_type>>(exec, call, state.structure.num_systems());
    detail::Compiled<Scalar>::refine(detail::KokkosInstance(exec), state.factors(), read(A), options.transpose,
                                     detail::vector_access<const Scalar>(b), detail::vector_access<Scalar>(x),
                                     errors.data());
    return errors;
  }

  /// Estimates 1 / (|A| |A^-1|) in the 1-norm for each system, where A is the matrix that was factored, as it was
  /// given. It is 0 for a system that failed. Allocates, and fences the instance.
  template <detail::ExecutionSpace Exec, detail::MatrixOf<Scalar> Matrix>
  [[nodiscard]] Kokkos::View<real_type*, Space> reciprocal_condition(const Exec& exec, const Matrix& A) const {
    static_assert(Base::template serves<Exec, Matrix>,
                  "trellis::Factorization::reciprocal_condition: the execution space must reach A and own the factors");
    const char* const call = names_->reciprocal_condition;
    const detail::Region region(call);
    const State& state = factored(call);
    state.check_fits(call, A);
    auto estimates = detail::by_system<real_type>(exec, call, state.structure.num_systems());
    detail::Compiled<Scalar>::reciprocal_condition(detail::KokkosInstance(exec), state.factors(), read(A),
                                                   estimates.data());
    return estimates;
  }

  /// The determinant of each system, as it was given. Allocates, and fences the instance.
  template <detail::ExecutionSpace Exec>
  [[nodiscard]] Kokkos::View<LogDeterminant<Scalar>*, Space> log_determinant(const Exec& exec) const {
    static_assert(std::same_as<typename Exec::memory_space, Space>,
                  "trellis::Factorization::log_determinant: the factors must be in the execution space's memory");
    const char* const call = names_->log_determinant;
    const detail::Region region(call);
    const State& state = factored(call);
    auto determinants = detail::by_system<LogDeterminant<Scalar>>(exec, call, state.structure.num_systems());
    detail::Compiled<Scalar>::log_determinant(detail::KokkosInstance(exec), state.factors(), determinants.data());
    return determinants;
  }

  /// Writes to G the entries of inverse(A) that lie in A's pattern, in time and memory linear in the length. G has the
  /// structure and any border of A, and may be A. A system that failed gets NaN. May allocate, and fences the instance.
  /// Throws std::invalid_argument for a periodic structure and for Precision::single.
  template <detail::ExecutionSpace Exec, detail::MatrixOf<Scalar> Matrix>
  void selected_inverse(const Exec& exec, const Matrix& G) const {
    static_assert(Base::template serves<Exec, Matrix>,
                  "trellis::Factorization::selected_inverse: the execution space must reach G and own the factors");
    static_assert(!detail::StoredByHalf<Matrix>,
                  "trellis::Factorization::selected_inverse: G needs upper blocks; use a BlockTridiagonal");
    const char* const call = names_->selected_inverse;
    const detail::Region region(call);
    const State& state = factored(call);
    detail::check_open(call, state.label, state.structure.boundary());
    if (state.options.precision != Precision::full && sizeof(real_type) > sizeof(float))
      detail::throw_invalid_argument(call, "it does not combine with the Precision::single of \"", state.label, '"');
    state.check_fits(call, G);
    detail::check_blocks_writable(call, G);
    detail::Compiled<Scalar>::selected_inverse(detail::KokkosInstance(exec, detail::entries_read(state.structure)),
                                               state.factors(), detail::arrow_of(G));
  }

  template <detail::MatrixOf<Scalar> Matrix>
  void selected_inverse(const Matrix& G) const {
    detail::fenced<Space>(names_->selected_inverse, [&](const auto& exec) { selected_inverse(exec, G); });
  }

 protected:
  explicit Factorization(const detail::CallNames& names) { names_ = &names; }

  template <class Exec, class Matrix>
  void start(const Exec& exec, const Matrix& A, const FactorOptions& options) {
    static_assert(Base::template serves<Exec, Matrix>,
                  "trellis::factor: the execution space must reach the matrix, and the factors live in its memory");
    const detail::Region region(names_->factor);
    detail::check_can_factor(names_->factor, A, names_->is_cholesky, options);
    state_ = std::make_unique<State>();
    state_->options = options;
    build(exec, A);
  }

  /// A null `active` stands for all systems. With a null `work` it makes its own.
  template <class Exec, class B, class X>
  void substitute(const char* call, const Exec& exec, const B& b, const X& x, const Subset<Space>* active,
                  const workspace_type* work, const SolveOptions& options, bool with_one_factor = false) const {
    static_assert(Base::template serves<Exec, B, X>,
                  "trellis::Factorization::solve: the execution space must reach b and x and own the factors");
    const detail::Region region(call);
    const State& state = factored(call);
    state.check_b_and_x(call, b, x, detail::InPlace::allowed);
    if (active != nullptr) state.check_subset(call, *active);
    const auto input = detail::vector_access<const Scalar>(b);
    const auto output = detail::vector_access<Scalar>(x);
    const workspace_type own = work == nullptr ? make_workspace(exec, input.columns) : workspace_type();
    const auto values = (work != nullptr ? *work : own)
                            .checked(call, state.label, detail::workspace_needs(*state.store), b, input.columns);
    if (active != nullptr && active->size() == 0) return;
    const detail::KokkosInstance on(exec, detail::entries_read(state.structure, input.columns));
    if (with_one_factor) return detail::Compiled<Scalar>::solve_factor(on, state.factors(), input, output, values);
    detail::Compiled<Scalar>::solve(on, state.factors(), options.transpose, input, output, values,
                                    active != nullptr ? active->impl_active() : detail::Active());
  }

 private:
  template <class Matrix>
  detail::Arrow<Scalar> read(const Matrix& A) const {
    detail::Arrow<Scalar> arrow = detail::arrow_of(A);
    arrow.is_hermitian = arrow.is_hermitian || names_->is_cholesky;
    return arrow;
  }

  template <class Exec, class Matrix>
  void build(const Exec& exec, const Matrix& A) {
    State& state = *state_;
    const bool had_factors = std::exchange(state.complete, false);
    state.store.reset();
    state.label = A.label();
    state.prepare(exec, detail::whole_of(A));
    state.is_bordered = detail::arrow_of(A).is_bordered;
    state.core = state.is_bordered ? Structure<Space>(A.structure()) : Structure<Space>();
    const detail::FactorKind kind{names_->is_cholesky, state.is_bordered,
                                  detail::geometries_of(state.is_bordered ? state.core : state.structure),
                                  state.geometries()};
    const detail::KokkosInstance on(exec, detail::entries_read(A.structure()), &state.recycler);
    state.store = detail::Compiled<Scalar>::prepare(on, kind, state.outcomes.data(), state.options);
    if (had_factors && state.report.num_systems() == A.structure().num_systems())
      detail::learn_from(on, *state.store, state.report);
    compute(exec, A);
  }

  template <class Exec, class Matrix>
  void compute(const Exec& exec, const Matrix& A, const detail::Active& active = {}) {
    state_->compute([&] {
      state_->label = A.label();
      return detail::Compiled<Scalar>::factor(
          detail::KokkosInstance(exec, detail::entries_read(A.structure()), &state_->recycler), *state_->store, read(A),
          state_->label, active);
    });
  }

  template <class Exec>
  void fit(const char* call, const Exec& exec, workspace_type& work, std::int64_t columns) const {
    static_assert(std::same_as<typename Exec::memory_space, Space>,
                  "trellis::Factorization::make_workspace: the factors must be in the execution space's memory");
    const detail::Region region(call);
    const State& state = held(call).store ? held(call) : factored(call);
    state.check_workspace_columns(call, columns);
    work.reallocate(exec, "trellis::Workspace",
                    detail::Compiled<Scalar>::workspace_size(detail::KokkosInstance(exec), *state.store, columns));
    work.serve(columns);
    work.needs_ = detail::workspace_needs(*state.store);
  }
};

template <detail::ExecutionSpace Exec, detail::AnyMatrix Matrix>
Factorization(const Exec&, const Matrix&, const FactorOptions& = {})
    -> Factorization<typename Matrix::value_type, typename Exec::memory_space>;

/// Factors every system of a BlockTridiagonal or a Bordered on `exec`, into its memory space, and leaves it unchanged.
/// Allocates, and fences the instance. A singular or non-finite system does not throw: see Factorization::report.
template <detail::ExecutionSpace Exec, detail::AnyMatrix Matrix>
[[nodiscard]] Factorization<typename Matrix::value_type, typename Exec::memory_space> factor(
    const Exec& exec, const Matrix& A, const FactorOptions& options = {}) {
  return {exec, A, options};
}

/// As above, between global fences.
template <class Scalar, class Layout, class Space>
[[nodiscard]] auto factor(const BlockTridiagonal<Scalar, Layout, Space>& A, const FactorOptions& options = {}) {
  return detail::fenced<Space>("trellis::factor", [&](const auto& exec) { return factor(exec, A, options); });
}

template <detail::ArrowMatrix Matrix>
[[nodiscard]] auto factor(const Matrix& A, const FactorOptions& options = {}) {
  return detail::fenced<typename Matrix::memory_space>("trellis::factor",
                                                       [&](const auto& exec) { return factor(exec, A, options); });
}

}  // namespace trellis
