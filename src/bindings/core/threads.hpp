#pragma once

// What a caller may know of the machine, and choose of it.

namespace trellis::detail::bindings {

/// Zero is Kokkos's default. Needs a Visit, but not Kokkos.
void set_threads(int threads);

/// For a call from this thread. Needs Kokkos.
int count_threads();

bool has_device();

/// The GPU that the kernels run on, and their stream there.
struct DevicePlace {
  int dlpack_type = 0;  ///< Zero if DLPack cannot name it.
  int number = 0;
  void* stream = nullptr;
};

/// Needs Kokkos.
DevicePlace device_place();

}  // namespace trellis::detail::bindings
