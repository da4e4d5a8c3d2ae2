#include "backends/gpu/family_list.hpp"
#include "backends/gpu/launch.hpp"

namespace trellis::detail::gpu {

template Backend<Complex<float>> families();

}  // namespace trellis::detail::gpu
