// Sorts particles into a grid of buckets on the device: count, scan, fill. Atomics hand out the places, and sorting
// each bucket by particle number then makes the order reproducible.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstdint>
#include <limits>
#include <string>
#include <trellis/detail/concepts.hpp>
#include <trellis/detail/error.hpp>
#include <trellis/ragged/detail/aliasing.hpp>
#include <trellis/ragged/detail/traverse.hpp>
#include <trellis/ragged/resize.hpp>
#include <trellis/ragged/sort.hpp>
#include <trellis/ragged/view.hpp>
#include <utility>

namespace trellis {
namespace detail {

inline constexpr const char* fill_buckets_call = "trellis::fill_buckets";

/// Each particle's cell, from a list of block numbers or of rows of outer indices.
template <class T, int OuterRank>
struct CellList {
  const T* data;
  std::int64_t count;
  std::int64_t particle_stride;
  std::int64_t index_stride;
  /// One for block numbers; `limits` then starts with the number of blocks.
  int indices;
  IndexArray<std::int64_t, OuterRank> limits;

  KOKKOS_FUNCTION const T* entry(std::int64_t particle, int k) const {
    return data + particle * particle_stride + k * index_stride;
  }

  /// The block number, or -1 if the cell is outside the grid.
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t particle) const {
    std::int64_t number = 0;
    for (int k = 0; k < OuterRank && k < indices; ++k) {
      const auto index = static_cast<std::int64_t>(*entry(particle, k));
      if (outside(index, limits[k])) return -1;
      number = number * limits[k] + index;
    }
    return number;
  }
};

template <class Cells, int OuterRank>
CellList<typename Cells::non_const_value_type, OuterRank> cell_list(const Cells& cells,
                                                                    const IndexArray<std::int64_t, OuterRank>& grid) {
  static_assert(Cells::rank() == 1 || Cells::rank() == 2, "trellis::fill_buckets: the cells must have rank 1 or 2");
  const std::int64_t blocks = checked_count(fill_buckets_call, grid);
  const auto list = per_block(cells);
  if constexpr (Cells::rank() == 1) {
    return {list.data, list.grid[0], list.strides[0], 0, 1, {{blocks}}};
  } else {
    if (list.grid[1] != OuterRank) {
      throw_invalid_argument(fill_buckets_call, quoted_label(cells), " has ", list.grid[1],
                             " indices a particle, but the grid has ", OuterRank);
    }
    return {list.data, list.grid[0], list.strides[0], list.strides[1], OuterRank, grid};
  }
}

template <class List>
struct CountCells {
  List cells;
  std::int64_t* counts;
  KOKKOS_FUNCTION void operator()(std::int64_t particle, std::int64_t& first_outside) const {
    const std::int64_t cell = cells(particle);
    if (cell >= 0) {
      Kokkos::atomic_inc(counts + cell);
    } else if (particle < first_outside) {
      first_outside = particle;
    }
  }
};

struct ScanCounts {
  const std::int64_t* counts;
  std::int64_t* offsets;
  KOKKOS_FUNCTION void operator()(std::int64_t cell, std::int64_t& sum, bool is_final) const {
    if (is_final) offsets[cell] = sum;
    sum += counts[cell];
  }
};

/// Counts down, so a bucket fills from its front.
template <class List, class Target>
struct PlaceParticle {
  List cells;
  std::int64_t* counts;
  Target buckets;
  KOKKOS_FUNCTION void operator()(std::int64_t particle) const {
    const std::int64_t cell = cells(particle);
    const std::int64_t place =
        buckets.shape.block_size(cell) - Kokkos::atomic_fetch_sub(counts + cell, std::int64_t{1});
    buckets[cell][{{static_cast<int>(place)}}] = static_cast<typename Target::value_type>(particle);
  }
};

template <class Memory, class Exec, class List>
[[noreturn]] void throw_cell_outside(const Exec& exec, const List& cells, std::int64_t particle) {
  std::string cell;
  std::string limits;
  for (int k = 0; k < cells.indices; ++k) {
    std::remove_cvref_t<decltype(*cells.data)> index = 0;
    transfer<Kokkos::HostSpace, Memory>(exec, &index, cells.entry(particle, k), 1);
    exec.fence("trellis::fill_buckets: read a cell");
    cell += concatenate(k == 0 ? "" : ", ", +index);
    limits += concatenate(k == 0 ? "" : ", ", cells.limits[k]);
  }
  throw_invalid_argument(fill_buckets_call, "particle ", particle, " is in cell (", cell, "), outside the (", limits,
                         ") buckets");
}

/// Scans the counts (one more than there are blocks) where they are, and brings the host its copy of the table.
template <class NewShape, class Exec>
NewShape shape_from_counts(const Exec& exec, const typename NewShape::outer_extents_type& grid,
                           const std::int64_t* counts) {
  using Memory = typename NewShape::memory_space;
  ShapeMap<1> map;
  map.num_blocks = checked_count(fill_buckets_call, grid);
  const std::size_t bytes = static_cast<std::size_t>(map.num_blocks + 1) * sizeof(std::int64_t);
  Table<Memory> table;
  table.device = allocate_bytes<Memory>(exec, "trellis::Shape::table", bytes);
  Kokkos::parallel_scan("trellis::fill_buckets::scan", IndexPolicy<Exec>(exec, 0, map.num_blocks + 1),
                        ScanCounts{counts, reinterpret_cast<std::int64_t*>(table.device.data())});
  if constexpr (std::is_same_v<Memory, Kokkos::HostSpace>) {
    table.host = table.device;
  } else {
    table.host = allocate_bytes<Kokkos::HostSpace>("trellis::Shape::table", bytes);
    transfer<Kokkos::HostSpace, Memory>(exec, table.host.data(), table.device.data(), static_cast<std::int64_t>(bytes));
  }
  exec.fence("trellis::fill_buckets: read the offsets");
  map.table_mask = -1;
  map.offsets = table.locate(reinterpret_cast<const std::int64_t*>(table.host.data()));
  map.size = map.offset(map.num_blocks);
  int largest = 0;
  for (std::int64_t block = 0; block < map.num_blocks; ++block) {
    largest = std::max(largest, checked_extent(fill_buckets_call, block, 0, map.block_size(block)));
  }
  map.largest = largest;
  if (map.size == map.num_blocks * map.largest) {
    return NewShape::impl_from_parts(uniform_map<1>(fill_buckets_call, map.num_blocks, &largest), grid,
                                     Table<Memory>());
  }
  return NewShape::impl_from_parts(map, grid, table);
}

template <class Target, class Numbers, class Items>
struct GatherItem {
  Target buckets;
  Numbers numbers;
  Items items;
  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t block, const IndexArray<int, 1>& index) const {
    buckets[block][index] = items[numbers[block][index]];
  }
};

