#pragma once

#include <Kokkos_Macros.hpp>

namespace trellis::test {

/// Kokkos's Threads back end launches only from the thread that initialized it, and builds a string in each launch.
#ifdef KOKKOS_ENABLE_THREADS
inline constexpr bool host_is_kokkos_threads = true;
#else
inline constexpr bool host_is_kokkos_threads = false;
#endif

}  // namespace trellis::test
