// Solves with the transposed factors of `panels` and `pivoting`, a system and a chunk of columns per task.

#include "backends/cpu/panels_transposed.hpp"

#include "backends/cpu/families.hpp"
#include "backends/cpu/panels_chunks.hpp"
#include "backends/cpu/tasks.hpp"

namespace trellis::detail::cpu {

template <class T>
void PanelsTransposed<T>::solve(const Threads& threads, const Factors<T>& factors, const VectorAccess<const T>& b,
                                const VectorAccess<T>& x, std::span<T> scratch, Sweep part) {
  const Index each = PanelsSolve<T>::share(factors.largest_block, x.columns);
  const Index chunks = divide_up(x.columns, chunk_columns);
  const auto solve_chunk = [&](Index task, int worker) {
    const Chunk chunk = chunk_of(factors, task, chunks, x.columns);
    if (settle_without_sweeps(factors, chunk, x)) return;
    const auto sweep = [&](const auto& steps) {
      TransposedSweeps sweeps(factors, chunk.position, chunk.first, steps, scratch.data() + worker * each, each / 3);
      part == Sweep::backward ? sweeps.skip_forward() : sweeps.forward(b, x);
      if (part != Sweep::forward) sweeps.backward(x);
    };
    if (chunk.columns == 1) {
      sweep(OneColumnTransposed<T>(factors.values + factors.schedule.first_value[chunk.position + 1]));
    } else {
      sweep(ManyColumnsTransposed<T>(chunk.columns));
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

}  // namespace trellis::detail::cpu
