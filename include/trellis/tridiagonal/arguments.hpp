#pragma once

// What the solver's calls accept, and how their arguments are checked and handed to the compiled library.

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <concepts>
#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>

#include <trellis/detail/fenced.hpp>
#include <trellis/detail/region.hpp>
#include <trellis/tridiagonal/block_vector.hpp>
#include <trellis/tridiagonal/detail/access.hpp>
#include <trellis/tridiagonal/detail/checks.hpp>
#include <trellis/tridiagonal/grid_vector.hpp>
#include <trellis/tridiagonal/structure.hpp>

namespace trellis {

namespace detail {

template <class V>
concept RaggedVector = AnyRaggedView<V> && V::block_rank == 1 && PackedLayout<typename V::array_layout>;

template <class V>
concept AnyVector =
    (Kokkos::is_view_v<V> && (V::rank() == 1 || V::rank() == 2)) || is_block_vector<V> || RaggedVector<V>;

}  // namespace detail

/// A Kokkos::View of Scalar with a row per unknown (rank 1, or rank 2 for several columns, in any layout), the result
/// of block_vector or grid_vector, or a RaggedView<Scalar*> with a block for each block row or for each system.
template <class V, class Scalar>
concept InputVector = detail::AnyVector<V> && std::same_as<typename V::non_const_value_type, Scalar>;

template <class V, class Scalar>
concept OutputVector = InputVector<V, Scalar> && !std::is_const_v<typename V::value_type>;

namespace detail {

template <class Scalar, class In, class Out>
concept Vectors = InputVector<In, Scalar> && OutputVector<Out, Scalar>;

/// For the overloads that catch other vectors, so that a user gets one message and no list of candidates.
template <class Scalar, class In, class Out>
constexpr void explain_vectors() {
  if constexpr (!AnyVector<In> || !AnyVector<Out>) {
    static_assert(AnyVector<In> && AnyVector<Out>,
                  "trellis: each vector must be a View of rank 1 or 2, a block_vector, a grid_vector, or a ragged view "
                  "of lists in LayoutLeft or LayoutRight");
  } else if constexpr (!InputVector<In, Scalar> || !InputVector<Out, Scalar>) {
    static_assert(InputVector<In, Scalar> && InputVector<Out, Scalar>,
                  "trellis: the vectors must have the scalar type of the matrix");
  } else {
    static_assert(OutputVector<Out, Scalar>, "trellis: the vector that is written must not be const");
  }
}

template <class Exec, class... Data>
inline constexpr bool reaches_all = (reaches<Exec, typename Data::memory_space> && ...);

/// Whether the type of a vector has an index for the column.
template <class V>
inline constexpr bool has_columns = V::rank() == 2;
template <class View>
inline constexpr bool has_columns<BlockVector<View>> = View::rank() == 4;
template <class View>
inline constexpr bool has_columns<GridVector<View>> = false;
template <class DataType, class... Properties>
inline constexpr bool has_columns<RaggedView<DataType, Properties...>> = false;

/// The dimensions of `view`, from axis `first` on.
template <AnyView View>
Axes axes_of(const View& view, std::size_t first, IndexOrder order) {
  Axes axes;
  for (unsigned r = 0; r < View::rank(); ++r) {
    axes[first + r] = {static_cast<std::int64_t>(view.extent(r)), static_cast<std::int64_t>(view.stride(r))};
  }
  if (first == 0 && order == IndexOrder::block_row_first) std::swap(axes[0], axes[1]);
  return axes;
}

template <AnyView View>
Axes vector_axes(const View& v) {
  return axes_of(v, 2, IndexOrder::system_first);
}
template <class View>
Axes vector_axes(const BlockVector<View>& v) {
  return axes_of(v.view(), View::rank() == 2 ? 1 : 0, v.order());
}

template <class View>
Axes vector_axes(const GridVector<View>& v) {
  return v.impl_place().axes;
}

template <RaggedVector V>
Axes vector_axes(const V& v) {
  Axes axes;
  axes[2] = {v.size(), 1};
  return axes;
}

template <class V>
typename V::value_type* vector_data(const V& v) {
  if constexpr (is_block_vector<V>) {
    return v.view().data();
  } else {
    return v.data();
  }
}

template <class Value, class V>
VectorAccess<Value> vector_access(const V& v) {
  const Axes axes = vector_axes(v);
  const auto& [systems, block_rows, rows, columns, planes] = axes;
  const std::int64_t row_stride = row_stride_of(axes);
  VectorAccess<Value> access{{vector_data(v), row_stride, columns.stride},
                             columns.extent,
                             block_rows.extent > 1 ? block_rows.stride - rows.extent * row_stride : 0,
                             system_spacing(axes, block_rows.extent * rows.extent * row_stride)};
  if constexpr (is_grid_vector<V>) access.displacement.table = v.impl_place().pieces;
  return access;
}

template <class V>
VectorInfo vector_info(const char* name, const V& v) {
  const Axes axes = vector_axes(v);
  VectorInfo info{name,
                  v.label(),
                  reinterpret_cast<std::uintptr_t>(vector_data(v)),
                  sizeof(typename V::value_type),
                  count_systems(axes) * axes[1].extent * axes[2].extent,
                  axes[3].extent,
                  axes,
                  is_block_vector<V>,
                  {}};
  if constexpr (is_grid_vector<V>) {
    info.rows = v.impl_place().unknowns;
    info.grid = v.impl_place().grid;
  } else if constexpr (RaggedVector<V>) {
    const ShapeMap<1>& map = v.shape().impl_map();
    info.blocks = VectorBlocks{map.num_blocks, offsets_of(v.shape()), map.table, map.fingerprint()};
  }
  return info;
}

template <class Space>
VectorShape vector_shape(const Structure<Space>& structure) {
  const Geometry geometry = geometry_of(structure);
  return {structure.num_unknowns(),
          structure.is_uniform(),
          {geometry.num_systems, geometry.first_row.step, geometry.first_unknown.step},
          structure.impl_shapes().grid};
}

/// The size of a call, as KokkosInstance takes it.
template <class Space>
double entries_read(const Structure<Space>& structure, std::int64_t columns = 1) {
  return static_cast<double>(structure.num_entries()) * static_cast<double>(std::max<std::int64_t>(columns, 1));
}

template <class Space>
void check_blocks_if_ragged(const char* call, const std::string& matrix, const Structure<Space>& structure,
                            const VectorInfo& v) {
  if (!v.blocks) return;
  const BatchShapes<Space>& shapes = structure.impl_shapes();
  check_ragged_vector(call, matrix, geometries_of(structure),
                      {shapes.unknowns.impl_map().fingerprint(), shapes.systems_fingerprint}, v);
}

/// Both vectors fit the structure, and pass check_apart.
template <class Space>
void check_vectors(const char* call, const std::string& matrix, const Structure<Space>& structure,
                   const VectorInfo& input, const VectorInfo& output, InPlace in_place) {
  for (const VectorInfo* v : {&input, &output}) {
    if (v->is_block_vector) check_block_extents(call, "matrix", &matrix, vector_shape(structure), *v);
  }
  check_vectors(call, matrix, structure.num_unknowns(), input, output, in_place);
  for (const VectorInfo* v : {&input, &output}) check_blocks_if_ragged(call, matrix, structure, *v);
}

template <class FirstSpace, class SecondSpace>
void check_same_structure(const char* call, const std::string& first_name, const Structure<FirstSpace>& first,
                          const std::string& second_name, const Structure<SecondSpace>& second) {
  if (first == second) return;
  throw_other_structure(call, first_name, host_geometry_of(first), second_name, host_geometry_of(second));
}

}  // namespace detail
}  // namespace trellis