/// Reallocates while `input` is still to be read. If that points into the old values, they are not reused, and the
/// result keeps them alive.
template <class Exec, class Buckets, class Input>
[[nodiscard]] typename Buckets::values_type reallocate_buckets(const Exec& exec, Buckets& buckets,
                                                               const typename Buckets::shape_type& shape,
                                                               const Input& input) {
  const auto& allocation = buckets.impl_storage().allocation;
  typename Buckets::values_type old_values;
  if (addresses_of(allocation).meets(addresses_of(input))) old_values = allocation;
  const std::string label = buckets.label().empty() ? "trellis::buckets" : buckets.label();
  reallocate(fill_buckets_call, Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, label), buckets, shape);
  return old_values;
}

}  // namespace detail

/// Makes `buckets` a grid in which each block lists, in ascending order, the numbers of the particles in that cell.
///
/// `cells` has a block number for each particle (rank 1), or a row of outer indices (rank 2). As in realloc, the
/// allocation of values is kept if it is large enough and not shared. Allocates a table and a count for each cell, and
/// fences `exec`. Throws std::invalid_argument, with `buckets` unchanged, if a cell is outside the grid.
template <detail::ExecutionSpace Exec, detail::Resizable Buckets, detail::IntegerView Cells>
void fill_buckets(const Exec& exec, Buckets& buckets, const IndexArray<std::int64_t, Buckets::outer_rank>& grid,
                  const Cells& cells) {
  static_assert(detail::reaches_views<Exec, Buckets, Cells>,
                "trellis::fill_buckets: the execution space must be able to access the buckets and the cells");
  static_assert(Buckets::block_rank == 1 && detail::Integer<typename Buckets::value_type>,
                "trellis::fill_buckets: buckets of particle numbers must be lists of integers");
  const detail::Region region(detail::fill_buckets_call);
  auto list = detail::cell_list(cells, grid);
  const auto most = std::numeric_limits<typename Buckets::value_type>::max();
  if (std::cmp_greater(list.count - 1, +most)) {
    detail::throw_invalid_argument(detail::fill_buckets_call, "there are ", list.count,
                                   " particles, but the buckets hold numbers up to ", +most);
  }

  const Kokkos::View<std::int64_t*, typename Buckets::memory_space> counts(
      Kokkos::view_alloc(exec, "trellis::fill_buckets::counts"),
      detail::checked_length<std::int64_t>(detail::fill_buckets_call,
                                           detail::checked_count(detail::fill_buckets_call, grid)) +
          1);
  std::int64_t first_outside = 0;
  Kokkos::parallel_reduce("trellis::fill_buckets::count", detail::IndexPolicy<Exec>(exec, 0, list.count),
                          detail::CountCells<decltype(list)>{list, counts.data()},
                          Kokkos::Min<std::int64_t>(first_outside));
  exec.fence("trellis::fill_buckets: check the cells");
  if (first_outside < list.count) detail::throw_cell_outside<typename Cells::memory_space>(exec, list, first_outside);

  const auto shape = detail::shape_from_counts<typename Buckets::shape_type>(exec, grid, counts.data());
  [[maybe_unused]] const auto old_values = detail::reallocate_buckets(exec, buckets, shape, cells);
  auto blocks = buckets.impl_blocks();
  detail::range_for("trellis::fill_buckets::fill", exec, list.count,
                    detail::PlaceParticle<decltype(list), decltype(blocks)>{list, counts.data(), blocks});
  trellis::sort_blocks(exec, buckets);
  exec.fence("trellis::fill_buckets: release the counts");
}

