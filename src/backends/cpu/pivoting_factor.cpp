// Partial pivoting across lanes: a factor, which stores each lane as the block rows that the panels family solves with,
// and a fused solve, which keeps U and y for the way back. Both leave a system that is not plain to other kernels.

#include "backends/cpu/entries.hpp"
#include "backends/cpu/lanes_substitute.hpp"
#include "backends/cpu/pivoting_eliminate.hpp"
#include "runtime/tasks.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {
namespace {

/// The factors of a step follow each other in memory: L_ii \ U_ii, U_i,i+1, U_i,i+2 and L_i+1,i. The last two steps of
/// a system lack some.
template <class T, int N>
class StepWriter {
 public:
  StepWriter(const Factors<T>& factors, const Pack<T>& pack, Index first_position)
      : pack_(pack), whole_steps_(pack, 4 * block, 2, [&](int lane) -> Block<T> {
          return {factors.values_at(first_position + lane), 1, 3 * block};
        }) {
    for (int lane = 0; lane < pack.count; ++lane) {
      values_[lane] = factors.values_at(first_position + lane);
      pivots_[lane] = factors.pivots_at(first_position + lane);
    }
  }

  void write(Index i, const PivotedRow<T, N>& top, const LanePivoting<T, N>& step) const {
    whole_steps_.template scatter_column<3 * block>(i, 0, top.entry);
    whole_steps_.template scatter_column<block>(i, 1, step.below.entry);
    for (int lane = 0; lane < pack_.count; ++lane) {
      const Index after = pack_.rows[lane] - 1 - i;
      if (after < 0) continue;
      TRELLIS_UNROLL
      for (int k = 0; k < N; ++k) pivots_[lane][i * N + k] = static_cast<int>(step.pivots[k][lane]);
      if (after > 1) continue;
      T* to = values_[lane] + (4 * i - (after == 0 && i > 0 ? 1 : 0)) * block;
      for (int e = 0; e < (after + 1) * block; ++e) *to++ = top.entry[e][lane];
      for (int e = 0; e < after * block; ++e) *to++ = step.below.entry[e][lane];
    }
  }

 private:
  static constexpr int block = N * N;

