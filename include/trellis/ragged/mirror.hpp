// Mirrors of ragged views and of matrices, named and behaving like Kokkos's. A mirror has its source's shape and
// layout, except that LayoutIndirect and the wrapped layouts become LayoutLeft.
//
// The optional first argument says where the mirror lives: a memory space, an execution space (for its memory space),
// Kokkos::WithoutInitializing, or the result of Kokkos::view_alloc. By default it is on the host.
#pragma once

#include <Kokkos_Core.hpp>
#include <string>
#include <trellis/detail/concepts.hpp>
#include <trellis/detail/view_alloc.hpp>
#include <trellis/ragged/deep_copy.hpp>
#include <trellis/ragged/view.hpp>
#include <type_traits>

namespace trellis {
namespace detail {

/// A ragged view, or a matrix of any kind.
template <class T>
concept Mirrorable = requires { typename T::template mirror_type<Kokkos::HostSpace>; };

template <class T>
concept MirrorTarget = Space<T> || ViewAllocResult<T> || std::same_as<T, WithoutInitializing>;

/// Whether the instance that `Target` is or names can mirror `View` in order with whatever writes it. The host's
/// cannot, unless the memory is its own: it would read unified memory ahead of the device.
template <class Target, class View>
concept Serves = !is_host_space<typename Target::execution_space> || is_host_space<View>;

/// The memory space that `Target` names, or else `Default`.
template <class Target, class Default>
struct TargetMemory : std::type_identity<Default> {};
template <class Target, class Default>
  requires(Space<Target> || NamesMemorySpace<Target>)
struct TargetMemory<Target, Default> : std::type_identity<typename Target::memory_space> {};

template <class Target, class View>
using MirrorOf = typename View::template mirror_type<
    typename TargetMemory<Target, typename View::host_mirror_type::memory_space>::type>;

/// Whether `View` can serve as its own mirror.
template <class Target, class View>
inline constexpr bool is_own_mirror = std::is_convertible_v<View, MirrorOf<Target, View>>;

template <class Memory, class Target>
auto mirror_properties([[maybe_unused]] const Target& target, const std::string& source_label) {
  const std::string label = source_label + "_mirror";
  if constexpr (ExecutionSpace<Target> || std::same_as<Target, WithoutInitializing>) {
    return Kokkos::view_alloc(target, label);
  } else if constexpr (Space<Target>) {
    return Kokkos::view_alloc(label);
  } else {
    const std::string given = label_of(target);
    if constexpr (reaches<decltype(instance_of<typename Memory::execution_space>(target)), Memory>) {
      return with_label(target, given.empty() ? label : given);
    } else if constexpr (SkipsInitializing<Target>) {
      return Kokkos::view_alloc(Kokkos::WithoutInitializing, given.empty() ? label : given);
    } else {
      return Kokkos::view_alloc(given.empty() ? label : given);
    }
  }
}

}  // namespace detail

/// A new view of the same shape. Always allocates; copies no values.
template <detail::MirrorTarget Target, detail::Mirrorable View>
detail::MirrorOf<Target, View> create_mirror(const Target& target, const View& view) {
  using Mirror = detail::MirrorOf<Target, View>;
  const detail::Region region("trellis::create_mirror");
  const auto properties = detail::mirror_properties<typename Mirror::memory_space>(target, view.label());
  if constexpr (AnyRaggedView<View>) {
    return Mirror(properties, view.shape());
  } else if constexpr (requires { typename View::matrix_type; }) {
    return Mirror(properties, view);
  } else {
    return Mirror(properties, view.structure());
  }
}

template <detail::Mirrorable View>
typename View::host_mirror_type create_mirror(const View& view) {
  return trellis::create_mirror(typename View::host_mirror_type::memory_space(), view);
}

/// The view itself if it converts to its mirror's type, or else create_mirror's result.
template <detail::MirrorTarget Target, detail::Mirrorable View>
detail::MirrorOf<Target, View> create_mirror_view([[maybe_unused]] const Target& target, const View& view) {
  const detail::Region region("trellis::create_mirror_view");
  if constexpr (detail::is_own_mirror<Target, View>) {
    return view;
  } else {
    return trellis::create_mirror(target, view);
  }
}

template <detail::Mirrorable View>
typename View::host_mirror_type create_mirror_view(const View& view) {
  return trellis::create_mirror_view(typename View::host_mirror_type::memory_space(), view);
}

namespace detail {

/// Queues the copy on `exec`. As a generic lambda, this crashes icpx 2025.3.
template <class Exec, class Target, class View>
MirrorOf<Target, View> copied_mirror([[maybe_unused]] const Exec& exec, [[maybe_unused]] const Target& target,
                                     const View& view) {
  if constexpr (is_own_mirror<Target, View>) {
    return view;
  } else {
    using Memory = typename MirrorOf<Target, View>::memory_space;
    const std::string label = label_of(mirror_properties<Memory>(target, view.label()));
    auto mirror = trellis::create_mirror(Kokkos::view_alloc(exec, Memory(), Kokkos::WithoutInitializing, label), view);
    deep_copy(exec, mirror, view);  // Unqualified, to find the overloads for matrices.
    return mirror;
  }
}

}  // namespace detail

/// create_mirror_view, then deep_copy. With an instance inside Kokkos::view_alloc, the copy is queued there. Otherwise
/// the values are ready on return: a bare instance makes the copy and is fenced. A memory space, or a host instance
/// with a source outside Kokkos::HostSpace, fences everything.
template <detail::MirrorTarget Target, detail::Mirrorable View>
detail::MirrorOf<Target, View> create_mirror_view_and_copy(const Target& target, const View& view) {
  using Mirror = detail::MirrorOf<Target, View>;
  const char* const call = "trellis::create_mirror_view_and_copy";
  const detail::Region region(call);
  if constexpr (detail::NamesInstance<Target> && detail::Serves<Target, View>) {
    return detail::copied_mirror(detail::instance_of<void>(target), target, view);
  } else if constexpr (detail::ExecutionSpace<Target> && detail::Serves<Target, View>) {
    Mirror mirror = detail::copied_mirror(target, target, view);
    target.fence("trellis::create_mirror_view_and_copy: after");
    return mirror;
  } else {
    using Exec = typename detail::CopySpace<typename Mirror::memory_space, View>::execution_space;
    return detail::fenced<Exec>(call, [&](const Exec& exec) { return detail::copied_mirror(exec, target, view); });
  }
}

}  // namespace trellis
