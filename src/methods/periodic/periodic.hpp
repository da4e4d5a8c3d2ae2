#pragma once

// Periodic systems: reduced to their last block row where that is safe, and folded where it is not.

#include <memory>

#include "methods/order.hpp"
#include "methods/partitioned/levels.hpp"
#include "methods/periodic/fold.hpp"

namespace trellis::detail {

template <class T>
class Periodic final : public Method<T> {
 public:
  Periodic(const Backend<T>& backend, const Geometries& geometries, Outcome* outcomes, Order order, Pivoting pivoting);

  WorkspaceNeeds needs() const override;
  bool is_partitioned() const override { return partitioned_ && fold_.num_systems() < num_systems_; }

  Report factor(const Backend<T>& backend, const MatrixAccess<T>& A, const std::string& label) override;
  void solve(const Backend<T>& backend, bool transposed, const VectorAccess<const T>& b, const VectorAccess<T>& x,
             std::span<T> scratch) const override;
  void determinants(const Backend<T>& backend, Determinant<T>* by_system) const override;

 private:
  std::int64_t num_systems_;
  Outcome* outcomes_;
  bool partitioned_;
  std::unique_ptr<Levels<T>> levels_;  // null if every system is folded
  Fold<T> fold_;
};

}  // namespace trellis::detail
