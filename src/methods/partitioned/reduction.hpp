#pragma once

// One level of partitioned elimination. With the interiors I of the segments ordered before the separators S,
//   [ A_II  C    ]   [ A_II  0 ] [ I  V ]
//   [ B     A_SS ] = [ B     I ] [ 0  S ],     V = A_II^-1 C,   S = A_SS - B V.
// The batch kernels factor A_II and compute the spikes V. S is block tridiagonal again, and is the caller's to solve.

#include <memory>

#include "methods/direct/direct.hpp"
#include "methods/partitioned/cut_tables.hpp"
#include "numerics/stability.hpp"
#include "storage/packed.hpp"

namespace trellis::detail {

/// What weighing the spikes found. A flag that stays zero spares a pass over them.
struct SpikeFlags {
  int any_heavy = 0;    ///< A row of the user's matrix may fail condition 1.
  int any_notable = 0;  ///< A segment may fail condition 3.
};

/// A row of the user's matrix, against which growth is measured at every level.
template <class R>
struct RowReference {
  R sum;
  R diagonal;

  TRELLIS_INLINE bool bounds(const RowGrowth<R>& row) const {
    return is_finite_row<R>(row) && row.lu_sum <= level_growth_limit * sum &&
           is_within_growth<R>(row.lu_diagonal, diagonal);
  }

  TRELLIS_INLINE bool is_kept_by(R pivot) const { return keeps_half<R>(pivot, diagonal); }
};

/// What a level keeps of its matrix, besides the factors of A_II.
template <class T>
struct Spikes {
  Cuts cuts;
  Block<T> V;  ///< Column-major, with a row for each interior unknown; see Cuts::spike_column.
  Block<T>
      B;  ///< A row for each separator unknown: `largest_end` columns for the block before, then for the one after.

  TRELLIS_INLINE int coupling_column(int side) const { return side < 0 ? 0 : cuts.largest_end; }
};

/// A vector between `forward` and `backward`.
template <class T>
struct SplitVectors {
  VectorAccess<T> interiors;
  VectorAccess<T> separators;  ///< The right-hand side for S, dense; the caller puts the solution there.
};

template <class T>
class Reduction {
 public:
  using Reference = RowReference<RealOf<T>>;

  /// Allocates all it will need. The tables of `geometries.here` must outlive it, and it must live until the next
  /// fence. The first level reduces the user's own matrix.
  Reduction(const Instance& on, const Geometries& geometries, ChosenSeparators separators, bool is_first_level);

  /// Forms S, and sets rejected[s] to 1 if that was not safe for system s; S and x then mean nothing for it. `rows` has
  /// an entry for each unknown if A is itself a Schur complement, and is null otherwise. Fences the instance on the
  /// way, but not at the end.
  void reduce(const Instance& on, const MatrixAccess<T>& A, const Reference* rows, int* rejected,
              const Active& active = {});

  /// S, and the references of its rows, in the execution space's memory.
  const MatrixAccess<T>& complement() const { return complement_; }
  const Reference* references() const { return references_; }
  Geometries reduced() const { return tables_.reduced(); }

  WorkspaceNeeds needs() const;
  std::string describe() const { return section("the segments between separators", interiors_->describe()); }

  /// Takes the result from the front of `scratch`. Only reads b, so `backward` may write to it. Neither allocates nor
  /// fences.
  SplitVectors<T> forward(const Instance& on, bool transposed, const VectorAccess<const T>& b, std::span<T>& scratch,
                          const Active& active = {}) const;
  /// `scratch` is what `forward` left.
  void backward(const Instance& on, bool transposed, const SplitVectors<T>& split, const VectorAccess<T>& x,
                std::span<T> scratch, const Active& active = {}) const;

  /// Multiplies each system's entry by the determinant of its A_II. Allocates and fences.
  void multiply_determinants(const Instance& on, Determinant<T>* by_system) const;

  /// For open systems: writes the selected inverse to G, given that of S. Allocates and fences.
  void invert(const Instance& on, const MatrixAccess<T>& separators, const MatrixAccess<T>& G,
              const Active& active) const;

 private:
  MatrixAccess<T> locate_interiors(const Instance& on, const MatrixAccess<T>& A) const;
  Spikes<T> spikes_of(const Active& active) const;
  void compute_spikes(const Instance& on, const MatrixAccess<T>& A, const Spikes<T>& spikes) const;

  CutTables tables_;
  Allocation allocation_;
  Spikes<T> spikes_;
  MatrixAccess<T> complement_;
  Reference* references_ = nullptr;
  RealOf<T>* weights_ = nullptr;
  RealOf<T> negligible_weight_ = 0;
  T* pivots_ = nullptr;
  SpikeFlags* flags_ = nullptr;
  std::int64_t* addresses_ = nullptr;
  Allocation for_scratch_;
  std::span<T> scratch_;
  bool has_spike_kernel_ = false;
  std::unique_ptr<Direct<T>> interiors_;
};

}  // namespace trellis::detail
