#pragma once

#include "backends/gpu/lane_transposed.hpp"
#include "numerics/pivot_product.hpp"

namespace trellis::detail::gpu {

/// A thread for each system multiplies its pivots: a chain no longer than the one that computed them.
template <class T>
struct PackDeterminants {
  static constexpr int warps = 4;
  static constexpr int resident_teams = 4;
  struct Shared {};

  Factors<T> factors;
  Determinant<T>* by_system;

  TRELLIS_DEVICE void operator()(const Thread& thread, Shared& /*shared*/) const {
    const std::int64_t position = (thread.team * warps + thread.warp) * warp_width + thread.lane;
    if (position >= factors.schedule.count) return;
    const std::int64_t s = factors.schedule.system(position);
    if (!factors.answers(s)) return;
    const int n = factors.geometry.common_size();
    const PackedSystem<T> stored(factors, position / systems_per_pack(n),
                                 static_cast<int>(position % systems_per_pack(n)));
    PivotProduct<T> product;
    for (int i = 0; i < factors.geometry.rows(s); ++i) {
      for (int k = 0; k < n; ++k) product.multiply(stored.u_diagonal(i, k)[k]);
    }
    by_system[s] = product.inverse();
  }
};

}  // namespace trellis::detail::gpu
