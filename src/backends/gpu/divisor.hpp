#pragma once

#include <cstdint>
#include <cstring>

#include <trellis/tridiagonal/outcome.hpp>

#include "backends/gpu/warp.hpp"

namespace trellis::detail::gpu {

/// Divides by a pivot. Only the pivoting path, `Any`, can meet one whose reciprocal is out of range.
template <class T, bool Any>
class Divisor {
 public:
  TRELLIS_DEVICE explicit Divisor(T pivot)
      : pivot_(pivot), inverse_(fast_reciprocal(pivot)), safe_(!Any || has_safe_reciprocal(pivot)) {}

  TRELLIS_DEVICE T operator()(T value) const {
    if (safe_) [[likely]] {
      return value * inverse_;
    }
    return divide(value, pivot_);
  }

 private:
  T pivot_;
  T inverse_;
  bool safe_;
};

/// An integer that orders magnitudes as they compare, with NaN last.
template <class R>
TRELLIS_DEVICE std::uint64_t ordered_bits(R magnitude) {
  if constexpr (sizeof(R) == sizeof(std::uint64_t)) {
    std::uint64_t bits = 0;
    memcpy(&bits, &magnitude, sizeof(bits));
    return bits & ~(std::uint64_t{1} << 63);
  } else {
    std::uint32_t bits = 0;
    memcpy(&bits, &magnitude, sizeof(bits));
    return std::uint64_t{bits & ~(std::uint32_t{1} << 31)} << 32;
  }
}

}  // namespace trellis::detail::gpu
