#pragma once

// Elimination from both ends of each system towards a middle block row m, by two host threads and with no extra flops.
// Block rows 0 .. m, and N - 1 down to m, are factored as two systems of block rows. Then
//   S = A_mm - L_m,m-1 U_m-1,m - L_m,m+1 U_m+1,m
// is factored apart. Each half's forward sweep ends with its share of the right-hand side for S.

#include <memory>

#include "methods/direct/direct.hpp"
#include "methods/partitioned/attempt.hpp"
#include "storage/offset_table.hpp"
#include "storage/packed.hpp"

namespace trellis::detail {

template <class T>
class BothEnds final : public Attempt<T> {
 public:
  /// For a host instance and open systems.
  BothEnds(const Instance& on, const Geometry& geometry);

  std::vector<std::int64_t> factor(const Instance& on, const MatrixAccess<T>& A, const Active& active) override;
  WorkspaceNeeds needs() const override;
  std::string describe() const override;
  void solve_some(const Instance& on, bool transposed, const VectorAccess<const T>& b, const VectorAccess<T>& x,
                  std::span<T> scratch, const Active& active) const override;
  void determinants(const Instance& on, Determinant<T>* by_system) const override;
  void invert(const Instance& on, const MatrixAccess<T>& G, const Active& active) const override;

 private:
  // Half 2 s is the top of system s, and half 2 s + 1 its bottom.
  std::int64_t block_row_of(std::int64_t half, std::int64_t i) const;
  /// `tables` is as long as `reversed_offsets_`.
  MatrixAccess<T> view_of_half(const MatrixAccess<T>& A, std::int64_t half, std::span<std::int64_t> tables) const;
  Factors<T> factors_of(const std::int64_t& half) const;
  void factor_half(const MatrixAccess<T>& A, std::int64_t half, std::span<T> scratch);
  void join(const MatrixAccess<T>& A, std::int64_t s) const;

  Geometry whole_;
  GeometryTables halves_;
  GeometryTables middles_;
  std::vector<std::int64_t> owners_;  // the system of each half
  std::vector<std::int64_t> rejected_;
  std::vector<std::int64_t> reversed_offsets_;  // for the three bands of a ragged matrix
  Stage<T> stage_;                              // of the halves, in their own order
  std::int64_t share_ = 0;                      // one thread's scratch
  Allocation allocation_;
  MatrixAccess<T> complement_;
  T* middle_pivots_ = nullptr;
  std::unique_ptr<Direct<T>> middle_;
};

}  // namespace trellis::detail
