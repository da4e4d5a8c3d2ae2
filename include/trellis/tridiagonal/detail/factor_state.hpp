#pragma once

// What a Factorization holds, on one rank or many, and the checks that a call may use it.

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>

#include <trellis/detail/error.hpp>
#include <trellis/tridiagonal/arguments.hpp>
#include <trellis/tridiagonal/detail/compiled.hpp>
#include <trellis/tridiagonal/report.hpp>

namespace trellis::detail {

template <class Space>
struct FactorState {
  static constexpr const char* made_by = "trellis::factor";

  Structure<Space> structure;
  Structure<Kokkos::HostSpace> on_host;
  Kokkos::View<Outcome*, Space> outcomes;
  std::shared_ptr<FactorStore> store;
  std::string label;
  Report report;
  bool complete = false;

  Geometries geometries() const { return {geometry_of(structure), geometry_of(on_host)}; }
  FactorsAccess factors() const { return {*store, geometries(), outcomes.data()}; }

  /// Runs `factor`, which returns a Report. Should it throw, the factors are left marked as incomplete.
  template <class Factor>
  void compute(const Factor& factor) {
    complete = false;
    report = factor();
    complete = true;
  }

  template <class Other>
  void check_matrix(const char* call, const std::string& matrix, const Structure<Other>& its_structure) const {
    check_same_structure(call, "matrix \"" + matrix + '"', its_structure, "the factorization of \"" + label + '"',
                         on_host);
  }

  void check_workspace_columns(const char* call, std::int64_t columns) const {
    if (columns < 0)
      throw_invalid_argument(call, "asked for ", columns, " columns for \"", label, "\"; the least is 0");
  }

  template <class B, class X>
  void check_b_and_x(const char* call, const B& b, const X& x, InPlace in_place) const {
    check_vectors(call, label, structure, vector_info("b", b), vector_info("x", x), in_place);
  }
};

template <class State>
const State& held(const char* call, const std::unique_ptr<State>& state) {
  if (!state) {
    throw_invalid_argument(call, "the factorization is empty; assign it the result of ", State::made_by, " first");
  }
  return *state;
}

template <class State>
const State& factored(const char* call, const std::unique_ptr<State>& state) {
  if (!held(call, state).complete) {
    throw std::runtime_error(std::string(call) + ": the last refactor of \"" + state->label +
                             "\" threw, so there are no factors until one succeeds");
  }
  return *state;
}

}  // namespace trellis::detail
