#include <algorithm>
#include <string>

#ifdef __linux__
#include <sys/mman.h>
#endif

#include "runtime/kokkos.hpp"

namespace trellis::detail {
namespace {

template <class Exec>
int units_of(const Exec& exec) {
  if constexpr (runs_on_host<Exec>) {
    return exec.concurrency();
  } else if constexpr (requires { exec.cuda_device_prop(); }) {
    return exec.cuda_device_prop().multiProcessorCount;
  } else if constexpr (requires { exec.hip_device_prop(); }) {
    return exec.hip_device_prop().multiProcessorCount;
  } else {
    constexpr int usual_threads_per_unit = 2048;
    return std::max(exec.concurrency() / usual_threads_per_unit, 1);
  }
}

/// Factors are streamed through once per solve, so with small pages the processor's prefetcher stops, and the address
/// must be translated anew, every 4 KiB. A refusal changes only the speed.
void prefer_huge_pages([[maybe_unused]] std::byte* memory, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t page = std::size_t{2} << 20;
  const std::size_t before = (page - reinterpret_cast<std::uintptr_t>(memory) % page) % page;
  if (bytes >= before + page) madvise(memory + before, (bytes - before) / page * page, MADV_HUGEPAGE);
#endif
}

template <class ToSpace, class FromSpace, class Exec>
void copy_bytes(const Exec& exec, void* to, const void* from, std::size_t bytes) {
  using Unmanaged = Kokkos::MemoryTraits<Kokkos::Unmanaged>;
  Kokkos::deep_copy(exec, Kokkos::View<char*, ToSpace, Unmanaged>(static_cast<char*>(to), bytes),
                    Kokkos::View<const char*, FromSpace, Unmanaged>(static_cast<const char*>(from), bytes));
}

}  // namespace

template <class Exec>
KokkosInstance<Exec>::KokkosInstance(const Exec& exec) : Instance(!runs_on_host<Exec>, units_of(exec)), exec_(exec) {}

template <class Exec>
Allocation KokkosInstance<Exec>::allocate(const char* label, std::size_t bytes) const {
  const auto owner = std::make_shared<Kokkos::View<std::byte*, typename Exec::memory_space>>(
      Kokkos::view_alloc(exec_, Kokkos::WithoutInitializing, std::string(label)), bytes);
  if (!is_device()) prefer_huge_pages(owner->data(), bytes);
  return {{owner, owner->data()}, bytes};
}

template <class Exec>
void KokkosInstance<Exec>::fence() const {
  exec_.fence("trellis::solver: wait for the outcomes");
}

template <class Exec>
void KokkosInstance<Exec>::run([[maybe_unused]] const char* label, [[maybe_unused]] int workers,
                               [[maybe_unused]] const std::function<void(int)>& work) const {
  if constexpr (runs_on_host<Exec>) {
    Kokkos::parallel_for(label, Kokkos::RangePolicy<Exec, Kokkos::IndexType<int>>(exec_, 0, workers).set_chunk_size(1),
                         [&work](int worker) {
                           const DefaultEnvironment environment;
                           work(worker);
                         });
#ifdef KOKKOS_ENABLE_HPX
    exec_.fence("trellis::solver: HPX returns before its kernels end");
#endif
  }
}

template <class Exec>
void KokkosInstance<Exec>::copy([[maybe_unused]] Towards towards, void* to, const void* from, std::size_t bytes) const {
  using Space = typename Exec::memory_space;
  if constexpr (runs_on_host<Exec>) {
    std::copy_n(static_cast<const std::byte*>(from), bytes, static_cast<std::byte*>(to));
  } else if (towards == Towards::device) {
    copy_bytes<Space, Kokkos::HostSpace>(exec_, to, from, bytes);
  } else {
    copy_bytes<Kokkos::HostSpace, Space>(exec_, to, from, bytes);
  }
}

#define TRELLIS_INSTANCE_OF(Exec) template class KokkosInstance<Exec>;
TRELLIS_FOR_EACH_SPACE(TRELLIS_INSTANCE_OF)

}  // namespace trellis::detail
