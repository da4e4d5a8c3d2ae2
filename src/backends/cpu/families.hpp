#pragma once

#include "backends/backend.hpp"

namespace trellis::detail::cpu {

/// The kernels for the host's processors, on the compiler's vector types: the widest that this one can run.
template <class T>
Backend<T> widest_families();

// families.cpp is compiled once for each instruction set that the build has.

inline namespace baseline {
template <class T>
Backend<T> families();
}

inline namespace avx2 {
template <class T>
Backend<T> families();
}

inline namespace avx512 {
template <class T>
Backend<T> families();
}

}  // namespace trellis::detail::cpu
