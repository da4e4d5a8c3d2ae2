#pragma once

// Where the benchmarks run: the default instance of the build's default execution space.

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <cstdint>
#include <string>

namespace trellis::bench {

using Exec = Kokkos::DefaultExecutionSpace;
using Memory = Exec::memory_space;
using Indices = Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>>;

inline constexpr bool on_gpu = !Kokkos::SpaceAccessibility<Kokkos::HostSpace, Memory>::accessible;

template <class T>
Kokkos::View<T*> uninitialized(const std::string& label, std::int64_t count) {
  return Kokkos::View<T*>(Kokkos::view_alloc(Exec(), Kokkos::WithoutInitializing, label),
                          static_cast<std::size_t>(count));
}

/// Calls `body(i)` for i below `count`, each on whichever host thread is free.
template <class Index, class Body>
void for_each_on_host(const std::string& label, Index count, const Body& body) {
  using Policy = Kokkos::RangePolicy<Kokkos::DefaultHostExecutionSpace, Kokkos::Schedule<Kokkos::Dynamic>,
                                     Kokkos::IndexType<Index>>;
  Kokkos::parallel_for(label, Policy(Index{0}, count).set_chunk_size(1), body);
}

}  // namespace trellis::bench
