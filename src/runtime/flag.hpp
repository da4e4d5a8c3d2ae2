#pragma once

#include <trellis/tridiagonal/detail/access.hpp>

namespace trellis::detail {

/// Sets a flag that other items of a kernel may be setting too.
TRELLIS_INLINE void set_flag(int* flag) {
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__) || defined(__SYCL_DEVICE_ONLY__)
  *flag = 1;
#else
  if (__atomic_load_n(flag, __ATOMIC_RELAXED) == 0) __atomic_store_n(flag, 1, __ATOMIC_RELAXED);
#endif
}

}  // namespace trellis::detail
