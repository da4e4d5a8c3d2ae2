// The library's entry points, with the emulated GPU in place of the host's kernels.

#include "device/dispatch.hpp"
#include "emulated_gpu/backend.hpp"
#include "solver/kokkos_backend.hpp"

template <class T>
struct trellis::detail::BackendOf<T, Kokkos::DefaultHostExecutionSpace> {
  using type = test::EmulatedBackend<T>;
};

#include "solver/compiled.cpp"  // NOLINT(bugprone-suspicious-include)
