#pragma once

// What the solver hands to a back end's kernels: which systems to work on, in what order, and where their factors live.

#include <cstdint>

#include <trellis/tridiagonal/detail/access.hpp>
#include <trellis/tridiagonal/detail/active.hpp>
#include <trellis/tridiagonal/outcome.hpp>

#include "numerics/stability.hpp"
#include "runtime/flag.hpp"
#include "runtime/locate.hpp"
#include "storage/tiers.hpp"

namespace trellis::detail {

enum class Format : std::uint8_t {
  /// No pivoting; small blocks of one size. The factors of a pack of systems are interleaved, in an order that only
  /// their family of kernels knows.
  packs,
  /// No pivoting; any sizes. Block row i is stored as one column-major matrix of n_i rows, [ L_i,i-1 | L_ii \ U_ii |
  /// U_i,i+1 ], with the pivots on the diagonal of U_ii. Block rows follow each other with no padding.
  block_rows,
  /// Partial pivoting over block rows i and i+1. Stored as `block_rows`, with the fill U_i,i+2 after U_i,i+1. Step i
  /// exchanges row k of those two block rows with row pivots[k] >= k, for k = 0 .. n_i - 1 in turn. As in LAPACK's
  /// getrf the exchanges of a step apply to its own multipliers, and not to those of earlier steps.
  pivoted_rows,
  /// Cholesky factors of any sizes: see chains.hpp.
  panels,
};

/// An order for so many lines: across the planes of a grid if those lie closer than the lines of one plane do.
inline Spacing in_memory_order(const Spacing& lines, std::int64_t count) {
  if (lines.table != nullptr || lines.gap >= 0) return {1};
  const std::int64_t run = lines.run_length();
  return count % run == 0 && lines[run] < lines.step ? Spacing::in_runs(count / run, run, 1) : Spacing{1};
}

/// The systems to work on, heaviest first. Consecutive positions form the packs of Format::packs.
struct Schedule {
  std::int64_t count = 0;
  Spacing systems{1};   ///< By position.
  Offsets first_value;  ///< By pack, or in the other formats by system.
  Offsets first_pivot;  ///< By system; Format::pivoted_rows only.

  TRELLIS_INLINE std::int64_t system(std::int64_t position) const { return systems[position]; }

  /// Unless it has a list, takes the systems in the order in which they lie in A.
  template <class T>
  void follow(const MatrixAccess<T>& A) {
    if (systems.table == nullptr) systems = in_memory_order(A.on.displacement, count);
  }
};

/// The factors of the scheduled systems, in the memory of the execution space.
template <class T>
struct Factors {
  Format format = Format::block_rows;
  Geometry geometry;
  Schedule schedule{};
  Tiers tiers{};
  int largest_block = 0;        ///< Of the whole batch.
  std::int64_t longest = 0;     ///< The most block rows in a system of the batch.
  T* values = nullptr;          ///< Aligned to 64 bytes.
  int* pivots = nullptr;        ///< One for each unknown of the scheduled systems.
  Outcome* outcomes = nullptr;  ///< By system, for the whole batch.
  RealOf<T> cancellation = 0;   ///< See cancellation_tolerance.
  bool* reflected = nullptr;    ///< By system, for pivoted factors: it has been factored again by reflections.
  int* needs_more = nullptr;    ///< Set to 1 when an attempt is not plainly safe for a system, or one is reflected.
  /// By system, once a subset has left its packs: it is now in block rows. Null before that.
  const bool* moved = nullptr;
  Active active{};  ///< The systems that a solve is for.

  /// Where the block rows of the system at this position start and end, and its exchanges.
  TRELLIS_INLINE T* values_at(std::int64_t position) const {
    return values + schedule.first_value[schedule.system(position)];
  }
  TRELLIS_INLINE T* values_after(std::int64_t position) const {
    return values + schedule.first_value[schedule.system(position) + 1];
  }
  TRELLIS_INLINE int* pivots_at(std::int64_t position) const {
    return pivots + schedule.first_pivot[schedule.system(position)];
  }

  /// Whether these are the present factors of system s, and it is active. An attempt leaves those it rejected to
  /// pivoting.
  TRELLIS_INLINE bool holds(std::int64_t s) const {
    return active.has(s) && outcomes[s].pivoted == (format == Format::pivoted_rows) &&
           (moved == nullptr || moved[s] == (format == Format::block_rows));
  }

  /// Whether a family's kernels solve system s with them.
  TRELLIS_INLINE bool answers(std::int64_t s) const {
    return holds(s) && !(format == Format::pivoted_rows && reflected[s]);
  }

  /// Ends the attempt on system s. A doubt waits in the outcome for `examine`.
  TRELLIS_INLINE void record_attempt(std::int64_t s, Verdict verdict) const {
    const bool rejected = verdict.rejected();
    const int doubt = verdict.in_doubt() ? static_cast<int>(verdict.findings) : 0;
    outcomes[s] = {Status::ok, rejected, -1 - doubt, -1, !rejected && verdict.has(Verdict::cancelled)};
    if (rejected || doubt != 0 || verdict.has(Verdict::cancelled)) set_flag(needs_more);
  }

  static TRELLIS_INLINE Verdict doubt_in(const Outcome& outcome) { return {static_cast<unsigned>(-1 - outcome.row)}; }
};

/// A success with row exchanges. Its `row` tells `examine` if the kernel found every column `is_plain_pivoted_column`.
TRELLIS_INLINE Outcome pivoted_outcome(bool is_plain) { return {Status::ok, true, is_plain ? -2 : -1}; }

}  // namespace trellis::detail
