#pragma once

// What a Factorization holds and offers, on one rank or many, and the checks that a call may use it.

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>

#include <trellis/detail/error.hpp>
#include <trellis/tridiagonal/arguments.hpp>
#include <trellis/tridiagonal/detail/call_names.hpp>
#include <trellis/tridiagonal/detail/compiled.hpp>
#include <trellis/tridiagonal/report.hpp>

namespace trellis::detail {

template <class Space>
struct FactorState {
  Structure<Space> structure;
  Kokkos::View<Outcome*, Space> outcome_room;
  Kokkos::View<Outcome*, Space> outcomes;  ///< The start of that.
  std::shared_ptr<FactorStore> store;
  std::string label;
  Report report;
  bool complete = false;

  Geometries geometries() const { return geometries_of(structure); }
  FactorsAccess factors() const { return {*store, geometries(), outcomes.data()}; }

  template <class Exec, class Other>
  void prepare(const Exec& exec, const Structure<Other>& its_structure) {
    structure = Structure<Space>(its_structure);
    const std::int64_t systems = structure.num_systems();
    if (std::cmp_less(outcome_room.size(), systems)) {
      const auto room = outcome_room.size() > 0 ? static_cast<std::int64_t>(with_room(systems)) : systems;
      outcome_room = by_system<Outcome>(exec, "trellis::Factorization::outcomes", room);
    }
    outcomes = Kokkos::subview(outcome_room, Kokkos::pair<std::int64_t, std::int64_t>(0, systems));
  }

  /// Runs `factor`, which returns a Report. Should it throw, the factors are left marked as incomplete.
  template <class Factor>
  void compute(const Factor& factor) {
    complete = false;
    report = factor();
    complete = true;
  }

  template <class Other>
  void check_matrix(const char* call, const std::string& matrix, const Structure<Other>& its_structure) const {
    if (its_structure != structure)
      check_same_structure(call, "matrix \"" + matrix + '"', its_structure, "the factorization of \"" + label + '"',
                           structure);
    check_same_grid(call, matrix, its_structure.impl_shapes().grid, label, structure.impl_shapes().grid);
  }

  void check_workspace_columns(const char* call, std::int64_t columns) const {
    if (columns < 0)
      throw_invalid_argument(call, "asked for ", columns, " columns for \"", label, "\"; the least is 0");
  }

  template <class B, class X>
  void check_b_and_x(const char* call, const B& b, const X& x, InPlace in_place) const {
    check_vectors(call, label, structure, vector_info("b", b), vector_info("x", x), in_place);
  }

  template <class B, class X>
  std::int64_t count_lines(const char* call, const B& b, const X& x) const {
    return check_lines(call, label, structure.num_systems(), vector_shape(structure), vector_info("b", b),
                       vector_info("x", x));
  }
};

/// `Derived` has each call on an instance. These overloads fence before and after.
template <class Derived, class Scalar, class Space, class State, class Workspace, const CallNames& Names>
class FactorizationBase {
 public:
  using value_type = Scalar;
  using memory_space = Space;
  using workspace_type = Workspace;

  /// The outcomes of the last factor or refactor. They are the same on every rank, with block rows numbered globally.
  const Report& report() const {
    static const Report none;
    return state_ ? factored(names_->report).report : none;
  }

  /// The same for kernels, an entry per system. A refactor overwrites it.
  Kokkos::View<const Outcome*, Space> outcomes() const {
    return state_ ? factored(names_->outcomes).outcomes : Kokkos::View<Outcome*, Space>();
  }

  /// Which method, back end and kernels the last factor or refactor took on this rank, and why. The lines are for
  /// people to read, and their wording may change.
  std::string describe() const {
    if (!state_) return "no factors\n";
    return concatenate("factors of \"", state_->label, "\" in ", Space::name(), " memory\n",
                       detail::describe(*factored(names_->describe).store));
  }

  template <class Values>
    requires requires(Derived& lu, const typename Space::execution_space& exec, const Values& A) {
      lu.refactor(exec, A);
    }
  [[nodiscard]] Report refactor(const Values& A) {
    return fenced<Space>(names_->refactor,
                         [&](const auto& exec) { return static_cast<Derived*>(this)->refactor(exec, A); });
  }

