#pragma once

// The stability test of a Reduction: the conditions of numerics/stability.hpp, for its block factors
//   L = [ A_II 0; B I ],   U = [ I V; 0 S ].
// The weight of an unknown is the sum of its row of |[ I V ]|, and 1 for a separator, so that
//   1. the sum of row k of |L||U| is the sum over j of |a_kj| weight_j;
//   2. entry (k, k) of |L||U| is |a_kk| + (|B||V|)_kk for a separator, and |a_kk| for any other row.
// Both are measured against the user's own row, so the limit holds for all levels together. The batch kernels test
// their factors of A_II themselves.

#include "methods/partitioned/reduction.hpp"
#include "methods/partitioned/reduction_runs.hpp"
#include "numerics/stability.hpp"
#include "runtime/by_unknown.hpp"
#include "storage/couplings.hpp"

namespace trellis::detail {

/// An item is a run of interior unknowns.
template <class T>
struct WeighSpikes {
  using R = RealOf<T>;

  Block<T> V;
  std::int64_t rows;
  int columns;
  std::int64_t run;
  R* weights;
  R negligible;  ///< A segment whose unknowns all weigh no more than this meets condition 3.
  SpikeFlags* flags;

  TRELLIS_INLINE void operator()(std::int64_t item) const {
    weigh(item * run, (item + 1) * run < rows ? (item + 1) * run : rows);
  }
  TRELLIS_INLINE void operator()(const Cuts& /*cuts*/, std::int64_t /*g*/, std::int64_t first, std::int64_t end) const {
    weigh(first, end);
  }

  TRELLIS_INLINE void weigh(std::int64_t first, std::int64_t end) const {
    if (run == 1) {  // No store comes between the loads, so a GPU has them all in flight.
      R sum = 1;
      for (int c = 0; c < columns; ++c) sum += magnitude(V(first, c));
      weights[first] = sum;
    } else {
      for (std::int64_t u = first; u < end; ++u) weights[u] = 1;
      for (int c = 0; c < columns; ++c) {
        const T* const column = &V(0, c);
        for (std::int64_t u = first; u < end; ++u) weights[u] += magnitude(column[u]);
      }
    }
    int heavy = 0;
    int notable = 0;
    for (std::int64_t u = first; u < end; ++u) {
      heavy |= is_light<R>(weights[u]) ? 0 : 1;
      notable |= weights[u] <= negligible ? 0 : 1;
    }
    if (heavy != 0) set_flag(&flags->any_heavy);
    if (notable != 0) set_flag(&flags->any_notable);
  }
};

/// What both kinds of row are judged by.
template <class T>
struct GrowthTest {
  using R = RealOf<T>;

  MatrixAccess<T> A;
  const RowReference<R>* rows;
  const R* weights;
  int* rejected;

  /// Adds row r of the block on `side` to the sums of |A| and of |L||U|. `weight` is null for a separator's columns.
  TRELLIS_INLINE void add(RowGrowth<R>& growth, const Place& row, int side, const R* weight) const {
    const int columns = A.geometry.size(row.s, A.geometry.neighbour(row.s, row.i, side));
    if (columns == 0) return;
    const Block<const T> block = A.beside(row.s, row.i, side);
    for (int c = 0; c < columns; ++c) {
      growth.a_sum += magnitude(block(row.r, c));
      growth.lu_sum += magnitude(block(row.r, c)) * (weight != nullptr ? weight[c] : R{1});
    }
  }

  /// Returns the reference that it judged by.
  TRELLIS_INLINE RowReference<R> judge(const RowGrowth<R>& growth, const Place& row) const {
    const Geometry& whole = A.geometry;
    const RowReference<R> given = rows != nullptr ? rows[whole.first_unknown[whole.first_row[row.s] + row.i] + row.r]
                                                  : RowReference<R>{growth.a_sum, growth.a_diagonal};
    if (!given.bounds(growth)) set_flag(rejected + row.s);
    return given;
  }
};

/// Judges row r of separator j, and keeps its entries of B.
template <class T>
struct JudgeSeparators {
  Spikes<T> spikes;
  GrowthTest<T> test;
  RowReference<RealOf<T>>* references;

