#pragma once

// A GPU made of fibers, so that the device kernels run where there is none, at either warp width. It checks their
// logic and their synchronization, not the compiler or the hardware.

#include <cstring>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "backends/gpu/crew.hpp"
#include "device_memory.hpp"

namespace trellis::test {

/// Runs body(warp, lane) for each thread of one team. A thread runs until it must wait, and the order of the threads is
/// reversed from one team to the next, so a missing synchronization gives a wrong result. Throws on deadlock.
void run_team(int warps, const std::function<void(int, int)>& body);

/// How many launches have had each label.
inline std::map<std::string, int> launches;

template <class Kernel, class... Scratch>
void run_teams(const char* label, std::int64_t teams, const Kernel& kernel, Scratch*... scratch) {
  ++launches[label];
  const DeviceAccess access;
  for (std::int64_t team = teams - 1; team >= 0; --team) {
    typename Kernel::Shared shared;
    std::memset(static_cast<void*>(&shared), 0xff, sizeof(shared));  // NaN, as every scalar
    run_team(Kernel::warps,
             [&](int warp, int lane) { kernel(detail::gpu::Thread{team, warp, lane}, shared, scratch...); });
  }
}

}  // namespace trellis::test

namespace trellis::detail::gpu {

template <class Kernel>
void launch(const Instance& /*on*/, const char* label, std::int64_t teams, const Kernel& kernel) {
  test::run_teams(label, teams, kernel);
}

template <class Value, class Kernel>
void launch_with_scratch(const Instance& /*on*/, const char* label, std::int64_t teams, const Kernel& kernel,
                         std::int64_t values) {
  std::vector<Value> scratch(values, not_a_number<Value>());
  test::run_teams(label, teams, kernel, scratch.data());
}

template <class T>
const char* unfit_device(const Instance& /*on*/) {
  return nullptr;
}

}  // namespace trellis::detail::gpu
