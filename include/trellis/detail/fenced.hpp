#pragma once

#include <Kokkos_Core.hpp>
#include <string>
#include <trellis/detail/region.hpp>
#include <type_traits>

namespace trellis::detail {

/// An overload without an instance: in the region of `call`, runs work(default instance of `Space`) between global
/// fences.
template <class Space, class Work>
auto fenced(const char* call, const Work& work) {
  const Region region(call);
  const typename Space::execution_space exec;
  Kokkos::fence(std::string(call) + ": before");
  if constexpr (std::is_void_v<decltype(work(exec))>) {
    work(exec);
    Kokkos::fence(std::string(call) + ": after");
  } else {
    auto result = work(exec);
    Kokkos::fence(std::string(call) + ": after");
    return result;
  }
}

}  // namespace trellis::detail
