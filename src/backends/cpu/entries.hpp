#pragma once

// The entry points behind families.cpp, whose contracts are those of `Kernels`. Each has a file of its own, so that
// they compile side by side. A share is one thread's scratch, in values.

#include "backends/backend.hpp"
#include "backends/cpu/processor.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {

/// Beyond this size a pack no longer fits the L1 cache.
inline constexpr int largest_lane_block = 16;

/// Beyond this size an exchange for each lane costs more than the panels' kernels take.
inline constexpr int largest_pivoting_lane_block = 8;

// For float and double.

template <class T>
void factor_lanes(const Instance& on, const MatrixAccess<T>& A, const Factors<T>& factors);

template <class T>
Index fused_share(int n, Index longest);

template <class T>
void solve_lanes_fused(const Instance& on, const MatrixAccess<T>& A, const Factors<T>& factors,
                       const VectorAccess<const T>& b, const VectorAccess<T>& x, std::span<T> scratch);

template <class T>
void solve_lanes(const Instance& on, const Factors<T>& factors, const Substitution<T>& job);

template <class T>
Index spikes_share(int n, Index longest, Index columns);

template <class T>
void solve_lane_spikes(const Instance& on, const Factors<T>& factors, const VectorAccess<T>& V, Index first_late,
                       std::span<T> scratch);

template <class T>
void solve_lanes_transposed(const Instance& on, const Factors<T>& factors, const Substitution<T>& job);

template <class T>
Index rings_share(int n, Index rows);

template <class T>
void solve_rings_fused(const Instance& on, const MatrixAccess<T>& A, const Factors<T>& factors,
                       const Substitution<T>& job, std::span<T> scratch);

template <class T>
Index scalars_scratch(const Instance& on, const Plan& plan);

template <class T>
void solve_scalars_fused(const Instance& on, const MatrixAccess<T>& A, const Factors<T>& factors,
                         const Substitution<T>& job, std::span<T> scratch);

/// None unless the batch is small enough for it.
template <class T>
std::optional<Index> columns_scratch(const Instance& on, const Plan& plan);

template <class T>
void solve_columns_fused(const Instance& on, const MatrixAccess<T>& A, const Factors<T>& factors,
                         const Substitution<T>& job, std::span<T> scratch);

template <class T>
void factor_pivoting_lanes(const Instance& on, const MatrixAccess<T>& A, const Factors<T>& factors,
                           std::span<T> scratch);

template <class T>
Index pivoting_share(int n, Index longest);

template <class T>
void solve_pivoting_fused(const Instance& on, const MatrixAccess<T>& A, const Factors<T>& factors,
                          const Substitution<T>& job, std::span<T> scratch);

template <class T>
Index lines_scratch(const Instance& on, Index unknowns, Index lines);

template <class T>
void solve_strips(const Instance& on, const LineSteps<T>& steps, const LineJob<T>& job, std::span<T> scratch);

// For every scalar.

template <class T>
Index sweep_share(int largest_block);

/// One system, without pivots.
template <class T>
Verdict factor_by_sweeps(const MatrixAccess<T>& A, Index s, T* values, T* scratch, int largest_block);

template <class T>
Index factor_share(int largest_block);

template <class T>
void factor_panels(const Instance& on, const MatrixAccess<T>& A, const Factors<T>& factors, std::span<T> scratch);

/// One position of the schedule, on the calling thread, with a share of scratch.
template <class T>
void factor_in_panels(const MatrixAccess<T>& A, const Factors<T>& factors, Index position, T* scratch);

template <class T>
Index solve_share(int largest_block, Index columns);

template <class T>
void solve_panels(const Instance& on, const Factors<T>& factors, const VectorAccess<const T>& b,
                  const VectorAccess<T>& x, std::span<T> scratch, Sweep part);

template <class T>
void solve_panels_transposed(const Instance& on, const Factors<T>& factors, const VectorAccess<const T>& b,
                             const VectorAccess<T>& x, std::span<T> scratch, Sweep part);

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
