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
  Levels(const Instance& on, const Geometries& geometries, Order order);

  std::vector<std::int64_t> factor(const Instance& on, const MatrixAccess<T>& A, const Active& active) override;
  WorkspaceNeeds needs() const override;
  std::string describe() const override;
  void solve_some(const Instance& on, bool transposed, const VectorAccess<const T>& b, const VectorAccess<T>& x,
                  std::span<T> scratch, const Active& active) const override;
  void determinants(const Instance& on, Determinant<T>* by_system) const override;
  void invert(const Instance& on, const MatrixAccess<T>& G, const Active& active) const override;

 private:
  void solve_from(std::size_t level, const Instance& on, bool transposed, const VectorAccess<const T>& b,
                  const VectorAccess<T>& x, std::span<T> scratch, const Active& active) const;

  T* last_pivots_ = nullptr;
  std::vector<std::unique_ptr<Reduction<T>>> levels_;
  std::unique_ptr<Direct<T>> last_;
  Allocation allocation_;
  std::span<int> rejected_;
};

}  // namespace trellis::detail
