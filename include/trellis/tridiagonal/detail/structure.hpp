#pragma once

// The class that structure.hpp makes, and its geometry for the compiled library.

#include <Kokkos_Core.hpp>
#include <cstdint>

#include <trellis/detail/concepts.hpp>
#include <trellis/tridiagonal/detail/batch_shapes.hpp>
#include <trellis/tridiagonal/detail/geometries.hpp>

namespace trellis {

/// The sizes of a batch of block-tridiagonal systems. It is immutable, copies are shallow, and every query works both
/// on the host and in kernels that can reach `Space`. The host's first query of a system or block row copies a table
/// from the device, as that of a Shape does.
template <detail::MemorySpace Space = Kokkos::DefaultExecutionSpace::memory_space>
class Structure {
 public:
  using memory_space = Space;

  /// A batch of no systems.
  Structure() = default;

  /// The same sizes in this memory space. If they differ among themselves, it allocates and copies on `exec`.
  template <detail::ExecutionSpace Exec, detail::MemorySpace Other>
  Structure(const Exec& exec, const Structure<Other>& other) {
    const detail::Region region("trellis::Structure");
    const auto& [rows, couplings, sizes, lower, diagonal, upper, ends, grid, fingerprint] = other.impl_shapes();
    shapes_ = {{exec, rows}, {exec, couplings}, {exec, sizes}, {exec, lower}, {exec, diagonal}, {exec, upper}, ends,
               grid,         fingerprint};
  }

  /// The same, complete on return.
  template <detail::MemorySpace Other>
  explicit Structure(const Structure<Other>& other) {
    const detail::Region region("trellis::Structure");
    const typename Space::execution_space exec;
    *this = Structure(exec, other);
    if (!detail::is_host_space<Space> && !is_uniform()) exec.fence("trellis::Structure: copy the tables");
  }

  explicit Structure(const detail::BatchShapes<Space>& shapes) : shapes_(shapes) {}

  KOKKOS_FUNCTION std::int64_t num_systems() const { return shapes_.rows.num_blocks(); }
  KOKKOS_FUNCTION std::int64_t num_unknowns() const { return shapes_.unknowns.size(); }

  KOKKOS_FUNCTION Boundary boundary() const { return shapes_.boundary; }

  /// The number of matrix entries that a BlockTridiagonal of this structure has.
  KOKKOS_FUNCTION std::int64_t num_entries() const {
    return shapes_.lower.size() + shapes_.diagonal.size() + shapes_.upper.size();
  }

  KOKKOS_FUNCTION std::int64_t num_block_rows(std::int64_t s) const {
    check("system", s, num_systems());
    return shapes_.rows.extent(s, 0);
  }

  KOKKOS_FUNCTION int block_size(std::int64_t s, std::int64_t i) const {
    return shapes_.unknowns.extent(block_row_index(s, i), 0);
  }

  /// The range of a vector that belongs to block row i of system s, for Kokkos::subview.
  KOKKOS_FUNCTION Kokkos::pair<std::int64_t, std::int64_t> unknowns(std::int64_t s, std::int64_t i) const {
    const std::int64_t first = shapes_.unknowns.offset(block_row_index(s, i));
    return {first, first + block_size(s, i)};
  }

  /// The range of a vector that belongs to system s.
  KOKKOS_FUNCTION Kokkos::pair<std::int64_t, std::int64_t> unknowns(std::int64_t s) const {
    const std::int64_t first = shapes_.rows.offset(s);
    return {shapes_.unknowns.offset(first), shapes_.unknowns.offset(first + num_block_rows(s))};
  }

  /// The number of block row i of system s when block rows are counted through the whole batch.
  KOKKOS_FUNCTION std::int64_t block_row_index(std::int64_t s, std::int64_t i) const {
    if constexpr (detail::checks_bounds) check("block row", i, num_block_rows(s));
    return shapes_.rows.offset(s) + i;
  }

  /// Whether all systems have one length and all blocks one size.
  bool is_uniform() const { return shapes_.rows.is_uniform() && shapes_.unknowns.is_uniform(); }

  template <detail::MemorySpace Other>
  bool operator==(const Structure<Other>& other) const {
    return boundary() == other.boundary() && shapes_.rows == other.impl_shapes().rows &&
           shapes_.unknowns == other.impl_shapes().unknowns;
  }

  /// For the library's own use.
  KOKKOS_FUNCTION const detail::BatchShapes<Space>& impl_shapes() const { return shapes_; }

 private:
  KOKKOS_FUNCTION static void check([[maybe_unused]] const char* what, [[maybe_unused]] std::int64_t index,
                                    [[maybe_unused]] std::int64_t count) {
    if constexpr (detail::checks_bounds) {
      if (detail::outside(index, count)) detail::abort_out_of_bounds("trellis::Structure", "", what, index, count);
    }
  }

  detail::BatchShapes<Space> shapes_;
};

namespace detail {

template <class Space>
Geometry geometry_of(const Structure<Space>& structure) {
  return {structure.num_systems(), offsets_of(structure.impl_shapes().rows),
          offsets_of(structure.impl_shapes().unknowns), structure.boundary() == Boundary::periodic};
}

template <class Space>
Geometries geometries_of(const Structure<Space>& structure) {
  const ShapeMap<1>& rows = structure.impl_shapes().rows.impl_map();
  const ShapeMap<1>& sizes = structure.impl_shapes().unknowns.impl_map();
  return {geometry_of(structure),
          {rows.size, sizes.size, rows.num_blocks > 0 ? rows.largest : 0, sizes.num_blocks > 0 ? sizes.largest : 0},
          rows.table,
          sizes.table};
}

template <class Space>
Geometry host_geometry_of(const Structure<Space>& structure) {
  return geometries_of(structure).on_host();
}

}  // namespace detail
}  // namespace trellis
