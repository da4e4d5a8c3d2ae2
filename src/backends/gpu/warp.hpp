#pragma once

// Every line that differs between CUDA and HIP. With neither compiler the same operations are only declared, and the
// tests define them on fibers, so that the GPU's kernels also run on a host.

#include <cstdint>

#if defined(__HIPCC__)
#include "runtime/kokkos.hpp"
#endif

#include "numerics/scalar.hpp"

#if defined(__CUDACC__) || defined(__HIPCC__)
#define TRELLIS_DEVICE __device__ inline __attribute__((always_inline))
#define TRELLIS_DEVICE_CALL __device__ __attribute__((noinline))
#else
#define TRELLIS_DEVICE inline
#define TRELLIS_DEVICE_CALL inline
#endif

namespace trellis::detail::gpu {

/// A bit for each lane of a warp.
using LaneMask = std::uint64_t;

#if defined(__HIPCC__)

// The compiler knows the width only in its pass for the device. The host's goes by Kokkos's card, and must agree.
#if defined(KOKKOS_ARCH_AMD_GFX906) || defined(KOKKOS_ARCH_AMD_GFX908) || defined(KOKKOS_ARCH_AMD_GFX90A) ||     \
    defined(KOKKOS_ARCH_AMD_GFX940) || defined(KOKKOS_ARCH_AMD_GFX942) || defined(KOKKOS_ARCH_AMD_GFX942_APU) || \
    defined(KOKKOS_ARCH_AMD_GFX950)
inline constexpr int warp_width = 64;
#else
inline constexpr int warp_width = 32;
#endif
#if defined(__HIP_DEVICE_COMPILE__) && defined(__GFX9__)
static_assert(warp_width == 64, "warp_width is not that of the compiler's target");
#elif defined(__HIP_DEVICE_COMPILE__)
static_assert(warp_width == 32, "warp_width is not that of the compiler's target");
#endif

TRELLIS_DEVICE void sync_warp() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}
TRELLIS_DEVICE void sync_team() { __syncthreads(); }
TRELLIS_DEVICE LaneMask ballot(bool vote) { return __ballot(vote); }
template <class Word>
TRELLIS_DEVICE Word shuffle_word(Word value, int lane) {
  return __shfl(value, lane, warp_width);
}
TRELLIS_DEVICE void atomic_or(unsigned* word, unsigned bits) { atomicOr(word, bits); }

#elif defined(__CUDACC__)

inline constexpr int warp_width = 32;

TRELLIS_DEVICE void sync_warp() { __syncwarp(); }
TRELLIS_DEVICE void sync_team() { __syncthreads(); }
TRELLIS_DEVICE LaneMask ballot(bool vote) { return __ballot_sync(~0U, vote); }
template <class Word>
TRELLIS_DEVICE Word shuffle_word(Word value, int lane) {
  return __shfl_sync(~0U, value, lane);
}
TRELLIS_DEVICE void atomic_or(unsigned* word, unsigned bits) { atomicOr(word, bits); }

#else

#ifndef TRELLIS_EMULATED_WARP_WIDTH
#define TRELLIS_EMULATED_WARP_WIDTH 32
#endif
inline constexpr int warp_width = TRELLIS_EMULATED_WARP_WIDTH;

void sync_warp();
void sync_team();
LaneMask ballot(bool vote);
template <class Word>
Word shuffle_word(Word value, int lane);
inline void atomic_or(unsigned* word, unsigned bits) { *word |= bits; }

#endif

/// The value that `lane` holds. All lanes of the warp call it, as they do every operation here that involves others.
template <class T>
TRELLIS_DEVICE T shuffle(T value, int lane) {
  if constexpr (is_complex<T>) {
    return {shuffle_word(value.re, lane), shuffle_word(value.im, lane)};
  } else {
    return shuffle_word(value, lane);
  }
}

TRELLIS_DEVICE unsigned warp_max(unsigned value, [[maybe_unused]] int lane) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  return __reduce_max_sync(~0U, value);
#else
  for (int distance = 1; distance < warp_width; distance *= 2) {
    const unsigned other = shuffle(value, lane ^ distance);
    if (other > value) value = other;
  }
  return value;
#endif
}

/// Needs a lane in the mask.
TRELLIS_DEVICE int first_lane(LaneMask mask) {
#if defined(__CUDA_ARCH__)
  return __ffs(static_cast<int>(mask)) - 1;
#else
  return __builtin_ctzll(mask);
#endif
}

/// Makes the compiler finish `value` here, and forget how it came about. Clang would put updates off until they are
/// used, and spill the operands it keeps for them.
template <class T>
TRELLIS_DEVICE void finish_now([[maybe_unused]] T& value) {
#if defined(__HIP_DEVICE_COMPILE__)
  if constexpr (is_complex<T>) {
    asm volatile("" : "+v"(value.re), "+v"(value.im));
  } else {
    asm volatile("" : "+v"(value));
  }
#endif
}

