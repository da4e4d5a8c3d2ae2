#pragma once

// Handing out work to threads, and recording what they found.

#include <algorithm>
#include <atomic>
#include <functional>

#include "backends/cpu/processor.hpp"
#include "runtime/threads.hpp"
#include "storage/factors.hpp"

namespace trellis::detail::cpu {

/// How many threads can each have `share` values of the scratch.
inline int workers_for(const Threads& threads, Index scratch, Index share) {
  return share == 0 ? threads.count() : static_cast<int>(std::min<Index>(threads.count(), scratch / share));
}

/// Calls body(task, worker) for tasks 0 .. count - 1, starting them in order as workers become free.
template <class Body>
void for_each_task(const Threads& threads, const char* label, int workers, Index count, const Body& body) {
  // The heaviest tasks come first, so runs start at one task. They grow to spare the counter that all threads share,
  // but stay a small part both of what has been handed out and of what remains.
  constexpr Index runs_per_worker = 8;
  if (count == 0) return;
  std::atomic<Index> next = 0;
  const auto work = [&](int worker) {
    for (Index run = 1;;) {
      const Index first = next.fetch_add(run, std::memory_order_relaxed);
      if (first >= count) return;
      const Index end = std::min(first + run, count);
      for (Index task = first; task < end; ++task) body(task, worker);
      run = 1 + std::min(end, count - end) / (runs_per_worker * workers);
    }
  };
  threads.run(label, static_cast<int>(std::min<Index>(workers, count)), std::ref(work));
}

/// Records a fast family's verdict on system s.
template <class T>
void record_verdict(const Factors<T>& factors, Index s, bool rejected) {
  factors.outcomes[s] = {.pivoted = rejected};
  if (!rejected) return;
  const std::atomic_ref any_rejected(*factors.any_rejected);
  if (any_rejected.load(std::memory_order_relaxed) == 0) any_rejected.store(1, std::memory_order_relaxed);
}

}  // namespace trellis::detail::cpu
