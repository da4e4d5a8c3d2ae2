// Solves with the factors of the panels family, a system and a chunk of columns per task:
//   y_i = L_ii^-1 P_i (b_i - L_i,i-1 y_i-1);   x_i = U_ii^-1 (y_i - U_i,i+1 x_i+1 - U_i,i+2 x_i+2),
// where P_i exchanges rows with block row i + 1. Three block rows rotate through scratch, and y waits in x.

#include "backends/cpu/entries.hpp"
#include "backends/cpu/panels_chunks.hpp"
#include "backends/cpu/panels_substitute.hpp"
#include "backends/cpu/shared_column.hpp"
#include "backends/cpu/tiny.hpp"
#include "runtime/tasks.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {
namespace {

/// The scratch for one block row of x.
template <class T>
Index slot_values(int largest_block, Index columns) {
  const Index stride = columns == 1 ? 1 : round_up(std::min(columns, chunk_columns), width<T>);
  return padded_stride<T>(largest_block * stride + width<T>);
}

/// The block rows of one system's vectors.
template <class T>
struct VectorRows {
  Block<T> first;
  Index gap;

  /// Block row i, which starts at this unknown of the system.
  Block<T> at(Index i, Index unknown) const {
    return {first.data + (unknown * first.row_stride + i * gap), first.row_stride, first.column_stride};
  }
};

/// One system's two sweeps. `Steps` is OneColumn, SharedColumn or ManyColumns.
template <class T, class Steps>
class Sweeps {
 public:
  Sweeps(const Factors<T>& factors, Index position, const Steps& steps, T* scratch, Index slot)
      : geometry_(factors.geometry),
        s_(factors.schedule.system(position)),
        pivoting_(factors.format == Format::pivoted_rows),
        row_(factors.values_at(position)),
        pivots_(pivoting_ ? factors.pivots_at(position) : nullptr),
        steps_(steps),
        previous_(scratch),
        current_(scratch + slot),
        next_(scratch + 2 * slot) {}

  /// `b` and `x` start at the system's first block row, and its factors stop at `end`.
  void solve(const VectorRows<const T>& b, const VectorRows<T>& x, Sweep part, const T* end) {
    if (part != Sweep::backward) forward(b, x);
    row_ = end;
    unknown_ = geometry_.unknowns(s_);
    if (part != Sweep::forward) backward(x);
  }

 private:
  Index size(Index i) const { return geometry_.size(s_, i); }

  TRELLIS_INLINE void prefetch_row(const T* first, Index count) {
    steps_.prefetcher.start(first, count <= Steps::most_prefetched() ? count : 0);
  }

  void forward(const VectorRows<const T>& b, const VectorRows<T>& x) {
    steps_.load_rows(b.first, current_, size(0));
    for (Index i = 0; i < geometry_.rows(s_); ++i) {
      const Index before = size(i - 1);
      const Index n = size(i);
      const Index after = size(i + 1);
      const Lines<const T> row{row_, n};
      row_ = row[before + n + after + (pivoting_ ? size(i + 2) : 0)];
      prefetch_row(row_, after * (n + after));
      if (after > 0) steps_.load_rows(b.at(i + 1, unknown_ + n), next_, after);
      if (n > 0) {
        steps_.subtract(current_, n, row, previous_, before);
        if (pivoting_) exchange_rows(n);
        steps_.solve_lower(current_, n, row.from(before, 0));
        steps_.store_rows(current_, x.at(i, unknown_), n);
      }
      unknown_ += n;
      previous_ = std::exchange(current_, std::exchange(next_, previous_));
    }
  }

  TRELLIS_INLINE void exchange_rows(Index n) {
    for (Index k = 0; k < n; ++k) {
      const Index other = *pivots_++;
      steps_.swap_rows(current_ + k * steps_.stride(),
                       (other < n ? current_ : next_) + (other < n ? other : other - n) * steps_.stride());
    }
  }

  /// `previous_` holds x_i+1 here, and `next_` holds x_i+2 until it is overwritten by the next step.
  void backward(const VectorRows<T>& x) {
    for (Index i = geometry_.rows(s_) - 1; i >= 0; --i) {
      const Index before = size(i - 1);
      const Index n = size(i);
      const Index after = size(i + 1);
      const Index fill = pivoting_ ? size(i + 2) : 0;
      row_ -= n * (before + n + after + fill);
      unknown_ -= n;
      const Index upcoming = before * (before + n + (pivoting_ ? after : 0));
      prefetch_row(row_ - upcoming, upcoming);
      if (n > 0) {
        const Lines<const T> U{row_ + n * before, n};
        const Block<T> home = x.at(i, unknown_);
        steps_.load_rows({home.data, home.row_stride, home.column_stride}, current_, n);
        if (fill > 0) steps_.subtract(current_, n, U.from(n + after, 0), next_, fill);
        steps_.subtract(current_, n, U.from(n, 0), previous_, after);
        steps_.solve_upper(current_, n, U);
        steps_.store_rows(current_, home, n);
      }
      previous_ = std::exchange(current_, std::exchange(next_, previous_));
    }
  }

  const Geometry& geometry_;
  Index s_;
  bool pivoting_;
  const T* row_;
  const int* pivots_;
  Index unknown_ = 0;
  Steps steps_;
  T* previous_;
  T* current_;
  T* next_;
};

}  // namespace

template <class T>
Index solve_share(int largest_block, Index columns) {
  return 3 * slot_values<T>(largest_block, columns);
}

template <class T>
void solve_panels(const Instance& on, const Factors<T>& factors, const VectorAccess<const T>& b,
                  const VectorAccess<T>& x, std::span<T> scratch, Sweep part) {
  const Geometry& geometry = factors.geometry;
  const Index slot = slot_values<T>(factors.largest_block, x.columns);
  const Index each = solve_share<T>(factors.largest_block, x.columns);
  const Index chunks = divide_up(x.columns, chunk_columns);
  const bool shared =
      x.columns == 1 && factors.largest_block > largest_unshared_solve && 2 * factors.schedule.count <= on.units();
  const auto solve_chunk = [&](Index task, int worker) {
    const Chunk chunk = chunk_of(factors, task, chunks, x.columns);
    if (settle_without_sweeps(factors, chunk, x)) return;
    if (x.columns == 1 && is_tiny(factors, chunk.system))
      return solve_tiny(factors, chunk.position, {false, b, x, part});
    const VectorRows<T> solution{x.at(geometry, chunk.system, 0).from(0, chunk.first), x.block_row_gap};
    const T* const limit = factors.values_after(chunk.position);
    const auto sweep = [&](const auto& steps) {
      Sweeps(factors, chunk.position, steps, scratch.data() + worker * each, slot)
          .solve({b.at(geometry, chunk.system, 0).from(0, chunk.first), b.block_row_gap}, solution, part, limit);
    };
    if (shared) {
      sweep(SharedColumn<T>(limit, on));
    } else if (chunk.columns == 1) {
      sweep(OneColumn<T>(limit));
    } else {
      sweep(ManyColumns<T>(chunk.columns));
    }
  };
  if (shared) {
    for (Index position = 0; position < factors.schedule.count; ++position) solve_chunk(position, 0);
    return;
  }
  const char* label = factors.format == Format::pivoted_rows ? "trellis::pivoting::solve" : "trellis::panels::solve";
  for_each_task(on, label, workers_for(on, std::ssize(scratch), each), factors.schedule.count * chunks, solve_chunk);
}

TRELLIS_INSTANTIATE_FUNCTION(solve_share)
TRELLIS_INSTANTIATE_FUNCTION(solve_panels)

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
