#pragma once

// Runs a plain functor once for each item, on the host's threads or on a device. Without a device it needs no Kokkos.

#include <algorithm>

#include <trellis/tridiagonal/detail/access.hpp>
#include <trellis/tridiagonal/detail/instance.hpp>

#include "runtime/flag.hpp"
#include "runtime/with_avx2.hpp"

#ifdef TRELLIS_HAS_DEVICE
#include "runtime/kokkos.hpp"
#endif

namespace trellis::detail {

/// Gives a thread several items, `threads` apart: starting one takes longer than the lightest items do.
template <class Kernel>
struct StridedItems {
  Kernel kernel;
  std::int64_t count;
  std::int64_t threads;

  TRELLIS_INLINE void operator()(std::int64_t thread) const {
    for (std::int64_t item = thread; item < count; item += threads) kernel(item);
  }
};

/// Calls kernel(item) for items 0 .. count - 1, in no order, as one kernel on the instance. The call operator is
/// TRELLIS_INLINE. Each host thread takes one run of consecutive items, so they should cost about the same.
template <class Kernel>
void for_each(const Instance& on, const char* label, std::int64_t count, const Kernel& kernel) {
  if (count == 0) return;
#ifdef TRELLIS_HAS_DEVICE
  if (on.is_device()) {
    constexpr std::int64_t most_threads = 1 << 21;  // several times what any GPU runs at once
    const std::int64_t threads = std::min(count, most_threads);
    using Policy = Kokkos::RangePolicy<DeviceSpace, Kokkos::IndexType<std::int64_t>>;
    return launch_lightly(label, Policy(device_of(on), 0, threads), StridedItems<Kernel>{kernel, count, threads});
  }
#endif
  const auto workers = static_cast<int>(std::min<std::int64_t>(on.units(), count));
  const auto work = [&](int worker) {
    const Kernel own = kernel;  // which the compiler then knows that no store changes
    const std::int64_t run = (count + workers - 1) / workers;
    const std::int64_t end = std::min(count, (worker + 1) * run);
    for (std::int64_t item = worker * run; item < end; ++item) own(item);
  };
  const WithAvx2 fastest(work);
  on.run(label, workers, std::ref(fastest));
}

template <class Value>
struct Fill {
  Value* values;
  Value value;

  TRELLIS_INLINE void operator()(std::int64_t item) const { values[item] = value; }
};

/// Returns `values`.
template <class Value>
Value* fill(const Instance& on, const char* label, Value* values, std::int64_t count, const Value& value) {
  for_each(on, label, count, Fill<Value>{values, value});
  return values;
}

/// Clears a flag for the next kernel, and returns it.
inline int* lowered(const Instance& on, int* flag) { return fill(on, "trellis::solver::clear_flag", flag, 1, 0); }

}  // namespace trellis::detail
