#pragma once

// Launches a kernel as a Kokkos team policy whose vector lanes are the lanes of a warp.

#include <cstdint>

#include "backends/gpu/crew.hpp"
#include "runtime/kokkos.hpp"

namespace trellis::detail::gpu {

struct NoScratch {};

template <class Kernel, class Member, class Value>
struct TeamEntry {
  Kernel kernel;
  std::int64_t first_team;
  std::size_t scratch_bytes;

  __device__ void operator()(const Member& member) const {
    __shared__ typename Kernel::Shared shared;
    const Thread thread{first_team + member.league_rank(), member.team_rank(), static_cast<int>(threadIdx.x)};
    if constexpr (std::is_same_v<Value, NoScratch>) {
      kernel(thread, shared);
    } else {
      kernel(thread, shared, static_cast<Value*>(member.team_scratch(1).get_shmem(scratch_bytes)));
    }
  }
};

template <class T>
const char* unfit_device(const Instance& on) {
#ifdef KOKKOS_ENABLE_HIP
  const auto& limits = device_of(on).hip_device_prop();
#else
  const auto& limits = device_of(on).cuda_device_prop();
#endif
  if (limits.warpSize != warp_width) return "the device's warps are not as wide as they were compiled for";
  const bool has_room = limits.sharedMemPerBlock >= 48 << 10 && limits.maxThreadsPerBlock >= 1024;
  return has_room ? nullptr : "the device does not grant a team 48 KiB of shared memory and 1024 threads";
}

template <class Value, class Kernel>
void launch_with_scratch(const Instance& on, const char* label, std::int64_t teams, const Kernel& kernel,
                         std::int64_t values) {
#ifdef KOKKOS_ENABLE_HIP
  // There the compiler's own choice of registers avoids spills.
  using Bounds = Kokkos::LaunchBounds<Kernel::warps * warp_width, 1>;
#else
  // Every card has registers for one team of this many threads, so the bound leaves a thread what `resident_teams`
  // teams would. Unlike a least number of teams, it asks for no shared memory or threads that a smaller card may lack.
  using Bounds = Kokkos::LaunchBounds<smaller(Kernel::resident_teams * Kernel::warps * warp_width, 1024), 1>;
#endif
  using Policy = Kokkos::TeamPolicy<DeviceSpace, Bounds>;
  constexpr std::size_t cache_line = 128;
  const std::size_t bytes =
      (static_cast<std::size_t>(values) * sizeof(Value) + cache_line - 1) / cache_line * cache_line;
  for (std::int64_t first = 0; first < teams; first += most_teams) {
    Policy policy(device_of(on), static_cast<int>(std::min(teams - first, most_teams)), Kernel::warps, warp_width);
    policy.set_scratch_size(1, Kokkos::PerTeam(bytes));
    launch_lightly(label, policy, TeamEntry<Kernel, typename Policy::member_type, Value>{kernel, first, bytes});
  }
}

template <class Kernel>
void launch(const Instance& on, const char* label, std::int64_t teams, const Kernel& kernel) {
  launch_with_scratch<NoScratch>(on, label, teams, kernel, 0);
}

}  // namespace trellis::detail::gpu
