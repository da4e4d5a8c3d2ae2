// Whether a plain View points into a ragged view's storage, judged by the range of addresses that each covers.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <functional>
#include <string_view>
#include <trellis/detail/error.hpp>
#include <trellis/ragged/detail/checks.hpp>

namespace trellis::detail {

struct AddressRange {
  const void* begin = nullptr;
  const void* end = nullptr;

  bool meets(const AddressRange& other) const {
    const std::less<> before;
    return begin != end && other.begin != other.end && before(begin, other.end) && before(other.begin, end);
  }
};

/// From the first element of a View to its last, the gaps of a strided one included.
template <AnyView View>
AddressRange addresses_of(const View& view) {
  if (view.size() == 0) return {};
  const auto list = per_block(view);
  std::int64_t span = 1;
  for (int k = 0; k < list.grid.size(); ++k) span += (list.grid[k] - 1) * list.strides[k];
  return {list.data, list.data + span};
}

/// Takes constant time, except that it looks at each block behind LayoutIndirect.
template <AnyRaggedView View>
bool stores_within(const View& view, const AddressRange& range) {
  if constexpr (is_indirect<View>) {
    const auto blocks = view.impl_const_blocks().on_host();
    for (std::int64_t block = 0; block < view.num_blocks(); ++block) {
      const auto* const start = blocks[block].start;
      if (range.meets({start, start + blocks.shape.block_size(block) * View::impl_form::fixed_size})) return true;
    }
    return false;
  } else {
    return view.size() > 0 && range.meets({view.data(), view.data() + view.span()});
  }
}

/// For calls that read one of the two while they write the other.
template <AnyRaggedView View, AnyView Plain>
void require_apart(std::string_view call, const View& view, const Plain& plain) {
  if (stores_within(view, addresses_of(plain))) {
    throw_invalid_argument(call, "the View ", quoted_label(plain), " overlaps the storage of ", quoted_label(view));
  }
}

}  // namespace trellis::detail
