#include "reordered/concurrency.hpp"

#include <Kokkos_Core.hpp>

namespace trellis::test {

int concurrency() { return Kokkos::DefaultExecutionSpace().concurrency(); }

}  // namespace trellis::test
