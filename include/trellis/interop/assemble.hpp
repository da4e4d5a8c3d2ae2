#pragma once

// Moves a general matrix and its vectors between the host, in their own order, and a batch in an execution space.

#include <Kokkos_Core.hpp>
#include <complex>
#include <concepts>
#include <cstdint>
#include <string>
#include <vector>

#include <trellis/interop/host_matrix.hpp>
#include <trellis/interop/ordering.hpp>
#include <trellis/tridiagonal.hpp>

namespace trellis {
namespace detail {

template <class T>
T narrow_value(std::complex<double> a) {
  if constexpr (std::floating_point<T>) {
    return static_cast<T>(a.real());
  } else {
    using Real = typename T::value_type;
    return T(static_cast<Real>(a.real()), static_cast<Real>(a.imag()));
  }
}

template <class T>
std::complex<double> widen_value(T a) {
  if constexpr (std::floating_point<T>) {
    return a;
  } else {
    return {a.real(), a.imag()};
  }
}

}  // namespace detail

/// The reordered matrix, in the memory of `exec`. Allocates, and fences `exec`.
///
/// Throws InputError, before allocating the blocks, if a non-zero entry lies outside them or if they and their factors
/// would not fit in the host's memory. Throws std::invalid_argument if the ordering is not one of A, or if A is complex
/// and T is not.
template <SolverScalar T, detail::ExecutionSpace Exec>
BlockTridiagonal<T, Kokkos::LayoutLeft, typename Exec::memory_space> make_block_tridiagonal(
    const Exec& exec, const std::string& label, const SparseMatrix& A, const BlockOrdering& ordering) {
  const detail::Region region("trellis::make_block_tridiagonal");
  const std::vector<detail::BatchPlace> places =
      detail::place_unknowns(A, ordering, sizeof(T), !std::floating_point<T>);
  const BlockTridiagonal<T, Kokkos::LayoutLeft, typename Exec::memory_space> blocks(
      Kokkos::view_alloc(exec, label), make_structure(exec, ordering.sizes));
  const auto host = trellis::create_mirror_view(blocks);
  exec.fence("trellis::make_block_tridiagonal: zeros are written");

  for (const MatrixEntry& entry : A.entries) {
    if (entry.value == 0.0) continue;
    const auto [s, i, r] = places[static_cast<std::size_t>(entry.row)];
    const detail::BatchPlace& column = places[static_cast<std::size_t>(entry.column)];
    const auto block = column.block_row < i   ? host.lower(s, i)
                       : column.block_row > i ? host.upper(s, i)
                                              : host.diagonal(s, i);
    block(r, column.row) = detail::narrow_value<T>(entry.value);
  }
  trellis::deep_copy(exec, blocks, host);
  exec.fence("trellis::make_block_tridiagonal: entries are copied");
  return blocks;
}

/// The rows of b in the order of the batch, in the memory of `exec`. Allocates, and fences `exec`. Throws
/// std::invalid_argument if b has other rows than the ordering, or if b is complex and T is not.
template <SolverScalar T, detail::ExecutionSpace Exec>
Kokkos::View<T**, Kokkos::LayoutLeft, typename Exec::memory_space> to_block_order(const Exec& exec,
                                                                                  const std::string& label,
                                                                                  const DenseMatrix& b,
                                                                                  const BlockOrdering& ordering) {
  const detail::Region region("trellis::to_block_order");
  detail::check_vectors("to_block_order", ordering, b.rows, b.is_complex && std::floating_point<T>);
  const Kokkos::View<T**, Kokkos::LayoutLeft, typename Exec::memory_space> vectors(
      Kokkos::view_alloc(exec, label, Kokkos::WithoutInitializing), static_cast<std::size_t>(b.rows),
      static_cast<std::size_t>(b.columns));
  const auto host = Kokkos::create_mirror_view(Kokkos::WithoutInitializing, Kokkos::HostSpace(), vectors);
  for (std::int64_t c = 0; c < b.columns; ++c) {
    for (std::size_t r = 0; r < ordering.original.size(); ++r) {
      host(r, c) = detail::narrow_value<T>(b(ordering.original[r], c));
    }
  }
  if (host.data() != vectors.data()) Kokkos::deep_copy(exec, vectors, host);
  exec.fence("trellis::to_block_order: values are copied");
  return vectors;
}

/// The inverse of to_block_order. Allocates, and fences `exec`. Throws std::invalid_argument if x has other rows than
/// the ordering.
template <detail::ExecutionSpace Exec, SolverScalar T, class... Properties>
DenseMatrix to_original_order(const Exec& exec, const Kokkos::View<T**, Properties...>& x,
                              const BlockOrdering& ordering) {
  const detail::Region region("trellis::to_original_order");
  const auto rows = static_cast<std::int64_t>(x.extent(0));
  detail::check_vectors("to_original_order", ordering, rows, false);
  const auto host = Kokkos::create_mirror_view(Kokkos::WithoutInitializing, x);
  if (host.data() != x.data()) Kokkos::deep_copy(exec, host, x);
  exec.fence("trellis::to_original_order: values are copied");

  DenseMatrix result = make_dense(rows, static_cast<std::int64_t>(x.extent(1)));
  result.is_complex = !std::floating_point<T>;
  for (std::int64_t c = 0; c < result.columns; ++c) {
    for (std::size_t r = 0; r < ordering.original.size(); ++r) {
      result(ordering.original[r], c) = detail::widen_value(host(r, c));
    }
  }
  return result;
}

}  // namespace trellis
