#pragma once

// The entry points behind families.cpp, whose contracts are those of `Kernels`. Each has a file of its own, so that
// they compile side by side. A share is one thread's scratch, in values.

#include "backends/backend.hpp"
#include "backends/cpu/processor.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {

/// Beyond this size a pack no longer fits the L1 cache.
inline constexpr int largest_lane_block = 16;

// For float and double.

template <class T>
void factor_lanes(const Instance& on, const MatrixAccess<T>& A, const Factors<T>& factors);

template <class T>
Index fused_share(int n, Index longest);

template <class T>
void solve_lanes_fused(const Instance& on, const MatrixAccess<T>& A, const Factors<T>& factors,
                       const VectorAccess<const T>& b, const VectorAccess<T>& x, std::span<T> scratch);

template <class T>
void solve_lanes(const Instance& on, const Factors<T>& factors, const VectorAccess<const T>& b,
                 const VectorAccess<T>& x);

template <class T>
void solve_lanes_transposed(const Instance& on, const Factors<T>& factors, const VectorAccess<const T>& b,
                            const VectorAccess<T>& x);

// For every scalar.

template <class T>
Index factor_share(int largest_block);

template <class T>
void factor_panels(const Instance& on, const MatrixAccess<T>& A, const Factors<T>& factors, std::span<T> scratch);

template <class T>
Index solve_share(int largest_block, Index columns);

template <class T>
void solve_panels(const Instance& on, const Factors<T>& factors, const VectorAccess<const T>& b,
                  const VectorAccess<T>& x, std::span<T> scratch, Sweep part);

template <class T>
void solve_panels_transposed(const Instance& on, const Factors<T>& factors, const VectorAccess<const T>& b,
                             const VectorAccess<T>& x, std::span<T> scratch, Sweep part);

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
