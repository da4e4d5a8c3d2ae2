#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <string>
#include <trellis/detail/concepts.hpp>
#include <trellis/detail/error.hpp>
#include <trellis/detail/region.hpp>
#include <trellis/detail/view_alloc.hpp>
#include <trellis/ragged/detail/bounds.hpp>
#include <trellis/ragged/detail/placement.hpp>
#include <trellis/ragged/detail/properties.hpp>
#include <trellis/ragged/detail/storage.hpp>
#include <trellis/ragged/layout.hpp>
#include <trellis/ragged/shape.hpp>
#include <type_traits>
#include <utility>

namespace trellis {

template <class DataType, class... Properties>
class RaggedView;

namespace detail {
template <class T>
inline constexpr bool is_ragged_view = false;
template <class DataType, class... Properties>
inline constexpr bool is_ragged_view<RaggedView<DataType, Properties...>> = true;
}  // namespace detail

template <class T>
concept AnyRaggedView = detail::is_ragged_view<std::remove_cvref_t<T>>;

/// Blocks of different extents in one allocation. Copies are shallow and reference counted.
///
/// `DataType` describes one block, as it would a Kokkos::View. `Properties` are, in any order, a layout (LayoutLeft by
/// default), a memory space, Outer<k> and Kokkos::MemoryTraits<Kokkos::Unmanaged>.
template <class DataType, class... Properties>
class RaggedView {
  using Parsed = detail::ParseDataType<DataType>;
  using Traits = detail::ViewProperties<Properties...>;
  using Form = typename Parsed::form;

 public:
  using data_type = DataType;
  using const_data_type = typename Parsed::const_data_type;
  using non_const_data_type = typename Parsed::non_const_data_type;
  using value_type = typename Parsed::value_type;
  using const_value_type = const value_type;
  using non_const_value_type = std::remove_const_t<value_type>;
  using array_layout = typename Traits::layout;
  using memory_space = typename Traits::memory_space;
  using execution_space = typename memory_space::execution_space;

  /// The dimensions of a block, those of them given at run time, and the dimensions of the grid of blocks.
  static constexpr int block_rank = Form::rank;
  static constexpr int ragged_rank = Form::ragged_rank;
  static constexpr int outer_rank = Traits::outer::rank;
  static constexpr bool is_managed = Traits::managed;

  static_assert(ragged_rank >= 1 && block_rank <= 4,
                "trellis::RaggedView: a block has rank 1 to 4, and at least one run-time extent");
  static_assert(std::is_trivially_copyable_v<value_type>, "trellis::RaggedView: elements must be trivially copyable");

 private:
  static constexpr bool indirect = std::is_same_v<array_layout, LayoutIndirect>;
  static constexpr bool interleaved = std::is_same_v<array_layout, LayoutInterleaved>;
  using MirrorLayout = std::conditional_t<indirect, Kokkos::LayoutLeft, array_layout>;

 public:
  using shape_type = BasicShape<ragged_rank, outer_rank, memory_space, is_managed>;
  using block_type = Kokkos::View<DataType, std::conditional_t<interleaved, Kokkos::LayoutStride, MirrorLayout>,
                                  memory_space, detail::UnmanagedTraits>;
  using values_type = Kokkos::View<value_type*, memory_space>;
  using const_type = RaggedView<const_data_type, Properties...>;
  using non_const_type = RaggedView<non_const_data_type, Properties...>;
  /// Trivially copyable, so it can be an element of a View. It keeps neither the values nor the shape alive.
  using unmanaged_type = RaggedView<DataType, array_layout, memory_space, Outer<outer_rank>, detail::UnmanagedTraits>;
  template <class Memory>
  using mirror_type = RaggedView<non_const_data_type, MirrorLayout, Memory, Outer<outer_rank>>;
  using host_mirror_type =
      mirror_type<std::conditional_t<detail::host_reaches<memory_space>, memory_space, Kokkos::HostSpace>>;

  /// No blocks.
  RaggedView() = default;
  /// Moving copies, so the source stays as it was.
  RaggedView(const RaggedView&) noexcept = default;
  RaggedView& operator=(const RaggedView&) noexcept = default;

  /// Allocates values for `shape`, zeroed unless `properties` (a label, or Kokkos::view_alloc's result) say otherwise.
  /// Given an instance it works there and does not fence. Throws std::invalid_argument if the bytes exceed 64 bits.
  template <detail::AllocationProperties Allocation, class ShapeMemory, bool ShapeManaged>
    requires(is_managed && !indirect)
  RaggedView(const Allocation& properties,
             const BasicShape<ragged_rank, outer_rank, ShapeMemory, ShapeManaged>& shape) {
    const detail::Region region("trellis::RaggedView");
    shape_ = shape_type(detail::instance_of<execution_space>(properties), shape);
    storage_ = impl_storage_type::template allocate<non_const_value_type>(properties, shape_.impl_map());
  }

