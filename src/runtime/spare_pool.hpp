#pragma once

// Device memory that is kept from one call to the next, so that small calls allocate nothing once warm.

#include <algorithm>
#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/this_thread.hpp"

#ifdef TRELLIS_HAS_DEVICE
#include "runtime/kokkos.hpp"
#endif

namespace trellis::detail {

/// For any number of threads. It holds an allocation for each call that has run beside others on the same device.
class SparePool {
 public:
  /// It is not handed out again while a copy of the result lives, so fence the work on it before the last one ends.
  Allocation take(const Instance& on, int device, const char* label, std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    if (is_closed_ || bytes > SpareMemory::most_kept) return on.allocate(label, bytes);
    auto idle = std::ranges::find_if(
        kept_, [&](const Kept& kept) { return kept.device == device && kept.memory.data.use_count() <= 1; });
    if (idle == kept_.end()) idle = kept_.insert(idle, {device, {}});
    std::atomic_thread_fence(std::memory_order_acquire);  // Another thread may have held the last copy.
    if (idle->memory.size < bytes) idle->memory = on.allocate(label, bytes);
    return idle->memory;
  }

  /// From then on it keeps nothing.
  void release() {
    const std::scoped_lock lock(mutex_);
    kept_.clear();
    is_closed_ = true;
  }

 private:
  struct Kept {
    int device;
    Allocation memory;
  };

  std::mutex mutex_;
  std::vector<Kept> kept_;
  bool is_closed_ = false;
};

/// From the one pool, which Kokkos::finalize releases. Needs on.is_device().
inline Allocation spare_on_device(const Instance& on, const char* label, std::size_t bytes) {
#if defined(TRELLIS_HAS_DEVICE) && (defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP))
  // It is never destroyed, since the user's own hooks and static objects may solve after this hook has run.
  static SparePool* const pool = [] {
    auto* const made = new SparePool;
    Kokkos::push_finalize_hook([made] { made->release(); });
    return made;
  }();
#ifdef KOKKOS_ENABLE_CUDA
  return pool->take(on, device_of(on).cuda_device(), label, bytes);
#else
  return pool->take(on, device_of(on).hip_device(), label, bytes);
#endif
#else
  return on.allocate(label, bytes);
#endif
}

}  // namespace trellis::detail
