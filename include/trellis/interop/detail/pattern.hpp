#pragma once

// The graph of a CrsMatrix or a BsrMatrix. A CrsMatrix is read as a BsrMatrix with blocks of size 1.

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <string>

#include <trellis/detail/error.hpp>
#include <trellis/interop/detail/numbering.hpp>
#include <trellis/interop/sparse/concepts.hpp>

namespace trellis::detail {

template <KernelsMatrix Sparse>
std::int64_t block_dim_of([[maybe_unused]] const Sparse& M) {
  std::int64_t dim = 1;
  if constexpr (KernelsBsrMatrix<Sparse>) dim = M.blockDim();
  return dim;
}

/// A sparse matrix keeps no label of its own, so messages use that of its values.
template <KernelsMatrix Sparse>
std::string name_of(const Sparse& M) {
  return "sparse matrix \"" + M.values.label() + '"';
}

/// What the graph's rows are called in messages.
inline const char* row_kind(std::int64_t block_dim) { return block_dim == 1 ? "row" : "block row"; }

/// Where scalar row `row` of stored block `entry` starts among the values. Blocks are row-major.
KOKKOS_INLINE_FUNCTION std::int64_t first_value(std::int64_t entry, std::int64_t row, std::int64_t block_dim) {
  return (entry * block_dim + row % block_dim) * block_dim;
}

/// A copy of a graph. Rows, columns and entries count blocks.
template <class Space>
struct Pattern {
  std::int64_t num_rows = 0;
  std::int64_t num_columns = 0;
  std::int64_t block_dim = 1;
  Indices<Space> offsets;
  Indices<Space> columns;
};

template <class Space, class Exec, class From>
Indices<Space> copy_of_indices(const Exec& exec, const char* label, const From& from) {
  const Kokkos::View<std::int64_t*, Space> to(Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, std::string(label)),
                                              from.extent(0));
  range_for(
      "trellis::make_sparse_map::copy_pattern", exec, static_cast<std::int64_t>(to.extent(0)),
      KOKKOS_LAMBDA(std::int64_t k) { to(k) = static_cast<std::int64_t>(from(k)); });
  return to;
}

template <class Exec, KernelsMatrix Sparse>
Pattern<typename Exec::memory_space> pattern_of(const Exec& exec, const Sparse& M) {
  using Space = typename Exec::memory_space;
  return {M.numRows(), M.numCols(), block_dim_of(M),
          copy_of_indices<Space>(exec, "trellis::SparseMap::offsets", M.graph.row_map),
          copy_of_indices<Space>(exec, "trellis::SparseMap::columns", M.graph.entries)};
}

template <class Space, class Exec, class From>
Pattern<Space> fetched(const Exec& exec, const Pattern<From>& from) {
  return {from.num_rows, from.num_columns, from.block_dim, fetched<Space>(exec, from.offsets),
          fetched<Space>(exec, from.columns)};
}

/// Throws unless every row's range lies within the entries, and every column within the matrix.
inline void check_graph(const char* call, const std::string& matrix, const Pattern<Kokkos::HostSpace>& pattern) {
  const auto entries = static_cast<std::int64_t>(pattern.columns.extent(0));
  const char* const kind = row_kind(pattern.block_dim);
  for (std::int64_t row = 0; row < pattern.num_rows; ++row) {
    const std::int64_t first = pattern.offsets(row);
    const std::int64_t end = pattern.offsets(row + 1);
    if (first < 0 || end < first || end > entries) {
      throw_invalid_argument(call, kind, ' ', row, " of ", matrix, " runs from entry ", first, " to ", end,
                             ", but the matrix has ", entries, " entries");
    }
    for (std::int64_t e = first; e < end; ++e) {
      if (pattern.columns(e) < 0 || pattern.columns(e) >= pattern.num_columns) {
        throw_invalid_argument(call, kind, ' ', row, " of ", matrix, " has an entry in column ", pattern.columns(e),
                               ", but the matrix has ", pattern.num_columns, " columns");
      }
    }
  }
}

/// The first index at which they differ, or something at least `count`. Fences `exec`.
template <class Exec, class Kept, class Given>
std::int64_t first_difference(const Exec& exec, const Kept& kept, const Given& given, std::int64_t count) {
  std::int64_t result = count;
  Kokkos::parallel_reduce(
      "trellis::copy_from_sparse::compare_pattern", IndexPolicy<Exec>(exec, 0, count),
      KOKKOS_LAMBDA(std::int64_t k, std::int64_t& first) {
        if (k < first && kept(k) != static_cast<std::int64_t>(given(k))) first = k;
      },
      Kokkos::Min<std::int64_t>(result));
  return result;
}

/// Throws, naming the first difference, unless M has this pattern and values for all of it. Fences `exec`.
template <class Exec, class Space, KernelsMatrix Sparse>
void check_same_pattern(const Exec& exec, const char* call, const Pattern<Space>& kept, const Sparse& M) {
  const auto compare = [&](std::int64_t now, std::int64_t before, const std::string& what) {
    if (now == before) return;
    throw_invalid_argument(call, "the pattern of ", name_of(M), " is not that of the map: ", what, " is ", now,
                           " in the matrix and ", before, " in the map; make a new map");
  };
  const auto entries = static_cast<std::int64_t>(kept.columns.extent(0));
  compare(block_dim_of(M), kept.block_dim, "the block size");
  compare(M.numRows(), kept.num_rows, "the number of rows");
  compare(M.numCols(), kept.num_columns, "the number of columns");
  compare(static_cast<std::int64_t>(M.graph.entries.extent(0)), entries, "the number of entries");

  const auto compare_all = [&](const auto& given, const Indices<Space>& table, std::int64_t count, const char* name) {
    const std::int64_t k = first_difference(exec, table, given, count);
    if (k >= count) return;
    const Indices<Space> now = copy_of_indices<Space>(exec, "trellis::SparseMap::changed", given);
    compare(fetched<Kokkos::HostSpace>(exec, now)(k), fetched<Kokkos::HostSpace>(exec, table)(k),
            concatenate(name, '(', k, ')'));
  };
  compare_all(M.graph.row_map, kept.offsets, kept.num_rows > 0 ? kept.num_rows + 1 : 0, "graph.row_map");
  compare_all(M.graph.entries, kept.columns, entries, "graph.entries");

  const std::int64_t needed = checked_product(call, checked_product(call, entries, kept.block_dim), kept.block_dim);
  if (static_cast<std::int64_t>(M.values.extent(0)) < needed) {
    throw_invalid_argument(call, name_of(M), " has ", M.values.extent(0), " values, but its graph needs ", needed);
  }
}

}  // namespace trellis::detail
