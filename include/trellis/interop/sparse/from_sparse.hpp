#pragma once

#include <Kokkos_Core.hpp>
#include <concepts>
#include <cstdint>

#include <trellis/interop/sparse/map.hpp>
#include <trellis/tridiagonal/arguments.hpp>
#include <trellis/tridiagonal/matrix.hpp>

namespace trellis {
namespace detail {

/// A thread writes one row of A whole, so repeated entries add up in their stored order and need no atomics.
template <class Exec, class Space, class Values, class Matrix>
void fill_blocks(const Exec& exec, const Numbering<Space>& numbering, const Pattern<Space>& pattern,
                 const Values& values, const Matrix& A) {
  range_for(
      "trellis::copy_from_sparse", exec, numbering.structure.num_unknowns(), KOKKOS_LAMBDA(std::int64_t unknown) {
        const RowOfBlocks<Matrix> target(A, numbering.places(unknown), unknown);
        target.clear();

        const std::int64_t dim = pattern.block_dim;
        const std::int64_t row = numbering.rows(unknown);
        const std::int64_t end = pattern.offsets(row / dim + 1);
        for (std::int64_t e = pattern.offsets(row / dim); e < end; ++e) {
          const std::int64_t first_column = pattern.columns(e) * dim;
          const std::int64_t first = first_value(e, row, dim);
          for (std::int64_t c = 0; c < dim; ++c) {
            const std::int64_t other = numbering.unknown_of(first_column + c);
            if (target.span().holds(other)) target.add(other, values(first + c));
          }
        }
      });
}

}  // namespace detail

/// Sets every entry of `A` to that of `M`: zero where M stores none, and the sum where it stores several. Call it again
/// whenever the values of M change. Allocates nothing. It fences the instance to compare the graph of M with the map's,
/// and then orders the copy on it. Throws std::invalid_argument, and leaves A as it was, if that graph or the structure
/// of A is not the map's.
template <detail::ExecutionSpace Exec, class MapSpace, KernelsMatrix Sparse, class Scalar, class Layout, class Space>
  requires std::same_as<typename Sparse::non_const_value_type, Scalar>
void copy_from_sparse(const Exec& exec, const BlockTridiagonal<Scalar, Layout, Space>& A, const Sparse& M,
                      const SparseMap<MapSpace>& map) {
  static_assert(detail::reaches_all<Exec, SparseMap<MapSpace>, Sparse, Structure<Space>>,
                "trellis::copy_from_sparse: the execution space must reach the memory of A, M and the map");
  static_assert(!std::same_as<Layout, LayoutWrappedConst>, "trellis::copy_from_sparse: A wraps const arrays");
  constexpr const char* call = "trellis::copy_from_sparse";
  const detail::Region region(call);
  detail::check_same_structure(call, "matrix \"" + A.label() + '"', A.structure(), "the map", map.structure());
  detail::check_writable(call, A);
  detail::check_same_pattern(exec, call, map.impl_pattern(), M);
  detail::fill_blocks(exec, map.impl_numbering(), map.impl_pattern(), M.values, A);
}

/// As above, between global fences.
template <class MapSpace, KernelsMatrix Sparse, class Scalar, class Layout, class Space>
  requires std::same_as<typename Sparse::non_const_value_type, Scalar>
void copy_from_sparse(const BlockTridiagonal<Scalar, Layout, Space>& A, const Sparse& M,
                      const SparseMap<MapSpace>& map) {
  detail::fenced<MapSpace>("trellis::copy_from_sparse", [&](const auto& exec) { copy_from_sparse(exec, A, M, map); });
}

}  // namespace trellis
