// Moving bytes between memory spaces, and owning tables that exist in two of them.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <string>
#include <trellis/detail/concepts.hpp>
#include <trellis/ragged/detail/properties.hpp>
#include <trellis/ragged/detail/shape_map.hpp>
#include <type_traits>

namespace trellis::detail {

template <class Memory>
using Bytes = Kokkos::View<unsigned char*, Memory>;

/// Properties for an allocation in `Memory` that is not initialized, ordered on `exec` if that can use the memory.
template <class Memory, class Exec>
auto uninitialized_on([[maybe_unused]] const Exec& exec, const std::string& label) {
  if constexpr (reaches<Exec, Memory>) {
    return Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, label);
  } else {
    return Kokkos::view_alloc(Kokkos::WithoutInitializing, label);
  }
}

template <class Memory>
Bytes<Memory> allocate_bytes(const std::string& label, std::size_t count) {
  return Bytes<Memory>(Kokkos::view_alloc(Kokkos::WithoutInitializing, label), count);
}

template <class Memory, class Exec>
Bytes<Memory> allocate_bytes(const Exec& exec, const std::string& label, std::size_t count) {
  return Bytes<Memory>(uninitialized_on<Memory>(exec, label), count);
}

/// One transfer on `exec`. It goes by bytes so that Kokkos::deep_copy is compiled once for a pair of spaces.
template <class To, class From, class Exec, class T>
void transfer(const Exec& exec, T* to, const T* from, std::int64_t count) {
  if (count == 0) return;
  const std::size_t bytes = static_cast<std::size_t>(count) * sizeof(T);
  Kokkos::deep_copy(
      exec, Kokkos::View<unsigned char*, To, UnmanagedTraits>(reinterpret_cast<unsigned char*>(to), bytes),
      Kokkos::View<const unsigned char*, From, UnmanagedTraits>(reinterpret_cast<const unsigned char*>(from), bytes));
}

/// Calls work(instance) with an instance that reaches `Memory`, in order with the other work on `exec`.
template <class Memory, class Exec, class Work>
void run_near(const Exec& exec, const Work& work) {
  if constexpr (reaches<Exec, Memory>) {
    work(exec);
  } else {
    exec.fence("trellis: before work in another execution space");
    const typename Memory::execution_space near;
    work(near);
    near.fence("trellis: after work in another execution space");
  }
}

/// Keeps a table alive on the host and in `Memory`. In HostSpace the two are one allocation.
template <class Memory>
struct Table {
  Bytes<Kokkos::HostSpace> host;
  Bytes<Memory> device;

  /// Shares `filled`, and copies it to `Memory` on `exec`.
  template <class Exec>
  static Table from_host([[maybe_unused]] const Exec& exec, const Bytes<Kokkos::HostSpace>& filled) {
    if constexpr (std::is_same_v<Memory, Kokkos::HostSpace>) {
      return {filled, filled};
    } else {
      Table table{filled, allocate_bytes<Memory>(exec, filled.label(), filled.size())};
      transfer<Memory, Kokkos::HostSpace>(exec, table.device.data(), filled.data(),
                                          static_cast<std::int64_t>(filled.size()));
      return table;
    }
  }

  /// Both addresses of an entry, given the one on the host.
  template <class T>
  TablePointer<T> locate(const T* entry) const {
    if (entry == nullptr) return {};
    return {reinterpret_cast<const T*>(device.data() + (reinterpret_cast<const unsigned char*>(entry) - host.data())),
            entry};
  }
};

/// Stands in for an owner where there is nothing to keep alive.
struct NoOwner {
  NoOwner() = default;
  template <class Owner>
  KOKKOS_FUNCTION explicit NoOwner(const Owner&) {}
};

template <bool Owns, class Owner>
using OwnerIf = std::conditional_t<Owns, Owner, NoOwner>;

}  // namespace trellis::detail
