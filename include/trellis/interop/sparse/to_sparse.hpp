#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <concepts>
#include <cstdint>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include <trellis/interop/sparse/map.hpp>
#include <trellis/ragged/detail/allocate.hpp>
#include <trellis/tridiagonal/arguments.hpp>
#include <trellis/tridiagonal/matrix.hpp>

namespace trellis {
namespace detail {

inline constexpr const char* to_sparse_call = "trellis::to_sparse";

struct HostGraph {
  std::vector<std::int64_t> offsets{0};
  std::vector<std::int64_t> columns;
};

/// The blocks of size `dim` that hold an entry of the batch, sorted within each row.
inline HostGraph graph_of_batch(const Numbering<Kokkos::HostSpace>& numbering, std::int64_t dim) {
  HostGraph graph;
  std::vector<std::int64_t> columns;
  for (std::int64_t first_row = 0; first_row < numbering.num_rows(); first_row += dim) {
    columns.clear();
    std::int64_t last_diagonal = no_unknown;
    for (std::int64_t row = first_row; row < first_row + dim; ++row) {
      if (numbering.unknowns(row) == no_unknown) continue;
      const CoupledUnknowns span(numbering.structure, numbering.places(numbering.unknowns(row)));
      if (std::exchange(last_diagonal, span.diagonal.first) == span.diagonal.first) continue;
      for (const UnknownRange& range : {span.lower, span.diagonal, span.upper}) {
        for (std::int64_t other = range.first; other < range.end; ++other)
          columns.push_back(numbering.rows(other) / dim);
      }
    }
    std::sort(columns.begin(), columns.end());
    graph.columns.insert(graph.columns.end(), columns.begin(), std::unique(columns.begin(), columns.end()));
    graph.offsets.push_back(std::ssize(graph.columns));
  }
  return graph;
}

template <class Index>
void check_index_fits(const std::string& label, std::int64_t count, const char* what, const char* type) {
  if (std::in_range<Index>(count)) return;
  throw_invalid_argument(to_sparse_call, "matrix \"", label, "\" needs ", count, ' ', what,
                         ", but the sparse matrix's ", type, " holds at most ", +std::numeric_limits<Index>::max());
}

/// A new View of these indices. Fences `exec`.
template <class View, class Exec>
View uploaded_indices(const Exec& exec, const std::string& label, const std::vector<std::int64_t>& indices) {
  const View result(Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, label), indices.size());
  const auto host = Kokkos::create_mirror_view(Kokkos::WithoutInitializing, Kokkos::HostSpace(), result);
  for (std::size_t k = 0; k < indices.size(); ++k) host(k) = static_cast<typename View::value_type>(indices[k]);
  if (host.data() != result.data()) Kokkos::deep_copy(exec, result, host);
  exec.fence("trellis::to_sparse: copy the graph");
  return result;
}

/// Writes the entries of A into values that are zero.
template <class Exec, class Space, class Matrix, class RowMap, class Columns, class Values>
void fill_sparse(const Exec& exec, const Numbering<Space>& numbering, const Matrix& A, std::int64_t dim,
                 const RowMap& offsets, const Columns& columns, const Values& values) {
  range_for(
      to_sparse_call, exec, numbering.structure.num_unknowns(), KOKKOS_LAMBDA(std::int64_t unknown) {
        const RowOfBlocks<Matrix> source(A, numbering.places(unknown), unknown);
        const std::int64_t row = numbering.rows(unknown);
        const auto end = static_cast<std::int64_t>(offsets(row / dim + 1));
        for (auto e = static_cast<std::int64_t>(offsets(row / dim)); e < end; ++e) {
          const std::int64_t first = first_value(e, row, dim);
          for (std::int64_t c = 0; c < dim; ++c) {
            const std::int64_t other = numbering.unknown_of(columns(e) * dim + c);
            if (source.span().holds(other)) values(first + c) = source[other];
          }
        }
      });
}

template <class Sparse, class Exec, class Matrix>
Sparse build_sparse(const Exec& exec, const Matrix& A, const Numbering<Kokkos::HostSpace>& numbering,
                    std::int64_t dim) {
  static_assert(reaches_all<Exec, Matrix, Sparse>,
                "trellis::to_sparse: the execution space must reach the memory of A and of the sparse matrix");
  static_assert(std::same_as<typename Sparse::value_type, typename Matrix::value_type>,
                "trellis::to_sparse: the sparse matrix must have the scalar of A");
  using Ordinal = typename Sparse::non_const_ordinal_type;
  using Size = typename Sparse::non_const_size_type;
  const std::string label = A.label();
  if (dim < 1 || numbering.num_rows() % dim != 0) {
    throw_invalid_argument(to_sparse_call, "matrix \"", label, "\" has ", numbering.num_rows(),
                           " rows, which do not divide into blocks of size ", dim);
  }
  check_index_fits<Ordinal>(label, std::max(numbering.num_rows(), dim), "rows", "ordinal type");
  const HostGraph graph = graph_of_batch(numbering, dim);
  const std::int64_t num_values = checked_product(to_sparse_call, std::ssize(graph.columns) * dim, dim);
  check_index_fits<Size>(label, num_values, "values", "size type");

  const auto offsets =
      uploaded_indices<typename Sparse::row_map_type::non_const_type>(exec, label + "::row_map", graph.offsets);
  const auto columns = uploaded_indices<typename Sparse::index_type>(exec, label + "::entries", graph.columns);
  const auto values = allocate_values<typename Sparse::values_type>(
      Kokkos::view_alloc(exec, label),
      static_cast<std::int64_t>(checked_length<typename Sparse::value_type>(to_sparse_call, num_values)));
  const auto here = fetched<typename Exec::memory_space>(exec, numbering);
  fill_sparse(exec, here, A, dim, offsets, columns, values);
  exec.fence("trellis::to_sparse: values are copied");

  const auto rows = static_cast<Ordinal>(numbering.num_rows() / dim);
  const auto entries = static_cast<Size>(graph.columns.size());
  if constexpr (KernelsBsrMatrix<Sparse>) {
    return Sparse(label, rows, rows, entries, values, offsets, columns, static_cast<Ordinal>(dim));
  } else {
    return Sparse(label, rows, rows, entries, values, offsets, columns);
  }
}

template <class Space>
Numbering<Kokkos::HostSpace> own_numbering(const Structure<Space>& structure) {
  return make_numbering(Structure<Kokkos::HostSpace>(structure), rows_in_order(structure.num_unknowns()),
                        structure.num_unknowns());
}

}  // namespace detail

