#pragma once

#include <vector>

#include "methods/method.hpp"

namespace trellis::detail {

/// Elimination in another order than the natural one, without pivots. It solves the systems for which that is safe, and
/// leaves the others to its owner: what it writes for those means nothing. The constructor allocates all that it needs.
template <class T>
class Attempt : public Selective<T> {
 public:
  /// Factors the active systems. Returns all that stand rejected, also from earlier calls, in ascending order. Fences
  /// the instance.
  virtual std::vector<std::int64_t> factor(const Instance& on, const MatrixAccess<T>& A, const Active& active) = 0;
};

}  // namespace trellis::detail
