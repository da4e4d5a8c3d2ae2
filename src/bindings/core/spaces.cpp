#include "bindings/core/spaces.hpp"

#include <atomic>
#include <cstdlib>
#include <map>
#include <mutex>

#include <trellis/detail/error.hpp>

#include "bindings/core/lifetime.hpp"
#include "bindings/core/threads.hpp"

namespace trellis::detail::bindings {
namespace {

constexpr int most_threads = 512;  // Kokkos's own limit.

std::atomic<int> wanted_threads = 0;

#ifdef KOKKOS_ENABLE_OPENMP
std::mutex pools_mutex;

/// An instance for each count of threads. It is never destroyed, since it is emptied during exit.
std::map<int, HostExec>& pools() {
  static auto* const made = new std::map<int, HostExec>;
  return *made;
}
#endif

/// The calling thread's, or -1.
int current_device() {
  int device = -1;
#if defined(KOKKOS_ENABLE_CUDA)
  if (cudaGetDevice(&device) != cudaSuccess) return -1;
#elif defined(KOKKOS_ENABLE_HIP)
  if (hipGetDevice(&device) != hipSuccess) return -1;
#endif
  return device;
}

HostExec allowed_space() {
#ifdef KOKKOS_ENABLE_OPENMP
  if (const int threads = is_alone() ? 1 : wanted_threads.load(); threads > 0) {
    const std::scoped_lock lock(pools_mutex);
    if (!pools().contains(threads)) launching([&] { pools().try_emplace(threads, threads); });
    return pools().at(threads);
  }
#endif
  return {};
}

}  // namespace

Kokkos::InitializationSettings initialization_settings() {
  Kokkos::InitializationSettings settings;
  settings.set_disable_warnings(true);
#ifdef KOKKOS_ENABLE_THREADS
  // With OpenMP this would change the caller's own regions too.
  if (wanted_threads > 0) settings.set_num_threads(wanted_threads);
#endif
  // The caller's arrays are on its own current GPU, whichever Kokkos would give this rank.
  if (const int current = current_device(); current >= 0 && std::getenv("KOKKOS_DEVICE_ID") == nullptr)
    settings.set_device_id(current);
  return settings;
}

void set_threads(int threads) {
  if (threads < 0 || threads > most_threads)
    throw std::invalid_argument(concatenate("asked for ", threads, " threads; they run from 0 to ", most_threads));
#ifdef KOKKOS_ENABLE_THREADS
  if (Kokkos::is_initialized() && threads > 0 && threads < HostExec().concurrency())
    throw Unavailable(
        "Kokkos's Threads back end keeps the threads that it started with; set them before any other call");
#endif
  wanted_threads = threads;
}

HostExec host_space() {
#ifdef KOKKOS_ENABLE_OPENMP
  // There the solver stays on the calling thread if it is given the default instance.
  if (omp_get_level() > 0) return {};
#endif
  return allowed_space();
}

void on_host_threads(const std::function<void(const HostExec&)>& work) {
  launching([&, exec = allowed_space()] { work(exec); });
}

int count_threads() { return KokkosInstance(host_space()).units(); }

bool has_device() { return is_built_for_device; }

DeviceSpace device_space([[maybe_unused]] void* stream) {
  const DevicePlace place = device_place();
  if (const int current = current_device();
      current >= 0 && current != place.number && (stream == nullptr || stream != place.stream)) {
    throw std::invalid_argument(
        concatenate("this thread's GPU is number ", current, ", but Trellis started on ", place.number));
  }
#if defined(KOKKOS_ENABLE_CUDA)
  if (const cudaError_t error = cudaStreamSynchronize(static_cast<cudaStream_t>(stream)); error != cudaSuccess)
    throw std::runtime_error(concatenate("waiting for the stream gave: ", cudaGetErrorString(error)));
#elif defined(KOKKOS_ENABLE_HIP)
  if (const hipError_t error = hipStreamSynchronize(static_cast<hipStream_t>(stream)); error != hipSuccess)
    throw std::runtime_error(concatenate("waiting for the stream gave: ", hipGetErrorString(error)));
#elif defined(KOKKOS_ENABLE_SYCL)
  if (stream != nullptr) static_cast<sycl::queue*>(stream)->wait_and_throw();
#endif
  return {};
}

DevicePlace device_place() {
#if defined(KOKKOS_ENABLE_CUDA)
  return {2, DeviceSpace().cuda_device(), DeviceSpace().cuda_stream()};
#elif defined(KOKKOS_ENABLE_HIP)
  return {10, DeviceSpace().hip_device(), DeviceSpace().hip_stream()};
#else
  return {};
#endif
}

void release_spaces() {
#ifdef KOKKOS_ENABLE_OPENMP
  pools().clear();
#endif
}

}  // namespace trellis::detail::bindings