  TRELLIS_INLINE void operator()(std::int64_t j, int r) const {
    const Cuts& cuts = spikes.cuts;
    const Separator separator = cuts.separators[j];
    const std::int64_t unknown = cuts.separator_unknowns(j).first + r;
    const Place row{separator.system, separator.row, r};
    RowGrowth<RealOf<T>> growth{};
    growth.lu_diagonal = growth.a_diagonal = magnitude(test.A.diagonal(row.s, row.i)(r, r));
    test.add(growth, row, 0, nullptr);
    for (int side = -1; side <= 1; side += 2) {
      const Unknowns end = cuts.end_unknowns(separator.segment(side), -side);
      if (end.count == 0) {
        test.add(growth, row, side, nullptr);
        continue;
      }
      const Block<const T> B = test.A.beside(row.s, row.i, side);
      for (int k = 0; k < end.count; ++k) {
        const T entry = spikes.B(unknown, spikes.coupling_column(side) + k) = B(r, k);
        growth.a_sum += magnitude(entry);
        growth.lu_sum += magnitude(entry) * test.weights[end.first + k];
        growth.lu_diagonal += magnitude(entry) * magnitude(spikes.V(end.first + k, cuts.spike_column(-side) + r));
      }
    }
    references[unknown] = test.judge(growth, row);
  }
};

/// Condition 3. A transposed solve sums each column of V along its segment, so its errors grow with the root of the sum
/// of the squares of that column of |A||V|.
template <class T>
struct JudgeSpikes {
  using R = RealOf<T>;

  /// For the sum of the squares. Advection, whose spikes are all ones, passes at any length that a ring is left uncut.
  static TRELLIS_INLINE double limit(std::int64_t unknowns) {
    return std::fmin(16 + 1.25 * static_cast<double>(unknowns), 1600.0);
  }

  Spikes<T> spikes;
  GrowthTest<T> test;

  /// For one of so many parts of the columns of segment g.
  TRELLIS_INLINE void operator()(std::int64_t g, int part, int parts) const {
    const Cuts& cuts = spikes.cuts;
    if (are_small(cuts.first_unknown(g), cuts.first_unknown(g + 1))) return;
    for (int c = part; c < cuts.spike_columns(); c += parts) {
      if (!is_bounded_column(g, c)) set_flag(test.rejected + cuts.segments[g].system);
    }
  }

 private:
  /// Whether the row sums of |V| settle it for all columns.
  TRELLIS_INLINE bool are_small(std::int64_t first, std::int64_t end) const {
    constexpr int together = 8;
    const double most = limit(end - first);
    R squares[together] = {};
    for (; first < end; first += together) {
      for (int k = 0; k < together; ++k) {
        const R sum = first + k < end ? test.weights[first + k] - 1 : 0;
        squares[k] = minus_product(squares[k], -sum, sum);
      }
    }
    for (int k = 1; k < together; ++k) squares[0] += squares[k];
    return squares[0] <= most;
  }

  /// The largest entry in a column of A.
  TRELLIS_INLINE double column_size(std::int64_t s, std::int64_t i, int k) const {
    double most = 0;
    for (int side = -1; side <= 1; ++side) {
      const Coupling<T> part = coupling(test.A, true, s, i, side);
      for (int r = 0; r < part.width; ++r) most = std::fmax(most, magnitude(precise(part.block(k, r))));
    }
    return most;
  }

  TRELLIS_INLINE bool is_bounded_column(std::int64_t g, int c) const {
    const Cuts& cuts = spikes.cuts;
    const Segment segment = cuts.segments[g];
    const int side = c < cuts.spike_column(1) ? -1 : 1;
    const int k = c - cuts.spike_column(side);
    if (k >= cuts.separator_unknowns(segment.separator(side)).count) return true;
    const T* spike = &spikes.V(cuts.first_unknown(g), c);
    const std::int64_t unknowns = cuts.interiors.unknowns(g);
    double squares = 0;
    for (std::int64_t u = 0; u < unknowns; ++u) squares += squared_modulus(precise(spike[u]));
    if (squares <= limit(unknowns)) return true;

    // Large spikes are harmless where they meet small columns of A. `squares` counts in units of `size`.
    double size = column_size(segment.system, cuts.separators[segment.separator(side)].row, k);
    squares = 0;
    for (std::int64_t i = 0; i < cuts.interiors.rows(g); ++i) {
      for (int r = 0; r < cuts.interiors.size(g, i); ++r, ++spike) {
        if (!(magnitude(*spike) <= multiplier_limit<R>)) return false;
        const double own = column_size(segment.system, segment.first_row + i, r);
        if (own > size) squares *= squared_modulus(size / own);
        if (own > size) size = own;
        squares += squared_modulus(precise(*spike) * (own / size));
      }
    }
    return squares <= limit(unknowns);
  }
};

/// The batch kernels compare the pivots of a Schur complement with its own diagonal, which may have cancelled already.
/// This compares them with the user's, and leaves any suspicion to natural order.
template <class T>
struct JudgePivots {
  const T* pivots;
  const RowReference<RealOf<T>>* rows;
  int* rejected;

  /// For interior unknowns.
  TRELLIS_INLINE void operator()(const Cuts& cuts, std::int64_t g, std::int64_t first, std::int64_t end) const {
    const Segment segment = cuts.segments[g];
    const std::int64_t shift =
        cuts.whole.first_unknown[cuts.whole.first_row[segment.system] + segment.first_row] - cuts.first_unknown(g);
    for (std::int64_t u = first; u < end; ++u) judge(segment.system, u, u + shift);
  }

