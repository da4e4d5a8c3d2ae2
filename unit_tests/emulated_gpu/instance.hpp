#pragma once

#include <cstring>

#include <trellis/tridiagonal/detail/instance.hpp>

#include "device_memory.hpp"

namespace trellis::test {

/// The emulated GPU as the solver sees it. Work is divided as for a GPU, and its parts run last to first.
class EmulatedGpu final : public detail::Instance {
 public:
  explicit EmulatedGpu(int multiprocessors = 1) : Instance(true, multiprocessors) {}

  detail::Allocation allocate(const char* /*label*/, std::size_t bytes) const override {
    return {allocate_on_device(bytes), bytes};
  }

  void fence() const override {}

  void run(const char* /*label*/, int workers, const std::function<void(int)>& work) const override {
    const DeviceAccess access;
    while (workers > 0) work(--workers);
  }

  void copy(Towards /*towards*/, void* to, const void* from, std::size_t bytes) const override {
    const DeviceAccess access;
    if (bytes > 0) std::memcpy(to, from, bytes);
  }
};

}  // namespace trellis::test
