#pragma once

// The solve of one system as a list of steps on its unknowns, in place, so that any number of lines can take them side
// by side. It holds no zeros, and whatever the order of elimination was, the kernels need not know.

#include <cstdint>

#include <trellis/tridiagonal/detail/access.hpp>

namespace trellis::detail {

template <class T>
struct LineTerm {
  T factor;
  int source;
};

/// Exchanges x_target with x_partner, or sets x_target = (x_target - the sum of factor x_source) scale, over the next
/// so many terms.
template <class T>
struct LineStep {
  T scale;
  int target;
  int terms = 0;
  int partner = -1;
};

template <class T>
struct LineSteps {
  const LineStep<T>* steps = nullptr;
  const LineTerm<T>* terms = nullptr;
  std::int64_t count = 0;
  int unknowns = 0;
};

/// T may be const.
template <class T>
struct LineVectors {
  T* data;
  Spacing lines;
  Spacing unknowns;

  TRELLIS_INLINE T* line(std::int64_t l) const { return data + lines[l]; }
};

/// x may be b.
template <class T>
struct LineJob {
  std::int64_t lines;
  Spacing order;  ///< Takes the lines as they lie in memory.
  LineVectors<const T> b;
  LineVectors<T> x;
};

}  // namespace trellis::detail
