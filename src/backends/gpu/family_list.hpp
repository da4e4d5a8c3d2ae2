#pragma once

#include "backends/gpu/families.hpp"
#include "backends/gpu/lanes_family.hpp"
#include "backends/gpu/teams_family.hpp"

namespace trellis::detail::gpu {

template <class T>
Backend<T> families() {
  return backend_of<T, Lanes<T>, Teams<T>>();
}

}  // namespace trellis::detail::gpu
