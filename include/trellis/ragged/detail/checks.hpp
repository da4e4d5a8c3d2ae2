// What calls on two ragged views require of them.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <trellis/detail/error.hpp>
#include <trellis/ragged/view.hpp>
#include <type_traits>
#include <utility>

namespace trellis::detail {

template <class View>
std::string quoted_label(const View& view) {
  return '"' + view.label() + '"';
}

template <class Exec, class... Views>
inline constexpr bool reaches_views = (reaches<Exec, typename Views::memory_space> && ...);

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

/// The addresses at which the first and the last block with elements start. The view must not be empty.
template <class View>
auto first_and_last_start(const View& view) {
  const auto blocks = view.impl_const_blocks().on_host();
  std::int64_t first = 0;
  std::int64_t last = view.num_blocks() - 1;
  while (blocks.shape.block_size(first) == 0) ++first;
  while (blocks.shape.block_size(last) == 0) --last;
  return std::pair(blocks[first].start, blocks[last].start);
}

/// The host's copy of the address of each block behind LayoutIndirect.
template <class View>
typename View::const_value_type* const* pointer_table(const View& view) {
  return view.impl_storage().placement.host_pointers;
}

/// Whether two views share storage. Blocks behind LayoutIndirect are taken to be apart from all others, except those
/// behind the same entries of the same table.
template <class A, class B>
bool overlap([[maybe_unused]] const A& a, [[maybe_unused]] const B& b) {
  if constexpr (is_indirect<A> != is_indirect<B> ||
                !std::is_same_v<typename A::const_value_type, typename B::const_value_type>) {
    return false;
  } else if constexpr (is_indirect<A>) {
    const std::less<typename A::const_value_type* const*> before;
    return a.size() > 0 && b.size() > 0 && before(pointer_table(a), pointer_table(b) + b.num_blocks()) &&
           before(pointer_table(b), pointer_table(a) + a.num_blocks());
  } else {
    const std::less<typename A::const_value_type*> before;
    if (a.size() == 0 || b.size() == 0) return false;
    if (!before(a.data(), b.data() + b.span()) || !before(b.data(), a.data() + a.span())) return false;
    if constexpr (is_interleaved<A> && is_interleaved<B>) {
      // Neighbouring subviews share a group, but not its lanes.
      const auto in_a = first_and_last_start(a);
      const auto in_b = first_and_last_start(b);
      return !before(in_a.second, in_b.first) && !before(in_b.second, in_a.first);
    } else {
      return true;
    }
  }
}

/// Whether two overlapping views of equal shape have every element in common, at the same indices.
template <class A, class B>
bool coincide([[maybe_unused]] const A& a, [[maybe_unused]] const B& b) {
  if constexpr (!std::is_same_v<typename A::const_value_type, typename B::const_value_type>) {
    return false;
  } else if constexpr (is_indirect<A> && is_indirect<B>) {
    return pointer_table(a) == pointer_table(b);
  } else if constexpr (same_order<A, B> && is_packed<A>) {
    return a.data() == b.data();
  } else if constexpr (same_order<A, B>) {
    return first_and_last_start(a) == first_and_last_start(b);
  } else {
    return false;
  }
}

/// For calls that read one view while they write another of equal shape.
template <class A, class B>
void require_same_or_apart(std::string_view call, const A& a, const B& b) {
  if (overlap(a, b) && !coincide(a, b)) {
    throw_invalid_argument(call, quoted_label(a), " and ", quoted_label(b), " overlap without being the same view");
  }
}

template <class A, class B>
void require_same_grid(std::string_view call, const A& a, const B& b) {
  if (a.shape().outer_extents() == b.shape().outer_extents()) return;
  throw_invalid_argument(call, "the number of blocks is ", listed(a.shape().outer_extents()), " in ", quoted_label(a),
                         " but ", listed(b.shape().outer_extents()), " in ", quoted_label(b));
}

template <class A, class B>
[[noreturn]] void throw_block_differs(std::string_view call, std::int64_t block, const A& a, const B& b) {
  throw_invalid_argument(call, "block ", block, " has extents ", listed(a.impl_blocks().on_host().extents(block)),
                         " in ", quoted_label(a), " but ", listed(b.impl_blocks().on_host().extents(block)), " in ",
                         quoted_label(b));
}

template <class A, class B>
void require_same_shape(std::string_view call, const A& a, const B& b) {
  require_same_grid(call, a, b);
  const std::int64_t block = first_difference(a.shape().impl_map(), b.shape().impl_map());
  if (block >= 0) throw_block_differs(call, block, a, b);
}

}  // namespace trellis::detail
