#pragma once

// Runs a kernel that works system by system with a crew for each: a Kokkos team on a device, and a thread on the host.

#include <algorithm>
#include <span>

#include <trellis/tridiagonal/detail/in_kernel/crew.hpp>

#include "runtime/kokkos.hpp"
#include "runtime/tasks.hpp"
#include "runtime/with_avx2.hpp"

namespace trellis::detail {

/// What the crews of one launch need.
struct Crews {
  std::int64_t count = 0;
  int largest_block = 0;
  std::int64_t scratch_bytes = 0;  ///< For each; a multiple of 64.
  std::int64_t first = 0;          ///< The number of the first item.
  int threads = 0;                 ///< The most that a team can keep busy, unless the largest block tells that.

  /// Every device grants a team this much of its fast scratch, with room for a few teams beside it.
  static constexpr std::int64_t most_team_scratch = 24 << 10;

#ifdef TRELLIS_HAS_DEVICE
  bool has_team_scratch(const Instance& on) const { return on.is_device() && scratch_bytes <= most_team_scratch; }
#else
  static bool has_team_scratch(const Instance& /*on*/) { return false; }
#endif

  /// The bytes that the caller must lend, for scratch that is not the teams' own.
  std::int64_t memory(const Instance& on) const {
    const std::int64_t at_once = std::int64_t{on.units()} * (on.is_device() ? 4 : 1);
    return has_team_scratch(on) ? 0 : std::min(count, at_once) * scratch_bytes;
  }
};

template <class Kernel, class Member>
struct ByTeams {
  Kernel kernel;
  Crews crews;
  std::byte* memory;  ///< Null if the scratch is the team's own.

  KOKKOS_FUNCTION void operator()(const Member& member) const {
    const auto bytes = static_cast<std::size_t>(crews.scratch_bytes);
    void* const scratch = memory != nullptr ? memory + member.league_rank() * crews.scratch_bytes
                                            : member.team_scratch(0).get_shmem_aligned(bytes, 16);
    for (std::int64_t item = member.league_rank(); item < crews.count; item += member.league_size()) {
      kernel(in_kernel::TeamCrew<Member>{member}, crews.first + item, static_cast<std::byte*>(scratch));
      member.team_barrier();
    }
  }
};

/// A type of the library's own, so that the linker never takes a step from a user's file, which may have fast-math.
struct HostThread : in_kernel::ThreadCrew<false> {};

/// Calls kernel(crew, item, scratch) with this thread of the host as the crew.
template <class Kernel>
void run_alone(const Kernel& kernel, std::int64_t item, std::byte* scratch) {
  const WithAvx2 fastest(kernel);
  fastest(HostThread{}, item, scratch);
}

/// Calls kernel(crew, item, scratch) for each item, starting them in order. `memory` has crews.memory(on) bytes, or
/// that of another instance of the same memory space.
template <class Kernel>
void for_each_crew(const Instance& on, const char* label, const Crews& crews, const Kernel& kernel,
                   std::span<std::byte> memory = {}) {
  if (crews.count == 0) return;
#ifdef TRELLIS_HAS_DEVICE
  if (on.is_device()) {
#ifdef KOKKOS_ENABLE_HIP
    constexpr int largest_team = 256;  // There a function that is not inlined may take all registers.
#else
    constexpr int largest_team = 512;  // The bound leaves a thread 128 registers.
#endif
    using Policy = Kokkos::TeamPolicy<DeviceSpace, Kokkos::LaunchBounds<largest_team, 1>>;
    const bool own = crews.has_team_scratch(on);
    const ByTeams<Kernel, typename Policy::member_type> teams{kernel, crews, own ? nullptr : memory.data()};
    const auto league =
        static_cast<int>(std::min(crews.count, own ? most_teams : std::ssize(memory) / crews.scratch_bytes));
    const auto with = [&](int threads) {
      const auto bytes = static_cast<std::size_t>(own ? crews.scratch_bytes + 16 : 0);
      return Policy(device_of(on), league, threads).set_scratch_size(0, Kokkos::PerTeam(bytes));
    };
    const int by_block = crews.largest_block <= 32 ? 32 : crews.largest_block <= 128 ? 64 : largest_team;
    const int wanted = crews.threads > 0 ? std::min(crews.threads, largest_team) : by_block;
    return launch_lightly(label, with(std::min(wanted, with(1).team_size_max(teams, Kokkos::ParallelForTag()))), teams);
  }
#endif
  const auto work = [&](std::int64_t item, int worker) {
    run_alone(kernel, crews.first + item, memory.data() + worker * crews.scratch_bytes);
  };
  for_each_task(on, label, workers_for(on, std::ssize(memory), crews.scratch_bytes), crews.count, work);
}

}  // namespace trellis::detail
