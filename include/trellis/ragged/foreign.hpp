// Exchange with other libraries' ragged storage. RaggedView's constructors wrap pointers, and values with a Shape.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstdint>
#include <trellis/detail/concepts.hpp>
#include <trellis/detail/error.hpp>
#include <trellis/ragged/detail/checks.hpp>
#include <trellis/ragged/detail/offset_sizes.hpp>
#include <trellis/ragged/detail/spans.hpp>
#include <trellis/ragged/view.hpp>
#include <utility>
#include <vector>

namespace trellis {

/// Wraps a pair in the style of compressed rows: block b is values[offsets[b]] up to values[offsets[b + 1]].
///
/// The values are shared, not copied. The offsets, a std::vector or a View of any integer type in any space, are read
/// once, which fences `exec`. Throws std::invalid_argument if they are negative, decrease or go past the values.
template <detail::ExecutionSpace Exec, detail::AnyView Values, class Offsets>
  requires(detail::IntegerView<Offsets> || detail::IntegerVector<Offsets>)
RaggedView<typename Values::value_type*, typename Values::memory_space> wrap_offsets(const Exec& exec,
                                                                                     const Values& values,
                                                                                     const Offsets& offsets) {
  using Result = RaggedView<typename Values::value_type*, typename Values::memory_space>;
  const char* const call = "trellis::wrap_offsets";
  const detail::Region region(call);
  using Memory = typename Values::memory_space;
  const detail::OffsetSizes sizes{detail::integer_list(offsets), std::ssize(values)};
  const auto [map, first] =
      detail::map_of_offsets<Memory, typename detail::MemoryOfList<Offsets>::type>(call, exec, sizes, values.label());
  const auto shape = Result::shape_type::impl_from(map, {{map.map.num_blocks}});
  if (first == 0 || shape.size() == 0) return Result(values, shape);
  return Result(Kokkos::subview(values, std::pair<std::size_t, std::size_t>(first, values.size())), shape);
}

/// A copy on the host of a table of `count` pointers that lives in `Memory`, for the constructor of an indirect view.
/// Fences `exec`. Throws std::invalid_argument for a negative count, or a null table that should have entries.
template <detail::MemorySpace Memory, detail::ExecutionSpace Exec, class T>
std::vector<T*> fetch_pointers(const Exec& exec, T* const* table, std::int64_t count) {
  const detail::Region region("trellis::fetch_pointers");
  if (count < 0 || (count > 0 && table == nullptr)) {
    detail::throw_invalid_argument("trellis::fetch_pointers", "cannot read ", count, " pointers",
                                   table == nullptr ? " from a null table" : "");
  }
  std::vector<T*> pointers(static_cast<std::size_t>(count));
  detail::transfer<Kokkos::HostSpace, Memory>(exec, pointers.data(), table, count);
  exec.fence("trellis::fetch_pointers");
  return pointers;
}

/// The arguments of a batched BLAS call, with every array in `Memory`. It does not keep the blocks alive.
template <class T, class Memory, class Index>
struct BatchArrays {
  /// One entry a block and a spare one at the end, which MAGMA's variable-size routines write to.
  Kokkos::View<Index*, Memory> rows;
  Kokkos::View<Index*, Memory> columns;
  /// At least 1, as the BLAS requires even of an empty matrix.
  Kokkos::View<Index*, Memory> leading_dimensions;
  std::int64_t count = 0;
  /// If `uniform`, these are the extents of every block, and cuBLAS's fixed-size batches apply.
  Index max_rows = 0;
  Index max_columns = 0;
  bool uniform = true;

  /// The address of each block.
  T** pointers() const { return reinterpret_cast<T**>(impl_pointers.data()); }

  // Names that begin with impl_ are for the library's own use.
  detail::Bytes<Memory> impl_pointers;
};

namespace detail {

template <class Source, class Index>
struct DescribeBlock {
  Source blocks;
  typename Source::value_type** pointers;
  Index* rows;
  Index* columns;
  Index* leading_dimensions;

  KOKKOS_FUNCTION void operator()(std::int64_t block) const {
    const auto extents = blocks.extents(block);
    pointers[block] = blocks[block].start;
    rows[block] = extents[0];
    columns[block] = Source::Form::rank == 1 ? 1 : extents[Source::Form::rank - 1];
    leading_dimensions[block] = extents[0] > 0 ? extents[0] : 1;
  }
};

}  // namespace detail

/// Describes column-major blocks of rank 2, or blocks of rank 1 as columns, as MAGMA's and cuBLAS's batched routines
/// take them. `Index` is that library's integer. Allocates the arrays and fills them on `exec`, with no fence.
template <std::signed_integral Index = int, detail::ExecutionSpace Exec, AnyRaggedView View>
BatchArrays<typename View::value_type, typename View::memory_space, Index> export_batch(const Exec& exec,
                                                                                        const View& view) {
  static_assert(detail::reaches_views<Exec, View>,
                "trellis::export_batch: the execution space must be able to access the view");
  static_assert(!detail::is_interleaved<View> && View::block_rank <= 2 &&
                    (View::block_rank == 1 || !std::is_same_v<typename View::array_layout, Kokkos::LayoutRight>),
                "trellis::export_batch: the blocks must be contiguous vectors or column-major matrices");
  static_assert(sizeof(Index) >= sizeof(int), "trellis::export_batch: the index type must hold an int");
  using Memory = typename View::memory_space;
  const detail::Region region("trellis::export_batch");
  const std::size_t count = detail::checked_length<void*>("trellis::export_batch", view.num_blocks());
  const auto list = [&](const char* label) {
    return Kokkos::View<Index*, Memory>(Kokkos::view_alloc(exec, std::string(label)), count + 1);
  };
  BatchArrays<typename View::value_type, Memory, Index> batch;
  batch.rows = list("trellis::export_batch::rows");
  batch.columns = list("trellis::export_batch::columns");
  batch.leading_dimensions = list("trellis::export_batch::leading_dimensions");
  batch.impl_pointers = detail::allocate_bytes<Memory>(exec, "trellis::export_batch::pointers",
                                                       count * sizeof(typename View::value_type*));
  batch.count = view.num_blocks();

  auto blocks = view.impl_blocks();
  const auto readable = blocks.on_host();
  for (std::int64_t block = 0; block < batch.count; ++block) {
    const auto extents = readable.extents(block);
    batch.max_rows = std::max<Index>(batch.max_rows, extents[0]);
    batch.max_columns = std::max<Index>(batch.max_columns, View::block_rank == 1 ? 1 : extents[View::block_rank - 1]);
    batch.uniform = batch.uniform && extents == readable.extents(0);
  }
  detail::range_for(
      "trellis::export_batch", exec, batch.count,
      detail::DescribeBlock<decltype(blocks), Index>{blocks, batch.pointers(), batch.rows.data(), batch.columns.data(),
                                                     batch.leading_dimensions.data()});
  return batch;
}

}  // namespace trellis
