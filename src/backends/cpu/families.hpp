#pragma once

// The entry points behind `Kernels`, whose contracts they share.

#include <span>

#include "backends/cpu/processor.hpp"
#include "runtime/threads.hpp"
#include "storage/factors.hpp"

namespace trellis::detail::cpu {

/// For float and double. Only the fused solve needs scratch.
template <class T>
struct LanesFactor {
  static void factor(const Threads& threads, const MatrixAccess<T>& A, const Factors<T>& factors);

  static Index fused_share(int n, Index longest);
  static void solve_fused(const Threads& threads, const MatrixAccess<T>& A, const Factors<T>& factors,
                          const VectorAccess<const T>& b, const VectorAccess<T>& x, std::span<T> scratch);
};

template <class T>
struct LanesSolve {
  static void solve(const Threads& threads, const Factors<T>& factors, const VectorAccess<const T>& b,
                    const VectorAccess<T>& x);
};

template <class T>
struct LanesTransposed {
  static void solve(const Threads& threads, const Factors<T>& factors, const VectorAccess<const T>& b,
                    const VectorAccess<T>& x);
};

/// For `panels` and `pivoting`. A share is one thread's scratch, in values.
template <class T>
struct PanelsFactor {
  static Index share(int largest_block);
  static void factor(const Threads& threads, const MatrixAccess<T>& A, const Factors<T>& factors, std::span<T> scratch);
};

/// A backward sweep alone continues from what a forward one left in x, and is for `panels` only.
enum class Sweep : std::uint8_t { both, forward, backward };

template <class T>
struct PanelsSolve {
  static Index share(int largest_block, Index columns);
  static void solve(const Threads& threads, const Factors<T>& factors, const VectorAccess<const T>& b,
                    const VectorAccess<T>& x, std::span<T> scratch, Sweep part = Sweep::both);
};

/// It takes the shares of PanelsSolve.
template <class T>
struct PanelsTransposed {
  static void solve(const Threads& threads, const Factors<T>& factors, const VectorAccess<const T>& b,
                    const VectorAccess<T>& x, std::span<T> scratch, Sweep part = Sweep::both);
};

}  // namespace trellis::detail::cpu
