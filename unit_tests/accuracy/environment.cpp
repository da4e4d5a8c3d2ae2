#include "accuracy/environment.hpp"

#include <Kokkos_Core.hpp>
#include <cfenv>
#include <vector>

#ifdef __SSE__
#include <xmmintrin.h>
#endif

#include "support/runtime_flags.hpp"

namespace trellis::test {
namespace {

using Host = Kokkos::DefaultHostExecutionSpace;

/// The rounding mode, the flags, the traps and the vector unit's modes.
using State = std::array<int, 4>;

State state() {
  State now{std::fegetround(), std::fetestexcept(FE_ALL_EXCEPT & ~runtime_flags)};
#ifdef __GLIBC__
  now[2] = fegetexcept();
#endif
#ifdef __SSE__
  now[3] = static_cast<int>(_mm_getcsr() & ~_MM_EXCEPT_MASK);
#endif
  return now;
}

void enter(Environment environment) {
  std::feclearexcept(FE_ALL_EXCEPT);
  if (environment == Environment::round_upward) {
    std::fesetround(FE_UPWARD);
    std::feraiseexcept(FE_DIVBYZERO);  // A flag that was set must stay so.
  }
#ifdef __GLIBC__
  if (environment == Environment::traps) feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
#endif
#ifdef __SSE__
  constexpr unsigned subnormal_inputs_are_zero = 0x40;
  if (environment == Environment::flush_to_zero)
    _mm_setcsr(_mm_getcsr() | _MM_FLUSH_ZERO_ON | subnormal_inputs_are_zero);
#endif
}

/// A static schedule gives each thread one index, and the same one each time.
void on_every_thread(const std::function<void(int)>& body) {
  Kokkos::parallel_for("on_every_thread", Kokkos::RangePolicy<Host>(0, Host().concurrency()), body);
  Host().fence();
}

}  // namespace

testing::AssertionResult leaves_as_it_was(Environment environment, const std::function<void()>& call) {
  std::vector<State> before(Host().concurrency());
  std::vector<State> after = before;
  on_every_thread([&](int thread) {
    enter(environment);
    before[thread] = state();
  });
  call();
  on_every_thread([&](int thread) {
    after[thread] = state();
    std::fesetenv(FE_DFL_ENV);
  });
  if (before == after) return testing::AssertionSuccess();
  return testing::AssertionFailure() << testing::PrintToString(before) << " became " << testing::PrintToString(after);
}

}  // namespace trellis::test
