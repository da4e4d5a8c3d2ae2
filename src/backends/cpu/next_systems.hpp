#pragma once

// A thread takes runs of the schedule, and short systems that are neighbours there lie anywhere in memory. So each asks
// for the tables of the system after next, and for the first blocks of the next, which its tables locate.

#include "backends/backend.hpp"
#include "backends/cpu/processor.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {

template <class T>
TRELLIS_INLINE void prefetch_next_systems(const MatrixAccess<T>& A, const Factors<T>& factors, Index position) {
  // Beyond these, the kernels' own prefetching and the processor's have caught up.
  constexpr Index table_bytes = 512;
  constexpr Index band_bytes = 1024;
  // A system of larger blocks takes far longer than its first misses.
  constexpr int largest_block = 16;
  if (factors.largest_block > largest_block || position + 2 >= factors.schedule.count) return;

  const Index next = factors.schedule.system(position + 1);
  const Index later = factors.schedule.system(position + 2);
  // GCC drops the call of a function that only prefetches, unless it is inlined.
  const auto ask = [](const void* first, Index bytes) TRELLIS_INLINE_LAMBDA {
    for (Index byte = 0; byte < bytes; byte += cache_line_bytes) prefetch<Cache::second>(first, byte);
  };
  const auto ask_for_table = [&](const Offsets& by_block, const Offsets& first_of_system) TRELLIS_INLINE_LAMBDA {
    if (by_block.table != nullptr) ask(by_block.table + first_of_system[later], table_bytes);
  };
  ask_for_table(A.geometry.first_unknown, A.geometry.first_row);
  for (const Band<T>* band : {&A.below, &A.on, &A.above}) {
    ask_for_table(band->offset, band->first_block);
    if (A.geometry.rows(next) > 1) ask(band->block(next, 0, 1, 1).data, band_bytes);
  }
}

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
