// Allocating bytes, sharing them, and moving them between memory spaces.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <trellis/detail/concepts.hpp>
#include <trellis/ragged/detail/properties.hpp>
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

template <class View>
std::shared_ptr<std::byte> shared_bytes(const View& bytes) {
  const auto owner = std::make_shared<const View>(bytes);
  return {owner, reinterpret_cast<std::byte*>(bytes.data())};
}

/// An object on the host with a count of references. Unlike a std::shared_ptr it can be copied inside a kernel.
template <class T>
using HostShared = Kokkos::View<T, Kokkos::HostSpace>;

template <class T>
HostShared<T> make_host_shared(const std::string& label) {
  return HostShared<T>(Kokkos::view_alloc(label, Kokkos::SequentialHostInit));
}

/// What to allocate where `count` has outgrown an allocation, so that steady growth seldom allocates again.
inline std::size_t with_room(std::int64_t count) { return static_cast<std::size_t>(count + count / 4); }

/// Stands in for an owner where there is nothing to keep alive.
struct NoOwner {
  NoOwner() = default;
  template <class Owner>
  KOKKOS_FUNCTION explicit NoOwner(const Owner&) {}
};

template <bool Owns, class Owner>
using OwnerIf = std::conditional_t<Owns, Owner, NoOwner>;

}  // namespace trellis::detail
