#include "backends/gpu/launch.hpp"
#include "backends/gpu/recurrences.hpp"

namespace trellis::detail::gpu {

template const Recurrences<double>& tile_recurrences();

}  // namespace trellis::detail::gpu
