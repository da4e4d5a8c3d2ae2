// The shape that someone's offsets describe.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <string>
#include <string_view>
#include <trellis/ragged/detail/build_map.hpp>
#include <utility>

namespace trellis::detail {

/// The sizes between consecutive offsets into so many values; -1 for a block that does not lie within them.
struct OffsetSizes {
  IntegerList offsets;
  std::int64_t values;

  std::int64_t num_blocks() const { return std::max<std::int64_t>(offsets.grid[0] - 1, 0); }

  KOKKOS_FUNCTION IndexArray<std::int64_t, 1> operator()(std::int64_t block) const {
    const std::int64_t first = offsets[block];
    const std::int64_t last = offsets[block + 1];
    return {{first < 0 || last < first || last > values ? -1 : last - first}};
  }

  /// Throws for the first offset that is wrong. They are on the host.
  void check(std::string_view call, const std::string& label) const {
    const auto at = [&](std::int64_t k) { return static_cast<std::uint64_t>(offsets[k]); };
    if (offsets.grid[0] > 0 && offsets.is_signed && offsets[0] < 0)
      throw_invalid_argument(call, "block 0 has the negative offset ", offsets[0]);
    for (std::int64_t block = 0; block < num_blocks(); ++block) {
      if (offsets.is_signed ? offsets[block + 1] < offsets[block] : at(block + 1) < at(block)) {
        throw_invalid_argument(call, "the offsets of block ", block, " decrease from ", at(block), " to ",
                               offsets[block + 1]);
      }
      checked_extent(call, block, 0, at(block + 1) - at(block));
    }
    for (std::int64_t block = 0; block < num_blocks(); ++block) {
      if (std::cmp_greater(at(block + 1), values)) {
        throw_invalid_argument(call, "block ", block, " ends at ", at(block + 1), ", past the ", values,
                               " values of \"", label, '"');
      }
    }
  }
};

/// The map in `Memory` of offsets that are in `From`, and the first of them. Fences `exec`.
template <class Memory, class From, class Exec>
std::pair<OwnedMap<1>, std::size_t> map_of_offsets(std::string_view call, const Exec& exec, const OffsetSizes& sizes,
                                                   const std::string& label) {
  constexpr bool on_device =
      !is_host_space<Exec> && !is_host_space<Memory> && reaches<Exec, Memory> && reaches<Exec, From>;
  const auto fetched = [&](std::int64_t count) {
    IntegerList start = sizes.offsets;
    start.grid[0] = std::min(start.grid[0], count);
    CopiedList copy = list_in<Kokkos::HostSpace, From>(exec, start);
    exec.fence("trellis::wrap_offsets: read the offsets");
    return copy;
  };
  const auto explain = [&] { OffsetSizes{fetched(sizes.offsets.grid[0]).list, sizes.values}.check(call, label); };
  const CopiedList readable = fetched(on_device ? 1 : sizes.offsets.grid[0]);
  if (sizes.num_blocks() == 0) {
    explain();
    return {};
  }
  const auto first = static_cast<std::size_t>(readable.list[0]);
  if constexpr (on_device) {
    return {build_map<1, Memory>(call, exec, sizes.num_blocks(), sizes, explain), first};
  } else {
    const OffsetSizes on_host{readable.list, sizes.values};
    return {build_map_on_host<1, Memory>(call, exec, sizes.num_blocks(), on_host, explain), first};
  }
}

}  // namespace trellis::detail
