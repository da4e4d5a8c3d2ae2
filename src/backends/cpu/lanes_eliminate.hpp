#pragma once

// Block LU of a pack without pivoting, one block row at a time:
//   L_i,i-1 = A_i,i-1 U_i-1,i-1^-1;   L_ii U_ii = A_ii - L_i,i-1 U_i-1,i;   U_i,i+1 = L_ii^-1 A_i,i+1.
// Only three blocks are held, by columns: each replaces its predecessor as soon as that has been used.

#include "backends/cpu/lanes_gang.hpp"
#include "backends/cpu/lanes_pack.hpp"
#include "backends/cpu/lanes_tile.hpp"
#include "backends/cpu/screening.hpp"
#include "numerics/stability.hpp"
#include "runtime/tasks.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {

template <class T, int N>
class LaneElimination {
 public:
  using V = Vector<T>;

  // The factors of the latest block row.
  Array<V, Index{N} * N> lower;
  Array<V, Index{N} * N> diagonal;
  Array<V, Index{N} * N> upper;
  Array<V, N> inverse_pivots;

  LaneElimination(Test test, T tolerance) : tolerance_(tolerance), full_(test == Test::full) {}

  /// Eliminates block row i of `rows`, while prefetching block row `ahead` of `soon`, counting on into `next`.
  __attribute__((noinline)) void advance(const PackMatrix<T>& A, Index i, Index rows, const PackMatrix<T>& soon,
                                         Index ahead, const PackMatrix<T>& next) {
    if (full_) start_rows();
    if (i > 0) {
      load_block(A.below, i - 1, lower, 0);
      solve_lower_block(soon.below.upcoming(ahead - 1, next.below));
      if (full_) tally_lower_block();
    }
    load_block(A.on, i, diagonal, 1);
    for_range<(N <= largest_unrolled_block)>(
        0, N, 1, [&](int r) TRELLIS_INLINE_LAMBDA { a_diagonal_[r] = absolute(diagonal[r + r * N]); });
    if (i > 0) subtract_product(soon.on.upcoming(ahead, next.on));
    factor_diagonal_block();
    if (full_) judge_columns(i > 0);
    if (!full_) screen_columns();
    judge_pivots();
    if (i + 1 < rows) {
      load_block(A.above, i, upper, 0);
      solve_upper_block(soon.above.upcoming(ahead, next.above));
    }
    if (full_) judge_rows(i + 1 < rows, A.on.present(i));
  }

  bool passes_screening() const {
    const Mask<T> passes = plain_ & (largest_multiplier_ <= 1);
    return reduce_lanes(passes ? V{} : splat(T{1}), [](V a, V b) { return greater(a, b); })[0] == 0;
  }

  /// Needs the full test, or that screening passes.
  Verdict verdict(int lane) const {
    const auto unless = [&](Mask<T> holds, unsigned finding) { return holds[lane] != 0 ? 0 : finding; };
    Verdict found{unless(sound_, Verdict::unsound) | unless(bounded_, Verdict::grown) |
                  unless(has_digits_, Verdict::cancelled) | unless(short_, Verdict::tall_column)};
    found.add_multiplier(largest_multiplier_[lane]);
    return found;
  }

  Verdict final_verdict(int lane) const {
    Verdict found = verdict(lane);
    found.settle(N, largest_lu_sum_[lane], largest_a_diagonal_[lane]);
    return found;
  }

 private:
  using Upcoming = typename LaneBlocks<const T>::Upcoming;
  template <int Rows, int Columns>
  using Tile = LaneTile<V, N, Rows, Columns>;

  /// A tile is whole columns where up to twelve sums can be, as the other operand then comes straight from the cache.
  static constexpr int tile_rows = N <= 12 ? N : 4;
  static constexpr int tile_columns = std::min(12 / tile_rows, N == 4 ? 2 : N);
  /// The diagonal block is factored in square tiles.
  static constexpr int side = N <= largest_unrolled_block ? N : 3;
  /// Two block rows of the larger sizes do not fit the L1 cache.
  static constexpr Cache prefetch_level = N <= 8 ? Cache::first : Cache::second;

