#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <string_view>
#include <trellis/detail/concepts.hpp>
#include <trellis/detail/region.hpp>
#include <trellis/ragged/detail/bounds.hpp>
#include <trellis/ragged/detail/build_map.hpp>
#include <trellis/ragged/detail/properties.hpp>
#include <trellis/ragged/layout.hpp>
#include <vector>

namespace trellis {

/// The extents and packed offsets of a set of blocks; write it as Shape<RaggedRank, ...>.
///
/// A shape never changes, and its copies share one table in `Memory`. If that was built on a device, the first query
/// from the host, by any thread, copies it and waits for the default instance. A shape whose blocks are all alike has
/// no table, however it was built. Every constructor throws std::invalid_argument for a negative extent, one above
/// INT_MAX, lists of different lengths, or a total past 64 bits.
template <int RaggedRank, int OuterRank, detail::MemorySpace Memory, bool Managed = true>
class BasicShape {
  static_assert(RaggedRank >= 1 && RaggedRank <= 4, "trellis::Shape: blocks have 1 to 4 run-time extents");

 public:
  using memory_space = Memory;
  using outer_extents_type = IndexArray<std::int64_t, OuterRank>;
  static constexpr int ragged_rank = RaggedRank;
  static constexpr int outer_rank = OuterRank;

  /// No blocks.
  BasicShape() = default;
  /// Moving copies, so the source stays as it was.
  BasicShape(const BasicShape&) noexcept = default;
  BasicShape& operator=(const BasicShape&) noexcept = default;

  /// One argument a dimension: a std::vector or a View (of the outer rank, in any space) with an entry a block, or an
  /// integer that holds for all blocks. Fences `exec` if given a View; the table reaches `Memory` on `exec`.
  template <detail::ExecutionSpace Exec, class... Extents>
    requires(Managed && detail::ExtentSources<RaggedRank, Extents...>)
  BasicShape(const Exec& exec, const Extents&... extents)
      : BasicShape(exec, detail::grid_of<OuterRank>(extents...), extents...) {}

  /// The same for a grid of blocks whose extents are in flat, row-major lists.
  template <detail::ExecutionSpace Exec, class... Extents>
    requires(Managed && detail::ExtentSources<RaggedRank, Extents...>)
  BasicShape(const Exec& exec, const outer_extents_type& outer, const Extents&... extents) {
    const detail::Region region("trellis::Shape");
    *this = impl_build("trellis::Shape", exec, outer, extents...);
  }

  /// The same shape for another memory space. The host's table is shared; a device gets its copy on `exec`.
  template <detail::ExecutionSpace Exec, class OtherMemory, bool OtherManaged>
    requires Managed
  BasicShape(const Exec& exec, const BasicShape<RaggedRank, OuterRank, OtherMemory, OtherManaged>& other)
      : map_(other.impl_map()), outer_(other.outer_extents()) {
    if (map_.is_uniform()) return;
    const detail::Region region("trellis::Shape");
    if constexpr (!OtherManaged) {
      const auto readable = map_.on_host();
      std::vector<int> extents;
      for (std::int64_t block = 0; block < num_blocks(); ++block) {
        for (int r = 0; r < RaggedRank; ++r) extents.push_back(readable.extent(block, r));
      }
      *this = impl_from_checked("trellis::Shape", exec, outer_, extents);
    } else if constexpr (std::is_same_v<Memory, OtherMemory>) {
      table_ = other.impl_table();
    } else {
      *this =
          impl_from(detail::OwnedMap<RaggedRank>{map_, other.impl_table()}.template copied_to<Memory>(exec), outer_);
    }
  }

  /// The same, complete on return.
  template <class OtherMemory, bool OtherManaged>
    requires(Managed && !(OtherManaged && std::is_same_v<Memory, OtherMemory>))
  explicit BasicShape(const BasicShape<RaggedRank, OuterRank, OtherMemory, OtherManaged>& other) {
    const detail::Region region("trellis::Shape");
    const typename Memory::execution_space exec;
    *this = BasicShape(exec, other);
    if (!std::is_same_v<Memory, Kokkos::HostSpace> && !is_uniform()) exec.fence("trellis::Shape: copy the table");
  }

  /// Blocks that are all alike. Neither allocates nor fences.
  template <detail::Integer... Extents>
    requires(sizeof...(Extents) == RaggedRank && OuterRank == 1)
  static BasicShape uniform(std::int64_t num_blocks, Extents... extents) {
    return uniform_grid({{num_blocks}}, extents...);
  }
  template <detail::Integer... Extents>
    requires(sizeof...(Extents) == RaggedRank && OuterRank > 1)
  static BasicShape uniform(const outer_extents_type& outer, Extents... extents) {
    return uniform_grid(outer, extents...);
  }

