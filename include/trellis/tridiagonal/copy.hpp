#pragma once

// deep_copy for BlockTridiagonal, which also gives it the mirrors of a ragged view.

#include <Kokkos_Core.hpp>
#include <concepts>
#include <type_traits>

#include <trellis/detail/concepts.hpp>
#include <trellis/ragged/deep_copy.hpp>
#include <trellis/ragged/mirror.hpp>
#include <trellis/tridiagonal/arguments.hpp>
#include <trellis/tridiagonal/detail/copy_wrapped.hpp>
#include <trellis/tridiagonal/matrix.hpp>

namespace trellis {
namespace detail {

/// Copies between matrices of equal structure. A side that `exec` cannot reach is staged only if blocks are renumbered.
template <class Exec, class To, class From>
void copy_entries(const Exec& exec, const To& to, const From& from) {
  if constexpr (is_interleaved<To> == is_interleaved<From>) {
    trellis::deep_copy(exec, to.lower_blocks(), from.lower_blocks());
    trellis::deep_copy(exec, to.diagonal_blocks(), from.diagonal_blocks());
    trellis::deep_copy(exec, to.upper_blocks(), from.upper_blocks());
  } else if constexpr (reaches_all<Exec, To, From>) {
    set_blocks(exec, to, from);
  } else {
    using Layout = typename std::conditional_t<reaches_all<Exec, From>, To, From>::array_layout;
    const BlockTridiagonal<typename To::value_type, Layout, typename Exec::memory_space> staged(
        Kokkos::view_alloc(exec, "trellis::deep_copy::staging"), to.structure());
    copy_entries(exec, staged, from);
    copy_entries(exec, to, staged);
    exec.fence("trellis::deep_copy: free the staging matrix");
  }
}

/// At least one side is wrapped. That side is packed or unpacked where it lies, unless one kernel can do all.
template <class Exec, class To, class From>
void copy_with_wrapped(const Exec& exec, const To& to, const From& from) {
  using ToSpace = typename To::memory_space;
  using FromSpace = typename From::memory_space;
  constexpr bool one_kernel = std::same_as<ToSpace, FromSpace> || reaches_all<Exec, To, From>;
  if constexpr (one_kernel) {
    if (!share_storage(to, from)) return set_blocks(exec, to, from);
  }
  const char* const label = "trellis::deep_copy::staging";
  if constexpr (one_kernel || WrappedLayout<typename From::array_layout>) {
    const BlockTridiagonal<typename To::value_type, Kokkos::LayoutLeft, FromSpace> staged(
        uninitialized_on<FromSpace>(exec, label), from.structure());
    set_blocks(exec, staged, from);
    if constexpr (one_kernel) {
      set_blocks(exec, to, staged);
    } else if constexpr (WrappedLayout<typename To::array_layout>) {
      copy_with_wrapped(exec, to, staged);
    } else {
      copy_entries(exec, to, staged);
    }
    exec.fence("trellis::deep_copy: free the staging matrix");
  } else {
    const BlockTridiagonal<typename To::value_type, Kokkos::LayoutLeft, ToSpace> staged(
        uninitialized_on<ToSpace>(exec, label), to.structure());
    copy_entries(exec, staged, from);
    set_blocks(exec, to, staged);
    exec.fence("trellis::deep_copy: free the staging matrix");
  }
}

}  // namespace detail

/// Copies the entries between any two spaces and layouts, ordered on `exec`. Throws std::invalid_argument, before any
/// is written, if the structures differ. It allocates and fences the instance if the spaces differ and one side is
/// wrapped or only one is interleaved, or if a wrapped side lies within the range of the other's addresses.
template <detail::ExecutionSpace Exec, class Scalar, class ToLayout, class ToSpace, class FromLayout, class FromSpace>
void deep_copy(const Exec& exec, const BlockTridiagonal<Scalar, ToLayout, ToSpace>& to,
               const BlockTridiagonal<Scalar, FromLayout, FromSpace>& from) {
  const detail::Region region("trellis::deep_copy");
  detail::check_same_structure("trellis::deep_copy", "destination \"" + to.label() + '"', to.structure(),
                               "source \"" + from.label() + '"', from.structure());
  if constexpr (detail::WrappedLayout<ToLayout> || detail::WrappedLayout<FromLayout>) {
    detail::check_writable("trellis::deep_copy", to);
    detail::copy_with_wrapped(exec, to, from);
  } else {
    detail::copy_entries(exec, to, from);
  }
}

/// As above, between global fences.
template <class Scalar, class ToLayout, class ToSpace, class FromLayout, class FromSpace>
void deep_copy(const BlockTridiagonal<Scalar, ToLayout, ToSpace>& to,
               const BlockTridiagonal<Scalar, FromLayout, FromSpace>& from) {
  detail::fenced<detail::CopySpace<ToSpace, FromSpace>>("trellis::deep_copy",
                                                        [&](const auto& exec) { trellis::deep_copy(exec, to, from); });
}

/// Sets every entry of every block to `value`, ordered on `exec`.
template <detail::ExecutionSpace Exec, class Scalar, class Layout, class Space>
void deep_copy(const Exec& exec, const BlockTridiagonal<Scalar, Layout, Space>& to,
               const std::type_identity_t<Scalar>& value) {
  const detail::Region region("trellis::deep_copy");
  if constexpr (detail::WrappedLayout<Layout>) {
    detail::set_blocks(exec, to, to, &value);
  } else {
    trellis::deep_copy(exec, to.lower_blocks(), value);
    trellis::deep_copy(exec, to.diagonal_blocks(), value);
    trellis::deep_copy(exec, to.upper_blocks(), value);
  }
}

/// As above, between global fences.
template <class Scalar, class Layout, class Space>
void deep_copy(const BlockTridiagonal<Scalar, Layout, Space>& to, const std::type_identity_t<Scalar>& value) {
  detail::fenced<Space>("trellis::deep_copy", [&](const auto& exec) { trellis::deep_copy(exec, to, value); });
}

}  // namespace trellis
