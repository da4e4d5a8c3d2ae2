#pragma once

// The solver's back end on the emulated GPU. Its kernels are compiled once, in kernels.cpp.

#include <algorithm>

#include "backends/kernel_backend.hpp"
#include "device_memory.hpp"
#include "fibers.hpp"

struct trellis::detail::GpuInstance {};

namespace trellis::test {

class EmulatedMemory final : public detail::Memory {
 public:
  explicit EmulatedMemory(EmulatedGpu /*gpu*/) {}

  detail::Allocation allocate(const char* /*label*/, std::size_t bytes) const override {
    return {allocate_on_device(bytes), bytes};
  }
  void upload(std::span<std::byte> to, std::span<const std::byte> from) const override {
    const DeviceAccess access;
    std::copy(from.begin(), from.end(), to.begin());
  }
  void download(std::span<std::byte> to, std::span<const std::byte> from) const override { upload(to, from); }
  void fence() const override {}
};

/// Work is divided as for a GPU, and its parts run last to first.
class EmulatedQueue final : public detail::cpu::Threads {
 public:
  explicit EmulatedQueue(EmulatedGpu /*gpu*/) {}
  explicit operator detail::Queue() const { return {this, &instance_}; }

  int count() const override { return 132; }
  void run(const char* /*label*/, int workers, const std::function<void(int)>& work) const override {
    const DeviceAccess access;
    while (workers > 0) work(--workers);
  }

 private:
  detail::GpuInstance instance_;
};

template <class T>
using EmulatedBackend = detail::DeviceBackend<T, EmulatedGpu, EmulatedMemory, EmulatedQueue>;

}  // namespace trellis::test
