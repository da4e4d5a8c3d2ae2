#pragma once

// Launches a kernel as a Kokkos team policy whose vector lanes are the lanes of a warp.

#include <cstdint>
#include <limits>
#include <stdexcept>
#include <string>

#include "backends/gpu/crew.hpp"
#include "runtime/kokkos.hpp"

namespace trellis::detail::gpu {

struct NoScratch {};

template <class Kernel, class Member, class Value>
struct TeamEntry {
  Kernel kernel;
  std::size_t scratch_bytes;

  __device__ void operator()(const Member& member) const {
    __shared__ typename Kernel::Shared shared;
    const Thread thread{member.league_rank(), member.team_rank(), static_cast<int>(threadIdx.x)};
    if constexpr (std::is_same_v<Value, NoScratch>) {
      kernel(thread, shared);
    } else {
      kernel(thread, shared, static_cast<Value*>(member.team_scratch(1).get_shmem(scratch_bytes)));
    }
  }
};

template <class T>
bool fits_device() {
  return Kokkos::TeamPolicy<DeviceSpace>::vector_length_max() == warp_width;
}

template <class Value, class Kernel>
void launch_with_scratch(const Instance& on, const char* label, std::int64_t teams, const Kernel& kernel,
                         std::int64_t values) {
#ifdef KOKKOS_ENABLE_HIP
  // There the compiler's own choice of registers avoids spills.
  using Bounds = Kokkos::LaunchBounds<Kernel::warps * warp_width, 1>;
#else
  using Bounds = Kokkos::LaunchBounds<Kernel::warps * warp_width, Kernel::resident_teams>;
#endif
  using Policy = Kokkos::TeamPolicy<DeviceSpace, Bounds>;
  if (teams == 0) return;
  if (teams > std::numeric_limits<int>::max()) {
    throw std::runtime_error(std::string(label) + ": cannot launch " + std::to_string(teams) + " teams");
  }
  constexpr std::size_t cache_line = 128;
  const std::size_t bytes =
      (static_cast<std::size_t>(values) * sizeof(Value) + cache_line - 1) / cache_line * cache_line;
  Policy policy(device_of(on), static_cast<int>(teams), Kernel::warps, warp_width);
  policy.set_scratch_size(1, Kokkos::PerTeam(bytes));
  launch_lightly(label, policy, TeamEntry<Kernel, typename Policy::member_type, Value>{kernel, bytes});
}

template <class Kernel>
void launch(const Instance& on, const char* label, std::int64_t teams, const Kernel& kernel) {
  launch_with_scratch<NoScratch>(on, label, teams, kernel, 0);
}

}  // namespace trellis::detail::gpu
