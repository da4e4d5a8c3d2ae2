#include "backends/gpu/dispatch.hpp"
#include "backends/gpu/launch.hpp"

namespace trellis::detail::gpu {

template Backend<Complex<double>> families();

}  // namespace trellis::detail::gpu
