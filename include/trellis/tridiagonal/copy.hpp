#pragma once

// Mirrors and deep_copy for BlockTridiagonal. They behave as those of a ragged view.

#include <Kokkos_Core.hpp>
#include <concepts>
#include <type_traits>

#include <trellis/detail/concepts.hpp>
#include <trellis/ragged/deep_copy.hpp>
#include <trellis/ragged/mirror.hpp>
#include <trellis/tridiagonal/arguments.hpp>
#include <trellis/tridiagonal/matrix.hpp>

namespace trellis {
namespace detail {

template <class Target, class Scalar, class Layout, class Memory>
using MatrixMirror =
    BlockTridiagonal<Scalar, Layout, typename MirrorOf<Target, RaggedView<Scalar**, Layout, Memory>>::memory_space>;

}  // namespace detail

/// Copies the entries between any two spaces and layouts, ordered on `exec`. Throws std::invalid_argument, before any
/// is written, if the structures differ.
template <detail::ExecutionSpace Exec, class Scalar, class ToLayout, class ToSpace, class FromLayout, class FromSpace>
void deep_copy(const Exec& exec, const BlockTridiagonal<Scalar, ToLayout, ToSpace>& to,
               const BlockTridiagonal<Scalar, FromLayout, FromSpace>& from) {
  detail::check_same_structure("trellis::deep_copy", "destination \"" + to.label() + '"', to.structure(),
                               "source \"" + from.label() + '"', from.structure());
  trellis::deep_copy(exec, to.lower_blocks(), from.lower_blocks());
  trellis::deep_copy(exec, to.diagonal_blocks(), from.diagonal_blocks());
  trellis::deep_copy(exec, to.upper_blocks(), from.upper_blocks());
}

/// As above, between global fences.
template <class Scalar, class ToLayout, class ToSpace, class FromLayout, class FromSpace>
void deep_copy(const BlockTridiagonal<Scalar, ToLayout, ToSpace>& to,
               const BlockTridiagonal<Scalar, FromLayout, FromSpace>& from) {
  using Space = typename detail::CopySpace<ToSpace, FromSpace>::memory_space;
  detail::between_fences<Space>("trellis::deep_copy", [&](const auto& exec) { trellis::deep_copy(exec, to, from); });
}

/// Sets every entry of every block to `value`, ordered on `exec`.
template <detail::ExecutionSpace Exec, class Scalar, class Layout, class Space>
void deep_copy(const Exec& exec, const BlockTridiagonal<Scalar, Layout, Space>& to,
               const std::type_identity_t<Scalar>& value) {
  trellis::deep_copy(exec, to.lower_blocks(), value);
  trellis::deep_copy(exec, to.diagonal_blocks(), value);
  trellis::deep_copy(exec, to.upper_blocks(), value);
}

/// As above, between global fences.
template <class Scalar, class Layout, class Space>
void deep_copy(const BlockTridiagonal<Scalar, Layout, Space>& to, const std::type_identity_t<Scalar>& value) {
  detail::between_fences<Space>("trellis::deep_copy", [&](const auto& exec) { trellis::deep_copy(exec, to, value); });
}

/// A new matrix of the same structure and layout. `target` is a memory or execution space, Kokkos::WithoutInitializing
/// or the result of Kokkos::view_alloc; the default is the host.
template <detail::MirrorTarget Target, class Scalar, class Layout, class Space>
detail::MatrixMirror<Target, Scalar, Layout, Space> create_mirror(const Target& target,
                                                                  const BlockTridiagonal<Scalar, Layout, Space>& A) {
  using Mirror = detail::MatrixMirror<Target, Scalar, Layout, Space>;
  return Mirror(detail::mirror_properties<typename Mirror::memory_space>(target, A.label()), A.structure());
}

/// `A` itself if it is in the target's memory already, and otherwise a new mirror.
template <detail::MirrorTarget Target, class Scalar, class Layout, class Space>
detail::MatrixMirror<Target, Scalar, Layout, Space> create_mirror_view(
    [[maybe_unused]] const Target& target, const BlockTridiagonal<Scalar, Layout, Space>& A) {
  if constexpr (std::same_as<typename detail::MatrixMirror<Target, Scalar, Layout, Space>::memory_space, Space>) {
    return A;
  } else {
    return trellis::create_mirror(target, A);
  }
}

template <class Scalar, class Layout, class Space>
auto create_mirror(const BlockTridiagonal<Scalar, Layout, Space>& A) {
  return trellis::create_mirror(typename BlockTridiagonal<Scalar, Layout, Space>::host_mirror_type::memory_space(), A);
}

template <class Scalar, class Layout, class Space>
auto create_mirror_view(const BlockTridiagonal<Scalar, Layout, Space>& A) {
  return trellis::create_mirror_view(typename BlockTridiagonal<Scalar, Layout, Space>::host_mirror_type::memory_space(),
                                     A);
}

/// create_mirror_view, then deep_copy. With an instance inside Kokkos::view_alloc the copy is queued there; otherwise
/// it runs between global fences.
template <detail::MirrorTarget Target, class Scalar, class Layout, class Space>
detail::MatrixMirror<Target, Scalar, Layout, Space> create_mirror_view_and_copy(
    const Target& target, const BlockTridiagonal<Scalar, Layout, Space>& A) {
  auto mirror = trellis::create_mirror_view(target, A);
  if constexpr (detail::NamesInstance<Target>) {
    trellis::deep_copy(detail::instance_of<void>(target), mirror, A);
  } else {
    trellis::deep_copy(mirror, A);
  }
  return mirror;
}

}  // namespace trellis