/// The same pointer to global memory, of which the compiler has forgotten how it came about. nvcc would work out each
/// address of a tile afresh, and keep many of them in registers.
template <class T>
TRELLIS_DEVICE T* opaque(T* pointer) {
#if defined(__CUDA_ARCH__)
  asm volatile("" : "+l"(pointer));
  __builtin_assume(__isGlobal(pointer));
#endif
  return pointer;
}

/// The same for a number. What follows from it is then worked out where it is used, and not once and for all in
/// registers that a tile needs.
TRELLIS_DEVICE int opaque(int value) {
#if defined(__CUDA_ARCH__)
  asm volatile("" : "+r"(value));
#endif
  return value;
}

/// Tells the compiler where an object is, in a function that is not inlined.
template <class T>
TRELLIS_DEVICE T& in_shared(T* object) {
#if defined(__CUDA_ARCH__)
  __builtin_assume(__isShared(object));
#endif
  return *object;
}

/// Starts to bring a line into the L2 cache.
template <class T>
TRELLIS_DEVICE void prefetch([[maybe_unused]] const T* address) {
#if defined(__CUDA_ARCH__)
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

/// What a copy brings into the L2 cache besides, for those that follow it.
enum class Ahead : bool { nothing, line };

/// Copies one value from global to shared memory. It has arrived after `wait_for_copies` and a synchronization.
template <Ahead More = Ahead::nothing, class T>
TRELLIS_DEVICE void start_copy(T* to_shared, const T* from) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  // The instruction needs the alignment of the whole value, which complex numbers lack in some builds of Kokkos.
  if constexpr (alignof(T) == sizeof(T)) {
    const auto to = static_cast<unsigned>(__cvta_generic_to_shared(to_shared));
    if constexpr (More == Ahead::line) {
      asm volatile("cp.async.ca.shared.global.L2::128B [%0], [%1], %2;" ::"r"(to), "l"(from), "n"(sizeof(T))
                   : "memory");
    } else {
      asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(to), "l"(from), "n"(sizeof(T)) : "memory");
    }
  } else {
    *to_shared = *from;
  }
#else
  *to_shared = *from;
#endif
}

/// As `start_copy`, or writes a zero and reads nothing.
template <class T>
TRELLIS_DEVICE void start_copy_or_zero(T* to_shared, const T* from, bool copies) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  if constexpr (alignof(T) == sizeof(T)) {
    const auto to = static_cast<unsigned>(__cvta_generic_to_shared(to_shared));
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(to), "l"(from), "n"(sizeof(T)),
                 "r"(copies ? static_cast<unsigned>(sizeof(T)) : 0U)
                 : "memory");
    return;
  }
#endif
  *to_shared = copies ? *from : T{};
}

/// The values in the widest access to memory.
template <class T>
inline constexpr int word_values = 16 / static_cast<int>(sizeof(T));

/// As `start_copy`, for an aligned word. It takes no room in the L1 cache, of which much shared memory leaves little.
template <class T>
TRELLIS_DEVICE void start_word_copy(T* to_shared, const T* from) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  const auto to = static_cast<unsigned>(__cvta_generic_to_shared(to_shared));
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(from) : "memory");
#else
  for (int k = 0; k < word_values<T>; ++k) to_shared[k] = from[k];
#endif
}

TRELLIS_DEVICE void wait_for_copies() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

template <class R>
TRELLIS_DEVICE R inverse_root(R a) {
#if defined(__CUDA_ARCH__)
  return rsqrt(a);
#else
  return 1 / std::sqrt(a);
#endif
}

/// 1 / a where has_safe_reciprocal(a), without the branch that a division has for other values.
template <class T>
TRELLIS_DEVICE T fast_reciprocal(T a) {
#if defined(__CUDA_ARCH__)
  if constexpr (std::is_same_v<T, double>) {
    double x;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(x) : "d"(a));
    const double e = fma(-a, x, 1.0);
    x = fma(x, fma(e, e, e), x);
    return fma(x, fma(-a, x, 1.0), x);
  } else if constexpr (std::is_same_v<T, float>) {
    float x;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(x) : "f"(a));
    return fmaf(x, fmaf(-a, x, 1.0F), x);
  } else {
    return reciprocal(a);
  }
#else
  return reciprocal(a);
#endif
}

