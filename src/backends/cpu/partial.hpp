#pragma once

// Parts of a vector: its first values, and one value in every lane.

#include <algorithm>

#if defined(__AVX__)
#include <immintrin.h>
#endif

#include "backends/cpu/simd.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {

/// Loads some values and zeros after them, and touches no memory past those values.
template <class T>
class FirstValues {
 public:
  FirstValues() = default;
  /// Any count is clamped to the vector.
  TRELLIS_INLINE explicit FirstValues(int count) : lanes_(std::clamp(count, 0, width<T>) * (is_complex<T> ? 2 : 1)) {}

  TRELLIS_INLINE Vector<T> load(const T* from) const {
    const auto* const first = reinterpret_cast<const R*>(from);
#if defined(__AVX512F__) && !defined(TRELLIS_VECTOR_BYTES)
    if constexpr (std::is_same_v<R, float>) {
      return _mm512_maskz_loadu_ps(static_cast<__mmask16>((1U << lanes_) - 1), first);
    } else {
      return _mm512_maskz_loadu_pd(static_cast<__mmask8>((1U << lanes_) - 1), first);
    }
#elif defined(__AVX__) && !defined(TRELLIS_VECTOR_BYTES)
    const auto mask = reinterpret_cast<__m256i>(positions<R>() < static_cast<R>(lanes_));
    if constexpr (std::is_same_v<R, float>) {
      return _mm256_maskload_ps(first, mask);
    } else {
      return _mm256_maskload_pd(first, mask);
    }
#else
    return generate<Vector<T>>([&](int lane) TRELLIS_INLINE_LAMBDA { return lane < lanes_ ? first[lane] : R{}; });
#endif
  }

  /// Writes as many values, and no others.
  TRELLIS_INLINE void store(T* to, Vector<T> v) const {
    auto* const first = reinterpret_cast<R*>(to);
#if defined(__AVX512F__) && !defined(TRELLIS_VECTOR_BYTES)
    if constexpr (std::is_same_v<R, float>) {
      _mm512_mask_storeu_ps(first, static_cast<__mmask16>((1U << lanes_) - 1), v);
    } else {
      _mm512_mask_storeu_pd(first, static_cast<__mmask8>((1U << lanes_) - 1), v);
    }
#else
    // AVX has masked stores too, but AMD's processors take longer over those.
    if (lanes_ == lanes_of<Vector<T>>) return cpu::store(to, v);
    for_each_fixed<lanes_of<Vector<T>> - 1>([&](int lane) TRELLIS_INLINE_LAMBDA {
      if (lane < lanes_) first[lane] = v[lane];
    });
#endif
  }

 private:
  using R = RealOf<T>;

  int lanes_ = 0;
};

template <class T>
TRELLIS_INLINE T value_in(Vector<T> v, int k) {
  if constexpr (is_complex<T>) {
    return {v[2 * k], v[2 * k + 1]};
  } else {
    return v[k];
  }
}

/// One value, with each part in all lanes.
template <class T>
struct Spread {
  Vector<T> re;
  Vector<T> im;

  /// c - v times the value.
  TRELLIS_INLINE Vector<T> subtract_from(Vector<T> c, Vector<T> v) const {
    if constexpr (is_complex<T>) {
      return c - v * re - quarter_turn(v) * im;
    } else {
      return c - v * re;
    }
  }
};

/// Value K of a vector.
template <class T, int K>
TRELLIS_INLINE Spread<T> spread(Vector<T> v) {
  return [&]<int... L>(std::integer_sequence<int, L...>) TRELLIS_INLINE_LAMBDA -> Spread<T> {
    if constexpr (is_complex<T>) {
      return {pick_lanes<(0 * L + 2 * K)...>(v, v), pick_lanes<(0 * L + 2 * K + 1)...>(v, v)};
    } else {
      return {pick_lanes<(0 * L + K)...>(v, v), Vector<T>{}};
    }
  }(std::make_integer_sequence<int, lanes_of<Vector<T>>>{});
}

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
