#pragma once

#include <Kokkos_Core.hpp>
#include <cfenv>
#include <type_traits>

namespace trellis::test {

/// The floating-point flags that any use of the default execution space may raise. A GPU's runtime does arithmetic on
/// the calling thread.
inline constexpr int runtime_flags =
    std::is_same_v<Kokkos::DefaultExecutionSpace, Kokkos::DefaultHostExecutionSpace> ? 0 : FE_INEXACT;

}  // namespace trellis::test
