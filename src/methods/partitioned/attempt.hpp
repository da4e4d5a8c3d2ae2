#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "methods/method.hpp"

namespace trellis::detail {

/// Elimination in another order than the natural one, without pivots. It solves the systems for which that is safe, and
/// leaves the others to its owner. The constructor allocates all that it needs.
template <class T>
class Attempt {
 public:
  Attempt() = default;
  Attempt(const Attempt&) = delete;
  Attempt& operator=(const Attempt&) = delete;
  virtual ~Attempt() = default;

  /// Returns the systems that were rejected, in ascending order. Fences the instance.
  virtual std::vector<std::int64_t> factor(const Backend<T>& backend, const MatrixAccess<T>& A) = 0;

  /// As those of Method. What they write for a rejected system means nothing.
  virtual WorkspaceNeeds needs() const = 0;
  virtual void solve(const Backend<T>& backend, bool transposed, const VectorAccess<const T>& b,
                     const VectorAccess<T>& x, std::span<T> scratch) const = 0;
  virtual void determinants(const Backend<T>& backend, Determinant<T>* by_system) const = 0;
};

}  // namespace trellis::detail
