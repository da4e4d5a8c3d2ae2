#include "backends/gpu/launch.hpp"
#include "backends/gpu/recurrences.hpp"

namespace trellis::detail::gpu {

template const Recurrences<float>& tile_recurrences();

}  // namespace trellis::detail::gpu
