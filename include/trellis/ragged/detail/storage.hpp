// A ragged view's placement together with the allocations that it points into.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <iterator>
#include <string>
#include <trellis/detail/view_alloc.hpp>
#include <trellis/ragged/detail/allocate.hpp>
#include <trellis/ragged/detail/bounds.hpp>
#include <trellis/ragged/detail/extents.hpp>
#include <trellis/ragged/detail/memory.hpp>
#include <trellis/ragged/detail/placement.hpp>
#include <type_traits>
#include <utility>

namespace trellis::detail {

/// A std::vector, std::array or std::span of pointers to T.
template <class List, class T>
concept PointerList = !AnyView<List> && requires(const List& list) {
  { std::data(list) } -> std::convertible_to<T* const*>;
  std::size(list);
};

inline std::string constructor_name(const std::string& label) { return "trellis::RaggedView(\"" + label + "\")"; }

/// What fill_buckets keeps from one call to the next.
template <class Values>
struct SpareStorage {
  Bytes<typename Values::memory_space> scratch;
  Values values;  ///< The allocation before last, if particles move from one to the other.
};

template <class T, class Form, class Layout, class Memory, bool Managed>
struct Storage {
  static constexpr bool indirect = std::is_same_v<Layout, LayoutIndirect>;
  using Values = Kokkos::View<T*, Memory>;
  using Allocation = OwnerIf<Managed && !indirect, Values>;
  using LayoutTable = OwnerIf<Managed && !PackedLayout<Layout>, Table>;
  using Spare = SpareStorage<Kokkos::View<std::remove_const_t<T>*, Memory>>;

  Placement<T, Form, Layout> placement;
  /// May be larger than the view: a subview keeps its parent's, and realloc keeps one that is large enough.
  Allocation allocation;
  /// The groups of LayoutInterleaved, or the pointers of LayoutIndirect.
  LayoutTable table;
  ShortLabel short_label;
  OwnerIf<Managed && Form::rank == 1, HostShared<Spare>> spare{};

  /// Lays out `shape` and returns the number of elements needed. The caller then provides them with adopt().
  template <class Exec>
  std::int64_t plan(std::string_view call, [[maybe_unused]] const Exec& exec,
                    const ShapeMap<Form::ragged_rank>& shape) {
    std::int64_t count = shape.size;
    if constexpr (std::is_same_v<Layout, LayoutInterleaved>) {
      const auto groups = build_groups<Memory>(call, exec, shape);
      placement.groups = groups.map;
      table = groups.table;
      count = checked_product(call, groups.map.size, LayoutInterleaved::group_size);
    }
    count = checked_product(call, count, Form::fixed_size);
    checked_product(call, count, sizeof(T));
    return count;
  }

  void adopt(const Values& values) {
    allocation = values;
    placement.data = values.data();
    short_label = ShortLabel() << values.label().c_str();
  }

  template <class Writable, class Properties>
  static Storage allocate(const Properties& properties, const ShapeMap<Form::ragged_rank>& shape) {
    const auto exec = instance_of<typename Memory::execution_space>(properties);
    static_assert(reaches<std::remove_const_t<decltype(exec)>, Memory>,
                  "trellis::RaggedView: the execution space in view_alloc must be able to access the memory space");
    const std::string name = label_of(properties);
    Storage storage;
    const std::int64_t count = storage.plan(constructor_name(name), exec, shape);
    storage.adopt(allocate_values<Kokkos::View<Writable*, Memory>>(with_label(properties, name), count));
    if constexpr (!NamesInstance<Properties> && !std::is_same_v<Memory, Kokkos::HostSpace>) {
      if (!shape.is_uniform()) exec.fence("trellis::RaggedView: copy the tables");
    }
    return storage;
  }

  template <class View>
  static Storage wrap_values(const View& values, const ShapeMap<Form::ragged_rank>& shape) {
    static_assert(View::rank() == 1 && std::is_same_v<const typename View::value_type, const T>,
                  "trellis::RaggedView: wrapped values must be a View of rank 1 with the same element type");
    static_assert(std::is_same_v<typename View::memory_space, Memory>,
                  "trellis::RaggedView: wrapped values must be in the ragged view's memory space");
    const std::string call = constructor_name(values.label());
    const std::int64_t count = checked_product(call, shape.size, Form::fixed_size);
    if (std::cmp_less(values.size(), count)) {
      throw_invalid_argument(call, "the blocks hold ", count, " elements, but there are ", values.size(), " values");
    }
    if (values.size() > 0 && values.stride(0) != 1) {
      throw_invalid_argument(call, "the values have stride ", values.stride(0), ", not 1");
    }
    if (count > 0 && values.data() == nullptr) {
      throw_invalid_argument(call, "the values are a null pointer, but the blocks hold ", count, " elements");
    }
    Storage storage;
    // Kokkos aborts on converting a strided View, even an empty one.
    if (values.size() > 0 || std::is_same_v<typename View::array_layout, typename Values::array_layout>) {
      storage.adopt(values);
    }
    return storage;
  }

