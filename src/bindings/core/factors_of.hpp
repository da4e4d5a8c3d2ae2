#pragma once

// Factors of one scalar type, in one memory space.

#include <memory>
#include <mutex>

#include <trellis/tridiagonal/cholesky.hpp>

#include "bindings/core/arguments.hpp"

namespace trellis::detail::bindings {

template <class Exec>
Exec space_for(const Call& call) {
  if constexpr (runs_on_host<Exec>) {
    return host_space();
  } else {
    return device_space(call.stream);
  }
}

template <class Ranks, class T, class Exec>
class FactorsOf final : public Factors {
  using Space = typename Exec::memory_space;
  using Factorization = typename Ranks::template Factorization<T, Space>;

 public:
  FactorsOf(Call& call, const Batch& its_batch, const Tables<Ranks, Space>& tables, const Blocks& A, Factoring its_kind)
      : tables_(tables) {
    batch = its_batch.shared_from_this();
    scalar = call.scalar;
    on_device = call.on_device;
    kind = its_kind;
    auto given = arguments(call);
    const auto matrix = given.matrix(A, kind);
    given.agree();
    if constexpr (Ranks::is_one) {
      if (kind == Factoring::cholesky) {
        lu_ = std::make_shared<Cholesky<T, Space>>(given.exec, matrix, call.factor);
        return;
      }
    }
    lu_ = std::make_shared<Factorization>(given.exec, matrix, call.factor);
  }

  Report report() const override { return lu_->report(); }
  std::string describe() const override {
    // The first line names the matrix by its label, and these arrays have none.
    const std::string text = lu_->describe();
    return text.substr(text.find('\n') + 1);
  }

  Report refactor(Call& call, const Blocks& A) override {
    auto given = arguments(call);
    const auto matrix = given.matrix(A, kind);
    given.agree();
    return lu_->refactor(given.exec, matrix);
  }

  void solve(Call& call, const VectorPair& b_and_x) const override {
    auto given = arguments(call);
    // One thread at a time has the workspace that is kept, and any other makes its own. Across ranks that is
    // collective, so none is kept.
    const std::unique_lock has_work(work_mutex_, std::try_to_lock);
    given.with_vectors(batch->sizes, b_and_x, [&](const auto& b, const auto& x) {
      if constexpr (Ranks::is_one) {
        if (has_work) {
          lu_->realloc_workspace(given.exec, work_, b_and_x.input.axes[3].extent);
          return lu_->solve(given.exec, b, x, work_, call.solve);
        }
      }
      lu_->solve(given.exec, b, x, call.solve);
    });
  }

  void solve_factor(Call& call, [[maybe_unused]] const VectorPair& z_and_x) const override {
    if (kind != Factoring::cholesky) refuse("it needs Cholesky factors, but these are LU factors");
    if (call.solve.transpose != Transpose::none) refuse("a solve with one factor takes no transpose");
    if constexpr (Ranks::is_one) {
      VectorPair vectors = z_and_x;
      vectors.input.name = "z";
      auto given = arguments(call);
      given.with_vectors(batch->sizes, vectors, [&](const auto& z, const auto& x) {
        static_cast<const Cholesky<T, Space>&>(*lu_).solve_factor(given.exec, z, x);
      });
    }
  }

  void selected_inverse(Call& call, [[maybe_unused]] const Blocks& G) const override {
    if (call.solve.transpose != Transpose::none) refuse("a selected inverse takes no transpose");
    if constexpr (Ranks::is_one) {
      auto given = arguments(call);
      const auto matrix = given.matrix(G, kind, Staged::Role::written_band);
      check_apart(G);
      lu_->selected_inverse(given.exec, matrix);
      given.deliver_matrix();
    } else {
      refuse("a selected inverse cannot span ranks");
    }
  }

  void solve_each(Call& call, const Batch& lines, const VectorPair& b_and_x) const override {
    check_lines_of(call, *batch, lines);
    auto given = arguments(call);
    given.with_vectors(lines.sizes, b_and_x,
                       [&](const auto& b, const auto& x) { lu_->solve_each(given.exec, b, x, call.solve); });
  }

  Errors refine(Call& call, const Blocks& A, const VectorPair& b_and_x) const override {
    check_two(b_and_x);
    auto given = arguments(call);
    const auto matrix = given.matrix(A, kind);
    Errors errors;
    given.with_vectors(batch->sizes, b_and_x, [&](const auto& b, const auto& x) {
      errors = given.errors(lu_->refine(given.exec, matrix, b, x, call.solve));
    });
    return errors;
  }

  std::vector<double> reciprocal_condition(Call& call, const Blocks& A) const override {
    auto given = arguments(call);
    const auto matrix = given.matrix(A, kind);
    given.agree();
    const auto estimates = given.fetched(lu_->reciprocal_condition(given.exec, matrix));
    return {estimates.begin(), estimates.end()};
  }

  Determinants log_determinant(Call& call) const override {
    auto given = arguments(call);
    given.agree();
    Determinants result;
    for (const LogDeterminant<T>& one : given.fetched(lu_->log_determinant(given.exec)))
      result.push_back({{Kokkos::real(one.sign), Kokkos::imag(one.sign)}, one.log_abs});
    return result;
  }

 private:
  Arguments<Ranks, T, Exec> arguments(Call& call) const { return {call, *batch, tables_, space_for<Exec>(call)}; }

  const Tables<Ranks, Space>& tables_;  // The batch owns them.
  std::shared_ptr<Factorization> lu_;   // A Cholesky, if `kind` says so.
  mutable std::mutex work_mutex_;
  mutable typename Factorization::workspace_type work_;
};

}  // namespace trellis::detail::bindings
