#pragma once

#include <Kokkos_Core.hpp>
#include <concepts>

namespace trellis::detail {

template <class T>
concept ExecutionSpace = Kokkos::is_execution_space<T>::value;

template <class T>
concept MemorySpace = Kokkos::is_memory_space<T>::value;

/// Anything that names a memory space: the space itself, an execution space or a Kokkos::Device.
template <class T>
concept Space = ExecutionSpace<T> || MemorySpace<T> || Kokkos::is_device<T>::value;

template <class T>
concept AnyView = Kokkos::is_view<T>::value;

template <class T>
concept Integer = std::integral<T> && !std::same_as<std::remove_cv_t<T>, bool>;

template <class T>
concept IntegerView = AnyView<T> && Integer<typename T::value_type>;

/// Whether code running in `From` may read and write `Memory`.
template <class From, class Memory>
inline constexpr bool reaches = Kokkos::SpaceAccessibility<From, Memory>::accessible;

/// True of unified and pinned memory too, which a device may still be writing.
template <class Memory>
inline constexpr bool host_reaches = reaches<Kokkos::HostSpace, Memory>;

/// Whether this is the host's own memory, or an execution space that runs on the host.
template <class Space>
inline constexpr bool is_host_space = std::same_as<typename Space::memory_space, Kokkos::HostSpace>;

}  // namespace trellis::detail
