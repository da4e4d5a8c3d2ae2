#pragma once

// The part of a back end that is written once, in portable/, on a few dense steps which each back end supplies.

#include "backends/backend.hpp"
#include "storage/chains.hpp"

namespace trellis::detail {

/// G -= V Q^T on the blocks of G's pattern, in the active systems. V and Q have a row for each unknown.
template <class T>
struct LowRank {
  MatrixAccess<T> G;
  Block<const T> V;
  Block<const T> Q;
  int rank;
  Active active{};
};

/// Its calls are ordered on the instance. Those that invert write to the blocks of G, and may allocate and fence.
template <class T>
class Recurrences {
 public:
  /// For a plan of Cholesky factors.
  virtual TierLimits tiers() const { return {}; }

  /// Writes the panels, the outcome of each active chain, and its shares of the separators' matrix.
  virtual void cholesky(const Instance& on, const MatrixAccess<T>& A, const CholeskyFactors<T>& factors) const = 0;

  /// A system that failed gets NaN, except in its separators.
  virtual void sweep(const Instance& on, const CholeskyFactors<T>& factors, const ChainVectors<T>& job) const = 0;

  /// `separators` is the selected inverse of their matrix.
  virtual void invert_cholesky(const Instance& on, const CholeskyFactors<T>& factors, const MatrixAccess<T>& separators,
                               const MatrixAccess<T>& G) const = 0;

  /// For the systems that `factors` holds. With `from_last_row`, which is for block rows without pivots on the host, it
  /// finds the last diagonal block of each in G.
  virtual void invert_lu(const Instance& on, const Factors<T>& factors, const MatrixAccess<T>& G,
                         bool from_last_row) const = 0;

  virtual void subtract_low_rank(const Instance& on, const Geometries& geometries, const LowRank<T>& job) const = 0;

 protected:
  ~Recurrences() = default;
};

/// Those of the family that takes any sizes on this instance.
template <class T>
const Kernels<T>& general_kernels(const Instance& on) {
  return *choose_kernels<T>(on, {.geometry = {}, .needs_block_rows = true}).kernels;
}

}  // namespace trellis::detail
