#pragma once

#include <mpi.h>

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <trellis/detail/concepts.hpp>
#include <trellis/detail/error.hpp>
#include <trellis/distributed/detail/ranges.hpp>
#include <trellis/distributed/options.hpp>
#include <trellis/tridiagonal/arguments.hpp>
#include <trellis/tridiagonal/structure.hpp>
#include <vector>

namespace trellis {
namespace detail::ranks {

/// All that a distributed::Structure holds. Each shape has a block per system.
template <class Space>
struct Parts {
  Structure<Space> local;
  Shape<1, Space> rows_before;
  Shape<1, Space> global_rows;
  Shape<2, Space> before;  ///< Of the coupling to the block row before the range.
  Shape<2, Space> after;
  /// In a View, because kernels may copy one, and may not copy a shared pointer.
  Kokkos::View<std::shared_ptr<Ranges>, Kokkos::HostSpace> ranges;
  Boundary boundary = Boundary::open;  ///< Of the whole systems. `local` is open.
};

}  // namespace detail::ranks

namespace distributed {

/// The sizes of a batch whose systems span the ranks of a communicator. Each rank holds a contiguous range of each
/// system's block rows, in rank order. Queries describe this rank's range and count from its start, unless their name
/// says otherwise. It is immutable, copies are shallow, and queries work on the host and in kernels that reach `Space`.
template <detail::MemorySpace Space = Kokkos::DefaultExecutionSpace::memory_space>
class Structure {
 public:
  using memory_space = Space;

  /// A batch of no systems, with no communicator.
  Structure() = default;
  /// Moving copies, so the source stays as it was.
  Structure(const Structure&) noexcept = default;
  Structure& operator=(const Structure&) noexcept = default;

  /// The same sizes and communicator in this memory space, copied on `exec`. Not collective.
  template <detail::ExecutionSpace Exec, detail::MemorySpace Other>
  Structure(const Exec& exec, const Structure<Other>& other) {
    const detail::Region region("trellis::distributed::Structure");
    const auto& [local, rows_before, global_rows, before, after, ranges, ends] = other.impl_parts();
    parts_ = {{exec, local}, {exec, rows_before}, {exec, global_rows}, {exec, before}, {exec, after}, ranges, ends};
  }

  /// The same, complete on return.
  template <detail::MemorySpace Other>
  explicit Structure(const Structure<Other>& other) {
    const detail::Region region("trellis::distributed::Structure");
    const auto& [local, rows_before, global_rows, before, after, ranges, ends] = other.impl_parts();
    parts_ = {trellis::Structure<Space>(local),
              Shape<1, Space>(rows_before),
              Shape<1, Space>(global_rows),
              Shape<2, Space>(before),
              Shape<2, Space>(after),
              ranges,
              ends};
  }

  explicit Structure(const detail::ranks::Parts<Space>& parts) : parts_(parts) {}

  KOKKOS_FUNCTION std::int64_t num_systems() const { return local().num_systems(); }
  KOKKOS_FUNCTION std::int64_t num_unknowns() const { return local().num_unknowns(); }
  KOKKOS_FUNCTION std::int64_t num_block_rows(std::int64_t s) const { return local().num_block_rows(s); }
  KOKKOS_FUNCTION int block_size(std::int64_t s, std::int64_t i) const { return local().block_size(s, i); }

  /// Of the whole systems.
  KOKKOS_FUNCTION Boundary boundary() const { return parts_.boundary; }

  /// The range of this rank's vector that belongs to system s, or to its block row i.
  KOKKOS_FUNCTION Kokkos::pair<std::int64_t, std::int64_t> unknowns(std::int64_t s) const {
    return local().unknowns(s);
  }
  KOKKOS_FUNCTION Kokkos::pair<std::int64_t, std::int64_t> unknowns(std::int64_t s, std::int64_t i) const {
    return local().unknowns(s, i);
  }

  /// The number of block rows of system s on lower ranks, which is the global number of this rank's first.
  KOKKOS_FUNCTION std::int64_t first_global_block_row(std::int64_t s) const { return parts_.rows_before.extent(s, 0); }
  KOKKOS_FUNCTION std::int64_t num_global_block_rows(std::int64_t s) const { return parts_.global_rows.extent(s, 0); }

