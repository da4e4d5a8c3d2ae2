#include "machine.hpp"

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstring>
#include <fstream>
#include <string_view>

#include "harness.hpp"
#include "peers/peers.hpp"
#include "space.hpp"

namespace trellis::bench {
namespace {

std::string processor_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "CPU";
}

std::string hardware_name() {
#if defined(KOKKOS_ENABLE_CUDA)
  return Exec().cuda_device_prop().name;
#elif defined(KOKKOS_ENABLE_HIP)
  return Exec::hip_device_prop().name;
#endif
  if (on_gpu) return "GPU";
  const int threads = Exec().concurrency();
  return processor_name() + ", " + std::to_string(threads) + (threads == 1 ? " thread" : " threads");
}

// The faster of Kokkos's copy and, on the host, a memcpy per thread, which can write around the caches.
double measure_copy_bandwidth() {
  constexpr std::size_t beyond_any_cache = std::size_t{1} << (on_gpu ? 27 : 25);
  const std::size_t count = settings().quick ? std::size_t{1} << 16 : beyond_any_cache;
  // Halves of one array are whole pages apart. A few bytes more, as an allocator may give, can halve the rate.
  const Kokkos::View<double*> both("bench::copy", 2 * count);
  const Kokkos::View<double*> from(both.data(), count);
  const Kokkos::View<double*> to(both.data() + count, count);
  Kokkos::deep_copy(Exec(), from, 1.0);

  double seconds = best_seconds_of([&] { Kokkos::deep_copy(Exec(), to, from); });
  if (!on_gpu) {
    const Kokkos::DefaultHostExecutionSpace host;
    const auto threads = static_cast<std::size_t>(host.concurrency());
    const auto copy_share = [&](std::size_t thread) {
      const std::size_t first = count * thread / threads;
      std::memcpy(to.data() + first, from.data() + first, (count * (thread + 1) / threads - first) * sizeof(double));
    };
    seconds = std::min(seconds, best_seconds_of([&] { for_each_on_host("bench::copy", threads, copy_share); }));
  }
  return static_cast<double>(2 * count * sizeof(double)) / seconds;
}

#if defined(__AVX512F__)
constexpr int vector_bytes = 64;
#elif defined(__AVX__)
constexpr int vector_bytes = 32;
#else
constexpr int vector_bytes = 16;
#endif

// Flops per second in double precision, when every thread multiplies and adds in its widest registers. No library's
// product is faster, so a share of the floor cannot pass 100% for want of a good BLAS.
double measure_host_peak() {
  constexpr int lanes = vector_bytes / sizeof(double);
  constexpr int chains = 12;  // Enough to cover the latency, and few enough for 16 registers.
  const std::int64_t steps = settings().quick ? 1 << 10 : 1 << 22;
  const int threads = Kokkos::DefaultHostExecutionSpace().concurrency();
  const auto multiply_and_add = [steps](int /*thread*/) {
    using Pack [[gnu::vector_size(vector_bytes)]] = double;
    volatile double unknown = 0.5;
    const Pack factor = Pack{} + unknown;
    Pack sums[chains];
    for (Pack& sum : sums) sum = Pack{} + unknown;
    for (std::int64_t step = 0; step < steps; ++step) {
      for (Pack& sum : sums) sum = sum * factor + factor;
    }
    for (const Pack& sum : sums) {
      for (int lane = 0; lane < lanes; ++lane) unknown = unknown + sum[lane];
    }
  };
  return 2.0 * lanes * chains * threads * static_cast<double>(steps) /
         best_seconds_of([&] { for_each_on_host("bench::peak", threads, multiply_and_add); });
}

}  // namespace

bool runs_on_gpu() { return on_gpu; }

bool runs_on_openmp() { return std::string_view(Exec::name()) == "OpenMP"; }

void fence() { Kokkos::fence("bench::fence"); }

double best_seconds_of(const std::function<void()>& action) {
  const double budget = settings().quick ? 0 : 0.25;  // Long enough to outlast a hiccup of a shared machine.
  seconds_of(action);
  double best = seconds_of(action);
  for (double spent = best; spent < budget;) {
    const double seconds = seconds_of(action);
    best = std::min(best, seconds);
    spent += seconds;
  }
  return best;
}

Machine measure_machine(const std::set<Scalar>& scalars) {
  Machine machine;
  machine.backend = Exec::name();
  machine.hardware = hardware_name();
  machine.kokkos_version = std::to_string(KOKKOS_VERSION_MAJOR) + "." + std::to_string(KOKKOS_VERSION_MINOR) + "." +
                           std::to_string(KOKKOS_VERSION_PATCH);
  machine.copy_bandwidth = measure_copy_bandwidth();
  for (const Scalar scalar : scalars) {
    const auto rate = on_gpu ? measure_gemm_rate(scalar) : measure_host_peak() * (scalar == Scalar::real32 ? 2 : 1);
    if (rate) machine.gemm_rate[scalar] = *rate;
  }
  return machine;
}

}  // namespace trellis::bench
