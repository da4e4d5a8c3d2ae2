#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#include <trellis/ragged/deep_copy.hpp>
#include <trellis/tridiagonal/arguments.hpp>
#include <trellis/tridiagonal/detail/any_matrix.hpp>

namespace trellis {

/// A batch of symmetric or Hermitian block-tridiagonal matrices, of which only the lower and the diagonal blocks are
/// stored. Copies are shallow, and kernels capture it by value.
template <SolverScalar Scalar, detail::PackedLayout Layout = Kokkos::LayoutLeft,
          detail::MemorySpace Space = Kokkos::DefaultExecutionSpace::memory_space>
class HermitianBlockTridiagonal {
 public:
  using value_type = Scalar;
  using array_layout = Layout;
  using memory_space = Space;
  using blocks_type = RaggedView<Scalar**, Layout, Space>;
  using block_type = typename blocks_type::block_type;
  template <class Memory>
  using mirror_type = HermitianBlockTridiagonal<Scalar, Layout, Memory>;
  using host_mirror_type = mirror_type<typename blocks_type::host_mirror_type::memory_space>;

  HermitianBlockTridiagonal() = default;

  /// Allocates as a BlockTridiagonal does. Throws std::invalid_argument if the structure is periodic.
  template <detail::AllocationProperties Properties, detail::MemorySpace Other>
  HermitianBlockTridiagonal(const Properties& properties, const Structure<Other>& structure) {
    constexpr const char* call = "trellis::HermitianBlockTridiagonal";
    const detail::Region region(call);
    const std::string name = detail::label_of(properties);
    detail::check_open(call, name, structure.boundary());
    half_.impl_lay_out(call, name, detail::structure_in<Space>(properties, structure),
                       [&](const blocks_type&, const char* suffix, const auto& shape) {
                         if (std::string_view(suffix) == "::upper") return blocks_type();
                         return blocks_type(detail::with_label(properties, name + suffix), shape);
                       });
  }

  /// The block that couples block row i of system s to block row i - 1. For i = 0 it has no columns.
  KOKKOS_FUNCTION block_type lower(std::int64_t s, std::int64_t i) const { return half_.lower(s, i); }

  /// The solver reads its lower triangle, and of its diagonal only the real part.
  KOKKOS_FUNCTION block_type diagonal(std::int64_t s, std::int64_t i) const { return half_.diagonal(s, i); }

  KOKKOS_FUNCTION const Structure<Space>& structure() const { return half_.structure(); }
  std::string label() const { return half_.label(); }

  /// The storage, system after system.
  KOKKOS_FUNCTION const blocks_type& lower_blocks() const { return half_.lower_blocks(); }
  KOKKOS_FUNCTION const blocks_type& diagonal_blocks() const { return half_.diagonal_blocks(); }

  // Names that begin with impl_ are for the library's own use.
  static constexpr bool impl_is_hermitian = true;
  detail::Arrow<Scalar> impl_arrow() const { return {detail::access_to(half_), true}; }
  const Structure<Space>& impl_whole() const { return structure(); }

 private:
  BlockTridiagonal<Scalar, Layout, Space> half_;
};

/// Copies the entries between any two spaces and layouts, ordered on `exec`. Throws std::invalid_argument, before any
/// is written, if the structures differ.
template <detail::ExecutionSpace Exec, class Scalar, class ToLayout, class ToSpace, class FromLayout, class FromSpace>
void deep_copy(const Exec& exec, const HermitianBlockTridiagonal<Scalar, ToLayout, ToSpace>& to,
               const HermitianBlockTridiagonal<Scalar, FromLayout, FromSpace>& from) {
  const detail::Region region("trellis::deep_copy");
  detail::check_same_structure("trellis::deep_copy", "destination \"" + to.label() + '"', to.structure(),
                               "source \"" + from.label() + '"', from.structure());
  trellis::deep_copy(exec, to.lower_blocks(), from.lower_blocks());
  trellis::deep_copy(exec, to.diagonal_blocks(), from.diagonal_blocks());
}

/// As above, between global fences.
template <class Scalar, class ToLayout, class ToSpace, class FromLayout, class FromSpace>
void deep_copy(const HermitianBlockTridiagonal<Scalar, ToLayout, ToSpace>& to,
               const HermitianBlockTridiagonal<Scalar, FromLayout, FromSpace>& from) {
  detail::fenced<detail::CopySpace<ToSpace, FromSpace>>("trellis::deep_copy",
                                                        [&](const auto& exec) { trellis::deep_copy(exec, to, from); });
}

/// Sets every entry of every block to `value`, ordered on `exec`.
template <detail::ExecutionSpace Exec, class Scalar, class Layout, class Space>
void deep_copy(const Exec& exec, const HermitianBlockTridiagonal<Scalar, Layout, Space>& to,
               const std::type_identity_t<Scalar>& value) {
  const detail::Region region("trellis::deep_copy");
  trellis::deep_copy(exec, to.lower_blocks(), value);
  trellis::deep_copy(exec, to.diagonal_blocks(), value);
}

/// As above, between global fences.
template <class Scalar, class Layout, class Space>
void deep_copy(const HermitianBlockTridiagonal<Scalar, Layout, Space>& to, const std::type_identity_t<Scalar>& value) {
  detail::fenced<Space>("trellis::deep_copy", [&](const auto& exec) { trellis::deep_copy(exec, to, value); });
}

}  // namespace trellis
