#include "backends/gpu/family_list.hpp"
#include "backends/gpu/launch.hpp"

namespace trellis::detail::gpu {

template Backend<Complex<double>> families();

}  // namespace trellis::detail::gpu
