#pragma once

// Periodic systems as open ones. Block row m of the folded system joins block rows m and N - 1 - m of the ring, so the
// corners fall into its first diagonal block. Partial pivoting then stays within a band, which bounds its growth.

#include <memory>
#include <vector>

#include "solver/direct.hpp"
#include "solver/packed.hpp"

namespace trellis::detail {

/// Some systems of a periodic batch, and the batch they fold into.
struct FoldMap {
  Partition rings;
  Partition folded;
  const std::int64_t* systems = nullptr;  ///< By folded system.
  std::int64_t unknowns = 0;              ///< Of `folded`.
};

template <class T>
class Fold {
 public:
  Fold(const Partitions& rings, Pivoting pivoting);

  /// For any choice of systems.
  WorkspaceNeeds needs() const { return needs_; }
  std::int64_t num_systems() const { return std::ssize(systems_); }

  /// Makes room for these systems. Allocates only if they take more bytes than it holds.
  void choose(const Backend<T>& backend, std::vector<std::int64_t> systems);

  /// Copies and factors the chosen systems, and writes their entries of `outcomes`, which is on the host. Fences.
  void factor(const Backend<T>& backend, const MatrixAccess<T>& A, std::span<Outcome> outcomes);

  /// Solves the chosen systems into vectors from the front of `scratch`, which `scatter` then copies to x.
  VectorAccess<T> solve(const Backend<T>& backend, bool transposed, const VectorAccess<const T>& b,
                        std::span<T>& scratch) const;
  void scatter(const Backend<T>& backend, const VectorAccess<T>& folded, const VectorAccess<T>& x) const;

  /// Writes the entries of the chosen systems. Allocates and fences.
  void determinants(const Backend<T>& backend, Determinant<T>* by_system) const;

 private:
  Partitions rings_;
  Pivoting pivoting_;
  WorkspaceNeeds needs_;
  std::vector<std::int64_t> systems_;
  bool is_laid_out_ = false;
  PartitionTables tables_;
  PackedBands bands_;
  Allocation allocation_;
  FoldMap map_;
  MatrixAccess<T> matrix_;
  std::unique_ptr<Direct<T>> direct_;
};

}  // namespace trellis::detail
