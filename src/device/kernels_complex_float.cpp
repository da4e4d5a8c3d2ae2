#include "device/dispatch.hpp"
#include "device/launch.hpp"

namespace trellis::detail::device {

template struct Kernels<Complex<float>, Kokkos::DefaultExecutionSpace>;

}  // namespace trellis::detail::device
