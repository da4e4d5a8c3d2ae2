#include "device/dispatch.hpp"
#include "fibers.hpp"

namespace trellis::detail {

template struct device::Kernels<EMULATED_SCALARS, test::EmulatedGpu>;

}  // namespace trellis::detail
