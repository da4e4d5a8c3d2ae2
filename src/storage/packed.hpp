#pragma once

// The storage of a batch that the solver makes for itself.

#include <array>
#include <cstdint>
#include <optional>

#include <trellis/tridiagonal/detail/geometries.hpp>

#include "runtime/memory.hpp"

namespace trellis::detail {

/// Column-major blocks, with one in each band for each block row.
class PackedBands {
 public:
  PackedBands() = default;
  /// Fences the instance, unless all blocks have one size.
  PackedBands(const Instance& on, const Geometries& geometries);
  explicit PackedBands(const Geometry& on_host);

  std::int64_t diagonal_values() const { return values_[1]; }

  /// The values are not initialized. `here` is the same geometry where the carver's kernels run.
  template <class T>
  MatrixAccess<T> carve(Carver& carver, const Geometry& here) const {
    const std::array<Offsets, 3> offsets = place_blocks(carver, here);
    const auto band = [&](std::size_t k) {
      return Band<T>{carver.take<T>(values_.at(k)).data(), here.first_row, offsets.at(k)};
    };
    const Band<T> below = band(0);
    const bool is_empty = step_ && below.data == nullptr;
    return {here, is_empty ? below : below.from_second_block(), band(1), band(2)};
  }

 private:
  std::array<Offsets, 3> place_blocks(Carver& carver, const Geometry& here) const;

  std::int64_t block_rows_ = 0;
  std::optional<std::int64_t> step_;      // if all blocks have one size
  std::array<std::int64_t, 3> values_{};  // below, on and above the diagonal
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