  Workspace make_workspace(std::int64_t columns = 1) const {
    return derived().make_workspace(typename Space::execution_space(), columns);
  }

  template <InputVector<Scalar> B, OutputVector<Scalar> X>
  void solve(const B& b, const X& x, const Workspace& work, const SolveOptions& options = {}) const {
    fenced<Space>(names_->solve, [&](const auto& exec) { derived().solve(exec, b, x, work, options); });
  }

  template <InputVector<Scalar> B, OutputVector<Scalar> X>
  void solve(const B& b, const X& x, const SolveOptions& options = {}) const {
    fenced<Space>(names_->solve, [&](const auto& exec) { derived().solve(exec, b, x, options); });
  }

  template <ExecutionSpace Exec, class B, class X, class... Rest>
    requires(!Vectors<Scalar, B, X>)
  void solve(const Exec& /*exec*/, const B& /*b*/, const X& /*x*/, const Rest&... /*rest*/) const {
    explain_vectors<Scalar, B, X>();
  }

  template <class B, class X, class... Rest>
    requires(!ExecutionSpace<B> && !Vectors<Scalar, B, X>)
  void solve(const B& /*b*/, const X& /*x*/, const Rest&... /*rest*/) const {
    explain_vectors<Scalar, B, X>();
  }

  template <ExecutionSpace Exec, class B, class X>
    requires(!Vectors<Scalar, B, X>)
  void solve_each(const Exec& /*exec*/, const B& /*b*/, const X& /*x*/, const SolveOptions& /*options*/ = {}) const {
    explain_vectors<Scalar, B, X>();
  }

  template <ExecutionSpace Exec, class Values, class B, class X>
    requires(!Vectors<Scalar, B, X>)
  Kokkos::View<BackwardError<RealType<Scalar>>*, Space> refine(const Exec& /*exec*/, const Values& /*A*/,
                                                               const B& /*b*/, const X& /*x*/,
                                                               const SolveOptions& /*options*/ = {}) const {
    explain_vectors<Scalar, B, X>();
    return {};
  }

  template <InputVector<Scalar> B, OutputVector<Scalar> X>
  void solve_each(const B& b, const X& x, const SolveOptions& options = {}) const {
    fenced<Space>(names_->solve_each, [&](const auto& exec) { derived().solve_each(exec, b, x, options); });
  }

  template <class Matrix, InputVector<Scalar> B, OutputVector<Scalar> X>
  Kokkos::View<BackwardError<RealType<Scalar>>*, Space> refine(const Matrix& A, const B& b, const X& x,
                                                               const SolveOptions& options = {}) const {
    return fenced<Space>(names_->refine, [&](const auto& exec) { return derived().refine(exec, A, b, x, options); });
  }

  template <class Matrix>
  [[nodiscard]] Kokkos::View<RealType<Scalar>*, Space> reciprocal_condition(const Matrix& A) const {
    return fenced<Space>(names_->reciprocal_condition,
                         [&](const auto& exec) { return derived().reciprocal_condition(exec, A); });
  }

  [[nodiscard]] Kokkos::View<LogDeterminant<Scalar>*, Space> log_determinant() const {
    return fenced<Space>(names_->log_determinant, [&](const auto& exec) { return derived().log_determinant(exec); });
  }

 private:
  friend Derived;

  FactorizationBase() = default;

  const Derived& derived() const { return static_cast<const Derived&>(*this); }

  /// Whether `Exec` may work on the factors, and on the memory of `Data`.
  template <class Exec, class... Data>
  static constexpr bool serves = std::same_as<typename Exec::memory_space, Space> && reaches_all<Exec, Data...>;

  const State& held(const char* call) const {
    if (!state_) {
      throw_invalid_argument(call, "the factorization is empty; assign it the result of ", names_->factor, " first");
    }
    return *state_;
  }

  const State& factored(const char* call) const {
    if (held(call).complete) return *state_;
    throw std::runtime_error(concatenate(call, ": the last refactor or rebuild of \"", state_->label,
                                         "\" threw, so there are no factors until one succeeds"));
  }

  std::unique_ptr<State> state_;
  const CallNames* names_ = &Names;
};

}  // namespace trellis::detail
