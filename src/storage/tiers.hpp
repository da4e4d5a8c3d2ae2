#pragma once

// Some families have several kernels for block rows, and choose one for each system by its largest block.

#include <cstdint>

#include <trellis/tridiagonal/detail/access.hpp>

namespace trellis::detail {

inline constexpr int most_tier_limits = 12;

/// Tier t takes the systems whose largest block is at most largest_block[t], and too large for tier t - 1. Tier `count`
/// takes the rest, which are called large.
struct TierLimits {
  int count = 0;
  int largest_block[most_tier_limits] = {};

  TRELLIS_INLINE constexpr int tier_of(int n) const {
    int tier = 0;
    while (tier < count && n > largest_block[tier]) ++tier;
    return tier;
  }
};

/// A schedule lists its systems from the last tier to the first.
struct Tiers {
  /// How many systems are in tier t or a later one, and so where tier t ends.
  std::int64_t end[most_tier_limits + 2] = {};
  std::int64_t num_large = 0;
  const int* large_sizes = nullptr;  ///< On the host: by block row, the largest size in any large system.
  std::int64_t large_rows = 0;

  std::int64_t first(int tier) const { return end[tier + 1]; }
  std::int64_t count(int tier) const { return end[tier] - first(tier); }
};

}  // namespace trellis::detail
