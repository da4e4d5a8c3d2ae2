#include "backends/gpu/family_list.hpp"
#include "backends/gpu/recurrences.hpp"
#include "fibers.hpp"

namespace trellis::detail::gpu {

// To save time, a program has tuned kernels only for the scalar that it tests.
#define TRELLIS_NO_FAMILIES(T) \
  template <>                  \
  Backend<T> families() {      \
    return {};                 \
  }
TRELLIS_NO_FAMILIES(float)
TRELLIS_NO_FAMILIES(Complex<float>)
TRELLIS_NO_FAMILIES(OTHER_SCALAR)

template Backend<EMULATED_SCALARS> families();
template const Recurrences<EMULATED_SCALARS>& tile_recurrences();

}  // namespace trellis::detail::gpu
