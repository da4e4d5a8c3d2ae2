#pragma once

// The calls inside a kernel run in the caller's floating-point environment, and are compiled with the caller's flags.

#include <Kokkos_Core.hpp>
#include <cstring>

#include <trellis/ragged/detail/classify.hpp>
#include <trellis/tridiagonal/detail/arithmetic.hpp>
#include <trellis/tridiagonal/detail/default_environment.hpp>

namespace trellis::detail::in_kernel {

#if defined(__x86_64__) && defined(__SSE2_MATH__)
/// A DefaultEnvironment for float and double alone. Saving the x87 unit too takes as long as a small system does.
class HostEnvironment {
 public:
  HostEnvironment() : callers_(read()) {
    if ((callers_ & ~flags) != default_modes) write(default_modes);
  }

  HostEnvironment(const HostEnvironment&) = delete;
  HostEnvironment& operator=(const HostEnvironment&) = delete;

  ~HostEnvironment() {
    if (read() != callers_) write(callers_);
  }

 private:
  static constexpr unsigned flags = 0x3f;
  static constexpr unsigned default_modes = 0x1f80;

  static unsigned read() {
    unsigned state = 0;
    asm volatile("stmxcsr %0" : "=m"(state) : : "memory");
    return state;
  }
  static void write(unsigned state) { asm volatile("ldmxcsr %0" : : "m"(state) : "memory"); }

  unsigned callers_;
};
#else
using HostEnvironment = DefaultEnvironment;
#endif

template <class Work>
KOKKOS_FORCEINLINE_FUNCTION void in_default_environment(const Work& work) {
  KOKKOS_IF_ON_HOST((const HostEnvironment environment; work();))
  KOKKOS_IF_ON_DEVICE((work();))
}

/// is_finite, also under -ffast-math.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION bool is_surely_finite(const T& a) {
  if constexpr (!assumes_finite) {
    return is_finite(a);
  } else if constexpr (is_complex<T>) {
    return tests_finite(a.real()) && tests_finite(a.imag());
  } else {
    return tests_finite(a);
  }
}

/// Under -ffast-math a compiler may drop the assignment of a NaN, but not that of its bytes.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION void make_nan(T& a) {
  if constexpr (assumes_finite) {
    memset(static_cast<void*>(&a), 0xff, sizeof(T));
  } else {
    a = not_a_number<T>();
  }
}

}  // namespace trellis::detail::in_kernel
