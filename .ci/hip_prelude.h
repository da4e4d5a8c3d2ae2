// Put in front of every file of the HIP compile check, which has none of AMD's device libraries. A real build inlines
// their functions. Left as calls, they would cost a kernel a stack and half its registers, and the counts would mean
// nothing; so the ones that every kernel uses are defined here by the instructions they become.
#pragma once

#include <__clang_hip_runtime_wrapper.h>

#define TRELLIS_PER_AXIS(name, builtin)                                                    \
  extern "C" __device__ inline __attribute__((always_inline)) size_t name(unsigned axis) { \
    return axis == 0 ? builtin##_x() : axis == 1 ? builtin##_y() : builtin##_z();          \
  }
TRELLIS_PER_AXIS(__ockl_get_local_id, __builtin_amdgcn_workitem_id)
TRELLIS_PER_AXIS(__ockl_get_group_id, __builtin_amdgcn_workgroup_id)
TRELLIS_PER_AXIS(__ockl_get_local_size, __builtin_amdgcn_workgroup_size)
TRELLIS_PER_AXIS(trellis_grid_size, __builtin_amdgcn_grid_size)
#undef TRELLIS_PER_AXIS

extern "C" __device__ inline __attribute__((always_inline)) size_t __ockl_get_num_groups(unsigned axis) {
  return static_cast<unsigned>(trellis_grid_size(axis)) / static_cast<unsigned>(__ockl_get_local_size(axis));
}
