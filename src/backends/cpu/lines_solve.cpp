// Solves many lines from the factors of one, with a line in each lane. Lines that lie side by side take the steps where
// they are. Others are read into a strip, and written back.

#include "backends/cpu/entries.hpp"
#include "backends/cpu/strip.hpp"
#include "runtime/tasks.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {
namespace {

/// One step on `Count` adjacent values of V, which is a vector or T.
template <class V, int Count, class T, class Row>
TRELLIS_INLINE void take_step(const LineStep<T>& step, const LineTerm<T>* terms, const Row& row, Index lane) {
  const auto at = [&](int unknown, int k)
                      TRELLIS_INLINE_LAMBDA { return row(unknown) + lane + k * (bytes_of<V> / bytes_of<T>); };
  Array<V, Count> sum;
  TRELLIS_UNROLL
  for (int k = 0; k < Count; ++k) std::memcpy(sum + k, at(step.target, k), sizeof(V));
  for (int j = 0; j < step.terms; ++j) {
    TRELLIS_UNROLL
    for (int k = 0; k < Count; ++k) {
      V source;
      std::memcpy(&source, at(terms[j].source, k), sizeof(V));
      sum[k] -= terms[j].factor * source;
    }
  }
  TRELLIS_UNROLL
  for (int k = 0; k < Count; ++k) {
    sum[k] *= step.scale;
    std::memcpy(at(step.target, k), sum + k, sizeof(V));
  }
}

/// row(unknown) has so many adjacent lanes.
template <class T, class Row>
TRELLIS_INLINE void take_steps(const LineSteps<T>& steps, Index lanes, const Row& row) {
  const LineTerm<T>* terms = steps.terms;
  for (const LineStep<T> step : std::span(steps.steps, static_cast<std::size_t>(steps.count))) {
    if (step.partner >= 0) {
      std::swap_ranges(row(step.target), row(step.target) + lanes, row(step.partner));
      continue;
    }
    Index lane = 0;
    for (; lane + strip_lanes<T> <= lanes; lane += strip_lanes<T>)
      take_step<Vector<T>, strip_vectors>(step, terms, row, lane);
    for (; lane + width<T> <= lanes; lane += width<T>) take_step<Vector<T>, 1>(step, terms, row, lane);
    for (; lane < lanes; ++lane) take_step<T, 1>(step, terms, row, lane);
    terms += step.terms;
  }
}

template <class T>
void solve_side_by_side(const LineSteps<T>& steps, const LineJob<T>& job, Index first, Index count) {
  const T* const b = job.b.line(job.order[first]);
  T* const x = job.x.line(job.order[first]);
  const Spacing at = job.x.unknowns;
  for (int u = 0; u < steps.unknowns && b != x; ++u) std::copy_n(b + job.b.unknowns[u], count, x + at[u]);
  if (at.gap == 0)
    return take_steps(steps, count, [=](int unknown) TRELLIS_INLINE_LAMBDA { return x + unknown * at.step; });
  take_steps(steps, count, [=](int unknown) TRELLIS_INLINE_LAMBDA { return x + at[unknown]; });
}

template <class T>
void solve_strip(const LineSteps<T>& steps, const LineJob<T>& job, Index first, Index count, Index even_run, T* rows) {
  constexpr Index lanes = strip_lanes<T>;
  const auto b_line = [&](Index k) { return job.b.line(job.order[k]); };
  Strip<const T> b(first, count, even_run, job.b.unknowns, b_line);
  if (first + count < job.lines) b.prefetch_towards(b_line(first + count));
  b.read(0, steps.unknowns, {rows, lanes});
  take_steps(steps, round_up(count, width<T>),
             [=](int unknown) TRELLIS_INLINE_LAMBDA { return rows + unknown * lanes; });
  Strip<T>(first, count, even_run, job.x.unknowns, [&](Index k) {
    return job.x.line(job.order[k]);
  }).write(0, steps.unknowns, {rows, lanes});
}

}  // namespace

template <class T>
Index lines_scratch(const Instance& on, Index unknowns, Index lines) {
  return std::min<Index>(on.units(), divide_up(lines, width<T>)) * unknowns * strip_lanes<T>;
}

template <class T>
void solve_strips(const Instance& on, const LineSteps<T>& steps, const LineJob<T>& job, std::span<T> scratch) {
  const Index share = Index{steps.unknowns} * strip_lanes<T>;
  const int workers = workers_for(on, std::ssize(scratch), share);
  const Index run = even_run_of(job.order, job.lines, {job.b.lines, job.x.lines});
  const bool side_by_side = run >= width<T> && job.b.lines[job.order[1]] == 1 && job.x.lines[job.order[1]] == 1;
  const Parts<T> parts = side_by_side ? Parts<T>(job.lines, run, steps.unknowns, workers) : Parts<T>(job.lines);
  parts.share_out(on, "trellis::lanes::solve_each", workers, [&](Index first, Index count, int worker) {
    if (side_by_side) return solve_side_by_side(steps, job, first, count);
    solve_strip(steps, job, first, count, run, scratch.data() + worker * share);
  });
}

TRELLIS_INSTANTIATE_REAL_FUNCTION(lines_scratch)
TRELLIS_INSTANTIATE_REAL_FUNCTION(solve_strips)

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