  KOKKOS_FUNCTION std::int64_t num_blocks() const { return map_.num_blocks; }
  /// The sum of the blocks' sizes.
  KOKKOS_FUNCTION std::int64_t size() const { return map_.size; }
  /// Whether there is no table.
  KOKKOS_FUNCTION bool is_uniform() const { return map_.is_uniform(); }
  KOKKOS_FUNCTION const outer_extents_type& outer_extents() const { return outer_; }
  KOKKOS_FUNCTION std::int64_t outer_extent(int k) const { return outer_[k]; }

  KOKKOS_FORCEINLINE_FUNCTION int extent(std::int64_t block, int r) const {
    check("block", block, num_blocks());
    check("dimension", r, RaggedRank);
    detail::require_dimension(r, RaggedRank);
    KOKKOS_IF_ON_HOST((if (!detail::is_host_space<Memory>) return map_.on_host().extent(block, r);))
    return map_.extent(block, r);
  }

  /// The sum of the sizes of the blocks before `block`, which may be num_blocks().
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t offset(std::int64_t block) const {
    check("block", block, num_blocks() + 1);
    KOKKOS_IF_ON_HOST((if (!detail::is_host_space<Memory>) return map_.on_host().offset(block);))
    return map_.offset(block);
  }

  /// The table of num_blocks() + 1 offsets in `Memory`, or null if is_uniform(). offset(b) is entry b less entry 0;
  /// entry 0 is zero unless the shape came from a subview.
  KOKKOS_FUNCTION const std::int64_t* offsets_data() const { return map_.offsets; }

  /// Equal outer extents and equal extents of every block. Takes constant time if the table is shared.
  template <class OtherMemory, bool OtherManaged>
  bool operator==(const BasicShape<RaggedRank, OuterRank, OtherMemory, OtherManaged>& other) const {
    return outer_ == other.outer_extents() && !detail::plainly_differ(map_, other.impl_map()) &&
           detail::first_difference(map_, other.impl_map()) < 0;
  }

  // Names that begin with impl_ are for the library's own use.
  using impl_table_type = detail::OwnerIf<Managed, detail::Table>;

  KOKKOS_FUNCTION const detail::ShapeMap<RaggedRank>& impl_map() const { return map_; }
  KOKKOS_FUNCTION const impl_table_type& impl_table() const { return table_; }

  template <class Owner>
  KOKKOS_FUNCTION static BasicShape impl_from_parts(const detail::ShapeMap<RaggedRank>& map,
                                                    const outer_extents_type& outer, const Owner& table) {
    BasicShape shape;
    shape.map_ = map;
    shape.outer_ = outer;
    shape.table_ = impl_table_type(table);
    return shape;
  }

  static BasicShape impl_from(const detail::OwnedMap<RaggedRank>& built, const outer_extents_type& outer) {
    return impl_from_parts(built.map, outer, built.table);
  }

  template <class Exec>
  static BasicShape impl_from_checked(std::string_view call, const Exec& exec, const outer_extents_type& outer,
                                      const std::vector<int>& extents) {
    return impl_from(detail::map_of_checked<RaggedRank, Memory>(call, exec, extents), outer);
  }

  template <class Exec, class... Extents>
  static BasicShape impl_build(std::string_view call, const Exec& exec, const outer_extents_type& outer,
                               const Extents&... extents) {
    return impl_from(detail::map_of_extents<Memory>(call, exec, outer, extents...), outer);
  }

 private:
  template <class... Extents>
  static BasicShape uniform_grid(const outer_extents_type& outer, Extents... extents) {
    constexpr std::string_view call = "trellis::Shape::uniform";
    int r = 0;
    const int checked[] = {detail::checked_extent(call, 0, r++, extents)...};
    return impl_from_parts(detail::uniform_map<RaggedRank>(call, detail::checked_count(call, outer), checked), outer,
                           impl_table_type());
  }

  KOKKOS_FORCEINLINE_FUNCTION static void check([[maybe_unused]] const char* what, [[maybe_unused]] std::int64_t index,
                                                [[maybe_unused]] std::int64_t count) {
    if constexpr (detail::checks_bounds) {
      if (detail::outside(index, count)) detail::abort_out_of_bounds("trellis::Shape", "", what, index, count);
    }
  }

  detail::ShapeMap<RaggedRank> map_;
  outer_extents_type outer_{};
  impl_table_type table_;
};

/// The shape of blocks with `RaggedRank` run-time extents. `Properties` are a memory space and Outer<k>, in any order.
template <int RaggedRank, class... Properties>
using Shape = BasicShape<RaggedRank, detail::ShapeProperties<Properties...>::outer::rank,
                         typename detail::ShapeProperties<Properties...>::memory_space>;

}  // namespace trellis
