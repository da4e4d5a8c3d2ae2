// Mirrors and deep copies of a whole struct of arrays. The struct is a template with one memory space among its type
// arguments, is default-constructible, and lists its members:
//
//   template <class Memory>
//   struct Mesh {
//     Kokkos::View<double* [2], Memory> points;
//     trellis::RaggedView<int*, Memory> corners;
//     double time;
//     static constexpr auto members() { return std::tuple(&Mesh::points, &Mesh::corners, &Mesh::time); }
//   };
//
// A member is a View or a ragged view in that space, another such struct, or a trivially copyable value. A struct
// with a LayoutIndirect view can be copied but not mirrored, and a Shape cannot be a member.
//
// An execution space given to a mirror call only names its memory space: the work is done on a default instance.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstring>
#include <trellis/detail/concepts.hpp>
#include <trellis/detail/error.hpp>
#include <trellis/ragged/deep_copy.hpp>
#include <trellis/ragged/detail/members.hpp>
#include <trellis/ragged/view.hpp>
#include <tuple>
#include <type_traits>

namespace trellis {

template <class T>
concept StructOfArrays = detail::ListsMembers<T>;

namespace detail {

/// A new View of type `To` with the extents of `like`.
template <class To, class Properties, class Like>
To allocate_like(const Properties& properties, const Like& like) {
  typename To::array_layout layout;
  for (unsigned r = 0; r != Like::rank(); ++r) layout.dimension[r] = like.extent(r);
  return To(properties, layout);
}

template <class To, class From>
void check_member_fits(const To& to, const From& from) {
  if constexpr (AnyRaggedView<To>) {
    require_same_shape("trellis::deep_copy", to, from);
  } else if constexpr (AnyView<To>) {
    for (unsigned r = 0; r != To::rank(); ++r) {
      if (to.extent(r) == from.extent(r)) continue;
      throw_invalid_argument("trellis::deep_copy", "extent ", r, " is ", to.extent(r), " in ", quoted_label(to),
                             " but ", from.extent(r), " in ", quoted_label(from));
    }
    // A View with no run-time extents has its extents even when it is not allocated.
    if (To::rank_dynamic() == 0 && (to.data() == nullptr) != (from.data() == nullptr)) {
      throw_invalid_argument("trellis::deep_copy", "only one of ", quoted_label(to), " and ", quoted_label(from),
                             " is allocated");
    }
  }
}

/// A View's default layout depends on its space, and Kokkos changes layout only within reach of one execution space.
template <class Exec, class To, class From>
void copy_view(const Exec& exec, const To& to, const From& from) {
  using ToMemory = typename To::memory_space;
  using FromMemory = typename From::memory_space;
  if (from.size() == 0 || from.data() == nullptr || to.data() == from.data()) return;
  const auto copy_near = [&](const auto& a, const auto& b) {
    run_near<typename std::remove_cvref_t<decltype(a)>::memory_space>(
        exec, [&](const auto& near) { Kokkos::deep_copy(near, a, b); });
  };
  if constexpr (std::is_same_v<ToMemory, FromMemory>) {
    copy_near(to, from);
  } else {
    constexpr bool same_layout =
        To::rank() <= 1 || (std::is_same_v<typename To::array_layout, typename From::array_layout> &&
                            PackedLayout<typename To::array_layout>);
    if (same_layout && to.span_is_contiguous() && from.span_is_contiguous()) {
      return transfer<ToMemory, FromMemory>(exec, to.data(), from.data(), static_cast<std::int64_t>(from.size()));
    }
    using Data = typename To::non_const_data_type;
    const char* const label = "trellis::deep_copy::staging";
    const auto sent = allocate_like<Kokkos::View<Data, Kokkos::LayoutLeft, FromMemory>>(
        uninitialized_on<FromMemory>(exec, label), from);
    const auto received =
        allocate_like<Kokkos::View<Data, Kokkos::LayoutLeft, ToMemory>>(uninitialized_on<ToMemory>(exec, label), from);
    copy_near(sent, from);
    transfer<ToMemory, FromMemory>(exec, received.data(), sent.data(), static_cast<std::int64_t>(from.size()));
    copy_near(to, received);
    exec.fence("trellis::deep_copy: release the staging views");
  }
}

template <class Exec, class To, class From>
void copy_member([[maybe_unused]] const Exec& exec, To& to, const From& from) {
  if constexpr (AnyRaggedView<To>) {
    trellis::deep_copy(exec, to, from);
  } else if constexpr (AnyView<To>) {
    static_assert(is_writable<To>, "trellis::deep_copy: the destination struct's Views must not be const");
    copy_view(exec, to, from);
  } else {
    static_assert(std::is_same_v<To, From>, "trellis::deep_copy, create_mirror: a value must not depend on the space");
    std::memmove(&to, &from, sizeof(To));
  }
}

/// Allocates `to` like `from`, and copies the elements if `Copies`. Values are always copied.
template <bool Copies, class Exec, class To, class From>
void mirror_member(const Exec& exec, To& to, const From& from) {
  if constexpr (AnyRaggedView<To> || AnyView<To>) {
    using Writable = typename To::non_const_type;
    Writable mirror;
    if constexpr (AnyRaggedView<To>) {
      static_assert(To::is_managed && !is_indirect<To>,
                    "trellis::create_mirror: a struct's views must own their values");
      mirror = Writable(from.label() + "_mirror", from.shape());
    } else {
      static_assert(!To::memory_traits::is_unmanaged && PackedLayout<typename To::array_layout>,
                    "trellis::create_mirror: a struct's Views must be managed, in LayoutLeft or LayoutRight");
      if (To::rank_dynamic() > 0 || from.data() != nullptr)
        mirror = allocate_like<Writable>(from.label() + "_mirror", from);
    }
    if constexpr (Copies) copy_member(exec, mirror, from);
    to = mirror;
  } else {
    copy_member(exec, to, from);
  }
}

/// With `Shares`, a struct that is in `Memory` already is its own mirror.
template <bool Shares, bool Copies, class Memory, class Struct>
StructIn<Struct, Memory> mirror_struct(const char* call, const Struct& source) {
  const Region region(call);
  if constexpr (Shares && std::is_same_v<Memory, MemoryOf<Struct>>) {
    return source;
  } else {
    const CopySpace<Memory, MemoryOf<Struct>> exec;
    StructIn<Struct, Memory> mirror{};
    for_each_member(mirror, source, [&](auto& to, const auto& from) { mirror_member<Copies>(exec, to, from); });
    return mirror;
  }
}

}  // namespace detail

/// The same struct in the memory of `Space`, by default the host's, with new zeroed arrays and the same plain values.
template <detail::Space Space, StructOfArrays Struct>
detail::StructIn<Struct, typename Space::memory_space> create_mirror(const Space&, const Struct& source) {
  return detail::mirror_struct<false, false, typename Space::memory_space>("trellis::create_mirror", source);
}

template <StructOfArrays Struct>
detail::StructIn<Struct, Kokkos::HostSpace> create_mirror(const Struct& source) {
  return trellis::create_mirror(Kokkos::HostSpace(), source);
}

/// A shallow copy if the struct is in that memory already, or else create_mirror's result.
template <detail::Space Space, StructOfArrays Struct>
detail::StructIn<Struct, typename Space::memory_space> create_mirror_view(const Space&, const Struct& source) {
  return detail::mirror_struct<true, false, typename Space::memory_space>("trellis::create_mirror_view", source);
}

template <StructOfArrays Struct>
detail::StructIn<Struct, Kokkos::HostSpace> create_mirror_view(const Struct& source) {
  return trellis::create_mirror_view(Kokkos::HostSpace(), source);
}

/// The same with the elements copied, those of const Views too. Fences everything.
template <detail::Space Space, StructOfArrays Struct>
detail::StructIn<Struct, typename Space::memory_space> create_mirror_view_and_copy(const Space&, const Struct& source) {
  const char* const call = "trellis::create_mirror_view_and_copy";
  return detail::fenced<Space>(
      call, [&](const auto&) { return detail::mirror_struct<true, true, typename Space::memory_space>(call, source); });
}

/// Copies every member, between any two spaces, on `exec`; it fences `exec` only where a layout changes between spaces.
/// Throws std::invalid_argument, with all of `to` unchanged, if the extents of any member differ, or if a View is
/// allocated on one side only.
template <detail::ExecutionSpace Exec, StructOfArrays To, StructOfArrays From>
void deep_copy(const Exec& exec, To& to, const From& from) {
  static_assert(std::is_same_v<To, detail::StructIn<From, detail::MemoryOf<To>>>,
                "trellis::deep_copy: the structs must differ in nothing but their memory space");
  const detail::Region region("trellis::deep_copy");
  detail::for_each_member(to, from, [](const auto& a, const auto& b) { detail::check_member_fits(a, b); });
  detail::for_each_member(to, from, [&](auto& a, const auto& b) { detail::copy_member(exec, a, b); });
}

/// The same, fencing everything before and after.
template <StructOfArrays To, StructOfArrays From>
void deep_copy(To& to, const From& from) {
  detail::fenced<detail::CopySpace<detail::MemoryOf<To>, detail::MemoryOf<From>>>(
      "trellis::deep_copy", [&](const auto& exec) { trellis::deep_copy(exec, to, from); });
}

}  // namespace trellis
