// Builds a shape's table where its extents are: one reduction checks and sums them, and one scan writes the offsets.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <limits>
#include <string_view>
#include <trellis/ragged/detail/extents.hpp>
#include <trellis/ragged/detail/integer_list.hpp>
#include <trellis/ragged/detail/summarize.hpp>
#include <trellis/ragged/detail/table.hpp>
#include <trellis/ragged/detail/table_pool.hpp>

namespace trellis::detail {

/// A block's term in TableState::fingerprint.
KOKKOS_FORCEINLINE_FUNCTION std::uint64_t fingerprint_of(std::int64_t block, std::uint64_t size) {
  std::uint64_t z = static_cast<std::uint64_t>(block + 1) * 0x9e3779b97f4a7c15U + size;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
  z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
  return z ^ (z >> 31);
}

/// A sum that sticks at `too_large`, which is past what offsets hold.
struct CheckedSum {
  static constexpr std::uint64_t too_large = std::uint64_t{1} << 63;
  std::uint64_t value = 0;

  /// For a term of at most `too_large`.
  KOKKOS_FORCEINLINE_FUNCTION void add(std::uint64_t term) {
    value = term >= too_large - value ? std::uint64_t{too_large} : value + term;
  }
  bool fits() const { return value < too_large; }
};

/// What a reduction finds out about some blocks. An extent that is out of range spoils `size`.
template <int Rank>
struct ExtentSummary {
  static constexpr int most_extent = std::numeric_limits<int>::max();

  CheckedSum size;
  std::uint64_t largest = 0;
  std::uint64_t fingerprint = 0;
  IndexArray<int, Rank> most{};
  IndexArray<int, Rank> room{};  ///< What the least extent leaves to `most_extent`, so that it too starts at zero.

  KOKKOS_FORCEINLINE_FUNCTION void add(std::int64_t block, const IndexArray<std::int64_t, Rank>& extents) {
    std::uint64_t product = 1;
    for (int r = 0; r < Rank; ++r) {
      const auto extent = static_cast<std::uint64_t>(extents[r]);
      if (extent > most_extent) return size.add(CheckedSum::too_large);
      const bool overflows = r > 1 && extent > 0 && product > CheckedSum::too_large / extent;
      product = overflows ? std::uint64_t{CheckedSum::too_large} : product * extent;
      most[r] = Kokkos::max(most[r], static_cast<int>(extent));
      room[r] = Kokkos::max(room[r], most_extent - static_cast<int>(extent));
    }
    size.add(product);
    largest = Kokkos::max(largest, product);
    if constexpr (Rank == 1) fingerprint += fingerprint_of(block, product);
  }

  KOKKOS_FORCEINLINE_FUNCTION void join(const ExtentSummary& other) {
    size.add(other.size.value);
    largest = Kokkos::max(largest, other.largest);
    fingerprint += other.fingerprint;
    for (int r = 0; r < Rank; ++r) {
      most[r] = Kokkos::max(most[r], other.most[r]);
      room[r] = Kokkos::max(room[r], other.room[r]);
    }
  }

  bool are_equal() const {
    bool equal = true;
    for (int r = 0; r < Rank; ++r) equal &= most_extent - room[r] >= most[r];
    return equal;
  }
};

/// A map with the table that it points into.
template <int Rank>
struct OwnedMap {
  ShapeMap<Rank> map;
  Table table;

