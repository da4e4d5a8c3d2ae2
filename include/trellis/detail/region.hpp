#pragma once

#include <Kokkos_Core.hpp>

namespace trellis::detail {

/// A Kokkos Tools region around a public call, named after it. With no tool loaded it costs one test, and unlike
/// Kokkos's ScopedRegion it then builds no string.
class Region {
 public:
  explicit Region(const char* call) : open_(Kokkos::Tools::profileLibraryLoaded()) {
    if (open_) Kokkos::Tools::pushRegion(call);
  }

  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;

  ~Region() {
    if (open_) Kokkos::Tools::popRegion();
  }

 private:
  bool open_;
};

}  // namespace trellis::detail
