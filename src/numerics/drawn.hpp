#pragma once

// Numbers that pass for random, for a right-hand side that probes factors.

#include <cstdint>

#include <trellis/tridiagonal/detail/access.hpp>

namespace trellis::detail {

/// In (-1, 1). Number the rows within their system, so that it gets the same wherever it lies in a batch.
template <class R>
TRELLIS_INLINE R drawn(std::int64_t row) {
  constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15U;
  const std::uint64_t bits = static_cast<std::uint64_t>(row + 1) * golden_ratio;
  return static_cast<R>(static_cast<double>(static_cast<std::int64_t>((bits ^ (bits >> 32)) * golden_ratio)) * 0x1p-63);
}

}  // namespace trellis::detail