  /// The same, with the table in `Memory`. A device gets it on `exec`.
  template <class Memory, class Exec>
  OwnedMap copied_to(const Exec& exec) const {
    if (map.is_uniform()) return *this;
    const Table copy = table.copied_to<Memory>(exec);
    return {map.moved_to(*copy.state()), copy};
  }
};

/// Where a table has been written, in some allocation. At rank 1 it has no extents.
struct WrittenTable {
  SharedBytes allocation;
  const std::int64_t* offsets;
  const int* extents = nullptr;
};

/// The map of `count` blocks whose summary fits. Equal blocks get no table.
template <class Memory, int Rank>
OwnedMap<Rank> finish_map(std::int64_t count, const ExtentSummary<Rank>& summary, const WrittenTable& written) {
  if (summary.are_equal()) return {uniform_map<Rank>("", count, summary.most.entries), {}};
  const auto* first = reinterpret_cast<const std::byte*>(written.offsets);
  const auto* end = reinterpret_cast<const std::byte*>(written.offsets + count + 1);
  if constexpr (Rank > 1) {
    first = std::min(first, reinterpret_cast<const std::byte*>(written.extents));
    end = std::max(end, reinterpret_cast<const std::byte*>(written.extents + count * Rank));
  }
  OwnedMap<Rank> owned{
      {},
      Table::born_in<Memory>({written.allocation, first}, static_cast<std::size_t>(end - first), summary.fingerprint)};
  owned.map.num_blocks = count;
  owned.map.size = static_cast<std::int64_t>(summary.size.value);
  owned.map.largest = static_cast<std::int64_t>(summary.largest);
  owned.map.offsets = written.offsets;
  owned.map.extents = written.extents;
  owned.map.table = owned.table.state();
  owned.map.table_mask = -1;
  return owned;
}

template <int Rank, class Source>
struct SummarizeExtents {
  Source source;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t block, ExtentSummary<Rank>& summary) const {
    summary.add(block, source(block));
  }
};

template <int Rank, class Source>
struct WriteOffsets {
  Source source;
  std::int64_t* offsets;
  int* stored_extents;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t block, Sums<1>& sum, bool is_final) const {
    const IndexArray<std::int64_t, Rank> extents = source(block);
    std::uint64_t size = 1;  // It wraps round only on the way to zero.
    for (int r = 0; r < Rank; ++r) size *= static_cast<std::uint64_t>(extents[r]);
    sum.of[0] += static_cast<std::int64_t>(size);
    if (!is_final) return;
    if (block == 0) offsets[0] = 0;
    offsets[block + 1] = sum.of[0];
    for (int r = 0; r < Rank && Rank > 1; ++r) stored_extents[block * Rank + r] = static_cast<int>(extents[r]);
  }
};

/// The map of `count` blocks with the extents source(block), in memory that `exec` reaches. It is complete on return.
/// If an extent or the total is out of range, explain() may throw with the particulars.
template <int Rank, class Memory, class Exec, class Source, class Explain>
OwnedMap<Rank> build_map(std::string_view call, const Exec& exec, std::int64_t count, const Source& source,
                         const Explain& explain) {
  if (count == 0) return {};
  const auto summary =
      summarize<ExtentSummary<Rank>>("trellis::Shape::measure", exec, count, SummarizeExtents<Rank, Source>{source});
  if (!summary.size.fits()) {
    explain();
    throw_invalid_argument(call, "the sum of the sizes does not fit in 64 bits");
  }
  if (summary.are_equal()) return finish_map<Memory>(count, summary, {});

  const auto blocks = static_cast<std::size_t>(count);
  const std::size_t offset_bytes = (blocks + 1) * sizeof(std::int64_t);
  const auto memory =
      TablePool<Memory>::take(exec, table_label, offset_bytes + (Rank > 1 ? blocks * Rank * sizeof(int) : 0));
  auto* const offsets = reinterpret_cast<std::int64_t*>(memory.get());
  int* const extents = Rank > 1 ? reinterpret_cast<int*>(memory.get() + offset_bytes) : nullptr;
  accumulate<Sums<1>>("trellis::Shape::scan", exec, count, WriteOffsets<Rank, Source>{source, offsets, extents});
  if constexpr (!is_host_space<Exec>) exec.fence("trellis::Shape: complete the table");
  return finish_map<Memory>(count, summary, {memory, offsets, extents});
}

/// build_map on the host, with the table then copied to `Memory` on `exec`.
template <int Rank, class Memory, class Exec, class Source, class Explain>
OwnedMap<Rank> build_map_on_host(std::string_view call, const Exec& exec, std::int64_t count, const Source& source,
                                 const Explain& explain) {
  OwnedMap<Rank> built;
  if constexpr (is_host_space<Exec>) {
    built = build_map<Rank, Kokkos::HostSpace>(call, exec, count, source, explain);
  } else {
    built = build_map<Rank, Kokkos::HostSpace>(call, Kokkos::DefaultHostExecutionSpace(), count, source, explain);
  }
  return is_host_space<Memory> ? built : built.template copied_to<Memory>(exec);
}

