// The GPU's kernels for Cholesky and selected inverses, on the emulator.

#include "backends/gpu/recurrences.hpp"

#include "emulated_gpu/fibers.hpp"

namespace trellis::detail {

TRELLIS_INSTANTIATE_FUNCTION(gpu::tile_recurrences)

}  // namespace trellis::detail
