#pragma once

#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <functional>

namespace trellis::test {

/// Traps need the GNU C library, and flushing needs x86. Elsewhere they leave the default environment.
enum class Environment : std::uint8_t { traps, flush_to_zero, round_upward };

inline constexpr std::array all_environments{Environment::traps, Environment::flush_to_zero, Environment::round_upward};

/// Runs `call` with every host thread in that environment, and checks that their modes and flags are unchanged.
testing::AssertionResult leaves_as_it_was(Environment environment, const std::function<void()>& call);

}  // namespace trellis::test
