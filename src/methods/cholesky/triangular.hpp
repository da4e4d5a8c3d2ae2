#pragma once

#include "methods/conjugate.hpp"
#include "methods/method.hpp"

namespace trellis::detail {

/// Factors A = L L^H.
template <class T>
class Triangular : public Method<T> {
 public:
  /// x = inverse(L) b, inverse(L^H) b, or both in turn. Otherwise it is like `solve_some`.
  virtual void sweep(const Instance& on, Sweep part, const VectorAccess<const T>& b, const VectorAccess<T>& x,
                     std::span<T> scratch, const Active& active) const = 0;

  void solve_some(const Instance& on, bool transposed, const VectorAccess<const T>& b, const VectorAccess<T>& x,
                  std::span<T> scratch, const Active& active) const final {
    const auto solve = [&](const VectorAccess<const T>& from) { sweep(on, Sweep::both, from, x, scratch, active); };
    is_complex<T>&& transposed ? solve_conjugated(on, geometries_, b, x, active, solve) : solve(b);
  }

  void solve_factor(const Instance& on, const VectorAccess<const T>& z, const VectorAccess<T>& x,
                    std::span<T> scratch) const final {
    sweep(on, Sweep::backward, z, x, scratch, {});
  }

 protected:
  explicit Triangular(const Geometries& geometries) : geometries_(geometries) {}

  Geometries geometries_;  ///< Of the vectors.
};

}  // namespace trellis::detail
