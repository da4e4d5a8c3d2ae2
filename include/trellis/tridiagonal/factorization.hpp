#pragma once

#include <Kokkos_Core.hpp>
#include <concepts>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>

#include <trellis/detail/concepts.hpp>
#include <trellis/detail/error.hpp>
#include <trellis/tridiagonal/arguments.hpp>
#include <trellis/tridiagonal/compiled.hpp>
#include <trellis/tridiagonal/matrix.hpp>
#include <trellis/tridiagonal/options.hpp>
#include <trellis/tridiagonal/report.hpp>

namespace trellis {

template <SolverScalar Scalar, detail::MemorySpace Space>
class Factorization;

/// Memory for one solve at a time, from Factorization::make_workspace. It stays valid across refactor. Copies are
/// shallow, so threads that solve at once need one each from make_workspace.
template <SolverScalar Scalar, detail::MemorySpace Space = Kokkos::DefaultExecutionSpace::memory_space>
class Workspace {
 public:
  /// The most right-hand sides it serves.
  std::int64_t columns() const { return columns_; }

 private:
  friend class Factorization<Scalar, Space>;

  Kokkos::View<Scalar*, Space> values_;
  std::int64_t columns_ = 0;
  detail::WorkspaceNeeds needs_;
};

/// The LU factors of a batch, from trellis::factor. It owns all it needs, so the matrix may be changed or freed.
/// Misuse throws std::invalid_argument before any work. Overloads without an instance fence before and after.
template <SolverScalar Scalar, detail::MemorySpace Space = Kokkos::DefaultExecutionSpace::memory_space>
class Factorization {
 public:
  using value_type = Scalar;
  using memory_space = Space;
  using workspace_type = Workspace<Scalar, Space>;

  /// Holds no factors until one is assigned to it.
  Factorization() = default;
  Factorization(const Factorization&) = delete;
  Factorization(Factorization&&) noexcept = default;
  Factorization& operator=(const Factorization&) = delete;
  Factorization& operator=(Factorization&&) noexcept = default;
  ~Factorization() = default;

  /// The same as trellis::factor.
  template <detail::ExecutionSpace Exec, class Layout, class MatrixSpace>
  Factorization(const Exec& exec, const BlockTridiagonal<Scalar, Layout, MatrixSpace>& A,
                const FactorOptions& options = {})
      : state_(std::make_unique<State>()) {
    static_assert(std::same_as<typename Exec::memory_space, Space> && detail::reaches_all<Exec, Structure<MatrixSpace>>,
                  "trellis::factor: the execution space must reach the matrix, and the factors live in its memory");
    State& state = *state_;
    state.structure = Structure<Space>(A.structure());
    state.on_host = Structure<Kokkos::HostSpace>(A.structure());
    state.outcomes = Kokkos::View<Outcome*, Space>(
        Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, "trellis::Factorization::outcomes"),
        static_cast<std::size_t>(state.structure.num_systems()));
    state.store = detail::Solver<Scalar, Exec>::prepare(
        exec, {detail::partition_of(state.structure), detail::partition_of(state.on_host)}, state.outcomes.data(),
        options);
    compute(exec, A);
  }

  /// The outcomes of the last factor or refactor.
  const Report& report() const {
    static const Report none;
    return state_ ? factored("trellis::Factorization::report").report : none;
  }

  /// The same for kernels, an entry per system. A refactor overwrites it.
  Kokkos::View<const Outcome*, Space> outcomes() const {
    return state_ ? factored("trellis::Factorization::outcomes").outcomes : Kokkos::View<Outcome*, Space>();
  }

  Structure<Space> structure() const { return state_ ? state_->structure : Structure<Space>(); }

  /// Whether the last factor or refactor cut the systems into segments. See Partitioning.
  bool is_partitioned() const {
    return state_ && detail::is_partitioned(*factored("trellis::Factorization::is_partitioned").store);
  }

  /// Factors new values of the same structure, with the same options. Fences the instance. Allocates only if the
  /// systems that need pivots take more bytes than it holds for them; should that throw, so does every use of the
  /// factors until a refactor succeeds.
  template <detail::ExecutionSpace Exec, class Layout, class MatrixSpace>
  [[nodiscard]] Report refactor(const Exec& exec, const BlockTridiagonal<Scalar, Layout, MatrixSpace>& A) {
    static_assert(std::same_as<typename Exec::memory_space, Space> && detail::reaches_all<Exec, Structure<MatrixSpace>>,
                  "trellis::Factorization::refactor: the execution space must reach the matrix and own the factors");
    constexpr const char* call = "trellis::Factorization::refactor";
    const State& state = held(call);
    detail::check_same_structure(call, "matrix \"" + A.label() + '"', A.structure(),
                                 "the factorization of \"" + state.label + '"', state.on_host);
    compute(exec, A);
    return state.report;
  }

  template <class Layout, class MatrixSpace>
  [[nodiscard]] Report refactor(const BlockTridiagonal<Scalar, Layout, MatrixSpace>& A) {
    return detail::between_fences<Space>("trellis::Factorization::refactor",
                                         [&](const auto& exec) { return this->refactor(exec, A); });
  }

