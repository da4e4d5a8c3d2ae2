#pragma once

#include <memory>
#include <string>

#include "methods/method.hpp"
#include "storage/packed.hpp"

namespace trellis::detail {

/// Hands R A C to the method that make_method chooses without equilibration, where R and C are diagonal and hold powers
/// of two:
///   A^-1 b = C (R A C)^-1 R b,   A^-T b = R (R A C)^-T C b.
template <class T>
class Equilibrated final : public Method<T> {
 public:
  Equilibrated(const Instance& on, const Geometries& geometries, Outcome* outcomes, FactorOptions options);

  WorkspaceNeeds needs() const override;
  std::string describe() const override { return section("equilibrated, as the options ask", inner_->describe()); }
  bool is_partitioned() const override { return inner_->is_partitioned(); }

  Report factor(const Instance& on, const MatrixAccess<T>& A, const std::string& label) override;
  void solve(const Instance& on, bool transposed, const VectorAccess<const T>& b, const VectorAccess<T>& x,
             std::span<T> scratch) const override;
  void determinants(const Instance& on, Determinant<T>* by_system) const override;

 private:
  /// Values of scratch for each column: the tree of a reduction, and a shift for each system.
  std::int64_t tree_values() const;
  std::int64_t shift_values() const;

  Geometries geometries_;
  std::unique_ptr<Method<T>> inner_;
  PackedBands bands_;
  Allocation allocation_;
  MatrixAccess<T> scaled_;
  int* row_shifts_ = nullptr;
  int* column_shifts_ = nullptr;
};

}  // namespace trellis::detail
