// Solves many lines from the factors of one, with a thread for each line. It works in place in x.

#include "backends/backend.hpp"
#include "runtime/for_each.hpp"

namespace trellis::detail {
namespace {

/// An item is a line.
template <class T>
struct TakeLineSteps {
  LineSteps<T> steps;
  LineJob<T> job;

  TRELLIS_INLINE void operator()(std::int64_t item) const {
    const T* const b = job.b.line(job.order[item]);
    T* const x = job.x.line(job.order[item]);
    const Spacing& at = job.x.unknowns;
    for (int u = 0; u < steps.unknowns && b != x; ++u) x[at[u]] = b[job.b.unknowns[u]];
    const LineTerm<T>* term = steps.terms;
    for (std::int64_t k = 0; k < steps.count; ++k) {
      const LineStep<T> step = steps.steps[k];
      T sum = x[at[step.target]];
      if (step.partner >= 0) {
        x[at[step.target]] = x[at[step.partner]];
        x[at[step.partner]] = sum;
        continue;
      }
      for (int j = 0; j < step.terms; ++j, ++term) sum = minus_product(sum, term->factor, x[at[term->source]]);
      x[at[step.target]] = sum * step.scale;
    }
  }
};

}  // namespace

template <class T>
void solve_line_by_line(const Instance& on, const LineSteps<T>& steps, const LineJob<T>& job) {
  for_each(on, "trellis::portable::solve_each", job.lines, TakeLineSteps<T>{steps, job});
}

TRELLIS_INSTANTIATE_FUNCTION(solve_line_by_line)

}  // namespace trellis::detail
