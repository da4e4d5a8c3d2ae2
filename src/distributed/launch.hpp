#pragma once

// Two ways to run a kernel that works system by system.

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <limits>
#include <trellis/tridiagonal/detail/in_kernel/crew.hpp>

#include "distributed/communicator.hpp"
#include "runtime/for_each.hpp"

namespace trellis::detail::ranks {

/// An execution space instance, as far as it does not depend on the scalar.
struct Instance {
  const Memory& memory;
  Queue queue;
  Residence residence;

  Source source() const { return {&memory, residence}; }
};

/// One of the `count` threads that share a system, and never wait for each other.
struct Lane {
  int index;
  int count;

  /// Calls body(r, c) for this thread's share of a rows x columns array. Row r has the same thread in any array.
  template <class Body>
  TRELLIS_INLINE void for_each(int rows, std::int64_t columns, const Body& body) const {
    for (std::int64_t c = 0; c < columns; ++c) {
      for (int r = index; r < rows; r += count) body(r, c);
    }
  }
};

template <class Kernel>
struct SharedAmongThreads {
  Kernel kernel;
  int lanes;

  TRELLIS_INLINE void operator()(std::int64_t item) const {
    kernel(item / lanes, Lane{static_cast<int>(item % lanes), lanes});
  }
};

/// Calls kernel(system, lane). For the few blocks at the ends of a range.
template <class Kernel>
void for_each_lane(const Queue& queue, const char* label, std::int64_t systems, const Kernel& kernel) {
  constexpr int gpu_lanes = 16;  // Their accesses to a column of doubles fill a cache line.
  const int lanes = queue.gpu != nullptr ? gpu_lanes : 1;
  for_each(queue, label, systems * lanes, SharedAmongThreads<Kernel>{kernel, lanes});
}

template <class Kernel, class Member>
struct ByTeams {
  Kernel kernel;
  std::int64_t first;
  std::int64_t end;

  KOKKOS_FUNCTION void operator()(const Member& member) const {
    for (std::int64_t k = first + member.league_rank(); k < end; k += member.league_size()) {
      kernel(in_kernel::TeamCrew<Member>{member}, k);
    }
  }
};

/// Calls kernel(crew, k) for k in [first, end): with a team each on a GPU, and a thread each on the host.
template <class Kernel>
void for_each_crew(const Queue& queue, const char* label, std::int64_t first, std::int64_t end,
                   [[maybe_unused]] int largest_block, const Kernel& kernel) {
  if (first == end) return;
#if defined(__CUDACC__) || defined(__HIPCC__)
  if (queue.gpu != nullptr) {
    constexpr int largest_team = 256;
    using Policy = Kokkos::TeamPolicy<Kokkos::DefaultExecutionSpace, Kokkos::LaunchBounds<largest_team, 1>>;
    const ByTeams<Kernel, typename Policy::member_type> teams{kernel, first, end};
    const auto league = static_cast<int>(std::min<std::int64_t>(end - first, std::numeric_limits<int>::max()));
    const int team = largest_block <= 16 ? largest_team / 4 : largest_team;
    Kokkos::parallel_for(label, Policy(queue.gpu->exec, league, team), teams);
    return;
  }
#endif
  // Systems differ in cost, so threads take short runs of them as they become free.
  constexpr std::int64_t runs_per_worker = 8;
  const auto workers = static_cast<int>(std::min<std::int64_t>(queue.threads->count(), end - first));
  const std::int64_t run = 1 + (end - first) / (runs_per_worker * workers);
  std::atomic<std::int64_t> next = first;
  const auto work = [&](int /*worker*/) {
    for (std::int64_t start = next.fetch_add(run); start < end; start = next.fetch_add(run)) {
      for (std::int64_t k = start; k < std::min(start + run, end); ++k) kernel(in_kernel::ThreadCrew<false>{}, k);
    }
  };
  queue.threads->run(label, workers, std::ref(work));
}

}  // namespace trellis::detail::ranks
