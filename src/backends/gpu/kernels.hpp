#pragma once

#include <cstdint>
#include <span>

#include "numerics/determinant.hpp"
#include "numerics/scalar.hpp"
#include "storage/factors.hpp"

namespace trellis::detail::gpu {

/// A complex row takes twice the registers, and four times the instructions.
template <class T>
inline constexpr int largest_lane_size = is_complex<T> ? largest_lane_block / 2 : largest_lane_block;

/// The GPU's kernels, launched in order on `exec`. None allocates or fences. Each call means what it does in
/// cpu::Kernels.
template <class T, class Exec>
struct Kernels {
  static int pack_width(int n);
  static std::int64_t pack_values(int n, std::int64_t rows);
  static Tier tier(int largest_block);

  static std::int64_t factor_scratch(Family family, std::int64_t unknowns, std::int64_t num_large);
  static void factor(const Exec& exec, const MatrixAccess<T>& A, const Factors<T>& factors, std::span<T> scratch);

  static void solve(const Exec& exec, const Factors<T>& factors, const VectorAccess<const T>& b,
                    const VectorAccess<T>& x);
  static void solve_transposed(const Exec& exec, const Factors<T>& factors, const VectorAccess<const T>& b,
                               const VectorAccess<T>& x);
  static void determinants(const Exec& exec, const Factors<T>& factors, Determinant<T>* by_system);

  /// The fused kernel takes its memory from Kokkos's scratch pool.
  static bool can_fuse(const Exec& exec, int n, std::int64_t longest, std::int64_t systems);
  static void solve_fused(const Exec& exec, const MatrixAccess<T>& A, const Factors<T>& factors,
                          const VectorAccess<const T>& b, const VectorAccess<T>& x);
};

}  // namespace trellis::detail::gpu
