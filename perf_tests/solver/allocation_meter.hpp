#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstdint>
#include <map>
#include <string_view>

#include "solver/solver.hpp"
#include "space.hpp"

namespace trellis::bench {

/// Counts what is allocated in the default memory space during its life, through Kokkos Tools callbacks. Only one may
/// exist at a time. Scratch memory that Kokkos keeps for itself counts towards the peak but is not held.
class AllocationMeter {
 public:
  AllocationMeter() : previous_(Kokkos::Tools::Experimental::get_callbacks()) {
    active = this;
    Kokkos::Tools::Experimental::set_allocate_data_callback(allocated);
    Kokkos::Tools::Experimental::set_deallocate_data_callback(freed);
  }
  AllocationMeter(const AllocationMeter&) = delete;
  AllocationMeter& operator=(const AllocationMeter&) = delete;
  ~AllocationMeter() {
    Kokkos::Tools::Experimental::set_callbacks(previous_);
    active = nullptr;
  }

  Footprint footprint() const {
    Footprint footprint{0, peak_};
    for (const auto& [address, allocation] : live_) footprint.held += allocation.is_scratch ? 0 : allocation.bytes;
    return footprint;
  }

 private:
  struct Allocation {
    std::int64_t bytes;
    bool is_scratch;
  };

  static void allocated(Kokkos::Tools::SpaceHandle space, const char* label, const void* address, std::uint64_t size) {
    if (std::string_view(space.name) != Memory::name()) return;
    const auto bytes = static_cast<std::int64_t>(size);
    active->live_[address] = {bytes, std::string_view(label).starts_with("Kokkos::")};
    active->current_ += bytes;
    active->peak_ = std::max(active->peak_, active->current_);
  }

  static void freed(Kokkos::Tools::SpaceHandle /*space*/, const char* /*label*/, const void* address,
                    std::uint64_t /*size*/) {
    if (const auto node = active->live_.extract(address)) active->current_ -= node.mapped().bytes;
  }

  static inline AllocationMeter* active = nullptr;

  Kokkos::Tools::Experimental::EventSet previous_;
  std::map<const void*, Allocation> live_;
  std::int64_t current_ = 0;
  std::int64_t peak_ = 0;
};

}  // namespace trellis::bench
