#pragma once

// The stability test (see stability.hpp) on a finished block row of `panels`, a thread for each row, in two steps: the
// row sums u of |U|, and then |L| u, which is the row sums of |L||U|.

#include "backends/gpu/front.hpp"
#include "numerics/stability.hpp"

namespace trellis::detail::gpu {

/// Calls use(load(j)) for j in [first, end), with several loads in flight. It pads the last batch with zeros.
template <class Load, class Use>
TRELLIS_DEVICE void in_batches(int first, int end, const Load& load, const Use& use) {
  constexpr int together = 8;
  TRELLIS_NO_UNROLL
  for (; first < end; first += together) {
    decltype(load(0)) values[together];
    TRELLIS_UNROLL
    for (int j = 0; j < together; ++j) values[j] = first + j < end ? load(first + j) : decltype(load(0)){};
    TRELLIS_UNROLL
    for (int j = 0; j < together; ++j) use(values[j]);
  }
}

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

/// The sums for row r of a stored block row, given the two that are cheap to find.
template <class T>
TRELLIS_DEVICE RowGrowth<RealOf<T>> row_growth(const MatrixAccess<T>& A, std::int64_t s, std::int64_t i,
                                               const Front<T>& front, int r, RealOf<T> a_diagonal, RealOf<T> lu_sum) {
  // A's row sum is at least its diagonal entry, and |L||U|'s diagonal entry at most its row sum. If the test passes
  // with those bounds in their place it would with the true values, which take a row of A and a column of U.
  if (lu_sum <= growth_limit * a_diagonal) return {a_diagonal, a_diagonal, lu_sum, lu_sum};

  RowGrowth<RealOf<T>> growth{0, a_diagonal, lu_sum, 0};
  TRELLIS_NO_UNROLL
  for (int b = 0; b < 3; ++b) {
    const int width = b == 0 ? front.previous : b == 1 ? front.n : front.m;
    if (width == 0) continue;
    const Block<const T> block = A.block(s, i, i + b - 1);
    in_batches(0, width, [&](int j) { return block(r, j); }, [&](T value) { growth.a_sum += magnitude(value); });
  }
  // U_i-1,i ends where this block row starts.
  const T* above = front.block_row - std::int64_t{front.n - r} * front.previous + front.previous;
  const Columns<T> lu = front.top();
  growth.lu_diagonal = magnitude(lu(r, r));
  in_batches(
      -front.previous, r, [&](int j) { return magnitude(lu(r, j)) * magnitude(j < 0 ? above[j] : lu(j, r)); },
      [&](RealOf<T> term) { growth.lu_diagonal += term; });
  return growth;
}

/// What this thread's rows show.
template <class T>
TRELLIS_DEVICE Verdict check_rows(const MatrixAccess<T>& A, std::int64_t s, std::int64_t i, const Front<T>& front,
                                  const Crew& crew, const RealOf<T>* u_sums, RealOf<T> excused) {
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
          verdict.add_multiplier(term.multiplier, excused);
        });
    verdict.add_row(row_growth(A, s, i, front, r, a_diagonal, lu_sum), pivot);
  }
  return verdict;
}

}  // namespace trellis::detail::gpu