template <int Rank>
struct ListedExtents {
  IndexArray<IntegerList, Rank> lists;

  KOKKOS_FORCEINLINE_FUNCTION IndexArray<std::int64_t, Rank> operator()(std::int64_t block) const {
    IndexArray<std::int64_t, Rank> extents{};
    for (int r = 0; r < Rank; ++r) extents[r] = lists[r][block];
    return extents;
  }

  /// Throws for the first extent or total that is out of range. The lists are on the host.
  void check(std::string_view call, std::int64_t count) const {
    for (int r = 0; r < Rank; ++r) {
      for (std::int64_t block = 0; block < count; ++block) {
        const std::int64_t extent = lists[r][block];
        if (!lists[r].is_signed) checked_extent(call, block, r, static_cast<std::uint64_t>(extent));
        checked_extent(call, block, r, extent);
      }
    }
    for (std::int64_t block = 0, total = 0; block < count; ++block) {
      IndexArray<int, Rank> extents{};
      for (int r = 0; r < Rank; ++r) extents[r] = static_cast<int>(lists[r][block]);
      const std::int64_t size = checked_block_size<Rank>(call, extents.entries);
      if (size > std::numeric_limits<std::int64_t>::max() - total)
        throw_invalid_argument(call, "the size ", total, " + ", size, " at block ", block, " does not fit in 64 bits");
      total += size;
    }
  }
};

/// The map for what a user passed. It is built on a device if the sources and `Memory` are all there.
template <class Memory, class Exec, int OuterRank, class... Sources, int Rank = sizeof...(Sources)>
OwnedMap<Rank> map_of_extents(std::string_view call, const Exec& exec, const IndexArray<std::int64_t, OuterRank>& grid,
                              const Sources&... sources) {
  const std::int64_t count = checked_count(call, grid);
  int r = 0;
  (require_list_fits(call, r++, sources, grid), ...);
  const auto with_host_lists = [&](const auto& work) {
    const CopiedList copies[] = {list_in<Kokkos::HostSpace>(exec, sources)...};
    if ((AnyView<Sources> || ...)) exec.fence("trellis::Shape: read extents");
    ListedExtents<Rank> on_host{};
    for (int k = 0; k < Rank; ++k) on_host.lists[k] = copies[k].list;
    return work(on_host);
  };
  if constexpr (!is_host_space<Exec> && !is_host_space<Memory> && reaches<Exec, Memory> &&
                ((Integer<Sources> || (AnyView<Sources> && reaches<Exec, typename MemoryOfList<Sources>::type>)) &&
                 ...)) {
    return build_map<Rank, Memory>(call, exec, count, ListedExtents<Rank>{{{integer_list(sources)...}}}, [&] {
      with_host_lists([&](const ListedExtents<Rank>& on_host) { on_host.check(call, count); });
    });
  } else {
    return with_host_lists([&](const ListedExtents<Rank>& on_host) {
      return build_map_on_host<Rank, Memory>(call, exec, count, on_host, [&] { on_host.check(call, count); });
    });
  }
}

/// The map for extents on the host that have been checked, with extent r of block b at [b * Rank + r].
template <int Rank, class Memory, class Exec>
OwnedMap<Rank> map_of_checked(std::string_view call, const Exec& exec, const std::vector<int>& extents) {
  const std::int64_t count = std::ssize(extents) / Rank;
  ListedExtents<Rank> listed{};
  for (int r = 0; r < Rank && count > 0; ++r) {
    listed.lists[r] = integer_list(extents.data() + r, count);
    listed.lists[r].strides[0] = Rank;
  }
  return build_map_on_host<Rank, Memory>(call, exec, count, listed, [&] { listed.check(call, count); });
}

}  // namespace trellis::detail
