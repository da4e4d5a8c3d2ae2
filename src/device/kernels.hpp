#pragma once

#include <cstdint>
#include <span>

#include "kernels/factors.hpp"

namespace trellis::detail::device {

/// The GPU's kernels, launched in order on `exec`. None allocates or fences. Each call means what it does in
/// host::Kernels.
template <class T, class Exec>
struct Kernels {
  static int pack_width(int n);
  static std::int64_t pack_values(int n, std::int64_t rows);
  static Tier tier(int largest_block, std::int64_t systems);

  static std::int64_t factor_scratch(Family family, std::int64_t unknowns, std::int64_t num_large);
  static void factor(const Exec& exec, const MatrixAccess<T>& A, const Factors<T>& factors, std::span<T> scratch);

  static void solve(const Exec& exec, const Factors<T>& factors, const VectorAccess<const T>& b,
                    const VectorAccess<T>& x);

  /// Negative if there is no fused kernel for blocks of size n.
  static std::int64_t fused_scratch(const Exec& exec, int n, std::int64_t longest, std::int64_t systems);
  static void solve_fused(const Exec& exec, const MatrixAccess<T>& A, const Factors<T>& factors,
                          const VectorAccess<const T>& b, const VectorAccess<T>& x, std::span<T> scratch);
};

}  // namespace trellis::detail::device
