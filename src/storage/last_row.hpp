#pragma once

// Elimination that stops short of a system's last block row m, to meet another from the opposite side.

#include <cstdint>

#include "storage/factors.hpp"

namespace trellis::detail {

/// S -= L U, for S of n x n.
template <class T>
void subtract_last_product(const Block<T>& S, const Block<T>& L, const Block<T>& U, std::int64_t n,
                           std::int64_t depth) {
  for (std::int64_t c = 0; c < n; ++c) {
    for (std::int64_t k = 0; k < depth; ++k) {
      for (std::int64_t r = 0; r < n; ++r) S(r, c) = minus_product(S(r, c), L(r, k), U(k, c));
    }
  }
}

/// Kernels::reopen_last_row, for Format::block_rows.
template <class T>
void reopen_last_block_row(const Factors<T>& factors, std::int64_t position, const Block<T>& S) {
  const std::int64_t s = factors.schedule.system(position);
  const std::int64_t n = factors.geometry.size(s, factors.geometry.rows(s) - 1);
  const std::int64_t before = factors.geometry.size(s, factors.geometry.rows(s) - 2);
  T* const last = factors.values_after(position) - n * n;
  subtract_last_product<T>(S, {last - n * before, 1, n}, {last - 2 * n * before, 1, before}, n, before);
  for (std::int64_t e = 0; e < n * n; ++e) last[e] = from_real<T>(e % (n + 1) == 0 ? 1 : 0);
}

}  // namespace trellis::detail
