#pragma once

#include <memory>

#include "distributed/halo.hpp"
#include "distributed/method.hpp"
#include "methods/equilibrated/scales.hpp"

namespace trellis::detail::ranks {

/// Hands on a copy that is scaled exactly as on one node.
template <class T>
class SpreadEquilibrated final : public SpreadMethod<T> {
 public:
  SpreadEquilibrated(const Instance& on, Ranges& ranges, const Geometries& local, Outcome* outcomes,
                     const FactorOptions& options)
      : inner_(make_spread_method<T>(on, ranges, local, outcomes, unscaled(options), Keeping::once)),
        scales_(on, local),
        halo_(on, ranges, "trellis::distributed", local.here, 1, Halo<T>::Holds::blocks_too) {}

  WorkspaceNeeds needs() const override { return scales_.needs(inner_->needs()); }
  void reserve(const Instance& on, std::int64_t columns) const override { inner_->reserve(on, columns); }
  std::string describe() const override { return Scales<T>::describe(*inner_); }

  Report factor(const Instance& on, const char* call, const RangeAccess<T>& A, const std::string& label) override {
    halo_.load(on, A);
    const MatrixAccess<T>& scaled = scales_.scale(on, halo_, A.local);
    return inner_->factor(on, call, halo_.scale(on, scaled, scales_.row_shifts(), scales_.column_shifts()), label);
  }

  void solve(const Instance& on, bool transposed, const VectorAccess<const T>& b, const VectorAccess<T>& x,
             std::span<T> scratch) const override {
    scales_.solve(on, halo_, *inner_, transposed, b, x, scratch);
  }

  void determinants(const Instance& on, Determinant<T>* by_system) const override {
    inner_->determinants(on, by_system);
    scales_.unscale(on, by_system);
  }

 private:
  std::unique_ptr<SpreadMethod<T>> inner_;
  Scales<T> scales_;
  Halo<T> halo_;
};

}  // namespace trellis::detail::ranks
