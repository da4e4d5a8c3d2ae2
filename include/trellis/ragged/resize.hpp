// Gives a ragged view another shape, as Kokkos's calls of the same names do for a View. Other copies of the view keep
// the old shape and values, and if a call throws, so does the view.
//
// The optional first argument is an execution space instance, Kokkos::WithoutInitializing, or Kokkos::view_alloc of
// those. With no instance, the call fences everything before and after. The last are a Shape or the extents for one.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <string>
#include <trellis/detail/concepts.hpp>
#include <trellis/detail/fenced.hpp>
#include <trellis/detail/view_alloc.hpp>
#include <trellis/ragged/detail/checks.hpp>
#include <trellis/ragged/detail/traverse.hpp>
#include <trellis/ragged/detail/zip.hpp>
#include <trellis/ragged/view.hpp>
#include <type_traits>

namespace trellis {
namespace detail {

template <class T>
concept ResizeProperties = ExecutionSpace<T> || ViewAllocResult<T> || std::same_as<T, WithoutInitializing>;

template <class View>
concept Resizable = AnyRaggedView<View> && View::is_managed && is_writable<View> && !is_indirect<View>;

template <class View, class... Arguments>
concept ShapeArguments =
    ExtentSources<View::ragged_rank, Arguments...> ||
    (sizeof...(Arguments) == 1 && (std::is_constructible_v<typename View::shape_type, Arguments> && ...));

/// Runs work(view_alloc properties with an instance and the view's label, the new shape).
template <class Properties, class View, class Work, class... Arguments>
void with_new_shape(const char* call, const Properties& properties, const View& view, const Work& work,
                    const Arguments&... arguments) {
  const Region region(call);
  constexpr bool gives_extents = (ExtentSource<Arguments> && ...);
  const auto run = [&](const auto& exec) {
    using NewShape = typename View::shape_type;
    NewShape shape;
    if constexpr (gives_extents) {
      shape = NewShape::impl_build(call, exec, grid_of<View::outer_rank>(arguments...), arguments...);
    } else {
      shape = NewShape(exec, arguments...);
    }
    const std::string label = view.label().empty() ? call : view.label();
    if constexpr (SkipsInitializing<Properties> || std::same_as<Properties, WithoutInitializing>) {
      work(Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, label), shape);
    } else {
      work(Kokkos::view_alloc(exec, label), shape);
    }
  };
  if constexpr (ExecutionSpace<Properties>) {
    run(properties);
  } else if constexpr (NamesInstance<Properties>) {
    run(instance_of<void>(properties));
  } else {
    fenced<View>(call, run);
  }
}

/// Whether the instance that `Properties` names, if any, reaches `Memory`.
template <class Properties, class Memory>
constexpr bool instance_reaches() {
  if constexpr (ExecutionSpace<Properties> || NamesInstance<Properties>) {
    return reaches<typename Properties::execution_space, Memory>;
  } else {
    return true;
  }
}

template <class Target, int OuterRank>
struct CopyOverlap {
  Target to;
  Target from;
  IndexArray<std::int64_t, OuterRank> to_grid;
  IndexArray<std::int64_t, OuterRank> from_grid;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t block, const typename Target::Form::Indices& index) const {
    const auto outer = unflatten(block, to_grid);
    for (int k = 0; k < OuterRank; ++k) {
      if (outer[k] >= from_grid[k]) return;
    }
    const std::int64_t old_block = flatten(outer, from_grid);
    for (int r = 0; r < Target::Form::ragged_rank; ++r) {
      if (index[r] >= from.shape.extent(old_block, r)) return;
    }
    to[block][index] = from[old_block][index];
  }
};

/// Storage for a shape, in `allocation` if that is large enough and has no other owner. `properties` hold an
/// instance and a label. The values are not written.
template <class View, class Properties>
typename View::impl_storage_type storage_for(const char* call, const Properties& properties,
                                             const typename View::shape_type& shape,
                                             const typename View::values_type& allocation) {
  const auto exec = instance_of<void>(properties);
  typename View::impl_storage_type storage;
  const std::int64_t count = storage.plan(call, exec, shape.impl_map());
  if (allocation.use_count() == 1 && std::cmp_less_equal(count, allocation.size())) {
    storage.adopt(allocation);
  } else {
    checked_product(call, count, 2 * sizeof(typename View::value_type));
    storage.adopt(typename View::values_type(
        Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, label_of(properties)), with_room(count)));
  }
  return storage;
}

/// What realloc makes of `view`, which stays as it is.
template <class Properties, class View>
View reshaped(const char* call, const Properties& properties, const View& view,
              const typename View::shape_type& shape) {
  return View::impl_from_parts(shape, storage_for<View>(call, properties, shape, view.impl_storage().allocation));
}

}  // namespace detail

/// Keeps each element whose indices exist in both shapes, and zeroes the others unless told not to. If the shape
/// changes, it allocates and fences the instance.
template <detail::ResizeProperties Properties, detail::Resizable View, class... Arguments>
  requires detail::ShapeArguments<View, Arguments...>
void resize(const Properties& properties, View& view, const Arguments&... arguments) {
  static_assert(detail::instance_reaches<Properties, typename View::memory_space>(),
                "trellis::resize: the execution space must be able to access the view");
  const auto work = [&](const auto& allocation, const typename View::shape_type& shape) {
    if (shape == view.shape()) return;
    const auto exec = detail::instance_of<void>(allocation);
    const View resized(allocation, shape);
    auto blocks = resized.impl_blocks();
    detail::traverse("trellis::resize", exec, blocks,
                     detail::CopyOverlap<decltype(blocks), View::outer_rank>{
                         blocks, view.impl_blocks(), shape.outer_extents(), view.shape().outer_extents()});
    exec.fence("trellis::resize: release the old values");
    view = resized;
  };
  detail::with_new_shape("trellis::resize", properties, view, work, arguments...);
}

template <detail::Resizable View, class... Arguments>
  requires detail::ShapeArguments<View, Arguments...>
void resize(View& view, const Arguments&... arguments) {
  trellis::resize(Kokkos::view_alloc(), view, arguments...);
}

/// Drops the contents, and zeroes the elements unless told not to. It keeps the allocation of values if that is large
/// enough and nothing else shares it. A new one has room for a quarter more.
template <detail::ResizeProperties Properties, detail::Resizable View, class... Arguments>
  requires detail::ShapeArguments<View, Arguments...>
void realloc(const Properties& properties, View& view, const Arguments&... arguments) {
  static_assert(detail::instance_reaches<Properties, typename View::memory_space>(),
                "trellis::realloc: the execution space must be able to access the view");
  const auto work = [&](const auto& allocation, const typename View::shape_type& shape) {
    constexpr const char* call = "trellis::realloc";
    const View changed = detail::reshaped(call, allocation, view, shape);
    if constexpr (!detail::SkipsInitializing<std::remove_cvref_t<decltype(allocation)>>) {
      using T = typename View::value_type;
      detail::flat_for(call, detail::instance_of<void>(allocation), changed.span(),
                       detail::zip_flat(changed.data(), changed.data(), detail::SetTo<T>{T()}));
    }
    view = changed;
  };
  detail::with_new_shape("trellis::realloc", properties, view, work, arguments...);
}

template <detail::Resizable View, class... Arguments>
  requires detail::ShapeArguments<View, Arguments...>
void realloc(View& view, const Arguments&... arguments) {
  trellis::realloc(Kokkos::view_alloc(), view, arguments...);
}

}  // namespace trellis
