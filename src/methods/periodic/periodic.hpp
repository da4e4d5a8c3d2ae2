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
  Periodic(const Instance& on, const Geometries& geometries, Outcome* outcomes, Order order, Pivoting pivoting);

  WorkspaceNeeds needs() const override;
  std::string describe() const override;
  bool is_partitioned() const override { return partitioned_ && fold_.num_systems() < num_systems_; }

  Report factor_some(const Instance& on, const MatrixAccess<T>& A, const std::string& label,
                     const Active& active) override;
  void solve_some(const Instance& on, bool transposed, const VectorAccess<const T>& b, const VectorAccess<T>& x,
                  std::span<T> scratch, const Active& active) const override;
  void determinants(const Instance& on, Determinant<T>* by_system) const override;

 private:
  std::int64_t num_systems_;
  Outcome* outcomes_;
  bool partitioned_;
  std::unique_ptr<Levels<T>> levels_;  // null if every system is folded
  Fold<T> fold_;
};

}  // namespace trellis::detail
