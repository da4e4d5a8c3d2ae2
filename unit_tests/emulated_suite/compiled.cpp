// The library's entry points, with the emulated GPU in place of the host's kernels.

#include "api/kokkos_backend.hpp"
#include "backends/gpu/dispatch.hpp"
#include "emulated_gpu/backend.hpp"

template <class T>
struct trellis::detail::BackendOf<T, Kokkos::DefaultHostExecutionSpace> {
  using type = test::EmulatedBackend<T>;
};

#include "api/compiled.cpp"  // NOLINT(bugprone-suspicious-include)
