#pragma once

// What the stability test needs of one row of a finished block row of Format::block_rows.

#include "numerics/stability.hpp"

namespace trellis::detail {

/// Calls use(load(j)) for j in [first, end), with several loads in flight. It pads the last batch with zeros.
template <class Load, class Use>
TRELLIS_INLINE void in_batches(int first, int end, const Load& load, const Use& use) {
  constexpr int together = 8;
  TRELLIS_DEVICE_NO_UNROLL
  for (; first < end; first += together) {
    decltype(load(0)) values[together];
    TRELLIS_DEVICE_UNROLL
    for (int j = 0; j < together; ++j) values[j] = first + j < end ? load(first + j) : decltype(load(0)){};
    TRELLIS_DEVICE_UNROLL
    for (int j = 0; j < together; ++j) use(values[j]);
  }
}

/// The sums for row r of block row i, given the two that are cheap to find. `lu` is its diagonal block, and `previous`,
/// n and m are the sizes of block rows i - 1 to i + 1.
template <class T>
TRELLIS_INLINE RowGrowth<RealOf<T>> row_growth(const MatrixAccess<T>& A, std::int64_t s, std::int64_t i, const T* lu,
                                               int previous, int n, int m, int r, RealOf<T> a_diagonal,
                                               RealOf<T> lu_sum) {
  using R = RealOf<T>;
  // A's row sum is at least its diagonal entry, and |L||U|'s diagonal entry at most its row sum. If the test passes
  // with those bounds in their place it would with the true values, which take a row of A and a column of U.
  if (const RowGrowth<R> bounds{a_diagonal, a_diagonal, lu_sum, lu_sum}; is_bounded<R>(bounds)) return bounds;

  RowGrowth<R> growth{0, a_diagonal, lu_sum, 0};
  TRELLIS_DEVICE_NO_UNROLL
  for (int b = 0; b < 3; ++b) {
    const int width = b == 0 ? previous : b == 1 ? n : m;
    if (width == 0) continue;
    const Block<const T> block = A.block(s, i, i + b - 1);
    in_batches(0, width, [&](int j) { return block(r, j); }, [&](T value) { growth.a_sum += magnitude(value); });
  }
  // U_i-1,i ends where this block row starts.
  const T* above = lu - (std::int64_t{n} + (n - r) - 1) * previous;
  const T* column = lu + std::int64_t{r} * n;
  growth.lu_diagonal = magnitude(column[r]);
  in_batches(
      -previous, r,
      [&](int j) { return magnitude((lu + std::int64_t{j} * n)[r]) * magnitude(j < 0 ? above[j] : column[j]); },
      [&](R term) { growth.lu_diagonal += term; });
  return growth;
}

/// The test of a whole row has two steps. The first is its sum of |U|, over `columns` columns from `lu` on. Loads start
/// at column `from`, which is at most r.
template <class T>
TRELLIS_INLINE RealOf<T> upper_row_sum(const T* lu, int n, int columns, int r, int from) {
  RealOf<T> sum = 0;
  in_batches(
      from, columns, [&](int j) { return j >= r ? lu[r + std::int64_t{j} * n] : T{}; },
      [&](T value) { sum += magnitude(value); });
  return sum;
}

/// The second multiplies those sums by the row of |L|. `u_sums` is at this block row's, which follow the previous
/// one's.
template <class T>
TRELLIS_INLINE void judge_row(Verdict& verdict, const MatrixAccess<T>& A, std::int64_t s, std::int64_t i, const T* lu,
                              int previous, int n, int m, int r, const RealOf<T>* u_sums) {
  struct Term {
    T multiplier;
    RealOf<T> u_sum;
  };
  const RealOf<T> a_diagonal = magnitude(A.diagonal(s, i)(r, r));
  const T pivot = lu[r + std::int64_t{r} * n];
  RealOf<T> lu_sum = u_sums[r];
  in_batches(
      -previous, r, [&](int j) { return Term{lu[r + std::int64_t{j} * n], u_sums[j]}; },
      [&](const Term& term) {
        lu_sum += magnitude(term.multiplier) * term.u_sum;
        verdict.add_multiplier(term.multiplier);
      });
  verdict.add_row(row_growth(A, s, i, lu, previous, n, m, r, a_diagonal, lu_sum), pivot);
}

/// Both steps for every row, by one thread. It goes down the columns, so that a compiler can use vectors. `spare` has
/// room for 2 n values.
template <class T>
TRELLIS_INLINE void judge_rows(Verdict& verdict, const MatrixAccess<T>& A, std::int64_t s, std::int64_t i, const T* lu,
                               int previous, int n, int m, RealOf<T>* __restrict u_sums, RealOf<T>* __restrict spare) {
  using R = RealOf<T>;
  for (int r = 0; r < n; ++r) u_sums[r] = 0;
  for (int j = 0; j < n + m; ++j) {
    const T* const column = lu + std::int64_t{j} * n;
    for (int r = 0, end = j < n ? j + 1 : n; r < end; ++r) u_sums[r] += magnitude(column[r]);
  }
  R* const lu_sums = spare;
  R* const multipliers = spare + n;
  for (int r = 0; r < n; ++r) lu_sums[r] = u_sums[r];
  for (int r = 0; r < n; ++r) multipliers[r] = 0;
  for (int j = -previous; j < n; ++j) {
    const T* const column = lu + std::int64_t{j} * n;
    for (int r = j < 0 ? 0 : j + 1; r < n; ++r) {
      const R l = magnitude(column[r]);
      lu_sums[r] += l * u_sums[j];
      multipliers[r] = l > multipliers[r] ? l : multipliers[r];
    }
  }
  const Block<const T> diagonal = A.diagonal(s, i);
  for (int r = 0; r < n; ++r) {
    verdict.add_multiplier(multipliers[r]);
    verdict.add_row(row_growth(A, s, i, lu, previous, n, m, r, magnitude(diagonal(r, r)), lu_sums[r]),
                    lu[r + std::int64_t{r} * n]);
  }
}

}  // namespace trellis::detail
