#pragma once

// The steps between the chains of one level of a Cholesky factorization and those of the next.

#include "methods/partitioned/segments.hpp"
#include "numerics/pivot_product.hpp"
#include "runtime/by_unknown.hpp"
#include "storage/chains.hpp"

namespace trellis::detail {

/// The chain of segment g, as yet with no place for its panels.
TRELLIS_INLINE Chain chain_of(const Cuts& cuts, std::int64_t g) {
  const Segment segment = cuts.segments[g];
  const std::int64_t rows = cuts.interiors.rows(g);
  const std::int64_t first = cuts.reduced.first_row[segment.system];
  if (segment.after != Segment::none) return {segment.system, segment.first_row, rows, 1, segment.after - first};
  if (segment.before == Segment::none) return {segment.system, 0, rows};
  return {segment.system, segment.first_row + rows - 1, rows, -1, segment.before - first};
}

struct ChainValues {
  Cuts cuts;

  TRELLIS_INLINE std::int64_t operator()(std::int64_t g) const {
    const Chain chain = chain_of(cuts, g);
    const std::int64_t q = chain.size(cuts.whole, -1);
    std::int64_t values = 0;
    for (std::int64_t k = 0; k < chain.rows; ++k)
      values += chain.size(cuts.whole, k) * (q + chain.size(cuts.whole, k) + chain.size(cuts.whole, k + 1));
    return values;
  }
};

struct WriteChains {
  Cuts cuts;
  Offsets first_value;
  Chain* chains;

  TRELLIS_INLINE void operator()(std::int64_t g) const {
    chains[g] = chain_of(cuts, g);
    chains[g].first_value = first_value[g];
    chains[g].end_value = first_value[g + 1];
  }
};

/// The block row of the whole system that a stretch of the separators lies in.
TRELLIS_INLINE std::int64_t row_of(const Cuts& cuts, const Stretch& at) {
  return cuts.separators[cuts.reduced.first_row[at.s] + at.i].row;
}

/// Completes the separators' matrix, and notes the diagonal that it came from.
template <class T>
struct JoinShares {
  Cuts cuts;
  MatrixAccess<T> A;
  CholeskyFactors<T> factors;
  RealOf<T>* references;

  TRELLIS_INLINE void operator()(const Geometry& /*reduced*/, const Stretch& at, std::int64_t /*column*/) const {
    const Block<T> sum = writable(factors.reduced.diagonal(at.s, at.i));
    const Block<T> fill = factors.fill_of(at.s, at.i);
    const std::int64_t i = row_of(cuts, at);
    for (int r = at.first; r < at.end; ++r) {
      for (int c = 0; c <= r; ++c) sum(r, c) = sum(r, c) + fill(r, c);
      references[at.origin + r] = factors.reference(real_part(A.diagonal(at.s, i)(r, r)), at.s, i, r);
    }
  }
};

/// An item is a system.
struct SettleOutcomes {
  Cuts cuts;
  const Outcome* by_chain;
  const Outcome* of_separators;
  Outcome* outcomes;
  Active active;

  TRELLIS_INLINE void operator()(std::int64_t s) const {
    if (!active.has(s)) return;
    const std::int64_t first = cuts.reduced.first_row[s];
    Outcome outcome = of_separators[s];
    if (outcome.status != Status::ok) outcome.block_row = cuts.separators[first + outcome.block_row].row;
    for (std::int64_t g = cuts.reduced.first_row[s + 1] + s; g >= first + s; --g) {
      if (by_chain[g].status != Status::ok) outcome = by_chain[g];
      if (by_chain[g].nearly_singular && outcome.status == Status::ok) outcome.nearly_singular = true;
    }
    outcomes[s] = outcome;
  }
};

/// Leaves the separators' right-hand side in the first of the shares.
template <class T>
struct GatherSeparators {
  Cuts cuts;
  ChainVectors<T> job;

  TRELLIS_INLINE void operator()(const Geometry& reduced, const Stretch& at, std::int64_t column) const {
    const Block<const T> b = job.b.at(cuts.whole, at.s, row_of(cuts, at));
    const Block<T> own = job.from_before.at(reduced, at.s, at.i);
    const Block<T> other = job.from_after.at(reduced, at.s, at.i);
    for (int r = at.first; r < at.end; ++r)
      own(r, column) = job.forward ? b(r, column) + (own(r, column) + other(r, column)) : b(r, column);
  }
};

template <class T>
struct PlaceSeparators {
  Cuts cuts;
  ChainVectors<T> job;
  const Outcome* outcomes;

  TRELLIS_INLINE void operator()(const Geometry& reduced, const Stretch& at, std::int64_t column) const {
    const Block<T> x = job.x.at(cuts.whole, at.s, row_of(cuts, at));
    const Block<T> own = job.from_before.at(reduced, at.s, at.i);
    const bool failed = outcomes[at.s].status != Status::ok;
    for (int r = at.first; r < at.end; ++r) x(r, column) = failed ? not_a_number<T>() : own(r, column);
  }
};

/// An item is a chain, and gets the determinant of its part of A. Whole systems are listed by their numbers.
template <class T>
struct MultiplyRoots {
  CholeskyFactors<T> factors;
  Determinant<T>* results;

  TRELLIS_INLINE void operator()(std::int64_t position) const {
    const Chain chain = factors.chain(position);
    PivotProduct<RealOf<T>> product;
    CholeskyPanel<T> panel = factors.before(chain);
    for (std::int64_t k = 0; k < chain.rows && factors.outcomes[chain.system].status == Status::ok; ++k) {
      panel = panel.next(chain.size(factors.geometry, k + 1));
      for (int r = 0; r < panel.n; ++r) product.multiply(real_part(panel.diagonal()(r, r)));
    }
    results[factors.chains != nullptr ? position : chain.system] = {2 * product.value().log_magnitude};
  }
};

}  // namespace trellis::detail
