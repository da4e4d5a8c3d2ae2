#include "backends/gpu/dispatch.hpp"
#include "backends/gpu/launch.hpp"

namespace trellis::detail::gpu {

template struct Kernels<Complex<float>, Kokkos::DefaultExecutionSpace>;

}  // namespace trellis::detail::gpu