// Each to_sparse returns a new square matrix that stores every entry of the blocks of A, zeros too, with sorted
// columns. It allocates, and fences the instance. It throws std::invalid_argument if the matrix's index types are too
// narrow.

/// A CrsMatrix whose rows are the unknowns of A.
template <KernelsCrsMatrix Sparse, detail::ExecutionSpace Exec, class Scalar, class Layout, class Space>
[[nodiscard]] Sparse to_sparse(const Exec& exec, const BlockTridiagonal<Scalar, Layout, Space>& A) {
  const detail::Region region(detail::to_sparse_call);
  return detail::build_sparse<Sparse>(exec, A, detail::own_numbering(A.structure()), 1);
}

/// A BsrMatrix whose scalar rows are the unknowns of A. Where its blocks reach past those of A they hold zeros. Throws
/// std::invalid_argument unless `block_dim` divides the number of unknowns.
template <KernelsBsrMatrix Sparse, detail::ExecutionSpace Exec, class Scalar, class Layout, class Space>
[[nodiscard]] Sparse to_sparse(const Exec& exec, const BlockTridiagonal<Scalar, Layout, Space>& A, int block_dim) {
  const detail::Region region(detail::to_sparse_call);
  return detail::build_sparse<Sparse>(exec, A, detail::own_numbering(A.structure()), block_dim);
}

/// Either kind, with the rows of the matrix that the map was made from, and for a BsrMatrix its block size. Rows that
/// are in no system are zero. Throws std::invalid_argument if the structure of A is not the map's.
template <KernelsMatrix Sparse, detail::ExecutionSpace Exec, class Scalar, class Layout, class Space, class MapSpace>
[[nodiscard]] Sparse to_sparse(const Exec& exec, const BlockTridiagonal<Scalar, Layout, Space>& A,
                               const SparseMap<MapSpace>& map) {
  const detail::Region region(detail::to_sparse_call);
  detail::check_same_structure(detail::to_sparse_call, "matrix \"" + A.label() + '"', A.structure(), "the map",
                               map.structure());
  return detail::build_sparse<Sparse>(exec, A, detail::fetched<Kokkos::HostSpace>(exec, map.impl_numbering()),
                                      KernelsBsrMatrix<Sparse> ? map.impl_pattern().block_dim : 1);
}

/// Any of the above, between global fences.
template <KernelsMatrix Sparse, class Scalar, class Layout, class Space, class... BlockDimOrMap>
  requires requires(const BlockTridiagonal<Scalar, Layout, Space>& A, const BlockDimOrMap&... rest) {
    to_sparse<Sparse>(typename Space::execution_space(), A, rest...);
  }
[[nodiscard]] Sparse to_sparse(const BlockTridiagonal<Scalar, Layout, Space>& A, const BlockDimOrMap&... rest) {
  return detail::fenced<Space>(detail::to_sparse_call,
                               [&](const auto& exec) { return to_sparse<Sparse>(exec, A, rest...); });
}

}  // namespace trellis
