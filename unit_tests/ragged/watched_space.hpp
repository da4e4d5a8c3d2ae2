// A memory space that the host reaches but that is not HostSpace, as unified memory is. It notes each allocation that
// was given no instance, which Kokkos Tools cannot see.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstring>
#include <functional>

// Kokkos has no public way to add a memory space.
#define KOKKOS_IMPL_PUBLIC_INCLUDE
#include <impl/Kokkos_SharedAlloc_timpl.hpp>
#undef KOKKOS_IMPL_PUBLIC_INCLUDE

#include "support/events.hpp"

namespace trellis::test {

using HostExec = Kokkos::DefaultHostExecutionSpace;

struct WatchedSpace : Kokkos::HostSpace {
  using memory_space = WatchedSpace;
  using device_type = Kokkos::Device<execution_space, WatchedSpace>;

  inline static Names with_instance;
  inline static Names without_instance;

  void* allocate(const HostExec&, const char* label, std::size_t size, std::size_t logical_size) const {
    with_instance.emplace_back(label);
    return HostSpace::allocate(label, size, logical_size);
  }
  void* allocate(const char* label, std::size_t size, std::size_t logical_size) const {
    without_instance.emplace_back(label);
    return HostSpace::allocate(label, size, logical_size);
  }

  /// Whether `work` allocates here, and always on an instance.
  static bool allocates_on_instance(const std::function<void()>& work) {
    with_instance = without_instance = {};
    work();
    return !with_instance.empty() && without_instance.empty();
  }
};

struct Reachable {
  static constexpr bool assignable = false;
  static constexpr bool accessible = true;
  static constexpr bool deepcopy = true;
};

struct CopyBytes {
  CopyBytes(void* to, const void* from, std::size_t bytes) { std::memcpy(to, from, bytes); }
  template <class Exec>
  CopyBytes(const Exec& exec, void* to, const void* from, std::size_t bytes) {
    exec.fence("WatchedSpace");
    std::memcpy(to, from, bytes);
  }
};

}  // namespace trellis::test

KOKKOS_IMPL_SHARED_ALLOCATION_SPECIALIZATION(trellis::test::WatchedSpace);

namespace Kokkos::Impl {

using trellis::test::CopyBytes;
using trellis::test::WatchedSpace;

template <>
struct MemorySpaceAccess<HostSpace, WatchedSpace> : trellis::test::Reachable {};
template <>
struct MemorySpaceAccess<WatchedSpace, HostSpace> : trellis::test::Reachable {};

template <class Exec>
struct DeepCopy<HostSpace, WatchedSpace, Exec> : CopyBytes {
  using CopyBytes::CopyBytes;
};
template <class Exec>
struct DeepCopy<WatchedSpace, HostSpace, Exec> : CopyBytes {
  using CopyBytes::CopyBytes;
};
template <class Exec>
struct DeepCopy<WatchedSpace, WatchedSpace, Exec> : CopyBytes {
  using CopyBytes::CopyBytes;
};

}  // namespace Kokkos::Impl
