#pragma once

// All that the host's kernels know of a particular processor: its vector width, and how to move memory past or ahead of
// its caches.

#include <cstdint>

#include <trellis/tridiagonal/detail/access.hpp>

#if defined(__SSE2__) && !defined(__clang__)
#include <immintrin.h>
#endif

/// Loops over an array that is meant to live in registers must be unrolled; the loops around them should not be.
#define TRELLIS_UNROLL _Pragma("GCC unroll 16")
#define TRELLIS_NO_UNROLL _Pragma("GCC unroll 1")
#define TRELLIS_INLINE_LAMBDA __attribute__((always_inline))

#if defined(__AVX512F__)
#define TRELLIS_VECTORS "AVX-512"
#elif defined(__AVX2__)
#define TRELLIS_VECTORS "AVX2"
#elif defined(__AVX__)
#define TRELLIS_VECTORS "AVX"
#elif defined(__SSE2__)
#define TRELLIS_VECTORS "SSE2"
#elif defined(__ARM_NEON)
#define TRELLIS_VECTORS "NEON"
#else
#define TRELLIS_VECTORS "SIMD"
#endif

// The build names a namespace for each instruction set.
namespace trellis::detail::cpu::inline TRELLIS_ISA {

using Index = std::int64_t;

#if defined(TRELLIS_VECTOR_BYTES)  // 16, 32 or 64, to test a width that this processor lacks
inline constexpr int vector_bytes = TRELLIS_VECTOR_BYTES;
#elif defined(__AVX512F__)
inline constexpr int vector_bytes = 64;
#elif defined(__AVX__)
inline constexpr int vector_bytes = 32;
#else
inline constexpr int vector_bytes = 16;
#endif

#if defined(__AVX512F__) || defined(__aarch64__)
inline constexpr int vector_registers = 32;
#else
inline constexpr int vector_registers = 16;
#endif

inline constexpr int cache_line_bytes = 64;

template <class T>
inline constexpr Index bytes_of = sizeof(T);

using FloatVector = float __attribute__((vector_size(vector_bytes)));
using DoubleVector = double __attribute__((vector_size(vector_bytes)));

template <class R, int Bytes>
struct SizedVector {
  typedef R type __attribute__((vector_size(Bytes)));  // NOLINT(modernize-use-using): an alias would lose the attribute
};

/// Whether one core reads memory faster as several streams than as one. A Xeon gains a fifth, and a Zen 5 loses as
/// much.
TRELLIS_INLINE bool gains_from_streams() {
#if defined(__x86_64__)
  return __builtin_cpu_is("amd") == 0;
#else
  return true;
#endif
}

enum class Cache { first, second };

/// Asks for the cache line `offset` bytes from `base`, which need not exist.
template <Cache Level = Cache::first>
TRELLIS_INLINE void prefetch(const void* base, Index offset) {
  const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(base) + static_cast<std::uintptr_t>(offset);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): pointer arithmetic past an array would be undefined
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0,
                     Level == Cache::first ? 3 : 2);  // NOLINT(performance-no-int-to-ptr)
}

/// An aligned store that does not read the cache line first. Call `finish_streaming` before another thread reads it.
template <class V>
TRELLIS_INLINE void stream(V* to, V value) {
#if defined(TRELLIS_VECTOR_BYTES)
  *to = value;
#elif defined(__clang__) && defined(__SSE2__)
  __builtin_nontemporal_store(value, to);
#elif defined(__AVX512F__)
  _mm512_stream_si512(reinterpret_cast<__m512i*>(to), reinterpret_cast<__m512i>(value));
#elif defined(__AVX__)
  _mm256_stream_si256(reinterpret_cast<__m256i*>(to), reinterpret_cast<__m256i>(value));
#elif defined(__SSE2__)
  _mm_stream_si128(reinterpret_cast<__m128i*>(to), reinterpret_cast<__m128i>(value));
#else
  *to = value;
#endif
}

inline void finish_streaming() {
#if defined(__SSE2__)
  __builtin_ia32_sfence();
#endif
}

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
