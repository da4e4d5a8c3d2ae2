#pragma once

#include <Kokkos_Core.hpp>

#include <trellis/detail/fenced.hpp>
#include <trellis/ragged/resize.hpp>
#include <trellis/tridiagonal/matrix.hpp>

namespace trellis {

/// Gives `A` another structure, and leaves its values unspecified. It keeps A's memory where that is enough and no copy
/// of A shares it; new memory has room for a quarter more. Other copies keep the old structure and values, and if it
/// throws, so does A. Throws std::invalid_argument if the layout is interleaved and the structure is not uniform.
template <detail::ExecutionSpace Exec, class Scalar, class Layout, class Space, detail::MemorySpace Other>
void realloc(const Exec& exec, BlockTridiagonal<Scalar, Layout, Space>& A, const Structure<Other>& structure) {
  static_assert(detail::reaches<Exec, Space>, "trellis::realloc: the execution space must reach the matrix");
  static_assert(!detail::WrappedLayout<Layout>,
                "trellis::realloc: a wrapped matrix does not own its blocks; realloc the arrays, and wrap them again");
  constexpr const char* call = "trellis::realloc";
  const detail::Region region(call);
  if constexpr (!detail::WrappedLayout<Layout>) {
    const std::string name = A.label().empty() ? call : A.label();
    A.impl_lay_out(call, name, Structure<Space>(exec, structure),
                   [&](const auto& blocks, const char* suffix, const auto& shape) {
                     return detail::reshaped(call, Kokkos::view_alloc(exec, name + suffix), blocks, shape);
                   });
  }
}

/// As above, between global fences.
template <class Scalar, class Layout, class Space, detail::MemorySpace Other>
void realloc(BlockTridiagonal<Scalar, Layout, Space>& A, const Structure<Other>& structure) {
  detail::fenced<Space>("trellis::realloc", [&](const auto& exec) { trellis::realloc(exec, A, structure); });
}

}  // namespace trellis
