// Where each layout puts a block. Every layout comes down to a start and a stride for each dimension, so that is all
// the kernels know of it. A placement owns nothing.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <string_view>
#include <trellis/ragged/detail/build_map.hpp>
#include <trellis/ragged/detail/properties.hpp>
#include <trellis/ragged/detail/shape_map.hpp>
#include <trellis/ragged/layout.hpp>

namespace trellis::detail {

template <class T, class Form>
struct StridedBlock {
  T* start;
  typename Form::Strides strides;

  KOKKOS_FORCEINLINE_FUNCTION T& operator[](const typename Form::Indices& index) const {
    std::int64_t position = 0;
    for (int r = 0; r < Form::rank; ++r) position += index[r] * strides[r];
    return start[position];
  }
};

/// The dimension that is k-th fastest in storage.
template <class Layout, int Rank>
KOKKOS_FORCEINLINE_FUNCTION constexpr int dimension_by_speed(int k) {
  return std::is_same_v<Layout, Kokkos::LayoutRight> ? Rank - 1 - k : k;
}

/// An element, for a user's loop on the host. Stepping from the slowest dimension leaves a pointer to each column, and
/// the builtin keeps GCC from taking the block's start apart into terms that it would add again for every column.
template <class Layout, class T, class Form>
KOKKOS_FORCEINLINE_FUNCTION T& step_to(const StridedBlock<T, Form>& block, const std::int64_t* index) {
  T* element = static_cast<T*>(__builtin_assume_aligned(block.start, alignof(T)));
  for (int k = Form::rank - 1; k >= 0; --k) {
    const int r = dimension_by_speed<Layout, Form::rank>(k);
    element += index[r] * block.strides[r];
  }
  return *element;
}

template <class Layout, class Form>
KOKKOS_FORCEINLINE_FUNCTION typename Form::Strides dense_strides(const typename Form::Indices& extents,
                                                                 std::int64_t first = 1) {
  typename Form::Strides strides{};
  std::int64_t stride = first;
  for (int k = 0; k < Form::rank; ++k) {
    const int r = dimension_by_speed<Layout, Form::rank>(k);
    strides[r] = stride;
    if (k + 1 < Form::rank) stride *= extents[r];
  }
  return strides;
}

/// LayoutLeft and LayoutRight: block after block, with no gaps.
template <class T, class Form, class Layout>
struct Placement {
  using Map = ShapeMap<Form::ragged_rank>;
  T* data = nullptr;

  KOKKOS_FORCEINLINE_FUNCTION StridedBlock<T, Form> block(const Map& shape, std::int64_t b) const {
    return {data + shape.offset(b) * Form::fixed_size, dense_strides<Layout, Form>(Form::extents(shape, b))};
  }
  KOKKOS_FUNCTION std::int64_t span(const Map& shape) const { return shape.size * Form::fixed_size; }
  Placement on_host() const { return *this; }
  Placement range(const Map& shape, std::int64_t first, std::int64_t) const {
    return {data + shape.on_host().offset(first) * Form::fixed_size};
  }
  template <class U>
  KOKKOS_FUNCTION Placement<U, Form, Layout> as() const {
    return {data};
  }
};

template <class T, class Form>
struct Placement<T, Form, LayoutInterleaved> {
  using Map = ShapeMap<Form::ragged_rank>;
  static constexpr int lanes = LayoutInterleaved::group_size;
  T* data = nullptr;
  /// One block for each group, with the extents that the group is padded to.
  Map groups;
  /// The lane of block 0, and whether the groups hold other blocks as well. Only a subview sets these.
  int first_lane = 0;
  bool shares_groups = false;

