#include "backends/gpu/dispatch.hpp"
#include "backends/gpu/launch.hpp"

namespace trellis::detail::gpu {

template Backend<Complex<float>> families();

}  // namespace trellis::detail::gpu