  template <class Properties, class Pointers>
  static Storage wrap_pointers(const Properties& properties, const Pointers& pointers,
                               const ShapeMap<Form::ragged_rank>& shape) {
    const std::string name = label_of(properties);
    const std::string call = constructor_name(name);
    if (std::cmp_not_equal(std::size(pointers), shape.num_blocks)) {
      throw_invalid_argument(call, "there are ", std::size(pointers), " pointers for ", shape.num_blocks, " blocks");
    }
    checked_product(call, shape.size, Form::fixed_size);
    const auto bytes = allocate_bytes<Kokkos::HostSpace>(name, std::size(pointers) * sizeof(T*));
    T** const entries = reinterpret_cast<T**>(bytes.data());
    for (std::int64_t block = 0; block < shape.num_blocks; ++block) {
      entries[block] = std::data(pointers)[block];
      if (entries[block] == nullptr && shape.on_host().block_size(block) > 0) {
        throw_invalid_argument(call, "block ", block, " has a null pointer and extents ",
                               listed(Form::extents(shape.on_host(), block)));
      }
    }
    const auto exec = instance_of<typename Memory::execution_space>(properties);
    Storage storage;
    storage.table = Table::from_host<Memory>(exec, bytes);
    storage.placement = {storage.table.template entries<T*>(), entries};
    storage.short_label << name.c_str();
    if constexpr (!NamesInstance<Properties>) exec.fence("trellis::RaggedView: copy the tables");
    return storage;
  }

  template <class Other>
  KOKKOS_FUNCTION static Storage from(const Other& other) {
    return {other.placement.template as<T>(), Allocation(other.allocation), LayoutTable(other.table),
            other.short_label};
  }

  KOKKOS_FUNCTION Values values(std::int64_t span) const {
    if constexpr (Managed) {
      if (span == static_cast<std::int64_t>(allocation.size())) return allocation;
      const std::int64_t first = placement.data - allocation.data();
      return Values(allocation, Kokkos::pair<std::int64_t, std::int64_t>(first, first + span));
    } else {
      return Values(placement.data, static_cast<std::size_t>(span));
    }
  }

  std::string label() const {
    if constexpr (!Managed) {
      return short_label.c_str();
    } else if constexpr (indirect) {
      return table.label();
    } else {
      return allocation.label();
    }
  }
};

/// The shape for a constructor that was given extents. With no instance named, any kernel may be writing them.
template <class Shape, class Properties, class... Extents>
Shape shape_for(const Properties& properties, const Extents&... extents) {
  if constexpr (!NamesInstance<Properties> && (AnyView<Extents> || ...)) {
    Kokkos::fence("trellis::RaggedView: wait for extents");
  }
  return Shape::impl_build(constructor_name(label_of(properties)),
                           instance_of<typename Shape::memory_space::execution_space>(properties),
                           grid_of<Shape::outer_rank>(extents...), extents...);
}

template <class View, class T, class Form, int... R>
KOKKOS_FORCEINLINE_FUNCTION View as_dense_view(const StridedBlock<T, Form>& block,
                                               const typename Form::Indices& extents,
                                               std::integer_sequence<int, R...>) {
  return View(block.start, static_cast<std::size_t>(extents[R])...);
}

/// A block as an unmanaged Kokkos::View.
template <class View, class T, class Form>
KOKKOS_FORCEINLINE_FUNCTION View as_view(const StridedBlock<T, Form>& block, const typename Form::Indices& extents) {
  if constexpr (std::is_same_v<typename View::array_layout, Kokkos::LayoutStride>) {
    Kokkos::LayoutStride layout;
    for (int r = 0; r < Form::rank; ++r) {
      layout.dimension[r] = static_cast<std::size_t>(extents[r]);
      // Kokkos wants positive strides even in an empty View.
      layout.stride[r] = static_cast<std::size_t>(block.strides[r] > 0 ? block.strides[r] : 1);
    }
    return View(block.start, layout);
  } else {
    return as_dense_view<View>(block, extents, std::make_integer_sequence<int, Form::ragged_rank>());
  }
}

}  // namespace trellis::detail
