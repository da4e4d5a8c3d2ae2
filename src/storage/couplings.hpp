#pragma once

#include <cstdint>

#include <trellis/tridiagonal/detail/access.hpp>

#include "numerics/precise.hpp"
#include "storage/borders.hpp"

namespace trellis::detail {

/// A block of A or of its transpose, and the block row of unknowns that its columns belong to.
template <class T>
struct Coupling {
  Block<const T> block;
  std::int64_t neighbour = 0;
  int width = 0;  ///< Zero if there is no block.
};

/// The block on `side` of block row i, as it is stored.
template <class T>
TRELLIS_INLINE Coupling<T> coupling(const MatrixAccess<T>& A, bool transposed, std::int64_t s, std::int64_t i,
                                    int side) {
  const std::int64_t j = A.geometry.neighbour(s, i, side);
  const int width = A.geometry.size(s, j);
  if (width == 0) return {};
  if (!transposed) return {A.beside(s, i, side), j, width};
  const Block<const T> mirror = A.beside(s, j, -side);
  return {{mirror.data, mirror.column_stride, mirror.row_stride}, j, width};
}

/// The same, for a block that may cross a border.
template <class T>
TRELLIS_INLINE Coupling<T> coupling(const MatrixAccess<T>& A, const Borders<T>& borders, bool transposed,
                                    std::int64_t s, std::int64_t i, int side) {
  const std::int64_t j = i + side;
  if (borders.ends == nullptr || (j >= 0 && j < A.geometry.rows(s))) return coupling(A, transposed, s, i, side);
  const Border& end = borders.ends[border_index(s, side)];
  if (transposed) return {{borders.mirrors + end.mirror, end.beyond, 1}, j, end.beyond};
  return {{borders.own + borders.own_offsets[border_index(s, side)], 1, end.size}, j, end.beyond};
}

/// The true entries of a block row of A or of its transpose, in up to three parts. In a ring of one or two block rows
/// several stored blocks fall on the same entries, and the first part is their sum.
template <class T>
class BlockRowEntries {
 public:
  static constexpr int parts = 3;

  TRELLIS_INLINE BlockRowEntries(const MatrixAccess<T>& A, bool transposed, std::int64_t s, std::int64_t i,
                                 const Borders<T>& borders = {})
      : parts_{coupling(A, borders, transposed, s, i, -1), coupling(A, borders, transposed, s, i, 1),
               coupling(A, transposed, s, i, 0)} {
    const std::int64_t ring_rows = borders.wholes.of(A.geometry, s).ring_rows;
    if (ring_rows > 0 && ring_rows < parts) added_ = parts - static_cast<int>(ring_rows);
  }

  TRELLIS_INLINE int width(int part) const { return part == 0 || part > added_ ? parts_[part].width : 0; }
  TRELLIS_INLINE std::int64_t neighbour(int part) const { return parts_[part].neighbour; }

  TRELLIS_INLINE Precise<T> operator()(int part, int r, int c) const {
    Precise<T> entry = precise(parts_[part].block(r, c));
    if (part == 0 && added_ > 0) entry = entry + precise(parts_[1].block(r, c));
    if (part == 0 && added_ > 1) entry = entry + precise(parts_[2].block(r, c));
    return entry;
  }

 private:
  Coupling<T> parts_[parts];
  int added_ = 0;
};

}  // namespace trellis::detail