  KOKKOS_FORCEINLINE_FUNCTION StridedBlock<T, Form> block(const Map&, std::int64_t b) const {
    const auto slot = static_cast<std::uint64_t>(b + first_lane);
    const auto group = static_cast<std::int64_t>(slot / lanes);
    const auto lane = static_cast<std::int64_t>(slot % lanes);
    return {data + (groups.offset(group) * (Form::fixed_size * lanes) + lane),
            dense_strides<LayoutInterleaved, Form>(Form::extents(groups, group), lanes)};
  }
  KOKKOS_FUNCTION std::int64_t span(const Map&) const { return groups.size * Form::fixed_size * lanes; }
  Placement on_host() const { return {data, groups.on_host(), first_lane, shares_groups}; }
  Placement range(const Map& shape, std::int64_t first, std::int64_t last) const {
    const std::int64_t first_group = (first + first_lane) / lanes;
    return {data + groups.on_host().offset(first_group) * Form::fixed_size * lanes,
            groups.range(first_group, (last + first_lane + lanes - 1) / lanes),
            static_cast<int>((first + first_lane) % lanes), shares_groups || last - first != shape.num_blocks};
  }
  template <class U>
  KOKKOS_FUNCTION Placement<U, Form, LayoutInterleaved> as() const {
    return {data, groups, first_lane, shares_groups};
  }
};

template <class T, class Form>
struct Placement<T, Form, LayoutIndirect> {
  using Map = ShapeMap<Form::ragged_rank>;
  /// In the memory space, and the same on the host.
  T* const* pointers = nullptr;
  T* const* host_pointers = nullptr;

  KOKKOS_FORCEINLINE_FUNCTION StridedBlock<T, Form> block(const Map& shape, std::int64_t b) const {
    return {pointers[b], dense_strides<LayoutIndirect, Form>(Form::extents(shape, b))};
  }
  Placement on_host() const { return {host_pointers, host_pointers}; }
  Placement range(const Map&, std::int64_t first, std::int64_t) const {
    return {pointers + first, host_pointers + first};
  }
  template <class U>
  KOKKOS_FUNCTION Placement<U, Form, LayoutIndirect> as() const {
    return {pointers, host_pointers};
  }
};

/// The padded extents of the interleaved layout's groups. An empty block asks for no room.
template <int Rank>
struct GroupExtents {
  ShapeMap<Rank> shape;

  KOKKOS_FUNCTION IndexArray<std::int64_t, Rank> operator()(std::int64_t group) const {
    constexpr std::int64_t lanes = LayoutInterleaved::group_size;
    IndexArray<std::int64_t, Rank> padded{};
    for (std::int64_t block = group * lanes; block < Kokkos::min((group + 1) * lanes, shape.num_blocks); ++block) {
      for (int r = 0; r < Rank && shape.block_size(block) > 0; ++r)
        padded[r] = Kokkos::max(padded[r], std::int64_t{shape.extent(block, r)});
    }
    return padded;
  }
};

/// Built on the host if that has the shape's table, since it then needs no fence.
template <class Memory, class Exec, int Rank>
OwnedMap<Rank> build_groups(std::string_view call, const Exec& exec, const ShapeMap<Rank>& shape) {
  constexpr int lanes = LayoutInterleaved::group_size;
  const std::int64_t count = shape.num_blocks / lanes + (shape.num_blocks % lanes != 0 ? 1 : 0);
  if (shape.is_uniform()) return {uniform_map<Rank>(call, count, shape.uniform_extents.entries), {}};
  if constexpr (!is_host_space<Exec>) {
    if (!shape.table->host->is_ready())
      return build_map<Rank, Memory>(call, exec, count, GroupExtents<Rank>{shape}, [] {});
  }
  return build_map_on_host<Rank, Memory>(call, exec, count, GroupExtents<Rank>{shape.on_host()}, [] {});
}

/// All that a kernel needs of a ragged view, with blocks numbered flat.
template <class T, class BlockFormType, class Layout>
struct Blocks {
  using value_type = T;
  using Form = BlockFormType;
  using layout = Layout;
  ShapeMap<Form::ragged_rank> shape;
  Placement<T, Form, Layout> placement;

  KOKKOS_FORCEINLINE_FUNCTION typename Form::Indices extents(std::int64_t b) const { return Form::extents(shape, b); }
  KOKKOS_FORCEINLINE_FUNCTION StridedBlock<T, Form> operator[](std::int64_t b) const {
    return placement.block(shape, b);
  }
  KOKKOS_FUNCTION std::int64_t size() const { return shape.size * Form::fixed_size; }
  /// For the host to find blocks by, wherever their values are.
  Blocks on_host() const { return {shape.on_host(), placement.on_host()}; }
};

}  // namespace trellis::detail
