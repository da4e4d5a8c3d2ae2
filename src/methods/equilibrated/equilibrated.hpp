#pragma once

#include <memory>
#include <string>

#include "methods/equilibrated/scales.hpp"

namespace trellis::detail {

/// Hands a scaled copy of the matrix to the method that make_method chooses without equilibration.
template <class T>
class Equilibrated final : public Method<T> {
 public:
  Equilibrated(const Instance& on, const Geometries& geometries, Outcome* outcomes, const FactorOptions& options)
      : inner_(make_method<T>(on, geometries, outcomes, unscaled(options))), scales_(on, geometries) {}

  WorkspaceNeeds needs() const override { return scales_.needs(inner_->needs()); }
  std::string describe() const override { return Scales<T>::describe(*inner_); }
  bool is_partitioned() const override { return inner_->is_partitioned(); }
  void learn_from(const Instance& on, const Report& last) override { inner_->learn_from(on, last); }

  Report factor_some(const Instance& on, const MatrixAccess<T>& A, const std::string& label,
                     const Active& active) override {
    return inner_->factor_some(on, scales_.scale(on, one_rank<T>(), A, active), label, active);
  }

  void solve_some(const Instance& on, bool transposed, const VectorAccess<const T>& b, const VectorAccess<T>& x,
                  std::span<T> scratch, const Active& active) const override {
    scales_.solve(on, one_rank<T>(), *inner_, transposed, b, x, scratch, active);
  }

  void determinants(const Instance& on, Determinant<T>* by_system) const override {
    inner_->determinants(on, by_system);
    scales_.unscale(on, by_system);
  }

  void invert(const Instance& on, const MatrixAccess<T>& G, const Active& active) const override {
    inner_->invert(on, G, active);
    scales_.unscale_inverse(on, G, active);
  }

 private:
  std::unique_ptr<Method<T>> inner_;
  Scales<T> scales_;
};

}  // namespace trellis::detail
