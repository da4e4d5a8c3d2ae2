#pragma once

// The stability test on a finished block row of Format::block_rows, with a thread for each row.

#include "backends/gpu/front.hpp"
#include "storage/row_growth.hpp"

namespace trellis::detail::gpu {

/// `u_sums` starts at this block row's first unknown.
template <class T>
TRELLIS_DEVICE void sum_upper_rows(const Front<T>& front, const Crew& crew, RealOf<T>* u_sums) {
  for (int r = crew.thread(); r < front.n; r += crew.threads()) {
    // A warp's rows start together, so that it reads columns.
    u_sums[r] = upper_row_sum(front.top().data, front.n, front.n + front.m, r, r - crew.lane);
  }
}

/// What this thread's rows show.
template <class T>
TRELLIS_DEVICE Verdict check_rows(const MatrixAccess<T>& A, std::int64_t s, std::int64_t i, const Front<T>& front,
                                  const Crew& crew, const RealOf<T>* u_sums) {
  Verdict verdict;
  for (int r = crew.thread(); r < front.n; r += crew.threads())
    judge_row(verdict, A, s, i, front.top().data, front.previous, front.n, front.m, r, u_sums);
  return verdict;
}

}  // namespace trellis::detail::gpu
