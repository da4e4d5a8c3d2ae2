#pragma once

// Shares out lines of single values: as long runs where they lie side by side, and otherwise as strips.

#include <algorithm>
#include <initializer_list>
#include <numeric>

#include "backends/cpu/simd.hpp"
#include "runtime/tasks.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {

/// A row waits for the one before it. This many vectors hide that, and leave lines of 100 in the L1 cache.
inline constexpr int strip_vectors = std::min(256 / vector_bytes, 8);

template <class T>
inline constexpr int strip_lanes = strip_vectors * width<T>;

/// The processor prefetches within a page, so a longer run of one row gains nothing.
inline constexpr int most_run_bytes = 4096;

/// The lanes of a run that keeps so many rows for the way back. Lines that come from the caches can have theirs in the
/// first, but those from memory need long runs more.
template <class T>
Index run_lanes(Index lines, Index rows) {
  constexpr Index cached_bytes = 512 << 10;
  const Index most_bytes = lines * rows * bytes_of<T> <= cached_bytes ? 32 << 10 : cached_bytes;
  return std::clamp<Index>(most_bytes / rows / vector_bytes, strip_vectors, most_run_bytes / vector_bytes) * width<T>;
}

/// For lines that are taken in this order: the length of the runs within which each array has them evenly spaced, or
/// zero. The arrays that have gaps are of one grid, as is an order that has.
inline Index even_run_of(const Spacing& order, Index count, std::initializer_list<Spacing> arrays) {
  Index run = order.gap != 0 ? order.run_length() : count;
  for (const Spacing& lines : arrays) {
    if (order.table != nullptr || lines.table != nullptr) return 0;
    if (order.gap == 0 && lines.gap != 0) run = std::gcd(run, lines.run_length());
  }
  return run;
}

/// The lines of a batch, in parts that a kernel takes at a time.
template <class T>
class Parts {
 public:
  /// Strips.
  explicit Parts(Index lines) : lines_(lines), run_(lines), each_(divide_up(lines, strip_lanes<T>)) {}

  /// Parts of runs, none less than a vector, for lines that keep so many rows.
  Parts(Index lines, Index run, Index rows, int threads) : lines_(lines), run_(run), are_runs_(true) {
    const Index shared = std::max<Index>(lines / threads, strip_lanes<T>);
    each_ = divide_up(divide_up(run, width<T>), std::min(run_lanes<T>(lines, rows), shared) / width<T>);
  }

  /// Calls body(first, count, worker) for each. A thread takes neighbouring runs, since the processor prefetches past
  /// the end of one into the next.
  template <class Body>
  void share_out(const Instance& on, const char* label, int workers, const Body& body) const {
    const Index parts = lines_ / run_ * each_;
    const Index tasks = are_runs_ ? std::min<Index>(workers, parts) : parts;
    const Index vectors = divide_up(run_, width<T>);
    const auto start = [&](Index part) { return std::min(part * vectors / each_ * width<T>, run_); };
    for_each_task(on, label, workers, tasks, [&](Index task, int worker) {
      for (Index k = task * parts / tasks; k < (task + 1) * parts / tasks; ++k)
        body(k / each_ * run_ + start(k % each_), start(k % each_ + 1) - start(k % each_), worker);
    });
  }

 private:
  Index lines_;
  Index run_;
  bool are_runs_ = false;
  Index each_;  ///< The parts of a run, which are whole vectors but for the last, and as equal as that allows.
};

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