  /// The same from extents, which are those that Shape takes.
  template <detail::AllocationProperties Allocation, class... Extents>
    requires(is_managed && !indirect && detail::ExtentSources<ragged_rank, Extents...>)
  RaggedView(const Allocation& properties, const Extents&... extents) {
    const detail::Region region("trellis::RaggedView");
    *this = RaggedView(properties, detail::shape_for<shape_type>(properties, extents...));
  }

  /// Wraps packed values that exist already, with no copy, and shares their ownership. Throws std::invalid_argument if
  /// `values` is too short, null, or not empty and of a stride other than 1.
  template <detail::AnyView Values>
    requires(is_managed && detail::PackedLayout<array_layout>)
  RaggedView(const Values& values, const shape_type& shape)
      : shape_(shape), storage_(impl_storage_type::wrap_values(values, shape.impl_map())) {}

  /// LayoutIndirect: wraps one column-major array a block, with no copy. `pointers` is a list on the host, of addresses
  /// in `memory_space`; the arrays must not overlap, and must outlive the view. Throws std::invalid_argument unless
  /// there is a pointer for each block, null only where the block is empty.
  template <detail::AllocationProperties Allocation, detail::PointerList<value_type> Pointers>
    requires(is_managed && indirect)
  RaggedView(const Allocation& properties, const Pointers& pointers, const shape_type& shape) : shape_(shape) {
    const detail::Region region("trellis::RaggedView");
    storage_ = impl_storage_type::wrap_pointers(properties, pointers, shape.impl_map());
  }

  template <detail::AllocationProperties Allocation, detail::PointerList<value_type> Pointers, class... Extents>
    requires(is_managed && indirect && detail::ExtentSources<ragged_rank, Extents...>)
  RaggedView(const Allocation& properties, const Pointers& pointers, const Extents&... extents) {
    const detail::Region region("trellis::RaggedView");
    *this = RaggedView(properties, pointers, detail::shape_for<shape_type>(properties, extents...));
  }

  /// Shares another view's blocks. It may add const or drop ownership, but not change layout or memory space.
  template <class OtherData, class... OtherProperties, class Other = RaggedView<OtherData, OtherProperties...>>
    requires((std::is_same_v<DataType, OtherData> || std::is_same_v<DataType, typename Other::const_data_type>) &&
             std::is_same_v<array_layout, typename Other::array_layout> &&
             std::is_same_v<memory_space, typename Other::memory_space> && outer_rank == Other::outer_rank &&
             (Other::is_managed || !is_managed))
  KOKKOS_FUNCTION RaggedView(const RaggedView<OtherData, OtherProperties...>& other)
      : shape_(shape_type::impl_from_parts(other.shape().impl_map(), other.shape().outer_extents(),
                                           other.shape().impl_table())),
        storage_(impl_storage_type::from(other.impl_storage())) {}

  KOKKOS_FUNCTION const shape_type& shape() const { return shape_; }
  KOKKOS_FUNCTION std::int64_t num_blocks() const { return shape_.num_blocks(); }
  KOKKOS_FUNCTION std::int64_t outer_extent(int k) const { return shape_.outer_extent(k); }
  /// The number of elements, without padding.
  KOKKOS_FUNCTION std::int64_t size() const { return shape_.size() * Form::fixed_size; }

  /// How many elements the allocation has room for, which realloc and fill_buckets can use without allocating.
  std::int64_t capacity() const
    requires(is_managed && !indirect)
  {
    return static_cast<std::int64_t>(storage_.allocation.size());
  }

  /// Extent r of the block of this number, fixed extents included. Works on the host for device data. Aborts, in every
  /// build, if blocks have no dimension r.
  KOKKOS_FORCEINLINE_FUNCTION int extent(std::int64_t block, int r) const {
    check("block", block, num_blocks());
    check("dimension", r, block_rank);
    detail::require_dimension(r, block_rank);
    return Form::extents(shape_, block)[r];
  }

  /// The same by outer indices, as in extent_at(cell, stage, r). For blocks of rank 1 the dimension may be left out.
  template <detail::Integer... Index>
    requires(sizeof...(Index) == outer_rank + 1 || (sizeof...(Index) == outer_rank && block_rank == 1))
  KOKKOS_FORCEINLINE_FUNCTION int extent_at(Index... indices) const {
    const std::int64_t all[] = {static_cast<std::int64_t>(indices)..., 0};
    return extent(number_at(all), static_cast<int>(all[outer_rank]));
  }

  /// The number of the block at the outer indices, counting row-major.
  template <detail::Integer... Index>
    requires(sizeof...(Index) == outer_rank)
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t block_number(Index... outer) const {
    return number_of({{static_cast<std::int64_t>(outer)...}});
  }

