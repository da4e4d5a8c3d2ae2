#pragma once

// The tasks of a solve with the factors of the panels family, transposed or not.

#include <algorithm>

#include "backends/cpu/tiles.hpp"
#include "storage/factors.hpp"

namespace trellis::detail::cpu::inline TRELLIS_ISA {

/// One system, and `columns` of its right-hand sides from `first` on.
struct Chunk {
  Index position;  ///< In the schedule.
  Index system;
  Index first;
  Index columns;
};

/// The chunk of a task, where each system has `chunks` of them.
template <class T>
Chunk chunk_of(const Factors<T>& factors, Index task, Index chunks, Index columns) {
  const Index position = task / chunks;
  const Index first = task % chunks * chunk_columns;
  return {position, factors.schedule.system(position), first, std::min(chunk_columns, columns - first)};
}

/// Answers a chunk that needs no sweeps, and says whether it was one. A system that failed gets NaN.
template <class T>
bool settle_without_sweeps(const Factors<T>& factors, const Chunk& chunk, const VectorAccess<T>& x) {
  const Geometry& geometry = factors.geometry;
  const Index s = chunk.system;
  if (!factors.answers(s) || geometry.unknowns(s) == 0) return true;
  if (factors.outcomes[s].status == Status::ok) return false;
  for (Index i = 0; i < geometry.rows(s); ++i) {
    const Block<T> rows = x.at(geometry, s, i).from(0, chunk.first);
    for (Index c = 0; c < chunk.columns; ++c) {
      for (Index r = 0; r < geometry.size(s, i); ++r) rows(r, c) = not_a_number<T>();
    }
  }
  return true;
}

}  // namespace trellis::detail::cpu::inline TRELLIS_ISA
