#pragma once

// Systems whose factors grow or whose pivots cancel, and a floating-point environment that is not the default one.

#include <algorithm>
#include <cfenv>

#include "support/batch.hpp"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace trellis::test {

/// The identity, but for `n` rows from `first` on with -1 below the diagonal, and 1 above it in their last `tall`
/// columns, as far as the blocks hold those. Partial pivoting doubles those columns at each step.
inline System growing(const Sizes& sizes, int first, int n, int tall = 1) {
  System A(sizes);
  A.for_each([&](int r, int c, Number& a) {
    const bool inside = std::min(r, c) >= first && std::max(r, c) < first + n;
    a = r == c ? 1 : !inside ? 0 : c < r ? -1 : c >= first + n - tall ? 1 : 0;
  });
  return A;
}

/// Diffusion with no flux out of either end, nor between unknown `gap` and the one before. The unknowns from `gap` on
/// are absorbed, so with a gap inside the system the pivot that cancels is the one before it.
inline System neumann(Scalar scalar, const Sizes& sizes, int gap = -1) {
  System A(sizes);
  for (int k = 1; k < A.unknowns(); ++k) {
    const double flux = k == gap ? 0 : 0.1 + 0.03 * (k % 3);
    A(k - 1, k - 1) += flux;
    A(k, k) += flux + (k == gap ? 1 : 0);
    A(k - 1, k) = A(k, k - 1) = -flux;
  }
  for (Number& a : A.values()) a = scalar.round(a);
  return A;
}

/// While it lives this thread rounds upward, traps where it can, and flushes subnormal numbers to zero.
class HostileEnvironment {
 public:
  HostileEnvironment() {
    std::fegetenv(&saved_);
    std::feclearexcept(FE_ALL_EXCEPT);
    std::fesetround(FE_UPWARD);
#if defined(__x86_64__) && defined(__GLIBC__)
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
    _mm_setcsr(_mm_getcsr() | flushes);
#endif
  }
  HostileEnvironment(const HostileEnvironment&) = delete;
  HostileEnvironment& operator=(const HostileEnvironment&) = delete;
  ~HostileEnvironment() { std::fesetenv(&saved_); }

  /// Its modes are still set, and no flag is but the excused.
  bool is_intact(int excused = 0) const {
    bool intact = std::fegetround() == FE_UPWARD && std::fetestexcept(FE_ALL_EXCEPT & ~excused) == 0;
#if defined(__x86_64__) && defined(__GLIBC__)
    intact = intact && (_mm_getcsr() & (flushes | _MM_MASK_OVERFLOW)) == flushes;
#endif
    return intact;
  }

 private:
  static constexpr unsigned flushes = 0x8040;

  std::fenv_t saved_{};
};

}  // namespace trellis::test
