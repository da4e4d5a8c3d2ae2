#pragma once

#include "backends/gpu/lane_transposed.hpp"

namespace trellis::detail::gpu {

/// A warp for each system.
template <class T>
struct PackPivots {
  static constexpr int warps = 4;
  static constexpr int resident_teams = 4;
  struct Shared {};

  Factors<T> factors;
  T* by_unknown;

  TRELLIS_DEVICE void operator()(const Thread& thread, Shared& /*shared*/) const {
    const std::int64_t position = thread.team * warps + thread.warp;
    if (position >= factors.schedule.count) return;
    const std::int64_t s = factors.schedule.system(position);
    if (!factors.answers(s)) return;
    const int n = factors.geometry.common_size();
    const PackedSystem<T> stored(factors, position / systems_per_pack(n),
                                 static_cast<int>(position % systems_per_pack(n)));
    T* const own = by_unknown + first_unknown_of(factors.geometry, s);
    for (std::int64_t u = thread.lane; u < factors.geometry.unknowns(s); u += warp_width) {
      const auto k = static_cast<int>(u % n);
      own[u] = reciprocal(stored.u_diagonal(static_cast<int>(u / n), k)[k]);
    }
  }
};

}  // namespace trellis::detail::gpu
