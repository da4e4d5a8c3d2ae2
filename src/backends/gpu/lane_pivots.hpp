#pragma once

#include "backends/gpu/lane_transposed.hpp"

namespace trellis::detail::gpu {

/// A thread for each system.
template <class T>
struct PackPivots {
  static constexpr int warps = 4;
  static constexpr int resident_teams = 4;
  struct Shared {};

  Factors<T> factors;
  T* by_unknown;

  TRELLIS_DEVICE void operator()(const Thread& thread, Shared& /*shared*/) const {
    const std::int64_t position = (thread.team * warps + thread.warp) * warp_width + thread.lane;
    if (position >= factors.schedule.count) return;
    const std::int64_t s = factors.schedule.system(position);
    if (!factors.answers(s)) return;
    const int n = factors.geometry.common_size();
    const PackedSystem<T> stored(factors, position / systems_per_pack(n),
                                 static_cast<int>(position % systems_per_pack(n)));
    T* next = by_unknown + first_unknown_of(factors.geometry, s);
    for (int i = 0; i < factors.geometry.rows(s); ++i) {
      for (int k = 0; k < n; ++k) *next++ = reciprocal(stored.u_diagonal(i, k)[k]);
    }
  }
};

}  // namespace trellis::detail::gpu
