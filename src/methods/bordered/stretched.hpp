#pragma once

// The bordered systems that block elimination rejected, made block tridiagonal by stretching.hpp and factored with
// pivots. The others have no block rows here.

#include <memory>

#include "methods/bordered/border.hpp"
#include "methods/direct/direct.hpp"

namespace trellis::detail {

template <class T>
class Stretched {
 public:
  /// `border` must outlive it. Fences the instance.
  Stretched(const Instance& on, const ArrowBorder<T>& border);

  /// Enough for any systems.
  WorkspaceNeeds needs() const { return needs_; }
  std::string describe() const { return direct_->describe(); }

  /// Factors the systems that are not accepted, and writes their outcomes. Allocates, and fences the instance.
  void factor(const Instance& on, const Arrow<T>& M, const bool* accepted, Outcome* outcomes);

  // These leave the other systems alone.
  void solve(const Instance& on, bool transposed, const VectorAccess<const T>& b, const VectorAccess<T>& x,
             std::span<T> scratch) const;
  void determinants(const Instance& on, Determinant<T>* by_system) const;
  void invert(const Instance& on, const MatrixAccess<T>& G) const;

 private:
  const ArrowBorder<T>& border_;
  WorkspaceNeeds needs_;
  Geometries geometries_;
  Allocation for_rows_;
  Allocation for_sizes_;
  Allocation for_glue_;
  int* glue_ = nullptr;
  std::unique_ptr<Direct<T>> direct_;
};

}  // namespace trellis::detail
