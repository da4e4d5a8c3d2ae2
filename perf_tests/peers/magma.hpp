#pragma once

// What MAGMA's peers share. Its routines are declared where they are used, for a build with 32-bit integers.

#include <memory>
#include <string>

#include "peers/cublas.hpp"
#include "peers/library.hpp"

namespace trellis::bench::magma {

/// The values of its enumerations.
inline constexpr int plain = 111, upper = 121, lower = 122, not_unit = 131, unit = 132, left = 141;

/// The routine `family`_X`name`, where X is the letter of T.
template <class T, class Function>
Function* routine(const std::string& family, const std::string& name) {
  return magma_library().function<Function>(family + "_" + blas_letter<T> + name);
}

struct QueueState;
using Queue = std::unique_ptr<QueueState, void (*)(QueueState*)>;

/// On the execution space's stream.
inline Queue make_queue() {
  using Create = void(int, cudaStream_t, void*, void*, QueueState**, const char*, const char*, int);
  using Destroy = void(QueueState*, const char*, const char*, int);
  QueueState* created = nullptr;
  magma_library().function<Create>("magma_queue_create_from_cuda_internal")(
      Exec().cuda_device(), Exec().cuda_stream(), nullptr, nullptr, &created, "make_queue", __FILE__, __LINE__);
  return {created, [](QueueState* queue) {
            magma_library().function<Destroy>("magma_queue_destroy_internal")(queue, "~Queue", __FILE__, __LINE__);
          }};
}

}  // namespace trellis::bench::magma