/// The same, but the buckets get items(particle) in place of the numbers. Also allocates a number for each particle.
/// The items, like the cells, may be part of the old buckets.
template <detail::ExecutionSpace Exec, detail::Resizable Buckets, detail::IntegerView Cells, detail::AnyView Items>
void fill_buckets(const Exec& exec, Buckets& buckets, const IndexArray<std::int64_t, Buckets::outer_rank>& grid,
                  const Cells& cells, const Items& items) {
  static_assert(detail::reaches_views<Exec, Items>,
                "trellis::fill_buckets: the execution space must be able to access the items");
  static_assert(Buckets::block_rank == 1 && Items::rank() == 1 &&
                    std::is_same_v<typename Buckets::value_type, typename Items::non_const_value_type>,
                "trellis::fill_buckets: the buckets and the items must be lists of one element type");
  const detail::Region region(detail::fill_buckets_call);
  if (items.extent(0) != cells.extent(0)) {
    detail::throw_invalid_argument(detail::fill_buckets_call, detail::quoted_label(cells), " has ", cells.extent(0),
                                   " particles but ", detail::quoted_label(items), " has ", items.extent(0));
  }
  RaggedView<std::int64_t*, typename Buckets::memory_space, Outer<Buckets::outer_rank>> numbers;
  trellis::fill_buckets(exec, numbers, grid, cells);
  [[maybe_unused]] const auto old_values = detail::reallocate_buckets(exec, buckets, numbers.shape(), items);
  auto to = buckets.impl_blocks();
  auto from = numbers.impl_const_blocks();
  detail::traverse(
      "trellis::fill_buckets::gather", exec, to,
      detail::GatherItem<decltype(to), decltype(from), detail::PerBlockOf<Items>>{to, from, detail::per_block(items)});
  exec.fence("trellis::fill_buckets: release the numbers");
}

}  // namespace trellis