  /// Calls body(start, Fixed<extent>) for the tiles along one side, from `first` on.
  template <int Side, class Body>
  static TRELLIS_INLINE void along_side(int first, const Body& body) {
    constexpr int whole = N - N % Side;
    for_range<(N <= largest_unrolled_block)>(first, whole, Side,
                                             [&](int start) TRELLIS_INLINE_LAMBDA { body(start, Fixed<Side>{}); });
    if constexpr (whole < N) {
      if (first <= whole) body(whole, Fixed<N - whole>{});
    }
  }

  /// Calls body(r, c, rows, columns) for each tile. Each prefetches its share of a block, so that memory is read
  /// while the arithmetic runs.
  template <class Body>
  static TRELLIS_INLINE void for_each_tile(const Upcoming& upcoming, const Body& body) {
    along_side<tile_columns>(0, [&]<int Columns>(int c, Fixed<Columns> columns) TRELLIS_INLINE_LAMBDA {
      along_side<tile_rows>(0, [&]<int Rows>(int r, Fixed<Rows> rows) TRELLIS_INLINE_LAMBDA {
        upcoming.template prefetch_values<Rows * Columns, prefetch_level>(c * N + r * Columns);
        body(r, c, rows, columns);
      });
    });
  }

  template <int Rows, int Columns>
  TRELLIS_INLINE void solve_l_tile(V* block, int r, int c, Fixed<Rows> /*rows*/, Fixed<Columns> /*columns*/) {
    Tile<Rows, Columns> tile(block + r + c * N, block + r, diagonal + c * N, c);
    tile.divide_by_upper(diagonal + c + c * N, inverse_pivots + c);
    screen(tile, nullptr, [](int, int) { return true; });
    tile.store(block + r + c * N);
  }

  template <int Rows, int Columns>
  TRELLIS_INLINE void solve_u_tile(V* block, int r, int c, Fixed<Rows> /*rows*/, Fixed<Columns> /*columns*/) {
    Tile<Rows, Columns> tile(block + r + c * N, diagonal + r, block + c * N, r);
    tile.divide_by_lower(diagonal + r + r * N);
    screen(tile, u_columns_ + c, [](int, int) { return false; });
    tile.store(block + r + c * N);
  }

  /// Takes the multipliers and the column sums of |U| from a finished tile, while it is still in registers.
  template <int Rows, int Columns, class InL>
  TRELLIS_INLINE void screen(const Tile<Rows, Columns>& tile, V* column_sums, const InL& in_l) {
    V most{};
    tile.for_each([&](int r, int c) TRELLIS_INLINE_LAMBDA {
      if (in_l(r, c)) {
        most = greater(most, absolute(tile.entry[c][r]));
      } else {
        column_sums[c] += absolute(tile.entry[c][r]);
      }
    });
    if (in_l(1, 0)) largest_multiplier_ = greater(most, largest_multiplier_);
  }

  /// For the columns of the diagonal block. It leaves their sums at zero for the block on its right.
  TRELLIS_INLINE void screen_columns() {
    Mask<T> plain = plain_;
    for_range<(N <= largest_unrolled_block)>(0, N, 1, [&](int c) TRELLIS_INLINE_LAMBDA {
      plain &= is_plain_column<T>(std::exchange(u_columns_[c], V{}), absolute(diagonal[c + c * N]), a_diagonal_[c]);
    });
    plain_ = plain;
  }

  TRELLIS_INLINE void judge_pivots() {
    V heaviest = heaviest_;
    Mask<T> has_digits = has_digits_;
    for_range<(N <= largest_unrolled_block)>(0, N, 1, [&](int c) TRELLIS_INLINE_LAMBDA {
      const V pivot = absolute(diagonal[c + c * N]);
      heaviest = greater(a_diagonal_[c], heaviest);
      has_digits &= keeps_half<T>(pivot, a_diagonal_[c]) | is_above_rounding(pivot, heaviest, tolerance_);
    });
    heaviest_ = heaviest;
    has_digits_ = has_digits;
  }