  /// An unmanaged View of a block, by its number or its outer indices. Works on the host for device data.
  template <detail::Integer... Index>
    requires(sizeof...(Index) == 1 || sizeof...(Index) == outer_rank)
  KOKKOS_FORCEINLINE_FUNCTION block_type block(Index... index) const {
    std::int64_t number = 0;
    if constexpr (sizeof...(Index) == 1) {
      number = (static_cast<std::int64_t>(index), ...);
      check("block", number, num_blocks());
    } else {
      number = block_number(index...);
    }
    return detail::as_view<block_type>(locate(number), Form::extents(shape_, number));
  }

  /// The element at the outer indices followed by the indices within the block.
  template <detail::Integer... Index>
    requires(sizeof...(Index) == outer_rank + block_rank)
  KOKKOS_FORCEINLINE_FUNCTION value_type& operator()(Index... indices) const {
    const std::int64_t all[] = {static_cast<std::int64_t>(indices)...};
    const std::int64_t number = number_at(all);
    const auto found = locate(number);
    [[maybe_unused]] std::int64_t position = 0;
    for (int r = 0; r < block_rank; ++r) {
      if constexpr (detail::checks_bounds) check("index", all[outer_rank + r], extent(number, r), r, number);
      position += all[outer_rank + r] * found.strides[r];
    }
    if constexpr (detail::checks_bounds && !detail::host_reaches<memory_space>) {
      KOKKOS_IF_ON_HOST((Kokkos::abort(("trellis::RaggedView \"" + label() + "\": not host memory\n").c_str());))
    }
    if constexpr (block_rank > 1 && !interleaved) {
      KOKKOS_IF_ON_DEVICE((return found.start[position];))
      KOKKOS_IF_ON_HOST((return detail::step_to<array_layout>(found, all + outer_rank);))
    } else {
      return found.start[position];
    }
  }

  /// The storage, the interleaved layout's padding included. LayoutIndirect has none.
  ///
  /// For an interleaved subview it is whole groups, so it also holds the live elements of neighbouring blocks: writing
  /// all of it changes them, and reducing it counts them. The algorithms of this library touch only the view's own.
  KOKKOS_FUNCTION value_type* data() const
    requires(!indirect)
  {
    return storage_.placement.data;
  }
  KOKKOS_FUNCTION std::int64_t span() const
    requires(!indirect)
  {
    return storage_.placement.span(shape_.impl_map());
  }
  KOKKOS_FUNCTION values_type values() const
    requires(!indirect)
  {
    return storage_.values(span());
  }

  std::string label() const { return storage_.label(); }

  // Names that begin with impl_ are for the library's own use.
  using impl_form = Form;
  using impl_storage_type = detail::Storage<value_type, Form, array_layout, memory_space, is_managed>;

  KOKKOS_FUNCTION const impl_storage_type& impl_storage() const { return storage_; }
  KOKKOS_FUNCTION detail::Blocks<value_type, Form, array_layout> impl_blocks() const {
    return {shape_.impl_map(), storage_.placement};
  }
  KOKKOS_FUNCTION detail::Blocks<const_value_type, Form, array_layout> impl_const_blocks() const {
    return {shape_.impl_map(), storage_.placement.template as<const_value_type>()};
  }
  KOKKOS_FUNCTION static RaggedView impl_from_parts(const shape_type& shape, const impl_storage_type& storage) {
    RaggedView view;
    view.shape_ = shape;
    view.storage_ = storage;
    return view;
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION detail::StridedBlock<value_type, Form> locate(std::int64_t number) const {
    KOKKOS_IF_ON_HOST((if (!detail::is_host_space<memory_space>) return impl_blocks().on_host()[number];))
    return storage_.placement.block(shape_.impl_map(), number);
  }

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t number_at(const std::int64_t* indices) const {
    typename shape_type::outer_extents_type outer{};
    for (int k = 0; k < outer_rank; ++k) outer[k] = indices[k];
    return number_of(outer);
  }

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t number_of(const typename shape_type::outer_extents_type& outer) const {
    if constexpr (detail::checks_bounds) {
      for (int k = 0; k < outer_rank; ++k) {
        check(outer_rank == 1 ? "block" : "outer index", outer[k], outer_extent(k), outer_rank == 1 ? -1 : k);
      }
    }
    return detail::flatten(outer, shape_.outer_extents());
  }

  KOKKOS_FORCEINLINE_FUNCTION void check([[maybe_unused]] const char* what, [[maybe_unused]] std::int64_t index,
                                         [[maybe_unused]] std::int64_t count, [[maybe_unused]] int dimension = -1,
                                         [[maybe_unused]] std::int64_t number = -1) const {
    if constexpr (detail::checks_bounds) {
      if (!detail::outside(index, count)) return;
      const char* const owner = "trellis::RaggedView";
      KOKKOS_IF_ON_HOST((detail::abort_out_of_bounds(owner, label().c_str(), what, index, count, dimension, number);))
      KOKKOS_IF_ON_DEVICE(
          (detail::abort_out_of_bounds(owner, storage_.short_label.c_str(), what, index, count, dimension, number);))
    }
  }

  shape_type shape_;
  impl_storage_type storage_;
};

}  // namespace trellis
