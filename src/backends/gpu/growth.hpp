#pragma once

// The stability test (see stability.hpp) on a finished block row of Format::block_rows, a thread for each row, in two
// steps: the row sums u of |U|, and then |L| u, which is the row sums of |L||U|.

#include "backends/gpu/front.hpp"
#include "storage/row_growth.hpp"

namespace trellis::detail::gpu {

/// `u_sums` starts at this block row's first unknown.
template <class T>
TRELLIS_DEVICE void sum_upper_rows(const Front<T>& front, const Crew& crew, RealOf<T>* u_sums) {
  for (int r = crew.thread(); r < front.n; r += crew.threads()) {
    const Columns<T> row = front.top().from(r, 0);
    RealOf<T> sum = 0;
    // A warp's rows start together, so that it reads columns.
    in_batches(
        r - crew.lane, front.n + front.m, [&](int j) { return j >= r ? row(0, j) : T{}; },
        [&](T value) { sum += magnitude(value); });
    u_sums[r] = sum;
  }
}

/// What this thread's rows show.
template <class T>
TRELLIS_DEVICE Verdict check_rows(const MatrixAccess<T>& A, std::int64_t s, std::int64_t i, const Front<T>& front,
                                  const Crew& crew, const RealOf<T>* u_sums) {
  struct Term {
    T multiplier;
    RealOf<T> u_sum;
  };
  Verdict verdict;
  for (int r = crew.thread(); r < front.n; r += crew.threads()) {
    const Columns<T> row = front.top().from(r, 0);
    const RealOf<T> a_diagonal = magnitude(A.diagonal(s, i)(r, r));
    const T pivot = row(0, r);
    RealOf<T> lu_sum = u_sums[r];
    in_batches(
        -front.previous, r, [&](int j) { return Term{row(0, j), u_sums[j]}; },
        [&](const Term& term) {
          lu_sum += magnitude(term.multiplier) * term.u_sum;
          verdict.add_multiplier(term.multiplier);
        });
    verdict.add_row(row_growth(A, s, i, front.top().data, front.previous, front.n, front.m, r, a_diagonal, lu_sum),
                    pivot);
  }
  return verdict;
}

}  // namespace trellis::detail::gpu
