#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <concepts>
#include <cstdint>
#include <vector>

#include <trellis/detail/concepts.hpp>
#include <trellis/ragged/mirror.hpp>
#include <trellis/ragged/view.hpp>
#include <trellis/tridiagonal/detail/access.hpp>
#include <trellis/tridiagonal/extents.hpp>

namespace trellis {
namespace detail {

/// The shapes behind a Structure. Those whose extents are all equal hold no table.
template <class Space>
struct BatchShapes {
  Shape<1, Space> rows;       ///< A block per system, an element per block row.
  Shape<1, Space> couplings;  ///< A block per system, an element per pair of neighbouring block rows.
  Shape<1, Space> unknowns;   ///< A block per block row.
  Shape<2, Space> lower;      ///< A block per coupling.
  Shape<2, Space> diagonal;   ///< A block per block row.
  Shape<2, Space> upper;      ///< A block per coupling.
  Boundary boundary = Boundary::open;
  GridLines grid{};
};

template <class AnyShape>
Offsets offsets_of(const AnyShape& shape) {
  return {shape.offsets_data(), shape.is_uniform() && shape.num_blocks() > 0 ? shape.size() / shape.num_blocks() : 0};
}

template <class AnyShape>
Offsets host_offsets_of(const AnyShape& shape) {
  return {shape.impl_map().offsets.host, offsets_of(shape).step};
}

}  // namespace detail

/// The sizes of a batch of block-tridiagonal systems. It is immutable, copies are shallow, and every query works both
/// on the host and in kernels that can reach `Space`.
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
    const auto& [rows, couplings, sizes, lower, diagonal, upper, ends, grid] = other.impl_shapes();
    shapes_ = {{exec, rows},     {exec, couplings}, {exec, sizes}, {exec, lower},
               {exec, diagonal}, {exec, upper},     ends,          grid};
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

/// The same, with the host's copies of the tables.
template <class Space>
Geometry host_geometry_of(const Structure<Space>& structure) {
  return {structure.num_systems(), host_offsets_of(structure.impl_shapes().rows),
          host_offsets_of(structure.impl_shapes().unknowns), structure.boundary() == Boundary::periodic};
}

template <class Exec>
Structure<typename Exec::memory_space> structure_from(const Exec& exec, const std::vector<std::int64_t>& rows,
                                                      const std::vector<std::int64_t>& sizes, Boundary boundary) {
  using Space = typename Exec::memory_space;
  const Region region("trellis::make_structure");
  const BatchExtents e = batch_extents(rows, sizes, boundary);
  return Structure<Space>(BatchShapes<Space>{
      Shape<1, Space>(exec, e.rows), Shape<1, Space>(exec, e.couplings), Shape<1, Space>(exec, e.sizes),
      Shape<2, Space>(exec, e.lower.rows, e.lower.columns), Shape<2, Space>(exec, e.sizes, e.sizes),
      Shape<2, Space>(exec, e.upper.rows, e.upper.columns), e.boundary});
}

}  // namespace detail

/// A batch in which system s has the block sizes `sizes[s]`, in the memory space of `exec`. Allocates and may fence
/// the instance. Throws std::invalid_argument for a negative size, or totals that do not fit 64 bits.
template <detail::ExecutionSpace Exec, detail::Integer Integer = int>
Structure<typename Exec::memory_space> make_structure(const Exec& exec, const std::vector<std::vector<Integer>>& sizes,
                                                      Boundary boundary = Boundary::open) {
  std::vector<std::int64_t> rows;
  std::vector<std::int64_t> flat;
  for (const std::vector<Integer>& system : sizes) {
    rows.push_back(static_cast<std::int64_t>(system.size()));
    flat.insert(flat.end(), system.begin(), system.end());
  }
  return detail::structure_from(exec, rows, flat, boundary);
}

/// One system with the given block sizes.
template <detail::ExecutionSpace Exec, detail::Integer Integer = int>
Structure<typename Exec::memory_space> make_structure(const Exec& exec, const std::vector<Integer>& sizes,
                                                      Boundary boundary = Boundary::open) {
  return detail::structure_from(exec, {std::ssize(sizes)}, {sizes.begin(), sizes.end()}, boundary);
}

/// A system for each block of `sizes`, which earlier work on `exec` may still be filling. Fences the instance.
template <detail::ExecutionSpace Exec, AnyRaggedView Sizes>
  requires std::integral<typename Sizes::value_type> && (Sizes::block_type::rank() == 1)
Structure<typename Exec::memory_space> make_structure(const Exec& exec, const Sizes& sizes,
                                                      Boundary boundary = Boundary::open) {
  const detail::Region region("trellis::make_structure");
  const auto on_host =
      trellis::create_mirror(Kokkos::view_alloc(Kokkos::HostSpace(), Kokkos::WithoutInitializing), sizes);
  trellis::deep_copy(exec, on_host, sizes);
  exec.fence("trellis::make_structure: read the sizes");
  std::vector<std::int64_t> rows;
  std::vector<std::int64_t> flat;
  for (std::int64_t s = 0; s < on_host.num_blocks(); ++s) {
    const auto system = on_host.block(s);
    rows.push_back(system.extent_int(0));
    for (int i = 0; i < system.extent_int(0); ++i) flat.push_back(static_cast<std::int64_t>(system(i)));
  }
  return detail::structure_from(exec, rows, flat, boundary);
}

/// `systems` systems of `block_rows` blocks of one size. Neither allocates nor fences. Throws std::invalid_argument
/// for a negative argument, or totals that do not fit 64 bits.
template <detail::ExecutionSpace Exec>
Structure<typename Exec::memory_space> make_uniform_structure(const Exec& /*exec*/, std::int64_t systems,
                                                              std::int64_t block_rows, std::int64_t block_size,
                                                              Boundary boundary = Boundary::open) {
  using Space = typename Exec::memory_space;
  detail::check_uniform_batch(systems, block_rows, block_size, boundary);
  const int rows = static_cast<int>(block_rows);
  const int couplings = boundary == Boundary::periodic ? rows : std::max(rows - 1, 0);
  const int n = static_cast<int>(block_size);
  const auto off_diagonal = Shape<2, Space>::uniform(systems * couplings, n, n);
  return Structure<Space>(
      detail::BatchShapes<Space>{Shape<1, Space>::uniform(systems, rows), Shape<1, Space>::uniform(systems, couplings),
                                 Shape<1, Space>::uniform(systems * rows, n), off_diagonal,
                                 Shape<2, Space>::uniform(systems * rows, n, n), off_diagonal, boundary});
}

/// As above, on the default execution space. Fences.
template <class Sizes>
  requires requires(const Sizes& sizes) { make_structure(Kokkos::DefaultExecutionSpace(), sizes); }
Structure<> make_structure(const Sizes& sizes, Boundary boundary = Boundary::open) {
  return detail::fenced<Kokkos::DefaultExecutionSpace>(
      "trellis::make_structure", [&](const auto& exec) { return make_structure(exec, sizes, boundary); });
}

template <detail::ExecutionSpace Exec = Kokkos::DefaultExecutionSpace>
Structure<typename Exec::memory_space> make_uniform_structure(std::int64_t systems, std::int64_t block_rows,
                                                              std::int64_t block_size,
                                                              Boundary boundary = Boundary::open) {
  return make_uniform_structure(Exec(), systems, block_rows, block_size, boundary);
}

}  // namespace trellis
