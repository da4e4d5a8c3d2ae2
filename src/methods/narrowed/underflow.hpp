#pragma once

// Entries of an equilibrated matrix that underflow in float are under 2^-126 of the largest in their row and column.
// They matter only if its inverse is huge, which one solve with a random right-hand side shows.

#include <trellis/tridiagonal/outcome.hpp>

#include "numerics/drawn.hpp"
#include "numerics/scalar.hpp"
#include "runtime/by_unknown.hpp"

namespace trellis::detail {

template <class N>
struct DrawProbe {
  N* b;

  TRELLIS_INLINE void operator()(const Geometry& geometry, const Stretch& at, std::int64_t /*column*/) const {
    for (std::int64_t u = at.origin + at.first; u < at.origin + at.end; ++u)
      b[u] = from_real<N>(drawn<float>(u - first_unknown_of(geometry, at.s)));
  }
};

template <class N>
struct JudgeProbe {
  /// Underflow then changes x by 2^-46 of its size, which leaves room for a b that shows little of the inverse.
  static constexpr float most = 0x1p80F;

  const N* x;
  int* doubtful;  ///< By system.

  TRELLIS_INLINE void operator()(const Geometry& /*geometry*/, const Stretch& at, std::int64_t /*column*/) const {
    for (int r = at.first; r < at.end; ++r) {
      if (!(magnitude(x[at.origin + r]) <= most)) set_flag(doubtful + at.s);
    }
  }
};

/// An item is a system.
struct FlagDoubtful {
  const int* doubtful;
  Outcome* outcomes;

  TRELLIS_INLINE void operator()(std::int64_t s) const {
    if (doubtful[s] != 0 && outcomes[s].status == Status::ok) outcomes[s].nearly_singular = true;
  }
};

}  // namespace trellis::detail
