#pragma once

// Launches a kernel as a Kokkos team policy whose vector lanes are the lanes of a warp.

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <string>

#include "backends/gpu/crew.hpp"

namespace trellis::detail::gpu {

template <class Kernel, class Member, class Value>
struct TeamEntry {
  Kernel kernel;
  std::size_t scratch_bytes;

  __device__ void operator()(const Member& member) const {
    __shared__ typename Kernel::Shared shared;
    const Thread thread{member.league_rank(), member.team_rank(), static_cast<int>(threadIdx.x)};
    if constexpr (std::is_void_v<Value>) {
      kernel(thread, shared);
    } else {
      kernel(thread, shared, static_cast<Value*>(member.team_scratch(1).get_shmem(scratch_bytes)));
    }
  }
};

template <class Exec>
struct Launcher {
  template <class Kernel>
  static void run(const Exec& exec, const char* label, std::int64_t teams, const Kernel& kernel) {
    launch<void>(exec, label, teams, kernel, 0);
  }

  /// The kernel's third argument is then `values` of global memory for its team.
  template <class Value, class Kernel>
  static void run_with_scratch(const Exec& exec, const char* label, std::int64_t teams, const Kernel& kernel,
                               std::int64_t values) {
    constexpr std::size_t cache_line = 128;
    const std::size_t lines = (static_cast<std::size_t>(values) * sizeof(Value) + cache_line - 1) / cache_line;
    launch<Value>(exec, label, teams, kernel, lines * cache_line);
  }

  template <class Value, class Kernel>
  static void launch(const Exec& exec, const char* label, std::int64_t teams, const Kernel& kernel,
                     std::size_t scratch_bytes) {
#ifdef KOKKOS_ENABLE_HIP
    // There the second bound counts warps per SIMD unit; the compiler's own choice avoids spills.
    using Bounds = Kokkos::LaunchBounds<Kernel::warps * warp_width, 1>;
#else
    using Bounds = Kokkos::LaunchBounds<Kernel::warps * warp_width, Kernel::resident_teams>;
#endif
    using Policy = Kokkos::TeamPolicy<Exec, Bounds>;
    if (teams == 0) return;
    if (teams > std::numeric_limits<int>::max() || Policy::vector_length_max() != warp_width) {
      throw std::runtime_error(std::string(label) + ": cannot launch " + std::to_string(teams) +
                               " teams with warps of " + std::to_string(warp_width) + " lanes on this device");
    }
    Policy policy(exec, static_cast<int>(teams), Kernel::warps, warp_width);
    policy.set_scratch_size(1, Kokkos::PerTeam(scratch_bytes));
    // A light-weight launch passes the kernel as an argument; a launch through constant memory would wait on the host.
    Kokkos::parallel_for(label,
                         Kokkos::Experimental::require(policy, Kokkos::Experimental::WorkItemProperty::HintLightWeight),
                         TeamEntry<Kernel, typename Policy::member_type, Value>{kernel, scratch_bytes});
  }

  static int multiprocessors(const Exec& exec) {
    constexpr int threads_per_multiprocessor = 2048;
    return pieces(exec.concurrency(), threads_per_multiprocessor);
  }
};

}  // namespace trellis::detail::gpu
