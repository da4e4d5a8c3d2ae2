#pragma once

// The solver's one way to Kokkos.

#include <Kokkos_Core.hpp>

#include <trellis/tridiagonal/detail/spaces.hpp>

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a macro

#ifdef TRELLIS_HAS_DEVICE
#define TRELLIS_FOR_DEVICE_SPACE(APPLY) APPLY(Kokkos::DefaultExecutionSpace)
#else
#define TRELLIS_FOR_DEVICE_SPACE(APPLY)
#endif
#if defined(KOKKOS_ENABLE_SERIAL) && \
    (defined(KOKKOS_ENABLE_OPENMP) || defined(KOKKOS_ENABLE_THREADS) || defined(KOKKOS_ENABLE_HPX))
#define TRELLIS_FOR_SERIAL_SPACE(APPLY) APPLY(Kokkos::Serial)
#else
#define TRELLIS_FOR_SERIAL_SPACE(APPLY)
#endif

/// APPLY(space) once for each space of `is_compiled_for`.
#define TRELLIS_FOR_EACH_SPACE(APPLY) \
  APPLY(Kokkos::DefaultHostExecutionSpace) TRELLIS_FOR_DEVICE_SPACE(APPLY) TRELLIS_FOR_SERIAL_SPACE(APPLY)

// NOLINTEND(bugprone-macro-parentheses)

namespace trellis::detail {

/// With unified memory a device reaches the host's memory too, so reach does not tell them apart.
template <class Exec>
inline constexpr bool runs_on_host = std::same_as<typename Exec::memory_space, Kokkos::HostSpace>;

using DeviceSpace = Kokkos::DefaultExecutionSpace;

/// HIP counts the threads of a launch in 32 bits, and a team has up to 2^10.
inline constexpr std::int64_t most_teams = (1 << 22) - 1;

/// Needs on.is_device().
inline const DeviceSpace& device_of(const Instance& on) {
  return static_cast<const KokkosInstance<DeviceSpace>&>(on).exec();
}

/// Launches on a device with the kernel as an argument. A launch through constant memory would wait on the host.
template <class Policy, class Kernel>
void launch_lightly(const char* label, const Policy& policy, const Kernel& kernel) {
  Kokkos::parallel_for(
      label, Kokkos::Experimental::require(policy, Kokkos::Experimental::WorkItemProperty::HintLightWeight), kernel);
}

}  // namespace trellis::detail
