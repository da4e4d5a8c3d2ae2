#pragma once

// Work on every interior unknown, balanced whatever the segments' sizes.

#include "methods/partitioned/segments.hpp"
#include "runtime/for_each.hpp"
#include "runtime/locate.hpp"

namespace trellis::detail {

template <class Body>
struct InteriorRuns {
  Cuts cuts;
  std::int64_t run;
  Body body;

  TRELLIS_INLINE void operator()(std::int64_t item) const {
    if constexpr (requires { body.is_idle(); }) {
      if (body.is_idle()) return;
    }
    std::int64_t next = item * run;
    const std::int64_t end = next + run < cuts.interior_unknowns ? next + run : cuts.interior_unknowns;
    for (std::int64_t g = place_of_unknown(cuts.interiors, next).s; next < end; ++g) {
      const std::int64_t limit = cuts.first_unknown(g + 1) < end ? cuts.first_unknown(g + 1) : end;
      if (next < limit && !cuts.skips_segment(g)) body(cuts, g, next, limit);
      next = limit;
    }
  }
};

/// A GPU thread takes one unknown, so that a warp reads columns. A host thread takes enough to pay for finding them.
inline std::int64_t run_length(const Instance& on) { return on.is_device() ? 1 : 512; }

/// Calls body(cuts, segment, first, end) for runs of unknowns that cover the interiors, unless body.is_idle().
template <class Body>
void for_each_interior_run(const Instance& on, const char* label, const Cuts& cuts, const Body& body) {
  const std::int64_t run = run_length(on);
  for_each(on, label, (cuts.interior_unknowns + run - 1) / run, InteriorRuns<Body>{cuts, run, body});
}

/// Row r of separator j.
struct SeparatorRow {
  std::int64_t j;
  int r;

  TRELLIS_INLINE SeparatorRow(const Cuts& cuts, std::int64_t unknown)
      : j(index_of(cuts.reduced.first_unknown, count_block_rows(cuts.reduced), unknown)),
        r(static_cast<int>(unknown - cuts.reduced.first_unknown[j])) {}
};

}  // namespace trellis::detail