  /// For a whole batch.
  TRELLIS_INLINE void operator()(const Geometry& /*geometry*/, const Stretch& at, std::int64_t /*column*/) const {
    for (int r = at.first; r < at.end; ++r) judge(at.s, at.origin + r, at.origin + r);
  }

  TRELLIS_INLINE void judge(std::int64_t s, std::int64_t pivot, std::int64_t row) const {
    if (!rows[row].is_kept_by(magnitude(pivots[pivot]))) set_flag(rejected + s);
  }
};

/// All that is asked of the interior unknowns, in one launch, since it is usually idle.
template <class T>
struct JudgeInteriors {
  JudgeSpikes<T> columns;
  const SpikeFlags* flags;
  int parts;        ///< So many of a segment's first unknowns share its columns.
  const T* pivots;  ///< Of A_II, if A is itself a Schur complement.

  TRELLIS_INLINE bool is_idle() const { return !asks_rows() && flags->any_notable == 0; }

  TRELLIS_INLINE void operator()(const Cuts& cuts, std::int64_t g, std::int64_t first, std::int64_t end) const {
    if (asks_rows()) judge_rows(cuts, g, first, end);
    const GrowthTest<T>& test = columns.test;
    if (test.rows != nullptr) JudgePivots<T>{pivots, test.rows, test.rejected}(cuts, g, first, end);
    if (flags->any_notable == 0) return;
    const std::int64_t sharing = parts < cuts.interiors.unknowns(g) ? parts : cuts.interiors.unknowns(g);
    for (std::int64_t u = first; u < end && u - cuts.first_unknown(g) < sharing; ++u)
      columns(g, static_cast<int>(u - cuts.first_unknown(g)), static_cast<int>(sharing));
  }

 private:
  TRELLIS_INLINE bool asks_rows() const { return columns.test.rows != nullptr || flags->any_heavy != 0; }

  TRELLIS_INLINE void judge_rows(const Cuts& cuts, std::int64_t g, std::int64_t first, std::int64_t end) const {
    const GrowthTest<T>& test = columns.test;
    const Segment segment = cuts.segments[g];
    const Offsets& first_unknown = cuts.interiors.first_unknown;
    const std::int64_t first_row = cuts.interiors.first_row[g];
    std::int64_t i = place_of_unknown(cuts.interiors, first).i;
    for (std::int64_t u = first; u < end; ++u) {
      while (first_unknown[first_row + i + 1] <= u) ++i;
      const Place row{segment.system, segment.first_row + i, static_cast<int>(u - first_unknown[first_row + i])};
      RowGrowth<RealOf<T>> growth{};
      for (int side = -1; side <= 1; ++side) {
        const bool inside = i + side >= 0 && i + side < cuts.interiors.rows(g);
        test.add(growth, row, side, inside ? test.weights + first_unknown[first_row + i + side] : nullptr);
      }
      test.judge(growth, row);
    }
  }
};

/// A Reduction applies the blocks of a ring one by one. Where they fall on the same entries and cancel, its errors are
/// those of a far larger matrix, so the ring is left to be folded. An item is a system.
template <class T>
struct JudgeShortRings {
  MatrixAccess<T> A;
  int* rejected;
  Active active{};

  TRELLIS_INLINE void operator()(std::int64_t s) const {
    constexpr double most_cancellation = 4;
    const std::int64_t rows = A.geometry.rows(s);
    for (std::int64_t i = 0; i < rows && rows <= 2 && active.has(s); ++i) {
      const BlockRowEntries<T> entries(A, false, s, i);
      for (int r = 0; r < A.geometry.size(s, i); ++r) {
        double stored = 0;
        double summed = 0;
        for (int part = 0; part < BlockRowEntries<T>::parts; ++part) {
          const Coupling<T> one = coupling(A, false, s, i, part - 1);
          for (int c = 0; c < one.width; ++c) stored += magnitude(precise(one.block(r, c)));
          for (int c = 0; c < entries.width(part); ++c) summed += magnitude(entries(part, r, c));
        }
        if (stored > most_cancellation * summed) set_flag(rejected + s);
      }
    }
  }
};

/// An item is a system.
struct ClearRejections {
  int* rejected;
  Active active;

  TRELLIS_INLINE void operator()(std::int64_t s) const {
    if (active.has(s)) rejected[s] = 0;
  }
};

/// Passes the batch kernels' verdicts on to the systems. An item is one of their outcomes.
struct PassOnRejections {
  const Outcome* outcomes;
  const Segment* segments;  ///< Null if the outcomes are by system already.
  int* rejected;

  TRELLIS_INLINE void operator()(std::int64_t item) const {
    if (!is_plain(outcomes[item])) set_flag(rejected + (segments != nullptr ? segments[item].system : item));
  }
};

}  // namespace trellis::detail
