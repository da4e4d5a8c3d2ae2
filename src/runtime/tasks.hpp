#pragma once

// Hands out work of unequal cost to the host's threads.

#include <algorithm>
#include <atomic>

#include <trellis/tridiagonal/detail/instance.hpp>

namespace trellis::detail {

/// How many threads can each have `share` of the scratch.
inline int workers_for(const Instance& on, std::int64_t scratch, std::int64_t share) {
  return share == 0 ? on.units() : static_cast<int>(std::min<std::int64_t>(on.units(), scratch / share));
}

/// Calls body(task, worker) for tasks 0 .. count - 1, starting them in order as workers become free.
template <class Body>
void for_each_task(const Instance& on, const char* label, int workers, std::int64_t count, const Body& body) {
  // The heaviest tasks come first, so runs start at one task. They grow to spare the counter that all threads share,
  // but stay a small part both of what has been handed out and of what remains.
  constexpr std::int64_t runs_per_worker = 8;
  if (count == 0) return;
  std::atomic<std::int64_t> next = 0;
  const auto work = [&](int worker) {
    for (std::int64_t run = 1;;) {
      const std::int64_t first = next.fetch_add(run, std::memory_order_relaxed);
      if (first >= count) return;
      const std::int64_t end = std::min(first + run, count);
      for (std::int64_t task = first; task < end; ++task) body(task, worker);
      run = 1 + std::min(end, count - end) / (runs_per_worker * workers);
    }
  };
  on.run(label, static_cast<int>(std::min<std::int64_t>(workers, count)), std::ref(work));
}

}  // namespace trellis::detail