  /// Allocates memory for solves with up to `columns` right-hand sides on instances like `exec`.
  template <detail::ExecutionSpace Exec>
  workspace_type make_workspace(const Exec& exec, std::int64_t columns = 1) const {
    static_assert(std::same_as<typename Exec::memory_space, Space>,
                  "trellis::Factorization::make_workspace: the factors must be in the execution space's memory");
    constexpr const char* call = "trellis::Factorization::make_workspace";
    const State& state = held(call);
    if (columns < 0) {
      detail::throw_invalid_argument(call, "asked for ", columns, " columns for \"", state.label, "\"; the least is 0");
    }
    workspace_type work;
    work.columns_ = columns;
    work.needs_ = detail::workspace_needs(*state.store);
    if (const std::int64_t size = detail::Solver<Scalar, Exec>::workspace_size(exec, *state.store, columns); size > 0) {
      work.values_ = Kokkos::View<Scalar*, Space>(
          Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, "trellis::Workspace"), static_cast<std::size_t>(size));
    }
    return work;
  }

  workspace_type make_workspace(std::int64_t columns = 1) const {
    return make_workspace(typename Space::execution_space(), columns);
  }

  /// Solves A x = b, ordered on `exec`. Never allocates or fences. x may be b. A system that failed gets NaN.
  template <detail::ExecutionSpace Exec, InputVector<Scalar> B, OutputVector<Scalar> X>
  void solve(const Exec& exec, const B& b, const X& x, const workspace_type& work,
             const SolveOptions& /*options*/ = {}) const {
    static_assert(std::same_as<typename Exec::memory_space, Space> && detail::reaches_all<Exec, B, X>,
                  "trellis::Factorization::solve: the execution space must reach b and x and own the factors");
    const State& state = checked_for_solve(b, x);
    const auto input = detail::vector_access<const Scalar>(b);
    if (work.columns_ < input.columns) {
      detail::throw_invalid_argument(solve_call, "b \"", b.label(), "\" has ", input.columns,
                                     " columns, but the workspace was made for ", work.columns_);
    }
    const detail::WorkspaceNeeds needs = detail::workspace_needs(*state.store);
    if (input.columns > 0 && work.needs_.largest_block != needs.largest_block) {
      detail::throw_invalid_argument(solve_call, "the largest block of \"", state.label, "\" has size ",
                                     needs.largest_block, ", but the workspace was made for ",
                                     work.needs_.largest_block);
    }
    if (input.columns > 0 && work.needs_.rows < needs.rows) {
      detail::throw_invalid_argument(solve_call, "\"", state.label, "\" needs ", needs.rows,
                                     " values for each column, but the workspace was made for ", work.needs_.rows);
    }
    detail::Solver<Scalar, Exec>::solve(exec, *state.store, input, detail::vector_access<Scalar>(x),
                                        {work.values_.data(), work.values_.size()});
  }

  /// As above, with a workspace of its own, which it may have to allocate.
  template <detail::ExecutionSpace Exec, InputVector<Scalar> B, OutputVector<Scalar> X>
  void solve(const Exec& exec, const B& b, const X& x, const SolveOptions& options = {}) const {
    checked_for_solve(b, x);
    solve(exec, b, x, make_workspace(exec, detail::vector_access<const Scalar>(b).columns), options);
  }

  template <InputVector<Scalar> B, OutputVector<Scalar> X>
  void solve(const B& b, const X& x, const workspace_type& work, const SolveOptions& options = {}) const {
    detail::between_fences<Space>(solve_call, [&](const auto& exec) { this->solve(exec, b, x, work, options); });
  }

  template <InputVector<Scalar> B, OutputVector<Scalar> X>
  void solve(const B& b, const X& x, const SolveOptions& options = {}) const {
    detail::between_fences<Space>(solve_call, [&](const auto& exec) { this->solve(exec, b, x, options); });
  }

 private:
  static constexpr const char* solve_call = "trellis::Factorization::solve";

  struct State {
    Structure<Space> structure;
    Structure<Kokkos::HostSpace> on_host;
    Kokkos::View<Outcome*, Space> outcomes;
    std::shared_ptr<detail::FactorStore> store;
    std::string label;
    Report report;
    bool complete = false;
  };

  template <class Exec, class Matrix>
  void compute(const Exec& exec, const Matrix& A) {
    state_->complete = false;
    state_->label = A.label();
    state_->report = detail::Solver<Scalar, Exec>::factor(exec, *state_->store, detail::access_to(A), state_->label);
    state_->complete = true;
  }

  const State& held(const char* call) const {
    if (!state_) {
      detail::throw_invalid_argument(call, "the factorization is empty; assign it the result of trellis::factor first");
    }
    return *state_;
  }

  const State& factored(const char* call) const {
    if (!held(call).complete) {
      throw std::runtime_error(std::string(call) + ": the last refactor of \"" + state_->label +
                               "\" threw, so there are no factors until one succeeds");
    }
    return *state_;
  }

  template <class B, class X>
  const State& checked_for_solve(const B& b, const X& x) const {
    const State& state = factored(solve_call);
    detail::check_vectors(solve_call, state.label, state.structure.num_unknowns(), detail::vector_info("b", b),
                          detail::vector_info("x", x), detail::InPlace::allowed);
    return state;
  }

  std::unique_ptr<State> state_;
};

/// Factors every system of `A` on `exec`, into its memory space, and leaves `A` unchanged. Allocates, and fences the
/// instance. A singular or non-finite system does not throw: see Factorization::report.
template <detail::ExecutionSpace Exec, class Scalar, class Layout, class Space>
[[nodiscard]] Factorization<Scalar, typename Exec::memory_space> factor(
    const Exec& exec, const BlockTridiagonal<Scalar, Layout, Space>& A, const FactorOptions& options = {}) {
  return {exec, A, options};
}

/// As above, between global fences.
template <class Scalar, class Layout, class Space>
[[nodiscard]] auto factor(const BlockTridiagonal<Scalar, Layout, Space>& A, const FactorOptions& options = {}) {
  return detail::between_fences<Space>("trellis::factor", [&](const auto& exec) { return factor(exec, A, options); });
}

}  // namespace trellis
