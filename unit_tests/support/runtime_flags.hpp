#pragma once

#include <Kokkos_Core.hpp>
#include <cfenv>
#include <type_traits>

namespace trellis::test {

#ifdef KOKKOS_ENABLE_SYCL
/// A SYCL device may run its kernels on the calling thread, and clear that thread's flags.
inline constexpr int runtime_flags = FE_ALL_EXCEPT;
#else
/// The floating-point flags that any use of the default execution space may raise. A GPU's runtime does arithmetic on
/// the calling thread.
inline constexpr int runtime_flags =
    std::is_same_v<Kokkos::DefaultExecutionSpace, Kokkos::DefaultHostExecutionSpace> ? 0 : FE_INEXACT;
#endif

}  // namespace trellis::test
