#pragma once

// Mirrors and deep_copy for this rank's part of a distributed matrix. They behave as those of a BlockTridiagonal, and
// none communicates.

#include <Kokkos_Core.hpp>
#include <concepts>
#include <trellis/detail/concepts.hpp>
#include <trellis/detail/error.hpp>
#include <trellis/distributed/matrix.hpp>
#include <trellis/tridiagonal/copy.hpp>
#include <type_traits>

namespace trellis {
namespace detail::ranks {

template <class Target, class Scalar, class Layout, class Space>
using Mirror =
    distributed::BlockTridiagonal<Scalar, Layout, typename MatrixMirror<Target, Scalar, Layout, Space>::memory_space>;

}  // namespace detail::ranks

template <detail::ExecutionSpace Exec, class Scalar, class ToLayout, class ToSpace, class FromLayout, class FromSpace>
void deep_copy(const Exec& exec, const distributed::BlockTridiagonal<Scalar, ToLayout, ToSpace>& to,
               const distributed::BlockTridiagonal<Scalar, FromLayout, FromSpace>& from) {
  const auto& ours = to.structure().impl_parts();
  const auto& theirs = from.structure().impl_parts();
  if (ours.local == theirs.local && !(ours.before == theirs.before && ours.after == theirs.after)) {
    detail::throw_invalid_argument("trellis::deep_copy", "destination \"", to.label(), "\" and source \"", from.label(),
                                   "\" differ in the sizes of the block rows next to this rank's");
  }
  trellis::deep_copy(exec, to.local(), from.local());
  trellis::deep_copy(exec, to.first_lower_blocks(), from.first_lower_blocks());
  trellis::deep_copy(exec, to.last_upper_blocks(), from.last_upper_blocks());
}

template <class Scalar, class ToLayout, class ToSpace, class FromLayout, class FromSpace>
void deep_copy(const distributed::BlockTridiagonal<Scalar, ToLayout, ToSpace>& to,
               const distributed::BlockTridiagonal<Scalar, FromLayout, FromSpace>& from) {
  using Space = typename detail::CopySpace<ToSpace, FromSpace>::memory_space;
  detail::between_fences<Space>("trellis::deep_copy", [&](const auto& exec) { trellis::deep_copy(exec, to, from); });
}

template <detail::ExecutionSpace Exec, class Scalar, class Layout, class Space>
void deep_copy(const Exec& exec, const distributed::BlockTridiagonal<Scalar, Layout, Space>& to,
               const std::type_identity_t<Scalar>& value) {
  trellis::deep_copy(exec, to.local(), value);
  trellis::deep_copy(exec, to.first_lower_blocks(), value);
  trellis::deep_copy(exec, to.last_upper_blocks(), value);
}

template <class Scalar, class Layout, class Space>
void deep_copy(const distributed::BlockTridiagonal<Scalar, Layout, Space>& to,
               const std::type_identity_t<Scalar>& value) {
  detail::between_fences<Space>("trellis::deep_copy", [&](const auto& exec) { trellis::deep_copy(exec, to, value); });
}

template <detail::MirrorTarget Target, class Scalar, class Layout, class Space>
detail::ranks::Mirror<Target, Scalar, Layout, Space> create_mirror(
    const Target& target, const distributed::BlockTridiagonal<Scalar, Layout, Space>& A) {
  using Mirror = detail::ranks::Mirror<Target, Scalar, Layout, Space>;
  return Mirror(detail::mirror_properties<typename Mirror::memory_space>(target, A.label()), A.structure());
}

template <detail::MirrorTarget Target, class Scalar, class Layout, class Space>
detail::ranks::Mirror<Target, Scalar, Layout, Space> create_mirror_view(
    [[maybe_unused]] const Target& target, const distributed::BlockTridiagonal<Scalar, Layout, Space>& A) {
  if constexpr (std::same_as<typename detail::ranks::Mirror<Target, Scalar, Layout, Space>::memory_space, Space>) {
    return A;
  } else {
    return trellis::create_mirror(target, A);
  }
}

template <class Scalar, class Layout, class Space>
auto create_mirror(const distributed::BlockTridiagonal<Scalar, Layout, Space>& A) {
  using Host = typename BlockTridiagonal<Scalar, Layout, Space>::host_mirror_type::memory_space;
  return trellis::create_mirror(Host(), A);
}

template <class Scalar, class Layout, class Space>
auto create_mirror_view(const distributed::BlockTridiagonal<Scalar, Layout, Space>& A) {
  using Host = typename BlockTridiagonal<Scalar, Layout, Space>::host_mirror_type::memory_space;
  return trellis::create_mirror_view(Host(), A);
}

template <detail::MirrorTarget Target, class Scalar, class Layout, class Space>
detail::ranks::Mirror<Target, Scalar, Layout, Space> create_mirror_view_and_copy(
    const Target& target, const distributed::BlockTridiagonal<Scalar, Layout, Space>& A) {
  auto mirror = trellis::create_mirror_view(target, A);
  if constexpr (detail::NamesInstance<Target>) {
    trellis::deep_copy(detail::instance_of<void>(target), mirror, A);
  } else {
    trellis::deep_copy(mirror, A);
  }
  return mirror;
}

}  // namespace trellis
