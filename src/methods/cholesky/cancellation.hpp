#pragma once

// The second look at pivots that lost half their digits. As in LU, a pivot has cancelled only if it is also at the
// rounding level of the system's heaviest rows, whose errors it inherits.

#include "methods/partitioned/segments.hpp"
#include "storage/chains.hpp"

namespace trellis::detail {

/// An item is a chain, and gets the largest diagonal entry in it and in the separator ahead. Whole systems are listed
/// by their numbers.
template <class T>
struct WeighChains {
  MatrixAccess<T> A;
  CholeskyFactors<T> factors;
  RealOf<T>* results;

  TRELLIS_INLINE void operator()(std::int64_t position) const {
    const Chain chain = factors.chain(position);
    RealOf<T> most = 0;
    for (std::int64_t k = 0; k <= chain.rows && factors.active.has(chain.system); ++k) {
      const int n = chain.size(A.geometry, k);
      const Block<const T> block = n > 0 ? A.diagonal(chain.system, chain.row(k)) : Block<const T>{};
      for (int r = 0; r < n; ++r) most = real_part(block(r, r)) > most ? real_part(block(r, r)) : most;
    }
    results[factors.chains != nullptr ? position : chain.system] = most;
  }
};

/// An item is a system.
template <class R>
struct JoinWeights {
  Cuts cuts;
  const R* by_chain;
  R* by_system;

  TRELLIS_INLINE void operator()(std::int64_t s) const {
    R most = 0;
    for (std::int64_t g = cuts.reduced.first_row[s] + s; g <= cuts.reduced.first_row[s + 1] + s; ++g)
      most = by_chain[g] > most ? by_chain[g] : most;
    by_system[s] = most;
  }
};

/// An item is a chain.
template <class T>
struct ExcuseChains {
  MatrixAccess<T> A;
  CholeskyFactors<T> factors;
  const RealOf<T>* heaviest;
  RealOf<T> tolerance;

  TRELLIS_INLINE void operator()(std::int64_t position) const {
    const Chain chain = factors.chain(position);
    const std::int64_t s = chain.system;
    Outcome& outcome = factors.chains != nullptr ? factors.by_chain[position] : factors.outcomes[s];
    if (!factors.active.has(s) || !outcome.nearly_singular) return;
    CholeskyPanel<T> panel = factors.before(chain);
    for (std::int64_t k = 0; k < chain.rows; ++k) {
      panel = panel.next(chain.size(A.geometry, k + 1));
      for (int r = 0; r < panel.n; ++r) {
        const RealOf<T> root = real_part(panel.diagonal()(r, r));
        const RealOf<T> own = factors.reference(real_part(A.diagonal(s, chain.row(k))(r, r)), s, chain.row(k), r);
        if (!keeps_half<RealOf<T>>(root * root, own) &&
            !is_above_rounding(root * root, own > heaviest[s] ? own : heaviest[s], tolerance))
          return;
      }
    }
    outcome.nearly_singular = false;
  }
};

}  // namespace trellis::detail