  /// Condition 4, while `upper` is still that of the block row before.
  __attribute__((noinline)) void judge_columns(bool has_above) {
    for (int c = 0; c < N; ++c) {
      V most{};
      for (int r = 0; r <= c; ++r) most = greater(most, absolute(diagonal[r + c * N]));
      for (int r = 0; r < N && has_above; ++r) most = greater(most, absolute(upper[r + c * N]));
      short_ &= is_within_growth<T>(most, a_diagonal_[c]);
    }
  }

  TRELLIS_INLINE void solve_lower_block(const Upcoming& upcoming) {
    for_each_tile(upcoming, [&](int r, int c, auto rows, auto columns)
                                TRELLIS_INLINE_LAMBDA { solve_l_tile(lower, r, c, rows, columns); });
  }

  TRELLIS_INLINE void solve_upper_block(const Upcoming& upcoming) {
    for_each_tile(upcoming, [&](int r, int c, auto rows, auto columns)
                                TRELLIS_INLINE_LAMBDA { solve_u_tile(upper, r, c, rows, columns); });
  }

  TRELLIS_INLINE void subtract_product(const Upcoming& upcoming) {
    for_each_tile(upcoming,
                  [&]<int Rows, int Columns>(int r, int c, Fixed<Rows>, Fixed<Columns>) TRELLIS_INLINE_LAMBDA {
                    Tile<Rows, Columns>(diagonal + r + c * N, lower + r, upper + c * N, N).store(diagonal + r + c * N);
                  });
  }

  TRELLIS_INLINE void factor_diagonal_block() {
    along_side<side>(0, [&]<int Size>(int k, Fixed<Size> size) TRELLIS_INLINE_LAMBDA {
      Tile<Size, Size> tile(diagonal + k + k * N, diagonal + k, diagonal + k * N, k);
      tile.factor(inverse_pivots + k);
      screen(tile, u_columns_ + k, [](int r, int c) { return r > c; });
      tile.store(diagonal + k + k * N);
      if constexpr (Size == side && side < N) {
        along_side<side>(k + side, [&](int j, auto extent) TRELLIS_INLINE_LAMBDA {
          solve_l_tile(diagonal, j, k, extent, size);
          solve_u_tile(diagonal, k, j, size, extent);
        });
      }
    });
  }

  TRELLIS_INLINE void load_block(const LaneBlocks<const T>& band, Index j, V* block, T absent) {
    band.template gather_block<N>(j, block, absent);
    if (full_) add_row_sums(block, a_sum_);
  }

  TRELLIS_INLINE void start_rows() {
    for (int r = 0; r < N; ++r) a_sum_[r] = lu_sum_[r] = lu_diagonal_[r] = V{};
  }

  __attribute__((noinline)) static void add_row_sums(const V* block, V* sums) {
    TRELLIS_NO_UNROLL
    for (int r = 0; r < N; ++r) {
      V sum = sums[r];
      TRELLIS_UNROLL
      for (int c = 0; c < N; ++c) sum += absolute(block[r + c * N]);
      sums[r] = sum;
    }
  }

  /// Adds the first `count` multipliers of row r of L to that row of |L||U|. `u_sum_` has the row sums of U.
  TRELLIS_INLINE void tally_multipliers(const V* L, const V* U, int r, int count) {
    V sum = lu_sum_[r];
    V on_diagonal = lu_diagonal_[r];
    TRELLIS_NO_UNROLL
    for (int k = 0; k < count; ++k) {
      const V l = absolute(L[r + k * N]);
      sum += l * u_sum_[k];
      on_diagonal += l * absolute(U[k + r * N]);
    }
    lu_sum_[r] = sum;
    lu_diagonal_[r] = on_diagonal;
  }

  TRELLIS_INLINE void tally_lower_block() {
    TRELLIS_NO_UNROLL
    for (int r = 0; r < N; ++r) tally_multipliers(lower, upper, r, N);
  }

