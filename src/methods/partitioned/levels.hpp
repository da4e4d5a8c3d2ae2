#pragma once

// Reductions, each of the Schur complement of the one before, until what is left is short and open.

#include <memory>
#include <vector>

#include "methods/order.hpp"
#include "methods/partitioned/attempt.hpp"
#include "methods/partitioned/reduction.hpp"

namespace trellis::detail {

template <class T>
class Levels final : public Attempt<T> {
 public:
  /// In natural order a periodic system gets one separator. Allocates, and fences the instance.
  Levels(const Backend<T>& backend, const Geometries& geometries, Order order);

  std::vector<std::int64_t> factor(const Backend<T>& backend, const MatrixAccess<T>& A) override;
  WorkspaceNeeds needs() const override;
  void solve(const Backend<T>& backend, bool transposed, const VectorAccess<const T>& b, const VectorAccess<T>& x,
             std::span<T> scratch) const override;
  void determinants(const Backend<T>& backend, Determinant<T>* by_system) const override;

 private:
  void solve_from(std::size_t level, const Backend<T>& backend, bool transposed, const VectorAccess<const T>& b,
                  const VectorAccess<T>& x, std::span<T> scratch) const;

  std::vector<std::unique_ptr<Reduction<T>>> levels_;
  std::unique_ptr<Direct<T>> last_;
  Allocation allocation_;
  std::span<int> rejected_;
};

}  // namespace trellis::detail
