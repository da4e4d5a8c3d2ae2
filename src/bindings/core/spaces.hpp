#pragma once

// The execution space instances that serve a call. They need a Visit that has Kokkos.

#include <functional>

#include "runtime/kokkos.hpp"

namespace trellis::detail::bindings {

using HostExec = Kokkos::DefaultHostExecutionSpace;

inline constexpr bool is_built_for_device = !runs_on_host<DeviceSpace>;

#ifdef KOKKOS_ENABLE_THREADS
inline constexpr bool survives_fork = false;
#else
inline constexpr bool survives_fork = !is_built_for_device;
#endif

Kokkos::InitializationSettings initialization_settings();

/// With as many threads as the caller allows, or one if this thread is alone.
HostExec host_space();

/// Calls work(instance) where Kokkos may launch its own kernels, which the solver's calls do not need.
void on_host_threads(const std::function<void(const HostExec&)>& work);

/// Returns once the work in the caller's stream has ended.
DeviceSpace device_space(void* stream);

void release_spaces();

}  // namespace trellis::detail::bindings
