#pragma once

#include "backends/backend.hpp"

namespace trellis::detail::gpu {

/// The kernels for CUDA and HIP, which work by warps. family_list.hpp defines it.
template <class T>
Backend<T> families();

template <class T>
const Recurrences<T>& tile_recurrences();

}  // namespace trellis::detail::gpu
