#pragma once

#include "backends/backend.hpp"

namespace trellis::detail::gpu {

/// The kernels for CUDA and HIP, which work by warps. family_list.hpp defines it.
template <class T>
Backend<T> families();

}  // namespace trellis::detail::gpu
