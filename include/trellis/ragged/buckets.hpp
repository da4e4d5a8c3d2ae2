// Sorts particles into a grid of buckets, where they are: count, scan, fill.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <string>
#include <trellis/detail/concepts.hpp>
#include <trellis/detail/error.hpp>
#include <trellis/ragged/detail/aliasing.hpp>
#include <trellis/ragged/detail/counting_sort.hpp>
#include <trellis/ragged/resize.hpp>
#include <trellis/ragged/sort.hpp>
#include <trellis/ragged/view.hpp>
#include <utility>

namespace trellis {

struct BucketOptions {
  /// Leave out a particle whose cell is outside the grid, such as -1. Otherwise that is an error.
  bool drop_outside = false;
  /// Leave the order within a bucket to chance, which on a GPU saves a sort. It may then differ from run to run.
  bool any_order = false;
};

namespace detail {

template <class Exec, class Cells, Worker W = best_worker<Exec>>
using CountingSort = std::conditional_t<W == Worker::thread, SortByRuns<Exec, Cells>, SortByKeys<Exec, Cells>>;

/// `inputs` are the Views behind the cells and the items. `refuse(particle)` throws for one outside the grid.
template <class Sort, class Exec, class Buckets, class Cells, class Item, class Refuse>
void sort_into_buckets(const Exec& exec, Buckets& buckets, const typename Buckets::shape_type::outer_extents_type& grid,
                       const Cells& cells, const Item& item, std::initializer_list<AddressRange> inputs, bool any_order,
                       const Refuse& refuse) {
  using Memory = typename Buckets::memory_space;
  const auto& old = buckets.impl_storage();
  const auto spare = old.spare.use_count() == 1
                         ? old.spare
                         : make_host_shared<typename Buckets::impl_storage_type::Spare>("trellis::fill_buckets::spare");
  const std::int64_t num_cells = checked_count(fill_buckets_call, grid);
  Sort sort(exec, cells, num_cells);
  if (std::cmp_less(spare().scratch.size(), sort.scratch_bytes())) {
    spare().scratch = {};
    spare().scratch = allocate_bytes<Memory>(exec, "trellis::fill_buckets::scratch", with_room(sort.scratch_bytes()));
  }
  if constexpr (is_host_space<Exec>) exec.fence("trellis::fill_buckets: wait for the cells");
  if (const std::int64_t outside = sort.count(spare().scratch.data()); outside != no_particle) refuse(outside);

  const auto too_full = [] {
    throw_invalid_argument(fill_buckets_call, "a cell has more particles than the limit of ",
                           std::numeric_limits<int>::max());
  };
  const auto shape = Buckets::shape_type::impl_from(
      build_map<1, Memory>(fill_buckets_call, exec, num_cells, sort.sizes(), too_full), grid);

  // While the old values are still to be read, the particles go to the spare ones, and the two change places.
  const auto holds_input = [&](const auto& values) {
    return std::ranges::any_of(inputs, [&](const AddressRange& input) { return addresses_of(values).meets(input); });
  };
  const bool alternates = holds_input(old.allocation);
  const typename Buckets::values_type none;
  const std::string label = buckets.label().empty() ? "trellis::buckets" : buckets.label();
  auto storage = storage_for<Buckets>(fill_buckets_call, Kokkos::view_alloc(exec, label), shape,
                                      !alternates                   ? old.allocation
                                      : holds_input(spare().values) ? none
                                                                    : spare().values);
  storage.spare = spare;
  const Buckets filled = Buckets::impl_from_parts(shape, storage);
  sort.place(filled, item, any_order);
  exec.fence("trellis::fill_buckets: release the old buckets");
  spare().values = alternates ? old.allocation : none;
  buckets = filled;
}

template <Worker W, class Exec, class Buckets, class Cells, class NewCells, class Item>
void fill_buckets_by(const Exec& exec, Buckets& buckets, const typename Buckets::shape_type::outer_extents_type& grid,
                     const Cells& cells, const NewCells& new_cells, const Item& item,
                     std::initializer_list<AddressRange> inputs, const BucketOptions& options) {
  static_assert(reaches_views<Exec, Buckets, Cells, NewCells>,
                "trellis::fill_buckets: the execution space must be able to access the buckets and the cells");
  const auto old_ones = cell_list(cells, grid);
  // An empty list of rows need not have their length.
  const auto new_ones = new_cells.extent(0) > 0 ? cell_list(new_cells, grid) : decltype(cell_list(new_cells, grid))();
  const ParticleCells<std::remove_const_t<decltype(old_ones)>, std::remove_const_t<decltype(new_ones)>> all{old_ones,
                                                                                                            new_ones};
  const auto refuse = [&](std::int64_t particle) {
    if (options.drop_outside) return;
    if (particle < old_ones.count)
      old_ones.template throw_outside<typename Cells::memory_space>(exec, "particle ", particle);
    new_ones.template throw_outside<typename NewCells::memory_space>(exec, "new particle ", particle - old_ones.count);
  };
  sort_into_buckets<CountingSort<Exec, std::remove_const_t<decltype(all)>, W>>(exec, buckets, grid, all, item, inputs,
                                                                               options.any_order, refuse);
}

/// An empty list of the same kind.
template <class Cells>
using NoCells = Kokkos::View<typename Cells::non_const_value_type*, typename Cells::memory_space>;

}  // namespace detail

/// Makes `buckets` a grid in which each block lists, in ascending order, the numbers of the particles in that cell.
///
/// `cells` has a block number for each particle (rank 1), or a row of outer indices (rank 2). As in realloc, the
/// allocation of values is kept if it is large enough and not shared, and so is the scratch memory of the sort. Fences
/// `exec`. Throws std::invalid_argument, with `buckets` unchanged, if a cell is outside the grid and not to be dropped.
template <detail::ExecutionSpace Exec, detail::Resizable Buckets, detail::IntegerView Cells>
void fill_buckets(const Exec& exec, Buckets& buckets, const IndexArray<std::int64_t, Buckets::outer_rank>& grid,
                  const Cells& cells, const BucketOptions& options = {}) {
  static_assert(Buckets::block_rank == 1 && detail::Integer<typename Buckets::value_type>,
                "trellis::fill_buckets: buckets of particle numbers must be lists of integers");
  const detail::Region region(detail::fill_buckets_call);
  const auto most = std::numeric_limits<typename Buckets::value_type>::max();
  if (std::cmp_greater(static_cast<std::int64_t>(cells.extent(0)) - 1, +most)) {
    detail::throw_invalid_argument(detail::fill_buckets_call, "there are ", cells.extent(0),
                                   " particles, but the buckets hold numbers up to ", +most);
  }
  detail::fill_buckets_by<detail::best_worker<Exec>>(exec, buckets, grid, cells, detail::NoCells<Cells>(),
                                                     detail::ParticleNumbers<typename Buckets::value_type>(),
                                                     {detail::addresses_of(cells)}, options);
}

/// The same, but the buckets get items(particle) in place of the numbers, and after them any new particles. The items,
/// like the cells, may be part of the old buckets, such as buckets.values(); two allocations then take turns.
template <detail::ExecutionSpace Exec, detail::Resizable Buckets, detail::IntegerView Cells, detail::AnyView Items,
          detail::IntegerView NewCells, detail::AnyView NewItems>
void fill_buckets(const Exec& exec, Buckets& buckets, const IndexArray<std::int64_t, Buckets::outer_rank>& grid,
                  const Cells& cells, const Items& items, const NewCells& new_cells, const NewItems& new_items,
                  const BucketOptions& options = {}) {
  using T = typename Buckets::value_type;
  static_assert(detail::reaches_views<Exec, Items, NewItems>,
                "trellis::fill_buckets: the execution space must be able to access the items");
  static_assert(Buckets::block_rank == 1 && Items::rank() == 1 && NewItems::rank() == 1 &&
                    std::is_same_v<T, typename Items::non_const_value_type> &&
                    std::is_same_v<T, typename NewItems::non_const_value_type>,
                "trellis::fill_buckets: the buckets and the items must be lists of one element type");
  const detail::Region region(detail::fill_buckets_call);
  using detail::addresses_of;
  detail::fill_buckets_by<detail::best_worker<Exec>>(
      exec, buckets, grid, cells, new_cells,
      detail::ParticleItems<T>{detail::item_list(cells, items), detail::item_list(new_cells, new_items)},
      {addresses_of(cells), addresses_of(items), addresses_of(new_cells), addresses_of(new_items)}, options);
}

/// With no new particles.
template <detail::ExecutionSpace Exec, detail::Resizable Buckets, detail::IntegerView Cells, detail::AnyView Items>
void fill_buckets(const Exec& exec, Buckets& buckets, const IndexArray<std::int64_t, Buckets::outer_rank>& grid,
                  const Cells& cells, const Items& items, const BucketOptions& options = {}) {
  trellis::fill_buckets(exec, buckets, grid, cells, items, detail::NoCells<Cells>(),
                        Kokkos::View<typename Items::non_const_value_type*, typename Items::memory_space>(), options);
}

}  // namespace trellis
