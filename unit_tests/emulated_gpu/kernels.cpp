#include "backends/gpu/dispatch.hpp"
#include "fibers.hpp"

namespace trellis::detail {

template struct gpu::Kernels<EMULATED_SCALARS, test::EmulatedGpu>;

}  // namespace trellis::detail