/// The same without the five divisions of a complex reciprocal, at the price of two more roundings.
template <class T>
TRELLIS_DEVICE T rough_reciprocal(T a) {
  if constexpr (is_complex<T>) {
    const auto scale = fast_reciprocal(magnitude(a));
    const T near_one = a * scale;
    return conjugate(near_one) * fast_reciprocal(near_one.re * near_one.re + near_one.im * near_one.im) * scale;
  } else {
    return fast_reciprocal(a);
  }
}

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
template <class T>
inline constexpr bool has_matrix_instruction = std::is_same_v<T, double>;

/// C += A B for an 8 x 4 A and a 4 x 8 B. Lane l holds A(l / 4, l % 4), B(l % 4, l / 4) and C(l / 4, 2 (l % 4) + {0,
/// 1}).
template <class T>
TRELLIS_DEVICE void matrix_multiply_add(T (&c)[2], T a, T b) {
  asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
               : "+d"(c[0]), "+d"(c[1])
               : "d"(a), "d"(b));
}

/// Four of those, c[h] += a[h][e] b[e], which from sm_90 on are one instruction of twice the rate.
template <class T>
TRELLIS_DEVICE void tall_multiply_add(T (&c)[2][2], const T (&a)[2][2], const T (&b)[2]) {
#if __CUDA_ARCH__ >= 900
  asm volatile(
      "mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
      "{%0, %1, %2, %3};"
      : "+d"(c[0][0]), "+d"(c[0][1]), "+d"(c[1][0]), "+d"(c[1][1])
      : "d"(a[0][0]), "d"(a[1][0]), "d"(a[0][1]), "d"(a[1][1]), "d"(b[0]), "d"(b[1]));
#else
  TRELLIS_DEVICE_UNROLL
  for (int e = 0; e < 2; ++e) {
    matrix_multiply_add(c[0], a[0][e], b[e]);
    matrix_multiply_add(c[1], a[1][e], b[e]);
  }
#endif
}
#else
template <class T>
inline constexpr bool has_matrix_instruction = false;

template <class T>
TRELLIS_DEVICE void matrix_multiply_add(T (&c)[2], T a, T b);
template <class T>
TRELLIS_DEVICE void tall_multiply_add(T (&c)[2][2], const T (&a)[2][2], const T (&b)[2]);
#endif

/// The same value in registers of its own. Memory wants the parts of a complex number in adjacent registers, and the
/// matrix instruction wants like parts there. Unless an operation that it cannot see through lies between the two, the
/// assembler moves all operands for each instruction, and that is a third of a kernel.
template <class T>
TRELLIS_DEVICE T detached(T value) {
#if defined(__CUDA_ARCH__)
  if constexpr (is_complex<T> && has_matrix_instruction<RealOf<T>>) {
    // Adding -0 changes no number.
    asm("add.rn.f64 %0, %0, 0d8000000000000000;" : "+d"(value.re));
    asm("add.rn.f64 %0, %0, 0d8000000000000000;" : "+d"(value.im));
  }
#endif
  return value;
}

/// c[h] -= a[h][e] b[e] in that layout, for any T whose real type has the instruction. Keep c `detached` from memory.
template <class T>
TRELLIS_DEVICE void tall_multiply_subtract(T (&c)[2][2], const T (&a)[2][2], const T (&b)[2]) {
  if constexpr (is_complex<T>) {
    using R = RealOf<T>;
    R re[2][2] = {{c[0][0].re, c[0][1].re}, {c[1][0].re, c[1][1].re}};
    R im[2][2] = {{c[0][0].im, c[0][1].im}, {c[1][0].im, c[1][1].im}};
    const T l[2][2] = {{detached(a[0][0]), detached(a[0][1])}, {detached(a[1][0]), detached(a[1][1])}};
    const T r[2] = {detached(b[0]), detached(b[1])};
    const R a_re[2][2] = {{l[0][0].re, l[0][1].re}, {l[1][0].re, l[1][1].re}};
    const R a_im[2][2] = {{l[0][0].im, l[0][1].im}, {l[1][0].im, l[1][1].im}};
    const R minus_b_re[2] = {-r[0].re, -r[1].re};
    const R minus_b_im[2] = {-r[0].im, -r[1].im};
    const R b_im[2] = {r[0].im, r[1].im};
    tall_multiply_add(re, a_re, minus_b_re);
    tall_multiply_add(im, a_re, minus_b_im);
    tall_multiply_add(re, a_im, b_im);
    tall_multiply_add(im, a_im, minus_b_re);
    TRELLIS_DEVICE_UNROLL
    for (int k = 0; k < 4; ++k) c[k / 2][k % 2] = {re[k / 2][k % 2], im[k / 2][k % 2]};
  } else {
    const T minus_a[2][2] = {{-a[0][0], -a[0][1]}, {-a[1][0], -a[1][1]}};
    tall_multiply_add(c, minus_a, b);
  }
}

}  // namespace trellis::detail::gpu
