#include "backends/gpu/dispatch.hpp"
#include "backends/gpu/launch.hpp"

namespace trellis::detail::gpu {

template Backend<float> families();

}  // namespace trellis::detail::gpu
