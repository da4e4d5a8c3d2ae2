#pragma once

#include <cstdint>
#include <span>

#include "numerics/determinant.hpp"
#include "runtime/threads.hpp"
#include "storage/factors.hpp"

namespace trellis::detail::cpu {

/// The host's kernels, for T = float, double and Complex of both. None allocates. Scratch is aligned to 64 bytes and
/// holds anything on entry; when it was sized for fewer threads than there are, fewer are used.
template <class T>
struct Kernels {
  /// The number of systems in a pack of `lanes`, and the values that a pack stores when its longest has `rows` rows.
  static int pack_width(int n);
  static std::int64_t pack_values(int n, std::int64_t rows);

  /// The scratch, in values, that `factor` and `solve` need with any family.
  static std::int64_t factor_scratch(int threads, int largest_block);
  static std::int64_t solve_scratch(int threads, int largest_block, std::int64_t columns);

  /// Writes the factors and the outcome of each scheduled system. A fast family sets only `pivoted`, for the systems it
  /// rejects. `pivoting` reports the first row of A that is not finite, or else the first pivot that is zero or
  /// overflowed; factors that are not finite never get the status `ok`.
  static void factor(const Threads& threads, const MatrixAccess<T>& A, const Factors<T>& factors, std::span<T> scratch);

  /// Solves the systems that `factors` answers for, and leaves the rest of x alone. A failed system gets NaN. x may be
  /// b.
  static void solve(const Threads& threads, const Factors<T>& factors, const VectorAccess<const T>& b,
                    const VectorAccess<T>& x, std::span<T> scratch);

  /// The same with the transpose, not conjugated.
  static void solve_transposed(const Threads& threads, const Factors<T>& factors, const VectorAccess<const T>& b,
                               const VectorAccess<T>& x, std::span<T> scratch);

  /// Writes the entries of the systems that `factors` answers for. That of a failed system means nothing.
  static void determinants(const Threads& threads, const Factors<T>& factors, Determinant<T>* by_system);

  /// `factor` and `solve` for `lanes` and one column in one pass, with no `factors.values`: what back substitution
  /// needs stays in scratch. A rejected system's part of x is left alone.
  static std::int64_t fused_scratch(int threads, int n, std::int64_t longest);
  static void solve_fused(const Threads& threads, const MatrixAccess<T>& A, const Factors<T>& factors,
                          const VectorAccess<const T>& b, const VectorAccess<T>& x, std::span<T> scratch);
};

}  // namespace trellis::detail::cpu
