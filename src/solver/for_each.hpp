#pragma once

// Runs a plain functor once for each item, on the host's threads or on the GPU. In a host build this needs no Kokkos.

#include <algorithm>
#include <cstdint>
#include <functional>

#include "solver/backend.hpp"

#if defined(__CUDACC__) || defined(__HIPCC__)
#include <Kokkos_Core.hpp>
#endif

namespace trellis::detail {

#if defined(__CUDACC__) || defined(__HIPCC__)
struct GpuInstance {
  Kokkos::DefaultExecutionSpace exec;

  explicit operator Queue() const { return {.gpu = this}; }
};
#endif

/// Calls kernel(item) for items 0 .. count - 1, in no order, as one kernel on the instance. The call operator is
/// TRELLIS_INLINE. Each host thread takes one run of consecutive items, so they should cost about the same.
template <class Kernel>
void for_each(const Queue& queue, const char* label, std::int64_t count, const Kernel& kernel) {
  if (count == 0) return;
#if defined(__CUDACC__) || defined(__HIPCC__)
  if (queue.gpu != nullptr) {
    const Kokkos::RangePolicy<Kokkos::DefaultExecutionSpace, Kokkos::IndexType<std::int64_t>> policy(queue.gpu->exec, 0,
                                                                                                     count);
    // A light-weight launch passes the kernel as an argument; a launch through constant memory would wait on the host.
    Kokkos::parallel_for(
        label, Kokkos::Experimental::require(policy, Kokkos::Experimental::WorkItemProperty::HintLightWeight), kernel);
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

}  // namespace trellis::detail
