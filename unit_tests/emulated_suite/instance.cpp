// The emulated GPU in place of the host's execution space, under the library's public calls.

#include "emulated_gpu/instance.hpp"

#include "backends/gpu/family_list.hpp"
#include "emulated_gpu/fibers.hpp"
#include "runtime/kokkos.hpp"

namespace trellis::detail {

const test::EmulatedGpu emulated(132);

template <class Exec>
KokkosInstance<Exec>::KokkosInstance(const Exec& exec, double /*entries*/, Recycler* /*recycler*/)
    : Instance(true, emulated.units()), exec_(exec) {}

template <class Exec>
Allocation KokkosInstance<Exec>::allocate(const char* label, std::size_t bytes) const {
  return emulated.allocate(label, bytes);
}

template <class Exec>
void KokkosInstance<Exec>::fence() const {}

template <class Exec>
void KokkosInstance<Exec>::run(const char* label, int workers, const std::function<void(int)>& work) const {
  emulated.run(label, workers, work);
}

template <class Exec>
void KokkosInstance<Exec>::copy(Towards towards, void* to, const void* from, std::size_t bytes) const {
  emulated.copy(towards, to, from, bytes);
}

template class KokkosInstance<Kokkos::DefaultExecutionSpace>;
TRELLIS_INSTANTIATE_FUNCTION(gpu::families)

}  // namespace trellis::detail
