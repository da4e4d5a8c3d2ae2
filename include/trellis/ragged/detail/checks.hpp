// What calls on two ragged views require of them.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <trellis/detail/error.hpp>
#include <trellis/ragged/view.hpp>
#include <type_traits>

namespace trellis::detail {

/// Whether two views take the same indices.
template <class A, class B>
inline constexpr bool same_dimensions =
    std::is_same_v<typename A::impl_form, typename B::impl_form> && A::outer_rank == B::outer_rank;

template <class View>
inline constexpr bool is_writable = !std::is_const_v<typename View::value_type>;

template <class View>
inline constexpr bool is_packed = PackedLayout<typename View::array_layout>;

template <class View>
inline constexpr bool is_interleaved = std::is_same_v<typename View::array_layout, LayoutInterleaved>;

template <class View>
inline constexpr bool is_indirect = std::is_same_v<typename View::array_layout, LayoutIndirect>;

/// Whether, given equal shapes, equal indices are at equal distances from data().
template <class A, class B>
inline constexpr bool same_order =
    !is_indirect<A> && (std::is_same_v<typename A::array_layout, typename B::array_layout> ||
                        (is_packed<A> && is_packed<B> && A::block_rank == 1));

/// Whether values() holds nothing but the view's own elements and padding.
template <class View>
bool has_own_span([[maybe_unused]] const View& view) {
  if constexpr (is_interleaved<View>) {
    return !view.impl_storage().placement.shares_groups;
  } else {
    return is_packed<View>;
  }
}

/// Whether values() holds the view's elements and nothing else.
template <class View>
  requires(!is_indirect<View>)
bool is_dense(const View& view) {
  return has_own_span(view) && view.span() == view.size();
}

/// Whether the storage of two views overlaps. The blocks behind LayoutIndirect are taken to be apart.
template <class A, class B>
bool overlap([[maybe_unused]] const A& a, [[maybe_unused]] const B& b) {
  if constexpr (is_indirect<A> || is_indirect<B> ||
                !std::is_same_v<typename A::const_value_type, typename B::const_value_type>) {
    return false;
  } else {
    const std::less<typename A::const_value_type*> before;
    return before(a.data(), b.data() + b.span()) && before(b.data(), a.data() + a.span());
  }
}

template <class A, class B>
void require_same_shape(std::string_view call, const A& a, const B& b) {
  if (a.shape() == b.shape()) return;
  const auto differ = [&](const auto& what, const auto& in_a, const auto& in_b) {
    throw_invalid_argument(call, what, listed(in_a), " in \"", a.label(), "\" but ", listed(in_b), " in \"", b.label(),
                           "\"");
  };
  if (a.shape().outer_extents() != b.shape().outer_extents()) {
    differ("the number of blocks is ", a.shape().outer_extents(), b.shape().outer_extents());
  }
  const std::int64_t block = first_difference(a.shape().impl_map(), b.shape().impl_map());
  differ(concatenate("block ", block, " has extents "), a.impl_blocks().extents(block), b.impl_blocks().extents(block));
}

}  // namespace trellis::detail
