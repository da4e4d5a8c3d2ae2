#pragma once

// Mirrors and deep_copy for this rank's part of a distributed matrix. They behave as those of a BlockTridiagonal, and
// none communicates.

#include <Kokkos_Core.hpp>
#include <trellis/detail/concepts.hpp>
#include <trellis/detail/error.hpp>
#include <trellis/distributed/matrix.hpp>
#include <trellis/tridiagonal/copy.hpp>
#include <type_traits>

namespace trellis {

template <detail::ExecutionSpace Exec, class Scalar, class ToLayout, class ToSpace, class FromLayout, class FromSpace>
void deep_copy(const Exec& exec, const distributed::BlockTridiagonal<Scalar, ToLayout, ToSpace>& to,
               const distributed::BlockTridiagonal<Scalar, FromLayout, FromSpace>& from) {
  const detail::Region region("trellis::deep_copy");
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
  detail::fenced<detail::CopySpace<ToSpace, FromSpace>>("trellis::deep_copy",
                                                        [&](const auto& exec) { trellis::deep_copy(exec, to, from); });
}

template <detail::ExecutionSpace Exec, class Scalar, class Layout, class Space>
void deep_copy(const Exec& exec, const distributed::BlockTridiagonal<Scalar, Layout, Space>& to,
               const std::type_identity_t<Scalar>& value) {
  const detail::Region region("trellis::deep_copy");
  trellis::deep_copy(exec, to.local(), value);
  trellis::deep_copy(exec, to.first_lower_blocks(), value);
  trellis::deep_copy(exec, to.last_upper_blocks(), value);
}

template <class Scalar, class Layout, class Space>
void deep_copy(const distributed::BlockTridiagonal<Scalar, Layout, Space>& to,
               const std::type_identity_t<Scalar>& value) {
  detail::fenced<Space>("trellis::deep_copy", [&](const auto& exec) { trellis::deep_copy(exec, to, value); });
}

namespace distributed {
using trellis::deep_copy;  // Where create_mirror_view_and_copy looks for it.
}  // namespace distributed

}  // namespace trellis
