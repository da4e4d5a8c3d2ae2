#pragma once

// How a kernel sees its threads. A kernel is a struct with `warps` (per team), `resident_teams` (per multiprocessor,
// which caps its registers), a type `Shared`, and operator()(Thread, Shared&).

#include <cstdint>

#include <trellis/tridiagonal/detail/instance.hpp>

#include "backends/gpu/warp.hpp"
#include "numerics/stability.hpp"
#include "storage/factors.hpp"

namespace trellis::detail::gpu {

struct Thread {
  std::int64_t team;
  int warp;
  int lane;
};

/// The same thread. The compiler then knows that its warp's number is one for all lanes, and branches on it cheaply.
TRELLIS_DEVICE Thread with_uniform_warp(const Thread& thread) {
  return {thread.team, shuffle(thread.warp, 0), thread.lane};
}

// launch.hpp defines these for a GPU, and the tests for their emulated one.

template <class Kernel>
void launch(const Instance& on, const char* label, std::int64_t teams, const Kernel& kernel);

/// The kernel's third argument is then `values` of global memory for its team.
template <class Value, class Kernel>
void launch_with_scratch(const Instance& on, const char* label, std::int64_t teams, const Kernel& kernel,
                         std::int64_t values);

/// Launches enough teams to give `items` a warp each.
template <class Kernel>
void launch_warps(const Instance& on, const char* label, std::int64_t items, const Kernel& kernel) {
  launch(on, label, (items + Kernel::warps - 1) / Kernel::warps, kernel);
}

/// Why the device cannot run these kernels, or null if it can.
template <class T>
const char* unfit_device(const Instance& on);

/// The warps that share one system: a single warp, a team, or, for steps that never `sync`, several teams.
struct Crew {
  int warp;
  int warps;
  int lane;

  TRELLIS_DEVICE int thread() const { return warp * warp_width + lane; }
  TRELLIS_DEVICE int threads() const { return warps * warp_width; }
  TRELLIS_DEVICE void sync() const {
    if (warps == 1) {
      sync_warp();
    } else {
      sync_team();
    }
  }
};

/// Shares the positions [first, end) of a schedule among teams: those before `first_small` get a team each, and the
/// rest a warp each. Both kinds run in one launch, so that a few heavy systems overlap with many light ones.
struct Assignment {
  std::int64_t first;
  std::int64_t first_small;
  std::int64_t end;

  TRELLIS_INLINE std::int64_t teams(int warps) const {
    return first_small - first + (end - first_small + warps - 1) / warps;
  }

  /// It is `end` or more for a warp with nothing to do.
  TRELLIS_DEVICE std::int64_t position(std::int64_t team, int warp, int warps) const {
    return first + team < first_small ? first + team : first_small + (first + team - first_small) * warps + warp;
  }

  TRELLIS_DEVICE Crew crew(std::int64_t position, const Thread& thread, int warps) const {
    return position < first_small ? Crew{thread.warp, warps, thread.lane} : Crew{0, 1, thread.lane};
  }
};

/// The union of several threads' verdicts, where `any(vote)` tells whether one of them voted true. Findings past
/// `Last` are left out.
template <unsigned Last = Verdict::tall_column, class Any>
TRELLIS_DEVICE Verdict merge_verdicts(Verdict own, const Any& any) {
  Verdict all;
  for (unsigned bit = 1; bit <= Last; bit *= 2) {
    if (any((own.findings & bit) != 0)) all.findings |= bit;
  }
  return all;
}

template <int Value>
struct Constant {};

/// Calls body(Constant<k>) for k below both `count` and `Most`. Clang does not unroll a loop that ends early.
template <int Most, int K = 0, class Body>
TRELLIS_DEVICE void for_first(int count, const Body& body) {
  if constexpr (K < Most) {
    if (K >= count) return;
    body(Constant<K>{});
    for_first<Most, K + 1>(count, body);
  }
}

template <class R>
TRELLIS_DEVICE R greater(R a, R b) {
  return a > b ? a : b;
}

TRELLIS_INLINE constexpr int smaller(int a, int b) { return a < b ? a : b; }
TRELLIS_INLINE constexpr int larger(int a, int b) { return a > b ? a : b; }
TRELLIS_INLINE constexpr int pieces(int count, int piece) { return (count + piece - 1) / piece; }

}  // namespace trellis::detail::gpu