  TRELLIS_INLINE void judge_rows(bool has_upper, Mask<T> present) {
    for (int r = 0; r < N; ++r) u_sum_[r] = V{};
    if (has_upper) add_row_sums(upper, u_sum_);
    TRELLIS_NO_UNROLL
    for (int r = 0; r < N; ++r) {
      TRELLIS_NO_UNROLL
      for (int c = r; c < N; ++c) u_sum_[r] += absolute(diagonal[r + c * N]);
      tally_multipliers(diagonal, diagonal, r, r);
      const V pivot = absolute(diagonal[r + r * N]);
      const RowGrowth<V> row{a_sum_[r], a_diagonal_[r], lu_sum_[r] + u_sum_[r], lu_diagonal_[r] + pivot};
      sound_ &= is_finite_row<T>(row) & is_safe_size<T>(pivot);
      largest_lu_sum_ = greater(present ? row.lu_sum : V{}, largest_lu_sum_);
      largest_a_diagonal_ = greater(present ? row.a_diagonal : V{}, largest_a_diagonal_);
      bounded_ &= is_bounded<T>(row);
    }
  }

  Array<V, N> a_sum_;
  Array<V, N> a_diagonal_;
  Array<V, N> u_sum_;
  Array<V, N> lu_sum_;
  Array<V, N> lu_diagonal_;
  V largest_multiplier_{};
  Array<V, N> u_columns_ = {};
  V largest_lu_sum_{};
  V largest_a_diagonal_{};
  V heaviest_{};  ///< The same, with the rows that pad a lane.
  Mask<T> plain_ = ~Mask<T>{};
  Mask<T> has_digits_ = ~Mask<T>{};
  Mask<T> short_ = ~Mask<T>{};
  Mask<T> sound_ = ~Mask<T>{};
  Mask<T> bounded_ = ~Mask<T>{};
  T tolerance_;
  bool full_;
};

/// A gang to eliminate, and the pack to prefetch as it ends.
template <class T, int N, int Most>
class GangElimination {
 public:
  GangElimination(const MatrixAccess<T>& A, const Factors<T>& factors, const Gang& gang, Test test)
      : factors_(factors), gang_(gang), test_(test), next_(Pack<T>(factors, gang.end()), A, N) {
    for (int g = 0; g < gang.count; ++g) members_[g].emplace(A, factors, gang.first + g, test);
  }

  /// A constant for a lone pack, whose loops and look-ahead then cost nothing.
  int count() const { return Most == 1 ? 1 : gang_.count; }
  const Pack<T>& pack(int g) const { return members_[g]->pack; }
  Index rows(int g) const { return members_[g]->rows; }

  /// Calls use(g, row, i) after each block row of pack g, until all its systems are rejected, and records the verdicts.
  /// Returns false, with none, if screening fails.
  template <class Use>
  TRELLIS_INLINE bool run(const Use& use) {
    const Lookahead lookahead(count(), PackMatrix<T>::rows_ahead(N));
    int working = count();
    for (Index i = 0; working > 0; ++i) {
      working = 0;
      for (int g = 0; g < count(); ++g) {
        Member& m = *members_[g];
        if (i >= m.rows || m.standing == m.pack.count) continue;
        const auto [soon, ahead] = lookahead.after(g, i);
        m.row.advance(m.matrix, i, m.rows, members_[soon]->matrix, ahead, next_);
        if (test_ == Test::screening && !m.row.passes_screening()) return false;
        while (test_ == Test::full && m.standing < m.pack.count &&
               (m.pack.rows[m.standing] == 0 || m.row.verdict(m.standing).rejected()))
          ++m.standing;
        if (m.standing == m.pack.count) continue;
        use(g, m.row, i);
        ++working;
      }
    }
    for (int g = 0; g < count(); ++g) {
      const Member& m = *members_[g];
      for (int lane = 0; lane < m.pack.count; ++lane)
        factors_.record_attempt(m.pack.system[lane], m.row.final_verdict(lane));
    }
    return true;
  }

 private:
  struct Member {
    Pack<T> pack;
    PackMatrix<T> matrix;
    Index rows;
    int standing = 0;  ///< The first lane that has rows and is not rejected.
    LaneElimination<T, N> row;

    Member(const MatrixAccess<T>& A, const Factors<T>& factors, Index index, Test test)
        : pack(factors, index), matrix(pack, A, N), rows(pack.longest()), row(test, factors.cancellation) {}
  };

  const Factors<T>& factors_;
  Gang gang_;
  Test test_;
  PackMatrix<T> next_;
  PerPack<Member, Most> members_;
};

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
