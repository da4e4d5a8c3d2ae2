#pragma once

// Cholesky factors. A chain is a run of block rows that is eliminated in order: a whole system, or a segment between
// separators. Step k stores one column-major panel, and the panels of a chain follow each other:
//   [ L_kk     ]  n rows, of which only the lower triangle counts
//   [ L_k+1,k  ]  m rows, of the next block row, which after the last step is the separator ahead
//   [ F_k      ]  q rows, of the separator behind: the spike
// What is left of the separators is a block-tridiagonal matrix again.

#include <cstdint>

#include "storage/factors.hpp"
#include "storage/input.hpp"
#include "storage/packed.hpp"

namespace trellis::detail {

struct Chain {
  static constexpr std::int64_t none = -1;

  std::int64_t system = 0;
  std::int64_t first = 0;
  std::int64_t rows = 0;
  /// The last segment of a system goes upwards, and so has no separator behind it.
  int step = 1;
  std::int64_t ahead = none;  ///< Counted within the system. The one behind comes just before it.
  std::int64_t first_value = 0;
  std::int64_t end_value = 0;

  TRELLIS_INLINE std::int64_t row(std::int64_t k) const { return first + step * k; }

  /// That of step k, for k from -1 to `rows`.
  TRELLIS_INLINE int size(const Geometry& geometry, std::int64_t k) const { return geometry.size(system, row(k)); }

  /// The block of a Hermitian A in the block row of step k + 1 and the block column of step k.
  template <class T>
  TRELLIS_INLINE Input<T> coupling(const MatrixAccess<T>& A, std::int64_t k) const {
    const Input<T> stored = A.lower(system, step > 0 ? row(k + 1) : row(k));
    return step > 0 ? stored : stored.adjoint();
  }
};

template <class T>
struct CholeskyPanel {
  T* data = nullptr;
  int n = 0;
  int m = 0;
  int q = 0;

  TRELLIS_INLINE int rows() const { return n + m + q; }
  TRELLIS_INLINE std::int64_t values() const { return std::int64_t{rows()} * n; }
  TRELLIS_INLINE Block<T> diagonal() const { return {data, 1, rows()}; }
  TRELLIS_INLINE Block<T> below() const { return diagonal().from(n, 0); }
  TRELLIS_INLINE Block<T> spike() const { return diagonal().from(n + m, 0); }

  TRELLIS_INLINE CholeskyPanel next(int size_after) const { return {data + values(), m, size_after, q}; }
  TRELLIS_INLINE CholeskyPanel previous(int size) const {
    return {data - std::int64_t{size} * (size + n + q), size, n, q};
  }
};

/// The factors of one level. Without `chains`, each scheduled system is one.
template <class T>
struct CholeskyFactors {
  Geometry geometry;
  Schedule schedule{};
  Tiers tiers{};
  const Chain* chains = nullptr;
  int largest_block = 0;
  T* values = nullptr;
  Outcome* outcomes = nullptr;  ///< By system.
  Outcome* by_chain = nullptr;
  int* needs_more = nullptr;  ///< Set to 1 by a chain whose outcome is not plain.
  /// By unknown: the diagonal of the user's matrix, if this one is a Schur complement of it.
  const RealOf<T>* references = nullptr;
  /// The separators' matrix is `reduced` plus `fill` on the diagonal: from the segments before them, and after.
  MatrixAccess<T> reduced{};
  Band<T> fill{};
  Active active{};

  TRELLIS_INLINE Chain chain(std::int64_t position) const {
    if (chains != nullptr) return chains[position];
    const std::int64_t s = schedule.system(position);
    return {s, 0, geometry.rows(s), 1, Chain::none, schedule.first_value[s], schedule.first_value[s + 1]};
  }

  /// The empty panels before a chain's first step and after its last.
  TRELLIS_INLINE CholeskyPanel<T> before(const Chain& chain) const {
    return {values + chain.first_value, 0, chain.size(geometry, 0), chain.size(geometry, -1)};
  }
  TRELLIS_INLINE CholeskyPanel<T> after(const Chain& chain) const {
    return {values + chain.end_value, chain.size(geometry, chain.rows), 0, chain.size(geometry, -1)};
  }

  TRELLIS_INLINE Block<T> fill_of(std::int64_t s, std::int64_t j) const {
    return writable(fill.block(s, j, reduced.geometry.size(s, j), reduced.geometry.size(s, j)));
  }

  /// Where a chain leaves its part of the separator ahead. One that goes downwards adds the block of A.
  TRELLIS_INLINE Block<T> share_ahead(const Chain& chain) const {
    return chain.step > 0 ? writable(reduced.diagonal(chain.system, chain.ahead)) : fill_of(chain.system, chain.ahead);
  }

  /// What bounds the terms that the pivot of row r of block row i was summed from.
  TRELLIS_INLINE RealOf<T> reference(RealOf<T> a_diagonal, std::int64_t s, std::int64_t i, int r) const {
    return references != nullptr ? references[geometry.first_unknown[geometry.first_row[s] + i] + r] : a_diagonal;
  }

  /// A chain with such a pivot is `nearly_singular` until the method has looked at the whole system.
  TRELLIS_INLINE bool has_cancelled(RealOf<T> pivot, RealOf<T> a_diagonal, std::int64_t s, std::int64_t i,
                                    int r) const {
    return !keeps_half<RealOf<T>>(pivot, reference(a_diagonal, s, i, r));
  }

  TRELLIS_INLINE void record(std::int64_t position, std::int64_t s, const Outcome& outcome) const {
    (chains != nullptr ? by_chain[position] : outcomes[s]) = outcome;
    if (outcome.status != Status::ok || outcome.nearly_singular) set_flag(needs_more);
  }
};

/// x = inverse(L) b, inverse(L^H) b, or both in turn, on the block rows of the chains. A backward sweep finds the
/// separators' solution in x. x may be b.
template <class T>
struct ChainVectors {
  bool forward;
  bool backward;
  VectorAccess<const T> b;
  VectorAccess<T> x;
  /// For the separators: what a forward sweep of the segment before each adds to it, and of the one after.
  VectorAccess<T> from_before{};
  VectorAccess<T> from_after{};

  TRELLIS_INLINE const VectorAccess<T>& share(int side) const { return side == 0 ? from_before : from_after; }
};

template <class R>
TRELLIS_INLINE bool is_positive_pivot(R pivot) {
  return pivot > 0 && pivot <= largest<R>;
}

template <class R>
TRELLIS_INLINE Outcome failed_pivot(R pivot, std::int64_t block_row, int row) {
  return {is_finite(pivot) ? Status::not_positive_definite : Status::not_finite, false, row, block_row};
}

}  // namespace trellis::detail
