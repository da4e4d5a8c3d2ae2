#pragma once

#include "backends/backend.hpp"

namespace trellis::detail::cpu {

/// The kernels for the host's processors, on the compiler's vector types.
template <class T>
Backend<T> families();

}  // namespace trellis::detail::cpu
