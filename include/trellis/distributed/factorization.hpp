#pragma once

#include <Kokkos_Core.hpp>
#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <trellis/detail/concepts.hpp>
#include <trellis/detail/error.hpp>
#include <trellis/distributed/detail/compiled.hpp>
#include <trellis/distributed/matrix.hpp>
#include <trellis/tridiagonal/arguments.hpp>
#include <trellis/tridiagonal/detail/factorization_base.hpp>
#include <trellis/tridiagonal/detail/workspace_memory.hpp>
#include <trellis/tridiagonal/options.hpp>
#include <trellis/tridiagonal/report.hpp>

namespace trellis::detail::ranks {

/// Its base describes this rank's ranges.
template <class Space>
struct SpreadState : FactorState<Space> {
  distributed::Structure<Space> spread;
  std::int64_t number = 0;  ///< Equal on all ranks, and different for each factorization of a structure.
};

}  // namespace trellis::detail::ranks

namespace trellis::distributed {

template <SolverScalar Scalar, detail::MemorySpace Space>
class Factorization;

/// Memory for solves, from Factorization::make_workspace. It stays valid across refactor. Copies are shallow.
template <SolverScalar Scalar, detail::MemorySpace Space = Kokkos::DefaultExecutionSpace::memory_space>
class Workspace : public detail::WorkspaceMemory<Scalar, Space> {
  friend class Factorization<Scalar, Space>;
};

/// This rank's share of the factors of a batch, from distributed::factor. It owns all it needs.
///
/// The constructor and every member that takes an instance, or has an overload that does, are collective. What goes
/// wrong on one rank is thrown on all: std::invalid_argument for misuse, before any work, and otherwise
/// std::runtime_error. One that was moved from is empty. A default-constructed one has no communicator either, and so
/// throws on its own rank alone. Overloads without an instance fence before and after.
template <SolverScalar Scalar, detail::MemorySpace Space = Kokkos::DefaultExecutionSpace::memory_space>
class Factorization
    : public detail::FactorizationBase<Factorization<Scalar, Space>, Scalar, Space, detail::ranks::SpreadState<Space>,
                                       Workspace<Scalar, Space>, detail::spread_names> {
  using State = detail::ranks::SpreadState<Space>;
  using Base = typename Factorization::FactorizationBase;
  using Base::factored, Base::held, Base::state_;

 public:
  using real_type = RealType<Scalar>;
  using Base::log_determinant, Base::reciprocal_condition, Base::refine;
  using Base::make_workspace, Base::refactor, Base::solve, Base::solve_each;
  using typename Base::workspace_type;

  /// Holds no factors until one is assigned to it. A factorization can be moved, and not copied.
  Factorization() = default;
  Factorization(Factorization&&) noexcept = default;
  Factorization& operator=(Factorization&&) noexcept = default;

  /// The same as distributed::factor.
  template <detail::ExecutionSpace Exec, class Layout, class MatrixSpace>
  Factorization(const Exec& exec, const BlockTridiagonal<Scalar, Layout, MatrixSpace>& A,
                const FactorOptions& options = {}) {
    static_assert(Base::template serves<Exec, Structure<MatrixSpace>>,
                  "trellis::distributed::factor: the execution space must reach the matrix, and the factors live in "
                  "its memory");
    constexpr const char* call = "trellis::distributed::factor";
    const detail::Region region(call);
    detail::ranks::Ranges& ranges = *detail::ranks::ranges_of(call, A.structure());
    const auto prepare = [&] {
      state_ = std::make_unique<State>();
      State& state = *state_;
      state.spread = Structure<Space>(A.structure());
      state.prepare(exec, state.spread.local());
      state.store = detail::ranks::Compiled<Scalar>::prepare({detail::KokkosInstance(exec), call, ranges},
                                                             state.geometries(), state.outcomes.data(), options);
      state.label = A.label();
      state.number = serial_number(ranges);
      last_spread_ = state.spread;
    };
    detail::ranks::agree_to_factor<Scalar>(ranges, call, options, 0, std::cref(prepare));
    compute(exec, call, A);
  }

  Structure<Space> structure() const { return state_ ? state_->spread : Structure<Space>(); }

  /// Factors new values of the same structure, with the same options. Fences the instance. Allocates only if the
  /// systems that need pivots take more bytes than it holds for them; should that throw, so does every use of the
  /// factors until a refactor succeeds.
  template <detail::ExecutionSpace Exec, class Layout, class MatrixSpace>
  [[nodiscard]] Report refactor(const Exec& exec, const BlockTridiagonal<Scalar, Layout, MatrixSpace>& A) {
    static_assert(Base::template serves<Exec, Structure<MatrixSpace>>,
                  "trellis::distributed::Factorization::refactor: the execution space must reach the matrix and own "
                  "the factors");
    constexpr const char* call = detail::spread_names.refactor;
    const detail::Region region(call);
    agree(call, {}, {}, [&] { check_matrix(call, A); });
    state_->label = A.label();
    compute(exec, call, A);
    return state_->report;
  }

  /// Allocates memory for solves with up to `columns` right-hand sides on instances like `exec`.
  template <detail::ExecutionSpace Exec>
  workspace_type make_workspace(const Exec& exec, std::int64_t columns = 1) const {
    static_assert(std::same_as<typename Exec::memory_space, Space>,
                  "trellis::distributed::Factorization::make_workspace: the factors must be in the execution space's "
                  "memory");
    constexpr const char* call = detail::spread_names.make_workspace;
    const detail::Region region(call);
    workspace_type work;
    agree(call, {}, {}, [&] {
      state_->check_workspace_columns(call, columns);
      work = allocate_workspace(exec, columns);
    });
    return work;
  }

  /// Solves A x = b for this rank's rows of b and x. Never allocates. Fences the instance for each message, and leaves
  /// its last kernels ordered on it. x may be b. A system that failed gets NaN on every rank.
  template <detail::ExecutionSpace Exec, InputVector<Scalar> B, OutputVector<Scalar> X>
  void solve(const Exec& exec, const B& b, const X& x, const workspace_type& work,
             const SolveOptions& options = {}) const {
    const detail::Region region(detail::spread_names.solve);
    solve_with(exec, b, x, options, [&](std::int64_t columns) {
      work.check_columns(detail::spread_names.solve, b, columns);
      const std::int64_t needed =
          detail::Compiled<Scalar>::workspace_size(detail::KokkosInstance(exec), *state_->store, columns);
      if (static_cast<std::int64_t>(work.values().size()) < needed) {
        detail::throw_invalid_argument(detail::spread_names.solve, "the factorization of \"", state_->label,
                                       "\" needs ", needed, " values of workspace, but this one was made with ",
                                       work.values().size());
      }
      return work;
    });
  }

  /// As above, with a workspace that it allocates.
  template <detail::ExecutionSpace Exec, InputVector<Scalar> B, OutputVector<Scalar> X>
  void solve(const Exec& exec, const B& b, const X& x, const SolveOptions& options = {}) const {
    const detail::Region region(detail::spread_names.solve);
    const workspace_type work =
        solve_with(exec, b, x, options, [&](std::int64_t columns) { return allocate_workspace(exec, columns); });
    exec.fence("trellis::distributed::Factorization::solve: free the workspace");
  }

  /// As on one node, for this rank's part of every line. The ranks must have equally many lines, in one order.
  /// Allocates, and fences the instance.
  template <detail::ExecutionSpace Exec, InputVector<Scalar> B, OutputVector<Scalar> X>
  void solve_each(const Exec& exec, const B& b, const X& x, const SolveOptions& options = {}) const {
    static_assert(Base::template serves<Exec, B, X>,
                  "trellis::distributed::Factorization::solve_each: the execution space must reach b and x and own the "
                  "factors");
    constexpr const char* call = detail::spread_names.solve_each;
    const detail::Region region(call);
    const auto input = detail::vector_access<const Scalar>(b);
    std::int64_t lines = 0;
    agree(call, input.columns, options.transpose, [&] { lines = factored(call).count_lines(call, b, x); });
    detail::ranks::Compiled<Scalar>::solve_each({instance(exec, lines * input.columns), call, ranges(call)},
                                                state_->factors(), options.transpose, lines, input,
                                                detail::vector_access<Scalar>(x));
  }

  // These three are as on one node. Their results are for the whole systems, and the same on every rank.

  template <detail::ExecutionSpace Exec, class Layout, class MatrixSpace, InputVector<Scalar> B, OutputVector<Scalar> X>
  Kokkos::View<BackwardError<real_type>*, Space> refine(const Exec& exec,
                                                        const BlockTridiagonal<Scalar, Layout, MatrixSpace>& A,
                                                        const B& b, const X& x,
                                                        const SolveOptions& options = {}) const {
    static_assert(Base::template serves<Exec, Structure<MatrixSpace>, B, X>,
                  "trellis::distributed::Factorization::refine: the execution space must reach A, b and x and own the "
                  "factors");
    constexpr const char* call = detail::spread_names.refine;
    const detail::Region region(call);
    const auto input = detail::vector_access<const Scalar>(b);
    const auto errors = results<BackwardError<real_type>>(exec, call, input.columns, options.transpose, [&] {
      check_matrix(call, A);
      state_->check_b_and_x(call, b, x, detail::InPlace::forbidden);
    });
    detail::ranks::Compiled<Scalar>::refine({detail::KokkosInstance(exec), call, ranges(call)}, state_->factors(),
                                            detail::ranks::range_access(A), options.transpose, input,
                                            detail::vector_access<Scalar>(x), errors.data());
    return errors;
  }

  template <detail::ExecutionSpace Exec, class Layout, class MatrixSpace>
  [[nodiscard]] Kokkos::View<real_type*, Space> reciprocal_condition(
      const Exec& exec, const BlockTridiagonal<Scalar, Layout, MatrixSpace>& A) const {
    static_assert(Base::template serves<Exec, Structure<MatrixSpace>>,
                  "trellis::distributed::Factorization::reciprocal_condition: the execution space must reach A and own "
                  "the factors");
    constexpr const char* call = detail::spread_names.reciprocal_condition;
    const detail::Region region(call);
    const auto estimates = results<real_type>(exec, call, {}, {}, [&] { check_matrix(call, A); });
    detail::ranks::Compiled<Scalar>::reciprocal_condition({detail::KokkosInstance(exec), call, ranges(call)},
                                                          state_->factors(), detail::ranks::range_access(A),
                                                          estimates.data());
    return estimates;
  }

  template <detail::ExecutionSpace Exec>
  [[nodiscard]] Kokkos::View<LogDeterminant<Scalar>*, Space> log_determinant(const Exec& exec) const {
    static_assert(std::same_as<typename Exec::memory_space, Space>,
                  "trellis::distributed::Factorization::log_determinant: the factors must be in the execution space's "
                  "memory");
    constexpr const char* call = detail::spread_names.log_determinant;
    const detail::Region region(call);
    const auto determinants = results<LogDeterminant<Scalar>>(exec, call, {}, {}, [] {});
    detail::ranks::Compiled<Scalar>::log_determinant({detail::KokkosInstance(exec), call, ranges(call)},
                                                     state_->factors(), determinants.data());
    return determinants;
  }

  /// Refused when it is compiled.
  template <class... Arguments>
  void selected_inverse(const Arguments&... /*arguments*/) const {
    static_assert(sizeof...(Arguments) == static_cast<std::size_t>(-1),
                  "trellis::distributed::Factorization::selected_inverse: it cannot span ranks");
  }

 private:
  template <class Exec>
  detail::KokkosInstance<Exec> instance(const Exec& exec, std::int64_t columns = 1) const {
    return detail::KokkosInstance(exec, detail::entries_read(state_->structure, columns));
  }

  template <class Matrix>
  void check_matrix(const char* call, const Matrix& A) const {
    state_->check_matrix(call, A.label(), A.structure().local());
    if (same_placement(*detail::ranks::ranges_of(call, A.structure()), ranges(call))) return;
    detail::throw_invalid_argument(call, "matrix \"", A.label(), "\" and the factorization of \"", state_->label,
                                   "\" are spread over the ranks in different ways, or differ in their boundary");
  }

  /// Agrees on `check`, and returns room for a result of each system.
  template <class Value, class Exec, class Check>
  Kokkos::View<Value*, Space> results(const Exec& exec, const char* call, std::int64_t columns, Transpose transpose,
                                      const Check& check) const {
    Kokkos::View<Value*, Space> room;
    agree(call, columns, transpose, [&] {
      const std::int64_t systems = factored(call).structure.num_systems();
      check();
      room = detail::by_system<Value>(exec, call, systems);
    });
    return room;
  }

  detail::ranks::Ranges& ranges(const char* call) const {
    const bool is_connected = last_spread_.impl_parts().ranges.data() != nullptr;
    return *(is_connected ? last_spread_ : held(call).spread).impl_parts().ranges();
  }

  template <class Work>
  void agree(const char* call, std::int64_t columns, Transpose transpose, const Work& work) const {
    const auto checked = [&] {
      held(call);
      work();
    };
    together(ranges(call), call,
             {{"the ranks use different factorizations: the serial number", state_ ? state_->number : 0},
              {"the number of columns", columns},
              {"the option transpose", static_cast<std::int64_t>(transpose)}},
             std::cref(checked));
  }

  template <class Exec, class Matrix>
  void compute(const Exec& exec, const char* call, const Matrix& A) {
    state_->compute([&] {
      return detail::ranks::Compiled<Scalar>::factor({instance(exec), call, ranges(call)}, *state_->store,
                                                     detail::ranks::range_access(A), state_->label);
    });
  }

  template <class Exec>
  workspace_type allocate_workspace(const Exec& exec, std::int64_t columns) const {
    workspace_type work;
    work.serve(columns);
    work.allocate(exec, "trellis::distributed::Workspace",
                  detail::Compiled<Scalar>::workspace_size(detail::KokkosInstance(exec), *state_->store, columns));
    return work;
  }

  template <class Exec, class B, class X, class GetWorkspace>
  workspace_type solve_with(const Exec& exec, const B& b, const X& x, const SolveOptions& options,
                            const GetWorkspace& get_workspace) const {
    static_assert(Base::template serves<Exec, B, X>,
                  "trellis::distributed::Factorization::solve: the execution space must reach b and x and own the "
                  "factors");
    const auto input = detail::vector_access<const Scalar>(b);
    workspace_type work;
    agree(detail::spread_names.solve, input.columns, options.transpose, [&] {
      factored(detail::spread_names.solve).check_b_and_x(detail::spread_names.solve, b, x, detail::InPlace::allowed);
      work = get_workspace(input.columns);
    });
    detail::Compiled<Scalar>::solve(instance(exec, input.columns), state_->factors(), options.transpose, input,
                                    detail::vector_access<Scalar>(x), work.values());
    return work;
  }

  Structure<Space> last_spread_;  // It survives a move, so that a later use can be reported to all ranks.
};

/// Collective. Factors every system of `A` on `exec`, into its memory space, and leaves `A` unchanged. Allocates, and
/// fences the instance. A singular or non-finite system does not throw: see Factorization::report.
template <detail::ExecutionSpace Exec, class Scalar, class Layout, class Space>
[[nodiscard]] Factorization<Scalar, typename Exec::memory_space> factor(
    const Exec& exec, const BlockTridiagonal<Scalar, Layout, Space>& A, const FactorOptions& options = {}) {
  return {exec, A, options};
}

/// As above, between global fences.
template <class Scalar, class Layout, class Space>
[[nodiscard]] auto factor(const BlockTridiagonal<Scalar, Layout, Space>& A, const FactorOptions& options = {}) {
  return detail::fenced<Space>("trellis::distributed::factor",
                               [&](const auto& exec) { return distributed::factor(exec, A, options); });
}

}  // namespace trellis::distributed
