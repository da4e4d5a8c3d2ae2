#pragma once

// The sizes and the storage of a batch that the solver makes for itself.

#include <cstdint>
#include <vector>

#include <trellis/tridiagonal/detail/access.hpp>

#include "runtime/memory.hpp"

namespace trellis::detail {

/// Offsets that are built a length at a time, and need no table while the lengths are equal.
class OffsetTable {
 public:
  void append(std::int64_t length, std::int64_t times = 1);
  /// Gives it a table even if the lengths are equal.
  void tabulate();

  std::int64_t count() const { return count_; }
  std::int64_t total() const { return on_host()[count_]; }
  Offsets on_host() const { return {table_.empty() ? nullptr : table_.data(), step_}; }
  Offsets upload(Carver& carver) const { return {carver.upload(table_), step_}; }

 private:
  std::vector<std::int64_t> table_;
  std::int64_t step_ = 0;
  std::int64_t count_ = 0;
};

struct GeometryTables {
  OffsetTable rows;   ///< A length for each system.
  OffsetTable sizes;  ///< A length for each block row.
  bool periodic = false;

  Geometry on_host() const { return {rows.count(), rows.on_host(), sizes.on_host(), periodic}; }
  Geometry upload(Carver& carver) const { return {rows.count(), rows.upload(carver), sizes.upload(carver), periodic}; }
};

/// Column-major blocks, with one in each band for each block row.
class PackedBands {
 public:
  PackedBands() = default;
  explicit PackedBands(const Geometry& on_host);

  /// The values are not initialized. `here` is the same geometry in the execution space's memory.
  template <class T>
  MatrixAccess<T> carve(Carver& carver, const Geometry& here) const {
    const auto band = [&](const OffsetTable& offsets) {
      return Band<T>{carver.take<T>(offsets.total()).data(), here.first_row, offsets.upload(carver)};
    };
    const Band<T> below = band(lower_);
    return {here, below.data != nullptr ? below.from_second_block() : below, band(diagonal_), band(upper_)};
  }

 private:
  OffsetTable lower_;
  OffsetTable diagonal_;
  OffsetTable upper_;
};

/// The `count` blocks of system s, as those of a batch of that system alone. Its tables are on the host.
template <class T>
Band<T> one_system(Band<T> band, std::int64_t s, std::int64_t count) {
  if (count <= 0) return {};
  const std::int64_t first = band.first_block[s];
  const bool tabulated = band.offset.table != nullptr;
  return {band.data + (tabulated ? 0 : band.offset[first]) + band.displacement[s],
          {},
          {tabulated ? band.offset.table + first : nullptr, band.offset.step},
          band.row_stride,
          band.column_stride};
}

/// A block of a matrix that PackedBands laid out.
template <class T>
TRELLIS_INLINE Block<T> writable(const Block<const T>& block) {
  return {const_cast<T*>(block.data), block.row_stride, block.column_stride};
}

}  // namespace trellis::detail
