#pragma once

// Offsets that are built in parallel where the kernels run. The host reads back only their totals.

#include <cstdint>

#include "runtime/memory.hpp"
#include "runtime/summarize.hpp"

namespace trellis::detail {

struct LengthSummary {
  std::int64_t total = 0;
  std::int64_t least = INT64_MAX;
  std::int64_t most = 0;

  TRELLIS_INLINE void add(std::int64_t length) { join({length, length, length}); }
  TRELLIS_INLINE void join(const LengthSummary& other) {
    total += other.total;
    least = other.least < least ? other.least : least;
    most = other.most > most ? other.most : most;
  }

  bool differ() const { return least < most; }
  /// Offsets for these lengths, which need the table only if they differ.
  Offsets offsets(const std::int64_t* table) const { return differ() ? Offsets{table} : Offsets{nullptr, most}; }
};

struct Tabulated {
  Offsets offsets;
  LengthSummary lengths;
};

template <class Length>
struct SumLengths {
  Length length;
  std::int64_t count;
  std::int64_t* table;
  LengthSummary* all;

  TRELLIS_INLINE void operator()(std::int64_t item, LengthSummary& before, bool is_final) const {
    if (is_final) table[item] = before.total;
    if (item < count) {
      before.add(length(item));
    } else if (is_final) {
      *all = before;
    }
  }
};

/// The offsets of length(0) .. length(count - 1), in `allocation`, which grows if it must. Fences the instance.
template <class Length>
Tabulated tabulate(const Instance& on, const char* label, Allocation& allocation, std::int64_t count,
                   const Length& length) {
  SumLengths<Length> sum{length, count, nullptr, nullptr};
  carve(on, label, allocation, [&](Carver& carver) {
    sum.table = carver.take<std::int64_t>(count + 1).data();
    sum.all = carver.take<LengthSummary>(1).data();
  });
  accumulate_items<LengthSummary>(on, label, count + 1, sum);
  const LengthSummary all = read_back(on, sum.all, 1).front();
  return {all.offsets(sum.table), all};
}

}  // namespace trellis::detail
