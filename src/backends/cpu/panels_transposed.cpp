// Solves with the transposed factors of the panels family, a system and a chunk of columns per task.

#include "backends/cpu/panels_transposed.hpp"

#include "backends/cpu/entries.hpp"
#include "backends/cpu/panels_chunks.hpp"
#include "runtime/tasks.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {

template <class T>
void solve_panels_transposed(const Instance& on, const Factors<T>& factors, const VectorAccess<const T>& b,
                             const VectorAccess<T>& x, std::span<T> scratch, Sweep part) {
  const Index each = solve_share<T>(factors.largest_block, x.columns);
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
      sweep(OneColumnTransposed<T>(factors.values_after(chunk.position)));
    } else {
      sweep(ManyColumnsTransposed<T>(chunk.columns));
    }
  };
  const char* label = factors.format == Format::pivoted_rows ? "trellis::pivoting::solve_transposed"
                                                             : "trellis::panels::solve_transposed";
  for_each_task(on, label, workers_for(on, std::ssize(scratch), each), factors.schedule.count * chunks, solve_chunk);
}

TRELLIS_INSTANTIATE_FUNCTION(solve_panels_transposed)

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
