#pragma once

// Reductions and scans on an Instance. Values start as Value{} and have join(other).

#include <algorithm>
#include <array>

#include <trellis/ragged/detail/summarize.hpp>

#include "runtime/for_each.hpp"

namespace trellis::detail {

/// How the host's threads divide some light items: into runs of `length`.
struct ItemRuns {
  static constexpr int most = 64;

  std::int64_t items;
  int count;
  std::int64_t length;

  /// An item is as much work as `weight` entries of a table.
  ItemRuns(const Instance& on, std::int64_t its_items, std::int64_t weight = 1)
      : items(its_items),
        count(static_cast<int>(
            std::clamp<std::int64_t>(items * weight / fewest_shared_entries, 1, std::min(on.units(), int{most})))),
        length((items + count - 1) / count) {}

  template <class Visit>
  void for_each(const Instance& on, const char* label, const Visit& visit) const {
    const auto work = [&](int run) {
      for (std::int64_t item = run * length; item < std::min(items, (run + 1) * length); ++item)
        visit(item, static_cast<std::size_t>(run));
    };
    on.run(label, count, std::ref(work));
  }
};

/// A cache line for each thread.
template <class Value>
struct alignas(64) Apart {
  Value value{};
};

/// Calls body(item, value) for each item, and returns the values joined. Fences the instance.
template <class Value, class Body>
Value summarize_items(const Instance& on, const char* label, std::int64_t count, const Body& body,
                      std::int64_t weight = 1) {
#ifdef TRELLIS_HAS_DEVICE
  if (on.is_device()) return summarize<Value>(label, device_of(on), count, body);
#endif
  std::array<Apart<Value>, ItemRuns::most> parts;
  const ItemRuns runs(on, count, weight);
  runs.for_each(on, label, [&](std::int64_t item, std::size_t run) { body(item, parts[run].value); });
  for (int run = 1; run < runs.count; ++run) parts[0].value.join(parts.begin()[run].value);
  return parts[0].value;
}

/// Calls body(item, value, is_final) as Kokkos::parallel_scan does.
template <class Value, class Body>
void accumulate_items(const Instance& on, const char* label, std::int64_t count, const Body& body,
                      std::int64_t weight = 1) {
#ifdef TRELLIS_HAS_DEVICE
  if (on.is_device()) return accumulate<Value>(label, device_of(on), count, body);
#endif
  std::array<Apart<Value>, ItemRuns::most + 1> before;
  const ItemRuns runs(on, count, weight);
  if (runs.count > 1)
    runs.for_each(on, label, [&](std::int64_t item, std::size_t run) { body(item, before[run + 1].value, false); });
  for (int run = 2; run < runs.count; ++run) before.begin()[run].value.join(before.begin()[run - 1].value);
  runs.for_each(on, label, [&](std::int64_t item, std::size_t run) { body(item, before[run].value, true); });
}

}  // namespace trellis::detail
