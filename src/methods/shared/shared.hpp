#pragma once

// The method for one small system, which many lines may share. Another method does all the usual work, in whichever
// order and format suit one system. This keeps a copy of the matrix, to list steps from if `solve_lines` is called.

#include <array>
#include <memory>
#include <mutex>

#include "methods/method.hpp"
#include "storage/line_bands.hpp"
#include "storage/packed.hpp"

namespace trellis::detail {

/// Larger blocks are solved as fast as the columns of an ordinary solve, and a longer line leaves the caches.
bool suits_sharing(const Geometries& geometries, const FactorOptions& options);

template <class T>
class Shared final : public Method<T> {
 public:
  Shared(const Instance& on, const Geometries& geometries, Pivoting pivoting, std::unique_ptr<Method<T>> inner);

  WorkspaceNeeds needs() const override { return inner_->needs(); }
  std::string describe() const override { return inner_->describe(); }
  bool is_partitioned() const override { return inner_->is_partitioned(); }

  Report factor_some(const Instance& on, const MatrixAccess<T>& A, const std::string& label,
                     const Active& active) override;
  void solve_some(const Instance& on, bool transposed, const VectorAccess<const T>& b, const VectorAccess<T>& x,
                  std::span<T> scratch, const Active& active) const override {
    inner_->solve_some(on, transposed, b, x, scratch, active);
  }
  void determinants(const Instance& on, Determinant<T>* by_system) const override {
    inner_->determinants(on, by_system);
  }
  void invert(const Instance& on, const MatrixAccess<T>& G, const Active& active) const override {
    inner_->invert(on, G, active);
  }

  bool solve_lines(const Instance& on, Transpose transpose, const LineJob<T>& job) const override;

 private:
  struct Listed {
    bool is_current = false;
    LineSteps<T> steps;  ///< None if the system has none.
    LineBands<T> bands;
    Allocation allocation;
  };

  const Listed& listed_for(const Instance& on, Transpose transpose) const;

  Geometry on_host_;
  Pivoting pivoting_;
  std::unique_ptr<Method<T>> inner_;
  PackedBands bands_;
  Allocation allocation_;
  MatrixAccess<T> copy_;
  bool is_factored_ = false;
  mutable std::mutex mutex_;
  mutable std::array<Listed, 3> listed_;  // by Transpose
};

}  // namespace trellis::detail
