#include <algorithm>
#include <string>

#ifdef __linux__
#include <sys/mman.h>
#endif

#include "runtime/kokkos.hpp"

namespace trellis::detail {
namespace {

/// Waking the other threads and waiting for them takes about as long as one takes over so many entries of a matrix.
constexpr double least_shared_entries = 1 << 14;

/// Whether the caller is in an OpenMP region, and has not set this instance's threads aside for it there.
template <class Exec>
bool is_nested([[maybe_unused]] const Exec& exec) {
#ifdef KOKKOS_ENABLE_OPENMP
  if constexpr (std::same_as<Exec, Kokkos::OpenMP>) {
    const int level = omp_get_level();
    return level > 1 || (level == 1 && (omp_get_max_active_levels() < 2 || exec == Exec()));
  }
#endif
  return false;
}

/// Whether all earlier kernels have ended, since their launches have returned.
template <class Exec>
constexpr bool is_in_step = runs_on_host<Exec>
#ifdef KOKKOS_ENABLE_HPX
                            && !std::same_as<Exec, Kokkos::Experimental::HPX>
#endif
    ;

template <class Exec>
int units_of(const Exec& exec) {
  if constexpr (runs_on_host<Exec>) {
    return is_nested(exec) ? 1 : exec.concurrency();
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
KokkosInstance<Exec>::KokkosInstance(const Exec& exec, double entries, Recycler* recycler)
    : Instance(!runs_on_host<Exec>, units_of(exec)),
      exec_(exec),
      is_small_(entries < least_shared_entries),
      recycler_(recycler) {}

template <class Exec>
Allocation KokkosInstance<Exec>::allocate(const char* label, std::size_t bytes) const {
  const auto anew = [&](std::size_t size) {
    const auto owner = std::make_shared<Kokkos::View<std::byte*, typename Exec::memory_space>>(
        Kokkos::view_alloc(exec_, Kokkos::WithoutInitializing, std::string(label)), size);
    if (!is_device()) prefer_huge_pages(owner->data(), size);
    return Allocation{{owner, owner->data()}, size};
  };
  return recycler_ != nullptr ? recycler_->take(label, bytes, std::ref(anew)) : anew(bytes);
}

template <class Exec>
void KokkosInstance<Exec>::fence() const {
  if (!is_in_step<Exec> || Kokkos::Tools::profileLibraryLoaded()) exec_.fence("trellis::solver: wait for the outcomes");
}

template <class Exec>
void KokkosInstance<Exec>::run([[maybe_unused]] const char* label, [[maybe_unused]] int workers,
                               [[maybe_unused]] const std::function<void(int)>& work) const {
  if constexpr (runs_on_host<Exec>) {
    const bool is_watched = Kokkos::Tools::profileLibraryLoaded();
    if (is_in_step<Exec> && (workers == 1 || units() == 1 || is_small_)) {
      std::uint64_t kernel = 0;
      if (is_watched) Kokkos::Tools::beginParallelFor(label, Kokkos::Tools::Experimental::device_id(exec_), &kernel);
      for (int worker = 0; worker < workers; ++worker) work(worker);
      if (is_watched) Kokkos::Tools::endParallelFor(kernel);
      return;
    }
    // Kokkos copies the label, which would allocate. Only a tool reads it.
    Kokkos::parallel_for(is_watched ? label : "trellis::solver",
                         Kokkos::RangePolicy<Exec, Kokkos::IndexType<int>>(exec_, 0, workers).set_chunk_size(1),
                         [&work](int worker) {
                           const DefaultEnvironment environment;
                           work(worker);
                         });
    if constexpr (!is_in_step<Exec>) exec_.fence("trellis::solver: HPX returns before its kernels end");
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
