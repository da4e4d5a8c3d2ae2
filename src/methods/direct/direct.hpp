#pragma once

// The batch kernels in natural order: make the first attempt, find the systems it rejected, and factor those with
// pivots.

#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "methods/method.hpp"
#include "storage/plan.hpp"

namespace trellis::detail {

enum class Use : std::uint8_t {
  many_solves,
  one_column_once,
  attempt_only,  ///< For part of a reordered matrix. A rejected system is only reported, as `pivoted`, and `solve`
                 ///< leaves its part of x alone.
};

template <class T>
class Direct final : public Method<T> {
 public:
  /// Allocates all that the first attempt needs, and the outcomes too if `outcomes` is null.
  Direct(const Backend<T>& backend, const Geometries& geometries, Outcome* outcomes, Pivoting pivoting,
         Use use = Use::many_solves);

  /// Turns to another batch, with outcomes of its own. Allocates only if that takes more bytes than it holds.
  void replan(const Backend<T>& backend, const Geometries& geometries);

  WorkspaceNeeds needs() const override { return {planner_.largest_block(), 0}; }
  const Outcome* outcomes() const { return outcomes_; }

  Report factor(const Backend<T>& backend, const MatrixAccess<T>& A, const std::string& label) override;
  void solve(const Backend<T>& backend, bool transposed, const VectorAccess<const T>& b, const VectorAccess<T>& x,
             std::span<T> scratch) const override;
  void determinants(const Backend<T>& backend, Determinant<T>* by_system) const override;

  /// `factor` and `solve`, in one pass where the constructor found a kernel for that. Fences the instance.
  Report solve_once(const Backend<T>& backend, const MatrixAccess<T>& A, const std::string& label,
                    const VectorAccess<const T>& b, const VectorAccess<T>& x);

 private:
  /// A plan, and one allocation that holds its factors, tables and scratch.
  struct Stage {
    Plan plan;
    Allocation allocation;
    Factors<T> factors;
    std::span<T> scratch;
  };

  void set_up_first(const Backend<T>& backend);
  void set_up(const Backend<T>& backend, const char* label, Stage& stage, Plan plan, std::int64_t scratch);
  Report attempt(const Backend<T>& backend, const MatrixAccess<T>& A, const std::string& label,
                 const std::function<void()>& first_attempt);
  std::vector<Outcome> read_outcomes(const Memory& memory) const;

  Planner planner_;
  Geometry geometry_;
  Outcome* outcomes_;
  Use use_;
  Pivoting pivoting_;
  bool fused_ = false;
  bool flag_is_clear_ = false;
  Stage first_;
  Stage fallback_;
};

}  // namespace trellis::detail
