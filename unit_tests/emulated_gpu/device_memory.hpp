#pragma once

// Memory that, like a GPU's, the host cannot touch: outside a kernel or a copy, any access is a segmentation fault.

#include <cstddef>
#include <memory>

namespace trellis::test {

/// Filled with bytes that are NaN in every scalar, and aligned to a page.
std::shared_ptr<std::byte> allocate_on_device(std::size_t bytes);

/// Opens all of that memory while it lives. It is for one thread, as the fibers are.
class DeviceAccess {
 public:
  DeviceAccess();
  DeviceAccess(const DeviceAccess&) = delete;
  DeviceAccess& operator=(const DeviceAccess&) = delete;
  ~DeviceAccess();
};

}  // namespace trellis::test
