#pragma once

// Cholesky factorization in the chains of storage/chains.hpp: whole systems, or segments and then, by another instance
// of this method, their separators. Every order is stable, so there is no test and nothing to fall back on.

#include <memory>
#include <optional>

#include "backends/recurrences.hpp"
#include "methods/cholesky/triangular.hpp"
#include "methods/partitioned/cut_tables.hpp"

namespace trellis::detail {

template <class T>
class Chained final : public Triangular<T> {
 public:
  /// It holds its own outcomes if `outcomes` is null. Its pivots are judged as those of a system of `unknowns`.
  Chained(const Instance& on, const Geometries& geometries, Outcome* outcomes, Partitioning partitioning,
          std::int64_t unknowns);

  WorkspaceNeeds needs() const override;
  bool is_partitioned() const override { return separators_ != nullptr; }
  std::string describe() const override;
  const Outcome* outcomes() const { return factors_.outcomes; }

  /// If A is a Schur complement, this is the diagonal that it was made from, by unknown.
  void refer_to(const RealOf<T>* diagonal) { factors_.references = diagonal; }

  Report factor_some(const Instance& on, const MatrixAccess<T>& A, const std::string& label,
                     const Active& active) override;

  // `factor_some` in parts, for a Schur complement.

  /// Tells whether every outcome is plain, and so final. Fences the instance.
  bool attempt(const Instance& on, const MatrixAccess<T>& A, const Active& active);
  /// The largest diagonal entry of each active system.
  const RealOf<T>* weigh(const Instance& on, const MatrixAccess<T>& A, const Active& active) const;
  /// Judges the pivots in doubt, and gives each system the first failure of its chains, or else of its separators.
  void settle(const Instance& on, const MatrixAccess<T>& A, const RealOf<T>* heaviest, const Active& active) const;

  void sweep(const Instance& on, Sweep part, const VectorAccess<const T>& b, const VectorAccess<T>& x,
             std::span<T> scratch, const Active& active) const override;
  void determinants(const Instance& on, Determinant<T>* by_system) const override;
  void invert(const Instance& on, const MatrixAccess<T>& G, const Active& active) const override;

 private:
  void lay_out_whole(const Instance& on);
  void lay_out_segments(const Instance& on, std::int64_t length, std::int64_t unknowns);

  /// Launches the kernels of this level and the later ones.
  void eliminate(const Instance& on, const MatrixAccess<T>& A, const Active& active, int* flag) const;

  Choice<T> choice_;
  CholeskyFactors<T> factors_;
  Allocation tables_;
  Allocation allocation_;
  Allocation for_outcomes_;
  RealOf<T> tolerance_;
  RealOf<T>* system_weights_ = nullptr;
  RealOf<T>* chain_weights_ = nullptr;
  bool all_plain_ = true;
  std::optional<CutTables> cuts_;
  RealOf<T>* separator_references_ = nullptr;
  std::unique_ptr<Chained> separators_;
};

}  // namespace trellis::detail