  const Pack<T>& pack_;
  LaneBlocks<T> whole_steps_;
  Array<T*, width<T>> values_ = {};
  Array<int*, width<T>> pivots_ = {};
};

template <class T, int N>
void factor_pack(const MatrixAccess<T>& A, const Factors<T>& factors, Index index, T* scratch) {
  Array<PivotedRow<T, N>, 2> rows;
  LanePivoting<T, N> step(A, factors, index, rows[0]);
  const StepWriter<T, N> writer(factors, step.pack(), index * width<T>);
  std::fill_n(rows[0].right_side(), N, Vector<T>{});
  for (Index i = 0; i < step.rows(); ++i) {
    std::fill_n(step.below.right_side(), N, Vector<T>{});
    step.advance(i, rows[i % 2], rows[1 - i % 2]);
    writer.write(i, rows[i % 2], step);
  }
  for (int lane = 0; lane < step.pack().count; ++lane) {
    factors.outcomes[step.pack().system[lane]] = pivoted_outcome(false);
    factors.reflected[step.pack().system[lane]] = false;
    if (!step.is_plain(lane)) factor_in_panels(A, factors, index * width<T> + lane, scratch);
  }
}

/// Replaces y_i by x_i. `known` has x_i+1 and x_i+2, and moves on to x_i and x_i+1.
template <class T, int N>
TRELLIS_INLINE void substitute_pivoted(PivotedRow<T, N>& row, Vector<T>* known) {
  Array<Vector<T>, N> sum;
  TRELLIS_UNROLL
  for (int r = 0; r < N; ++r) sum[r] = row.right_side()[r];
  for_range<(N <= largest_unrolled_block)>(1, 2 * N + 1, 1, [&](int from_end) TRELLIS_INLINE_LAMBDA {
    TRELLIS_UNROLL
    for (int r = 0; r < N; ++r) sum[r] -= row.column(3 * N - from_end)[r] * known[2 * N - from_end];
  });
  TRELLIS_UNROLL
  for (int c = N - 1; c >= 0; --c) {
    known[N + c] = known[c];
    row.right_side()[c] = known[c] = sum[c] *= row.inverse_pivots[c];
    TRELLIS_UNROLL
    for (int r = 0; r < c; ++r) sum[r] -= row.column(c)[r] * sum[c];
  }
}

template <class T, int N>
void solve_pack(const MatrixAccess<T>& A, const Factors<T>& factors, const Substitution<T>& job, Index index,
                T* scratch) {
  auto* const rows = reinterpret_cast<PivotedRow<T, N>*>(scratch);
  LanePivoting<T, N> step(A, factors, index, rows[0]);
  const LaneBlocks<const T> b(step.pack(), factors.geometry, job.b);
  b.template gather_column<N>(0, 0, rows[0].right_side());
  for (Index i = 0; i < step.rows(); ++i) {
    if (i + 1 < step.rows()) {
      b.upcoming(i + PackVectors<T>::rows_ahead(N), b).template prefetch_values<N>(0);
      b.template gather_column<N>(i + 1, 0, step.below.right_side());
    } else {
      std::fill_n(step.below.right_side(), N, Vector<T>{});
    }
    step.advance(i, rows[i], rows[i + 1]);
  }
  Array<Vector<T>, Index{2} * N> known = {};
  for (Index i = step.rows() - 1; i >= 0; --i) substitute_pivoted(rows[i], known);

  Pack<T> solved = step.pack();
  for (int lane = 0; lane < solved.count; ++lane) {
    const bool is_solved = step.is_plain(lane) && is_finite(known[0][lane]);
    factors.outcomes[solved.system[lane]] = pivoted_outcome(is_solved);
    if (!is_solved) solved.rows[lane] = 0;
  }
  const LaneBlocks<T> x(solved, factors.geometry, job.x);
  for (Index i = 0; i < step.rows(); ++i) x.template scatter_column<N>(i, 0, rows[i].right_side());
}

}  // namespace

template <class T>
void factor_pivoting_lanes(const Instance& on, const MatrixAccess<T>& A, const Factors<T>& factors,
                           std::span<T> scratch) {
  auto kernel = factor_pack<T, 1>;
  with_fixed<largest_pivoting_lane_block>(factors.largest_block, [&]<int N>(Fixed<N>) { kernel = factor_pack<T, N>; });
  const Index share = factor_share<T>(factors.largest_block);
  for_each_task(on, "trellis::pivoting_lanes::factor", workers_for(on, std::ssize(scratch), share),
                pack_count<T>(factors.schedule),
                [&](Index index, int worker) { kernel(A, factors, index, scratch.data() + worker * share); });
}

template <class T>
Index pivoting_share(int n, Index longest) {
  return round_up((longest + 1) * (3 * Index{n} + 2) * n * width<T>, cache_line_bytes / bytes_of<T>);
}

template <class T>
void solve_pivoting_fused(const Instance& on, const MatrixAccess<T>& A, const Factors<T>& factors,
                          const Substitution<T>& job, std::span<T> scratch) {
  auto kernel = solve_pack<T, 1>;
  with_fixed<largest_pivoting_lane_block>(factors.largest_block, [&]<int N>(Fixed<N>) { kernel = solve_pack<T, N>; });
  const Index share = pivoting_share<T>(factors.largest_block, factors.longest);
  for_each_task(on, "trellis::pivoting_lanes::solve_fused", workers_for(on, std::ssize(scratch), share),
                pack_count<T>(factors.schedule),
                [&](Index index, int worker) { kernel(A, factors, job, index, scratch.data() + worker * share); });
}

TRELLIS_INSTANTIATE_REAL_FUNCTION(factor_pivoting_lanes)
TRELLIS_INSTANTIATE_REAL_FUNCTION(pivoting_share)
TRELLIS_INSTANTIATE_REAL_FUNCTION(solve_pivoting_fused)

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
