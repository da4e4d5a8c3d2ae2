#pragma once

#include <Kokkos_Core.hpp>
#include <trellis/detail/concepts.hpp>
#include <trellis/detail/fenced.hpp>
#include <trellis/ragged/detail/checks.hpp>
#include <trellis/ragged/detail/copy.hpp>
#include <trellis/ragged/detail/memory.hpp>
#include <trellis/ragged/detail/zip.hpp>
#include <trellis/ragged/view.hpp>
#include <type_traits>

namespace trellis {
namespace detail {

/// An uninitialized view with the shape and memory space of `like`, in another layout.
template <class Layout, class Exec, class View>
auto staging_view(const Exec& exec, const View& like) {
  using Memory = typename View::memory_space;
  RaggedView<typename View::non_const_data_type, Layout, Memory, Outer<View::outer_rank>> staging;
  run_near<Memory>(exec, [&](const auto& near) {
    staging = {Kokkos::view_alloc(near, Kokkos::WithoutInitializing, "trellis::deep_copy::staging"), like.shape()};
  });
  return staging;
}

template <class Exec, class To, class From>
void transfer_span(const Exec& exec, const To& to, const From& from) {
  transfer<typename To::memory_space, typename From::memory_space>(exec, to.data(), from.data(), to.span());
}

template <class Exec, class To, class From>
void copy_within_space(const Exec& exec, const To& to, const From& from) {
  run_near<typename To::memory_space>(
      exec, [&](const auto& near) { copy_blocks(near, to.impl_blocks(), from.impl_const_blocks()); });
}

/// Makes one transfer of a span in the layout `Wire`, and changes layout before or after it as needed.
template <class Wire, class Exec, class To, class From>
void copy_by_transfer(const Exec& exec, const To& to, const From& from) {
  const auto deliver = [&](const auto& sent) {
    constexpr bool arrives_in_order = std::is_same_v<typename To::array_layout, Wire>;
    if constexpr (arrives_in_order) {
      if (has_own_span(to)) return transfer_span(exec, to, sent);
    }
    if constexpr (!arrives_in_order || !is_packed<To>) {
      const auto received = staging_view<Wire>(exec, to);
      transfer_span(exec, received, sent);
      copy_within_space(exec, to, received);
      exec.fence("trellis::deep_copy: release the staging view");
    }
  };
  constexpr bool leaves_in_order = std::is_same_v<typename From::array_layout, Wire>;
  if constexpr (leaves_in_order) {
    if (has_own_span(from)) return deliver(from);
  }
  if constexpr (!leaves_in_order || !is_packed<From>) {
    const auto sent = staging_view<Wire>(exec, from);
    copy_within_space(exec, sent, from);
    deliver(sent);
    exec.fence("trellis::deep_copy: release the staging view");
  }
}

/// Copies between views of equal shape whose storage does not overlap.
template <class Exec, class To, class From>
void copy_apart(const Exec& exec, const To& to, const From& from) {
  if constexpr (same_order<To, From>) {
    if (has_own_span(to) && has_own_span(from)) return transfer_span(exec, to, from);
  }
  if constexpr (!same_order<To, From> || !is_packed<To>) {
    constexpr bool reaches_to = reaches<Exec, typename To::memory_space>;
    if constexpr (std::is_same_v<typename To::memory_space, typename From::memory_space> ||
                  (reaches_to && reaches<Exec, typename From::memory_space>)) {
      copy_within_space(exec, to, from);
    } else {
      // The side that `exec` reaches changes the layout.
      using Far = std::conditional_t<reaches_to, From, To>;
      copy_by_transfer<typename Far::host_mirror_type::array_layout>(exec, to, from);
    }
  }
}

template <class Side>
using OwnSpace = typename Side::memory_space::execution_space;

/// The execution space for a copy that names none: a device's, if the memory of either side belongs to one.
template <class To, class From>
using CopySpace = std::conditional_t<is_host_space<OwnSpace<To>>, OwnSpace<From>, OwnSpace<To>>;

}  // namespace detail

/// Copies every element to the same indices of `to`, between any two memory spaces and layouts, on `exec`.
///
/// Equal layouts take one transfer and no fence. Changing the layout between two spaces, or copying between
/// overlapping subviews, allocates a staging view and fences `exec`. Throws std::invalid_argument, with `to` unchanged,
/// if the shapes differ. A LayoutIndirect view must not share memory with any view but its own copies and subviews.
template <detail::ExecutionSpace Exec, AnyRaggedView To, AnyRaggedView From>
void deep_copy(const Exec& exec, const To& to, const From& from) {
  static_assert(std::is_same_v<typename To::value_type, typename From::non_const_value_type>,
                "trellis::deep_copy: the destination must have the source's element type, and not be const");
  static_assert(detail::same_dimensions<To, From>,
                "trellis::deep_copy: both views must have the same ranks and fixed extents");
  const detail::Region region("trellis::deep_copy");
  detail::require_same_shape("trellis::deep_copy", to, from);
  if (to.size() == 0) return;
  if constexpr (std::is_same_v<typename To::memory_space, typename From::memory_space> &&
                detail::is_indirect<To> == detail::is_indirect<From>) {
    if (detail::overlap(to, from)) {
      if (detail::coincide(to, from)) return;
      const auto staging = detail::staging_view<typename From::host_mirror_type::array_layout>(exec, from);
      detail::copy_apart(exec, staging, from);
      detail::copy_apart(exec, to, staging);
      exec.fence("trellis::deep_copy: release the staging view");
      return;
    }
  }
  detail::copy_apart(exec, to, from);
}

/// The same, fencing everything before and after.
template <AnyRaggedView To, AnyRaggedView From>
void deep_copy(const To& to, const From& from) {
  detail::fenced<detail::CopySpace<To, From>>("trellis::deep_copy",
                                              [&](const auto& exec) { trellis::deep_copy(exec, to, from); });
}

/// Sets every element to `value`, on `exec`.
template <detail::ExecutionSpace Exec, AnyRaggedView To>
void deep_copy(const Exec& exec, const To& to, const typename To::non_const_value_type& value) {
  static_assert(detail::is_writable<To>, "trellis::deep_copy: the destination must not be const");
  const detail::Region region("trellis::deep_copy");
  detail::run_near<typename To::memory_space>(exec, [&](const auto& near) { detail::fill_view(near, to, value); });
}

/// The same, fencing everything before and after.
template <AnyRaggedView To>
void deep_copy(const To& to, const typename To::non_const_value_type& value) {
  detail::fenced<To>("trellis::deep_copy", [&](const auto& exec) { trellis::deep_copy(exec, to, value); });
}

}  // namespace trellis
