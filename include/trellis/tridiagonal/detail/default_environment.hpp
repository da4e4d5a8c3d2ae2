#pragma once

#include <cfenv>

namespace trellis::detail {

/// While it lives, this host thread rounds to nearest, keeps subnormal numbers and traps nothing. It leaves the
/// thread's modes and exception flags as it found them.
class DefaultEnvironment {
 public:
  DefaultEnvironment() {
    std::fegetenv(&callers_);
    std::fesetenv(FE_DFL_ENV);
  }

  DefaultEnvironment(const DefaultEnvironment&) = delete;
  DefaultEnvironment& operator=(const DefaultEnvironment&) = delete;

  ~DefaultEnvironment() { std::fesetenv(&callers_); }

 private:
  std::fenv_t callers_{};
};

}  // namespace trellis::detail
