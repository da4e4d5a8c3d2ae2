// Factors systems for the panels family: chooses a kernel for each by its largest block, and decides whether it
// gets one thread or all.

#include "backends/cpu/entries.hpp"
#include "backends/cpu/next_systems.hpp"
#include "backends/cpu/panels_large.hpp"
#include "backends/cpu/panels_small.hpp"
#include "backends/cpu/tiny.hpp"
#include "runtime/tasks.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {
namespace {

/// Up to this block size a whole step stays in the L2 cache.
constexpr int largest_small_block = 112;

/// Each stripe of a sweep reads all of U. Beyond this size that takes longer than the copies which panels make.
constexpr int largest_swept_block = vector_registers == 32 ? 1024 : 256;

template <class T>
int largest_block_of(const Factors<T>& factors, Index s) {
  if (factors.largest_block <= largest_small_block || factors.geometry.has_common_size()) return factors.largest_block;
  int most = 0;
  for (Index i = 0; i < factors.geometry.rows(s); ++i) most = std::max(most, factors.geometry.size(s, i));
  return most;
}

/// The multiply-adds of factoring system s.
double work_of(const Geometry& geometry, Index s) {
  double work = 0;
  for (Index i = 0; i < geometry.rows(s); ++i) {
    const double n = geometry.size(s, i);
    const double m = geometry.size(s, i + 1);
    work += n * (n * n / 3 + n * m + m * m);
  }
  return work;
}

/// How many systems, from the heaviest, all threads should share: those that would outlast a thread's part of the rest.
template <class T>
Index count_shared_systems(const Factors<T>& factors, int threads, int workers) {
  if (threads == 1 || factors.largest_block <= largest_small_block) return 0;
  const Schedule& schedule = factors.schedule;
  // With too little scratch for each thread to have a system, sharing is the only way to use the others.
  const bool short_of_scratch = 2 * workers <= threads;
  double remaining = 0;
  for (Index position = 0; position < schedule.count; ++position)
    remaining += work_of(factors.geometry, schedule.system(position));
  // Threads that share a system wait for its panels, so they are worth less than as many on their own.
  constexpr double shared_efficiency = 0.65;
  Index shared = 0;
  for (; shared < schedule.count; ++shared) {
    const Index s = schedule.system(shared);
    const double work = work_of(factors.geometry, s);
    if (largest_block_of(factors, s) <= largest_small_block) break;
    if (!short_of_scratch && work * threads * shared_efficiency <= remaining) break;
    remaining -= work;
  }
  return shared;
}

template <class T>
void factor_system(const MatrixAccess<T>& A, const Factors<T>& factors, Index position, T* scratch,
                   const Instance* team) {
  const Index s = factors.schedule.system(position);
  T* const values = factors.values_at(position);
  if (factors.format == Format::block_rows && is_tiny(factors, s))
    return factors.record_attempt(s, factor_tiny(A, s, values, factors.values_after(position)));
  const int n = largest_block_of(factors, s);
  const auto large = [&] { return LargeBlocks<T>(A, s, values, scratch, n, team); };
  if (factors.format == Format::pivoted_rows) {
    int* const pivots = factors.pivots_at(position);
    factors.outcomes[s] =
        n <= largest_small_block
            ? SmallBlocks<T>(A, s, values, scratch, n).factor_with_exchanges(pivots, factors.largest_block)
            : large().factor_with_exchanges(pivots);
    return examine_system(A, factors, position, scratch);
  }
  const bool sweeps = team == nullptr && n <= largest_swept_block;
  factors.record_attempt(s, sweeps ? factor_by_sweeps(A, s, values, scratch, n) : large().factor());
}

}  // namespace

template <class T>
Index factor_share(int largest_block) {
  // The gap keeps the processor's prefetching in one thread's scratch out of the next one's. It runs several rows of
  // the window ahead, and where it reaches, the threads take cache lines from each other.
  constexpr Index gap = 256 * Index{cache_line_bytes} / bytes_of<T>;
  const Index small = gap + SmallBlocks<T>::scratch_values(std::min(largest_block, largest_small_block));
  const Index large = largest_block <= largest_small_block ? 0 : LargeBlocks<T>::scratch_values(largest_block);
  return std::max({small, large, gap + sweep_share<T>(std::min(largest_block, largest_swept_block)),
                   examine_system_scratch<T>(largest_block)});
}

template <class T>
void factor_panels(const Instance& on, const MatrixAccess<T>& A, const Factors<T>& factors, std::span<T> scratch) {
  const Index each = factor_share<T>(factors.largest_block);
  const int workers = workers_for(on, std::ssize(scratch), each);
  const Index shared = count_shared_systems(factors, on.units(), workers);
  for (Index position = 0; position < shared; ++position) factor_system(A, factors, position, scratch.data(), &on);
  const char* label = factors.format == Format::pivoted_rows ? "trellis::pivoting::factor" : "trellis::panels::factor";
  for_each_task(on, label, workers, factors.schedule.count - shared, [&](Index task, int worker) {
    prefetch_next_systems(A, factors, shared + task);
    factor_system(A, factors, shared + task, scratch.data() + worker * each, nullptr);
  });
}

template <class T>
void factor_in_panels(const MatrixAccess<T>& A, const Factors<T>& factors, Index position, T* scratch) {
  factor_system(A, factors, position, scratch, nullptr);
}

TRELLIS_INSTANTIATE_FUNCTION(factor_in_panels)
TRELLIS_INSTANTIATE_FUNCTION(factor_share)
TRELLIS_INSTANTIATE_FUNCTION(factor_panels)

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
