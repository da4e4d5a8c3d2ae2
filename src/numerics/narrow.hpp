#pragma once

// The single-precision scalar that goes with each of the kernels' scalars.

#include <type_traits>

#include "numerics/scalar.hpp"

namespace trellis::detail {

template <class T>
using Narrow = std::conditional_t<is_complex<T>, Complex<float>, float>;

template <class T>
inline constexpr bool is_narrow = std::is_same_v<T, Narrow<T>>;

/// Whether Narrow<T> is another scalar, and this build has its kernels.
#ifdef TRELLIS_DOUBLE_ONLY
template <class T>
inline constexpr bool can_narrow = false;
#else
template <class T>
inline constexpr bool can_narrow = !is_narrow<T>;
#endif

}  // namespace trellis::detail
