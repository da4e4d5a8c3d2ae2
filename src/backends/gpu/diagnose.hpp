#pragma once

#include "backends/gpu/crew.hpp"

namespace trellis::detail::gpu {

/// For each system that the pivoting path gave up on, a warp looks for the first row of A that is not finite. That is
/// the cause to report, wherever elimination happened to stop.
template <class T>
struct Diagnose {
  static constexpr int warps = 4;
  static constexpr int resident_teams = 4;
  struct Shared {};

  MatrixAccess<T> A;
  Factors<T> factors;

  TRELLIS_DEVICE void operator()(const Thread& thread, Shared& /*shared*/) const {
    const std::int64_t position = thread.team * warps + thread.warp;
    if (position >= factors.schedule.count) return;
    const std::int64_t s = factors.schedule.system(position);
    if (factors.outcomes[s].status == Status::ok) return;
    for (std::int64_t i = 0; i < A.geometry.rows(s); ++i) {
      const int n = A.geometry.size(s, i);
      for (int first = 0; first < n; first += warp_width) {
        const int r = first + thread.lane;
        const LaneMask bad = ballot(r < n && !is_finite_row(s, i, r));
        if (bad == 0) continue;
        if ((bad & (~bad + 1)) == LaneMask{1} << thread.lane) factors.outcomes[s] = {Status::not_finite, true, r, i};
        return;
      }
    }
  }

  TRELLIS_DEVICE bool is_finite_row(std::int64_t s, std::int64_t i, int r) const {
    bool finite = true;
    for (std::int64_t j = i - 1; j <= i + 1; ++j) {
      const int width = A.geometry.size(s, j);
      if (width == 0) continue;
      const Block<const T> block = A.block(s, i, j);
      for (int c = 0; c < width; ++c) finite = is_finite(block(r, c)) && finite;
    }
    return finite;
  }
};

}  // namespace trellis::detail::gpu
