#pragma once

// Solves many lines from the factors of one system.

#include <algorithm>

#include "operations/solve.hpp"

namespace trellis::detail {

/// One column of the vectors of a batch of copies of the system.
template <class T>
LineVectors<T> line_vectors(const Geometry& one, const VectorAccess<T>& v, std::int64_t column) {
  const std::int64_t stride = v.values.row_stride;
  LineVectors<T> vectors{&v.values(0, column), v.displacement, {stride}};
  vectors.lines.step += count_unknowns(one) * stride;
  if (v.block_row_gap != 0) vectors.unknowns = Spacing::in_runs(one.common_size(), stride, v.step(one.common_size()));
  return vectors;
}

template <class T>
LineJob<T> line_job(const Geometry& one, std::int64_t lines, const VectorAccess<const T>& b, const VectorAccess<T>& x,
                    std::int64_t column) {
  const LineVectors<T> solutions = line_vectors(one, x, column);
  return {lines, in_memory_order(solutions.lines, lines), line_vectors(one, b, column), solutions};
}

/// How many of these lines one solve takes as its columns. Its workspace may be a few times their size.
inline std::int64_t lines_in_a_solve(std::int64_t unknowns, std::int64_t lines) {
  constexpr std::int64_t most_values = 1 << 22;
  return std::clamp<std::int64_t>(most_values / unknowns, 1, lines);
}

/// For any factors: lines that are evenly spaced are the columns of a solve.
template <class T>
void solve_as_columns(const Factored<T>& lu, Transpose transpose, const LineJob<T>& job, const VectorAccess<const T>& b,
                      const VectorAccess<T>& x) {
  const Spacing& uneven = job.b.lines.gap != 0 ? job.b.lines : job.x.lines;
  const std::int64_t run = uneven.gap != 0 ? uneven.run_length() : job.lines;
  const std::int64_t most = lines_in_a_solve(lu.geometries.unknowns(), run);
  const Buffer<T> scratch(lu.on, "trellis::Workspace", workspace_values<T>(lu.on, lu.method.needs(), most));
  for (std::int64_t first = 0; first < job.lines;) {
    const std::int64_t columns = std::min(most, run - first % run);
    solve_with<T>(lu, transpose, {{job.b.line(first), b.values.row_stride, job.b.lines.step}, columns, b.block_row_gap},
                  {{job.x.line(first), x.values.row_stride, job.x.lines.step}, columns, x.block_row_gap}, scratch);
    first += columns;
  }
  lu.on.fence();
}

template <class T>
void solve_each_line(const Factored<T>& lu, Transpose transpose, std::int64_t lines, const VectorAccess<const T>& b,
                     const VectorAccess<T>& x) {
  const Geometry& one = lu.geometries.on_host();
  for (std::int64_t column = 0; column < b.columns && lines > 0; ++column) {
    const LineJob<T> job = line_job(one, lines, b, x, column);
    if (!lu.method.solve_lines(lu.on, transpose, job)) solve_as_columns(lu, transpose, job, b, x);
  }
}

}  // namespace trellis::detail
