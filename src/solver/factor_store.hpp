#pragma once

// The solver's control flow: make the first attempt, find the systems it rejected, and factor those with pivots.

#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include <trellis/tridiagonal/options.hpp>
#include <trellis/tridiagonal/report.hpp>

#include "solver/backend.hpp"
#include "solver/plan.hpp"

namespace trellis::detail {

/// The part of a factorization that does not depend on the scalar.
class FactorStore {
 public:
  const Planner& planner() const { return planner_; }

 protected:
  FactorStore(const Partition& on_host, const KernelLimits& limits) : planner_(on_host, limits) {}

 private:
  Planner planner_;
};

template <class T>
class FactorStoreOf : public FactorStore {
 public:
  enum class Use : std::uint8_t { many_solves, one_column_once };

  /// Allocates all that the first attempt needs, and the outcomes too if `outcomes` is null.
  FactorStoreOf(const Backend<T>& backend, const Partition& partition, const Partition& on_host, Outcome* outcomes,
                const FactorOptions& options, Use use);

  /// Both fence the instance.
  Report factor(const Backend<T>& backend, const MatrixAccess<T>& A, const std::string& label);
  Report solve_once(const Backend<T>& backend, const MatrixAccess<T>& A, const std::string& label,
                    const VectorAccess<const T>& b, const VectorAccess<T>& x);

  void solve(const Backend<T>& backend, const VectorAccess<const T>& b, const VectorAccess<T>& x,
             std::span<T> scratch) const;

 private:
  /// A plan, and one allocation that holds its factors, tables and scratch.
  struct Stage {
    Plan plan;
    Allocation allocation;
    Factors<T> factors;
    std::span<T> scratch;
  };

  void set_up(const Backend<T>& backend, const char* label, Stage& stage, Plan plan, std::int64_t scratch);
  Report attempt(const Backend<T>& backend, const MatrixAccess<T>& A, const std::string& label,
                 const std::function<void()>& first_attempt);
  std::vector<Outcome> read_outcomes(const Memory& memory) const;

  Partition partition_;
  Outcome* outcomes_;
  bool fused_ = false;
  bool flag_is_clear_ = false;
  Stage first_;
  Stage fallback_;
};

}  // namespace trellis::detail
