#pragma once

// What a Factorization holds, and the checks that a call may use it.

#include <Kokkos_Core.hpp>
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
  Structure<Space> structure;
  Structure<Kokkos::HostSpace> on_host;
  Kokkos::View<Outcome*, Space> outcomes;
  std::shared_ptr<FactorStore> store;
  std::string label;
  Report report;
  bool complete = false;

  Partitions partitions() const { return {partition_of(structure), partition_of(on_host)}; }
  FactorsAccess factors() const { return {*store, partitions(), outcomes.data()}; }

  template <class Matrix>
  void check_matrix(const char* call, const Matrix& A) const {
    check_same_structure(call, "matrix \"" + A.label() + '"', A.structure(), "the factorization of \"" + label + '"',
                         on_host);
  }

  template <class B, class X>
  void check_b_and_x(const char* call, const B& b, const X& x, InPlace in_place) const {
    check_vectors(call, label, structure, vector_info("b", b), vector_info("x", x), in_place);
  }
};

template <class Space>
const FactorState<Space>& held(const char* call, const std::unique_ptr<FactorState<Space>>& state) {
  if (!state) throw_invalid_argument(call, "the factorization is empty; assign it the result of trellis::factor first");
  return *state;
}

template <class Space>
const FactorState<Space>& factored(const char* call, const std::unique_ptr<FactorState<Space>>& state) {
  if (!held(call, state).complete) {
    throw std::runtime_error(std::string(call) + ": the last refactor of \"" + state->label +
                             "\" threw, so there are no factors until one succeeds");
  }
  return *state;
}

}  // namespace trellis::detail