  /// This rank's ranges as a batch of open systems.
  KOKKOS_FUNCTION const trellis::Structure<Space>& local() const { return parts_.local; }

  /// What this rank has computed and sent so far, for all matrices of this structure.
  Counts counts() const { return parts_.ranges.data() != nullptr ? counts_of(*parts_.ranges()) : Counts{}; }

  /// For the library's own use.
  KOKKOS_FUNCTION const detail::ranks::Parts<Space>& impl_parts() const { return parts_; }

 private:
  detail::ranks::Parts<Space> parts_;
};

}  // namespace distributed

namespace detail::ranks {

/// Without a communicator there is no way to tell the other ranks, so this throws on one rank alone.
template <class Space>
const std::shared_ptr<Ranges>& ranges_of(const char* call, const distributed::Structure<Space>& structure) {
  if (structure.impl_parts().ranges.data() == nullptr) {
    throw_invalid_argument(call, "the matrix has no communicator; build it on the result of make_structure");
  }
  return structure.impl_parts().ranges();
}

/// The same block rows, without the corners.
template <class Exec, class Space>
Structure<typename Exec::memory_space> opened(const Exec& exec, const Structure<Space>& rings) {
  const Geometry geometry = geometry_of(rings);
  const auto from_tables = [&] {
    const Structure<typename Exec::memory_space> here(exec, rings);
    const ShapeMap<1>& sizes = here.impl_shapes().unknowns.impl_map();
    const IntegerList list =
        sizes.is_uniform() ? integer_list(sizes.uniform_size) : integer_list(sizes.offsets, sizes.num_blocks + 1);
    return build_shapes(exec, {here.impl_shapes().rows.impl_map(), list, !sizes.is_uniform()}, Boundary::open);
  };
  auto shapes = rings.is_uniform() ? trellis::make_uniform_structure(exec, geometry.num_systems,
                                                                     geometry.first_row.step, geometry.common_size())
                                         .impl_shapes()
                                   : from_tables();
  shapes.grid = rings.impl_shapes().grid;
  return Structure<typename Exec::memory_space>(shapes);
}

/// `make_local` runs where a failure reaches every rank. The systems are rings if it or `boundary` says so.
template <class Exec, class MakeLocal>
distributed::Structure<typename Exec::memory_space> spread(const Exec& exec, MPI_Comm communicator,
                                                           const distributed::MessageOptions& options,
                                                           Boundary boundary, const MakeLocal& make_local) {
  const Region region("trellis::distributed::make_structure");
  using Space = typename Exec::memory_space;
  Parts<Space> parts;
  const auto describe = [&] {
    const auto given = make_local();
    const bool has_corners = given.boundary() == Boundary::periodic;
    parts.local = has_corners ? opened(exec, given) : Structure<Space>(given);
    parts.boundary = has_corners ? Boundary::periodic : boundary;
    Geometry geometry = host_geometry_of(parts.local);
    geometry.periodic = parts.boundary == Boundary::periodic;
    return geometry;
  };
  const auto keep = [&](const std::shared_ptr<Ranges>& ranges, const Placement& place) {
    parts.rows_before = Shape<1, Space>(exec, place.first_row);
    parts.global_rows = Shape<1, Space>(exec, place.global_rows);
    parts.before = Shape<2, Space>(exec, place.first_size, place.size_before);
    parts.after = Shape<2, Space>(exec, place.last_size, place.size_after);
    parts.ranges = make_host_shared<std::shared_ptr<Ranges>>("trellis::distributed::Structure");
    parts.ranges() = ranges;
    exec.fence("trellis::distributed::make_structure");
  };
  connect(communicator, options, std::cref(describe), std::cref(keep));
  return distributed::Structure<Space>(parts);
}

}  // namespace detail::ranks

namespace distributed {

/// Collective. `local` holds this rank's block rows of every system, and all ranks must have equally many systems.
/// If it is periodic, so are the whole systems: the last block row of the last range couples to the first of the first.
/// May duplicate the communicator; allocates, and fences the instance. If it throws on one rank it throws on all,
/// except for a null communicator or outside MPI_Init and MPI_Finalize.
template <detail::ExecutionSpace Exec, detail::MemorySpace Space>
Structure<typename Exec::memory_space> make_structure(const Exec& exec, MPI_Comm communicator,
                                                      const trellis::Structure<Space>& local,
                                                      const MessageOptions& options = {}) {
  return detail::ranks::spread(exec, communicator, options, Boundary::open, [&] { return local; });
}

/// The same from any `sizes` that trellis::make_structure takes.
template <detail::ExecutionSpace Exec, class Sizes>
  requires requires(const Exec& exec, const Sizes& sizes) { trellis::make_structure(exec, sizes); }
Structure<typename Exec::memory_space> make_structure(const Exec& exec, MPI_Comm communicator, const Sizes& sizes,
                                                      Boundary boundary, const MessageOptions& options = {}) {
  return detail::ranks::spread(exec, communicator, options, boundary,
                               [&] { return trellis::make_structure(exec, sizes); });
}

template <detail::ExecutionSpace Exec, class Sizes>
  requires requires(const Exec& exec, const Sizes& sizes) { trellis::make_structure(exec, sizes); }
Structure<typename Exec::memory_space> make_structure(const Exec& exec, MPI_Comm communicator, const Sizes& sizes,
                                                      const MessageOptions& options = {}) {
  return distributed::make_structure(exec, communicator, sizes, Boundary::open, options);
}

/// The same for a rank that holds `block_rows` blocks of one size of each system. Ranks may differ in both.
template <detail::ExecutionSpace Exec>
Structure<typename Exec::memory_space> make_uniform_structure(const Exec& exec, MPI_Comm communicator,
                                                              std::int64_t systems, std::int64_t block_rows,
                                                              std::int64_t block_size, Boundary boundary,
                                                              const MessageOptions& options = {}) {
  const detail::Region region("trellis::distributed::make_uniform_structure");
  return detail::ranks::spread(exec, communicator, options, boundary,
                               [&] { return trellis::make_uniform_structure(exec, systems, block_rows, block_size); });
}

template <detail::ExecutionSpace Exec>
Structure<typename Exec::memory_space> make_uniform_structure(const Exec& exec, MPI_Comm communicator,
                                                              std::int64_t systems, std::int64_t block_rows,
                                                              std::int64_t block_size,
                                                              const MessageOptions& options = {}) {
  return distributed::make_uniform_structure(exec, communicator, systems, block_rows, block_size, Boundary::open,
                                             options);
}

/// As above, on the default execution space, between global fences.
template <class Sizes>
  requires requires(MPI_Comm communicator, const Sizes& sizes) {
    distributed::make_structure(Kokkos::DefaultExecutionSpace(), communicator, sizes);
  }
Structure<> make_structure(MPI_Comm communicator, const Sizes& sizes, const MessageOptions& options = {}) {
  return detail::fenced<Structure<>::memory_space>("trellis::distributed::make_structure", [&](const auto& exec) {
    return distributed::make_structure(exec, communicator, sizes, options);
  });
}

template <class Sizes>
  requires requires(const Sizes& sizes) { trellis::make_structure(Kokkos::DefaultExecutionSpace(), sizes); }
Structure<> make_structure(MPI_Comm communicator, const Sizes& sizes, Boundary boundary,
                           const MessageOptions& options = {}) {
  return detail::fenced<Structure<>::memory_space>("trellis::distributed::make_structure", [&](const auto& exec) {
    return distributed::make_structure(exec, communicator, sizes, boundary, options);
  });
}

template <detail::ExecutionSpace Exec = Kokkos::DefaultExecutionSpace>
Structure<typename Exec::memory_space> make_uniform_structure(MPI_Comm communicator, std::int64_t systems,
                                                              std::int64_t block_rows, std::int64_t block_size,
                                                              Boundary boundary, const MessageOptions& options = {}) {
  return distributed::make_uniform_structure(Exec(), communicator, systems, block_rows, block_size, boundary, options);
}

template <detail::ExecutionSpace Exec = Kokkos::DefaultExecutionSpace>
Structure<typename Exec::memory_space> make_uniform_structure(MPI_Comm communicator, std::int64_t systems,
                                                              std::int64_t block_rows, std::int64_t block_size,
                                                              const MessageOptions& options = {}) {
  return distributed::make_uniform_structure(Exec(), communicator, systems, block_rows, block_size, options);
}

}  // namespace distributed
}  // namespace trellis
