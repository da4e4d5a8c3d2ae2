// Copies between a ragged view and an ordinary View that takes the same indices, and is large enough for every block.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstdint>
#include <trellis/detail/concepts.hpp>
#include <trellis/detail/error.hpp>
#include <trellis/ragged/detail/checks.hpp>
#include <trellis/ragged/detail/traverse.hpp>
#include <trellis/ragged/detail/zip.hpp>
#include <trellis/ragged/view.hpp>
#include <utility>

namespace trellis {
namespace detail {

template <class T, int Rank>
struct AddDimensions : AddDimensions<T*, Rank - 1> {};
template <class T>
struct AddDimensions<T, 0> : std::type_identity<T> {};

template <class View>
using PaddedView =
    Kokkos::View<typename AddDimensions<typename View::non_const_value_type, View::outer_rank + View::block_rank>::type,
                 typename View::memory_space>;

template <bool ToPadded, class Ragged, class Padded>
struct CopyPadded {
  Ragged blocks;
  Padded padded;
  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t block, const typename Ragged::Form::Indices& index) const {
    if constexpr (ToPadded) {
      padded(block, index) = blocks[block][index];
    } else {
      blocks[block][index] = padded(block, index);
    }
  }
};

template <bool ToPadded, class Exec, class View, class Padded>
void copy_padded(const char* call, const Exec& exec, const View& view, const Padded& padded) {
  static_assert(static_cast<int>(Padded::rank()) == View::outer_rank + View::block_rank &&
                    std::is_same_v<typename Padded::const_value_type, typename View::const_value_type>,
                "trellis: a padded View must have the ragged view's element type and take the same indices");
  const Region region(call);
  const auto room = per_block(padded).grid;
  for (int k = 0; k < View::outer_rank; ++k) {
    if (room[k] != view.outer_extent(k)) {
      throw_invalid_argument(call, quoted_label(view), " has ", listed(view.shape().outer_extents()), " blocks, but ",
                             quoted_label(padded), " has extents ", listed(room));
    }
  }
  auto blocks = view.impl_blocks();
  const auto readable = blocks.on_host();
  for (std::int64_t block = 0; block < view.num_blocks(); ++block) {
    for (int r = 0; r < View::block_rank; ++r) {
      if (readable.shape.block_size(block) > 0 && readable.extents(block)[r] > room[View::outer_rank + r]) {
        throw_invalid_argument(call, "block ", block, " of ", quoted_label(view), " has extents ",
                               listed(readable.extents(block)), ", too large for ", quoted_label(padded),
                               " with extents ", listed(room));
      }
    }
  }
  auto elements = by_logical_index(view, padded);
  traverse(call, exec, blocks, CopyPadded<ToPadded, decltype(blocks), decltype(elements)>{blocks, elements});
}

}  // namespace detail

/// padded(indices...) = view(indices...), leaving the rest of `padded` as it is. Neither allocates nor fences. Throws
/// std::invalid_argument unless `padded` has the view's outer extents and room for every block.
template <detail::ExecutionSpace Exec, detail::AnyView Padded, AnyRaggedView View>
void copy_to_padded(const Exec& exec, const Padded& padded, const View& view) {
  static_assert(detail::reaches_views<Exec, Padded, View>,
                "trellis::copy_to_padded: the execution space must be able to access both views");
  static_assert(detail::is_writable<Padded>, "trellis::copy_to_padded: the destination must not be const");
  detail::copy_padded<true>("trellis::copy_to_padded", exec, view, padded);
}

/// view(indices...) = padded(indices...), under the same rules.
template <detail::ExecutionSpace Exec, AnyRaggedView View, detail::AnyView Padded>
void copy_from_padded(const Exec& exec, const View& view, const Padded& padded) {
  static_assert(detail::reaches_views<Exec, Padded, View>,
                "trellis::copy_from_padded: the execution space must be able to access both views");
  static_assert(detail::is_writable<View>, "trellis::copy_from_padded: the destination must not be const");
  detail::copy_padded<false>("trellis::copy_from_padded", exec, view, padded);
}

/// A new View with the largest extent of each dimension, holding the elements and `padding` elsewhere. Does not fence.
template <detail::ExecutionSpace Exec, AnyRaggedView View>
detail::PaddedView<View> to_padded(const Exec& exec, const View& view,
                                   const typename View::non_const_value_type& padding = {}) {
  static_assert(detail::reaches_views<Exec, View>,
                "trellis::to_padded: the execution space must be able to access the view");
  const char* const call = "trellis::to_padded";
  const detail::Region region(call);
  constexpr int rank = View::outer_rank + View::block_rank;
  IndexArray<std::int64_t, rank> extents{};
  for (int k = 0; k < View::outer_rank; ++k) extents[k] = view.outer_extent(k);
  for (std::int64_t block = 0; block < view.num_blocks(); ++block) {
    for (int r = 0; r < View::block_rank; ++r) {
      extents[View::outer_rank + r] = std::max<std::int64_t>(extents[View::outer_rank + r], view.extent(block, r));
    }
  }
  const std::int64_t size = detail::checked_count(call, extents);
  detail::checked_product(call, size, sizeof(padding));
  typename detail::PaddedView<View>::array_layout layout;
  for (int k = 0; k < rank; ++k) layout.dimension[k] = static_cast<std::size_t>(extents[k]);
  const detail::PaddedView<View> padded(Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, view.label() + "_padded"),
                                        layout);
  using Set = detail::SetTo<typename View::non_const_value_type>;
  detail::flat_for(call, exec, size, detail::zip_flat(padded.data(), padded.data(), Set{padding}));
  detail::copy_padded<true>(call, exec, view, padded);
  return padded;
}

}  // namespace trellis
