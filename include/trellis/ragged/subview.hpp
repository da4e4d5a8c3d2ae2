#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <trellis/detail/error.hpp>
#include <trellis/ragged/detail/checks.hpp>
#include <trellis/ragged/view.hpp>
#include <type_traits>
#include <utility>

namespace trellis {
namespace detail {

template <class View>
using FlatGrid = std::conditional_t<
    View::outer_rank == 1, View,
    std::conditional_t<View::is_managed,
                       RaggedView<typename View::data_type, typename View::array_layout, typename View::memory_space>,
                       RaggedView<typename View::data_type, typename View::array_layout, typename View::memory_space,
                                  UnmanagedTraits>>>;

}  // namespace detail

/// The blocks numbered [first, last), renumbered from zero along one outer index. It shares the values and the shape's
/// table, and takes constant time once the host has that. Throws std::invalid_argument unless 0 <= first <= last <=
/// num_blocks().
template <AnyRaggedView View>
detail::FlatGrid<View> subview(const View& view, std::int64_t first, std::int64_t last) {
  if (first < 0 || last < first || last > view.num_blocks()) {
    detail::throw_invalid_argument("trellis::subview", "blocks [", first, ", ", last, ") are not a range within the ",
                                   view.num_blocks(), " blocks of ", detail::quoted_label(view));
  }
  using Result = detail::FlatGrid<View>;
  const auto& map = view.shape().impl_map();
  auto storage = view.impl_storage();
  storage.placement = storage.placement.range(map, first, last);
  return Result::impl_from_parts(
      Result::shape_type::impl_from_parts(map.range(first, last), {{last - first}}, view.shape().impl_table()),
      storage);
}

/// The same from a std::pair or a Kokkos::pair, as Kokkos::subview takes a range.
template <AnyRaggedView View, class Pair>
  requires detail::Integer<typename Pair::first_type> && detail::Integer<typename Pair::second_type>
detail::FlatGrid<View> subview(const View& view, const Pair& range) {
  return trellis::subview(view, static_cast<std::int64_t>(range.first), static_cast<std::int64_t>(range.second));
}

}  // namespace trellis
