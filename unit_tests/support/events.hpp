#pragma once

// What a call allocates, launches, transfers and fences, as Kokkos Tools sees it.

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace trellis::test {

using Names = std::vector<std::string>;

struct Events {
  Names kernels;
  std::vector<std::uint32_t> kernel_instances;  ///< For each kernel, Kokkos::Tools::Experimental::device_id.
  Names allocations;                            ///< Without Kokkos's scratch pools, which it grows when it sees fit.
  std::uint64_t host_bytes = 0;
  Names fences;  ///< Without those that Kokkos makes when it allocates, frees, launches or calls a tool.
  Names global_fences;
  int transfers = 0;
  Names regions;         ///< The outermost ones.
  Names outside;         ///< The kernels, allocations and fences that no region held.
  int open_regions = 0;  ///< Still open at the end.

  void note(Names& kind, const std::string& label) {
    kind.push_back(label);
    if (open_regions == 0) outside.push_back(label);
  }
};

inline bool is_kokkos_own(std::string_view label) { return label.starts_with("Kokkos::"); }

inline Events events_of(const std::function<void()>& work) {
  namespace tools = Kokkos::Tools::Experimental;
  using Kokkos::Tools::SpaceHandle;
  static Events seen;
  seen = {};
  const auto before = tools::get_callbacks();

  const auto on_kernel = [](const char* label, std::uint32_t instance, std::uint64_t*) {
    seen.note(seen.kernels, label);
    seen.kernel_instances.push_back(instance);
  };
  tools::set_begin_parallel_for_callback(on_kernel);
  tools::set_begin_parallel_reduce_callback(on_kernel);
  tools::set_begin_parallel_scan_callback(on_kernel);
  tools::set_allocate_data_callback([](SpaceHandle space, const char* label, const void*, std::uint64_t bytes) {
    // While its scratch pool is empty, Kokkos reports an allocation of no bytes for every team launch on a GPU.
    if (bytes == 0 || is_kokkos_own(label)) return;
    seen.note(seen.allocations, label);
    if (std::string_view(space.name) == Kokkos::HostSpace::name()) seen.host_bytes += bytes;
  });
  tools::set_begin_deep_copy_callback([](SpaceHandle, const char*, const void*, SpaceHandle, const char*, const void*,
                                         std::uint64_t) { ++seen.transfers; });
  tools::set_begin_fence_callback([](const char* label, std::uint32_t instance, std::uint64_t*) {
    const std::string name = label;
    const bool about_memory = name.find("alloc") != std::string::npos || name.find("Alloc") != std::string::npos;
    if (name.starts_with("Kokkos::ThreadsInternal::")) return;  // The end of each launch on Threads.
    if (!name.starts_with("trellis") && (about_memory || name.starts_with("Kokkos::Tools::"))) return;
    seen.note(seen.fences, name);
    const auto all_instances =
        tools::int_for_synchronization_reason(tools::SpecialSynchronizationCases::GlobalDeviceSynchronization);
    if (tools::identifier_from_devid(instance).instance_id == all_instances) seen.global_fences.push_back(name);
  });

  tools::set_push_region_callback([](const char* label) {
    if (seen.open_regions++ == 0) seen.regions.emplace_back(label);
  });
  tools::set_pop_region_callback([] { --seen.open_regions; });
  try {
    work();
  } catch (...) {
    tools::set_callbacks(before);
    throw;
  }
  tools::set_callbacks(before);
  return seen;
}

}  // namespace trellis::test
