// Solves with the transposed factors of `panels` and `pivoting`, a system and a chunk of columns per task.

#include "host/panels_transposed.hpp"

#include "host/families.hpp"
#include "host/tasks.hpp"

namespace trellis::detail::host {

template <class T>
void PanelsTransposed<T>::solve(const Threads& threads, const Factors<T>& factors, const VectorAccess<const T>& b,
                                const VectorAccess<T>& x, std::span<T> scratch, Sweep part) {
  const Partition& partition = factors.partition;
  const Index each = PanelsSolve<T>::share(factors.largest_block, x.columns);
  const Index chunks = divide_up(x.columns, chunk_columns);
  const auto solve_chunk = [&](Index task, int worker) {
    const Index position = task / chunks;
    const Index s = factors.schedule.system(position);
    if (!factors.answers(s) || partition.unknowns(s) == 0) return;
    const Index first = task % chunks * chunk_columns;
    const Index columns = std::min(chunk_columns, x.columns - first);
    const auto sweep = [&](const auto& steps) {
      TransposedSweeps sweeps(factors, position, first, steps, scratch.data() + worker * each, each / 3);
      part == Sweep::backward ? sweeps.skip_forward() : sweeps.forward(b, x);
      if (part != Sweep::forward) sweeps.backward(x);
    };
    if (factors.outcomes[s].status != Status::ok) {
      for (Index i = 0; i < partition.rows(s); ++i) {
        const Block<T> rows = x.at(partition, s, i);
        for (Index c = first; c < first + columns; ++c) {
          for (Index r = 0; r < partition.size(s, i); ++r) rows(r, c) = not_a_number<T>();
        }
      }
    } else if (columns == 1) {
      sweep(OneColumnTransposed<T>(factors.values + factors.schedule.first_value[position + 1]));
    } else {
      sweep(ManyColumnsTransposed<T>(columns));
    }
  };
  const char* label =
      factors.family == Family::pivoting ? "trellis::pivoting::solve_transposed" : "trellis::panels::solve_transposed";
  for_each_task(threads, label, workers_for(threads, std::ssize(scratch), each), factors.schedule.count * chunks,
                solve_chunk);
}

template struct PanelsTransposed<float>;
template struct PanelsTransposed<double>;
template struct PanelsTransposed<Complex<float>>;
template struct PanelsTransposed<Complex<double>>;

}  // namespace trellis::detail::host
