#pragma once

// Backend for a Kokkos execution space: the host's kernels on its threads, or the GPU's on its stream.

#include <Kokkos_Core.hpp>
#include <type_traits>

#include "backends/kernel_backend.hpp"
#include "runtime/for_each.hpp"
#include "runtime/pages.hpp"

namespace trellis::detail {

template <class Exec>
inline constexpr bool runs_on_host = Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible;

template <class Exec>
class KokkosMemory final : public Memory {
 public:
  explicit KokkosMemory(const Exec& exec) : exec_(exec) {}

  Allocation allocate(const char* label, std::size_t bytes) const override {
    using Bytes = Kokkos::View<std::byte*, Space>;
    const auto owner =
        std::make_shared<Bytes>(Kokkos::view_alloc(exec_, Kokkos::WithoutInitializing, std::string(label)), bytes);
    if constexpr (runs_on_host<Exec>) cpu::prefer_huge_pages({owner->data(), bytes});
    return {{owner, owner->data()}, bytes};
  }
  void upload(std::span<std::byte> to, std::span<const std::byte> from) const override {
    copy<Space, Kokkos::HostSpace>(to, from);
  }
  void download(std::span<std::byte> to, std::span<const std::byte> from) const override {
    copy<Kokkos::HostSpace, Space>(to, from);
  }
  void fence() const override { exec_.fence("trellis::solver: wait for the outcomes"); }

 private:
  using Space = typename Exec::memory_space;
  using Unmanaged = Kokkos::MemoryTraits<Kokkos::Unmanaged>;

  template <class ToSpace, class FromSpace>
  void copy(std::span<std::byte> to, std::span<const std::byte> from) const {
    if constexpr (runs_on_host<Exec>) {
      std::copy(from.begin(), from.end(), to.begin());  // the kernels before it have returned
    } else {
      Kokkos::deep_copy(exec_, Kokkos::View<std::byte*, ToSpace, Unmanaged>(to.data(), to.size()),
                        Kokkos::View<const std::byte*, FromSpace, Unmanaged>(from.data(), from.size()));
    }
  }

  const Exec& exec_;
};

template <class Exec>
class KokkosThreads final : public cpu::Threads {
 public:
  explicit KokkosThreads(const Exec& exec) : exec_(exec) {}

  int count() const override { return exec_.concurrency(); }
  void run(const char* label, int workers, const std::function<void(int)>& work) const override {
    Kokkos::parallel_for(label, Kokkos::RangePolicy<Exec, Kokkos::IndexType<int>>(exec_, 0, workers).set_chunk_size(1),
                         [&work](int worker) { work(worker); });
#ifdef KOKKOS_ENABLE_HPX
    exec_.fence("trellis::solver: HPX returns before its kernels end");
#endif
  }

 private:
  const Exec& exec_;
};

/// The tests specialize this to run the library on an emulated GPU.
template <class T, class Exec>
struct BackendOf {
  using type = std::conditional_t<runs_on_host<Exec>, HostBackend<T, KokkosThreads<Exec>, KokkosMemory<Exec>>,
                                  DeviceBackend<T, Exec, KokkosMemory<Exec>, GpuInstance>>;
};

}  // namespace trellis::detail
