#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstdlib>
#include <stdexcept>
#include <string>

namespace trellis::test {

/// If TRELLIS_TEST_CARD names a smaller NVIDIA card, tells Kokkos that this one has no more than that, so that it
/// refuses every launch that it would refuse there. "tiny" is no real card: it is too small for the tuned kernels.
inline void take_limits_of_smaller_card() {
#ifdef KOKKOS_ENABLE_CUDA
  struct Card {
    std::string name;
    std::size_t kibibytes;
    int threads;
    int teams;
  };
  const char* const wanted = std::getenv("TRELLIS_TEST_CARD");
  if (wanted == nullptr) return;
  for (const Card& card : {Card{"V100", 96, 2048, 32},
                           {"T4", 64, 1024, 16},
                           {"A100", 164, 2048, 32},
                           {"L40", 100, 1536, 24},
                           {"tiny", 40, 1024, 16}}) {
    if (card.name != wanted) continue;
    auto& limits = const_cast<cudaDeviceProp&>(Kokkos::Cuda().cuda_device_prop());
    limits.sharedMemPerMultiprocessor = card.kibibytes << 10;
    limits.sharedMemPerBlockOptin = (card.kibibytes - 1) << 10;
    limits.sharedMemPerBlock = std::min(limits.sharedMemPerBlock, limits.sharedMemPerBlockOptin);
    limits.maxThreadsPerMultiProcessor = card.threads;
    limits.maxBlocksPerMultiProcessor = card.teams;
    return;
  }
  throw std::invalid_argument("TRELLIS_TEST_CARD must be V100, T4, A100, L40 or tiny");
#endif
}

}  // namespace trellis::test
