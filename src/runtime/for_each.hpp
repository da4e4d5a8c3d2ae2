#pragma once

// Runs a plain functor once for each item, on the host's threads or on the GPU. In a host build this needs no Kokkos.

#include <algorithm>
#include <cstdint>
#include <functional>

#include "backends/backend.hpp"

#if defined(__CUDACC__) || defined(__HIPCC__)
#include <Kokkos_Core.hpp>
#endif

namespace trellis::detail {

#if defined(__CUDACC__) || defined(__HIPCC__)
struct GpuInstance {
  Kokkos::DefaultExecutionSpace exec;

  explicit operator Queue() const { return {.gpu = this}; }
};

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
#endif

/// Calls kernel(item) for items 0 .. count - 1, in no order, as one kernel on the instance. The call operator is
/// TRELLIS_INLINE. Each host thread takes one run of consecutive items, so they should cost about the same.
template <class Kernel>
void for_each(const Queue& queue, const char* label, std::int64_t count, const Kernel& kernel) {
  if (count == 0) return;
#if defined(__CUDACC__) || defined(__HIPCC__)
  if (queue.gpu != nullptr) {
    constexpr std::int64_t most_threads = 1 << 21;  // several times what any GPU runs at once
    const std::int64_t threads = std::min(count, most_threads);
    const Kokkos::RangePolicy<Kokkos::DefaultExecutionSpace, Kokkos::IndexType<std::int64_t>> policy(queue.gpu->exec, 0,
                                                                                                     threads);
    // A light-weight launch passes the kernel as an argument; a launch through constant memory would wait on the host.
    Kokkos::parallel_for(label,
                         Kokkos::Experimental::require(policy, Kokkos::Experimental::WorkItemProperty::HintLightWeight),
                         StridedItems<Kernel>{kernel, count, threads});
    return;
  }
#endif
  const auto workers = static_cast<int>(std::min<std::int64_t>(queue.threads->count(), count));
  const auto work = [&](int worker) {
    const Kernel own = kernel;  // which the compiler then knows that no store changes
    const std::int64_t run = (count + workers - 1) / workers;
    const std::int64_t end = std::min(count, (worker + 1) * run);
    for (std::int64_t item = worker * run; item < end; ++item) own(item);
  };
  queue.threads->run(label, workers, std::ref(work));
}

template <class Value>
struct Fill {
  Value* values;
  Value value;

  TRELLIS_INLINE void operator()(std::int64_t item) const { values[item] = value; }
};

template <class Value>
void fill(const Queue& queue, const char* label, Value* values, std::int64_t count, const Value& value) {
  for_each(queue, label, count, Fill<Value>{values, value});
}

/// Sets a flag that other items may be setting too.
TRELLIS_INLINE void set_flag(int* flag) {
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
  *flag = 1;
#else
  if (__atomic_load_n(flag, __ATOMIC_RELAXED) == 0) __atomic_store_n(flag, 1, __ATOMIC_RELAXED);
#endif
}

/// The host's threads, or the GPU's multiprocessors.
inline int count_units(const Queue& queue) {
#if defined(__CUDACC__) || defined(__HIPCC__)
  constexpr int threads_per_multiprocessor = 2048;
  if (queue.gpu != nullptr) return std::max(queue.gpu->exec.concurrency() / threads_per_multiprocessor, 1);
#endif
  return queue.threads->count();
}

}  // namespace trellis::detail
