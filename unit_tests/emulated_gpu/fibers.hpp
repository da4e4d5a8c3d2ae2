#pragma once

// A GPU made of fibers, so that the device kernels run where there is none, at either warp width. It checks their
// logic and their synchronization, not the compiler or the hardware.

#include <cstring>
#include <functional>
#include <vector>

#include "backends/gpu/crew.hpp"
#include "device_memory.hpp"

namespace trellis::test {

struct EmulatedGpu {
  EmulatedGpu() = default;
  /// In place of an execution space instance.
  template <class Exec>
  EmulatedGpu(const Exec& /*exec*/) {}  // NOLINT(google-explicit-constructor)
};

/// Runs body(warp, lane) for each thread of one team. A thread runs until it must wait, and the order of the threads is
/// reversed from one team to the next, so a missing synchronization gives a wrong result. Throws on deadlock.
void run_team(int warps, const std::function<void(int, int)>& body);

}  // namespace trellis::test

template <>
struct trellis::detail::gpu::Launcher<trellis::test::EmulatedGpu> {
  template <class Kernel, class... Scratch>
  static void run(const test::EmulatedGpu& /*gpu*/, const char* /*label*/, std::int64_t teams, const Kernel& kernel,
                  Scratch*... scratch) {
    const test::DeviceAccess access;
    for (std::int64_t team = teams - 1; team >= 0; --team) {
      typename Kernel::Shared shared;
      std::memset(static_cast<void*>(&shared), 0xff, sizeof(shared));  // NaN, as every scalar
      test::run_team(Kernel::warps, [&](int warp, int lane) { kernel(Thread{team, warp, lane}, shared, scratch...); });
    }
  }

  template <class Value, class Kernel>
  static void run_with_scratch(const test::EmulatedGpu& gpu, const char* label, std::int64_t teams,
                               const Kernel& kernel, std::int64_t values) {
    std::vector<Value> scratch(values, not_a_number<Value>());
    run(gpu, label, teams, kernel, scratch.data());
  }

  static int multiprocessors(const test::EmulatedGpu& /*gpu*/) { return 1; }
};
