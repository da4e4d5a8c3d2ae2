#pragma once

// Where the block rows of a ring go in its open form, and the kernels that move a matrix and vectors there.

#include <cstdint>
#include <type_traits>

#include <trellis/tridiagonal/detail/active.hpp>

#include "numerics/scalar.hpp"
#include "runtime/locate.hpp"
#include "storage/packed.hpp"

namespace trellis::detail {

/// Ring s. Block row m joins its block rows m and N - 1 - m, so the corners fall into the first diagonal block.
struct FoldedRing {
  const Geometry& rings;
  std::int64_t s;

  TRELLIS_INLINE std::int64_t rows() const { return (rings.rows(s) + 1) / 2; }

  /// The other block row of the ring in block row m. Where there is none, its size is zero.
  TRELLIS_INLINE std::int64_t second(std::int64_t m) const {
    return 2 * m + 1 < rings.rows(s) ? rings.rows(s) - 1 - m : -1;
  }

  /// The row of the ring that row r of block row m is.
  TRELLIS_INLINE Place unfolded(std::int64_t m, int r) const {
    const int n = rings.size(s, m);
    return r < n ? Place{s, m, r} : Place{s, second(m), r - n};
  }

  /// Where block row i of the ring starts.
  TRELLIS_INLINE Place folded(std::int64_t i) const {
    const std::int64_t mirror = rings.rows(s) - 1 - i;
    return i <= mirror ? Place{s, i, 0} : Place{s, mirror, rings.size(s, mirror)};
  }
};

/// Some systems of a periodic batch, and the batch they fold into.
struct FoldMap {
  Geometry rings;
  Geometry folded;
  const std::int64_t* systems = nullptr;  ///< By folded system.
  std::int64_t unknowns = 0;              ///< Of `folded`.
  Active active{};                        ///< Of `rings`.

  TRELLIS_INLINE FoldedRing ring(std::int64_t k) const { return {rings, systems[k]}; }
};

/// An item is a row of the folded matrix. Blocks of a ring of one or two block rows fall on each other, and add up.
template <class T>
struct FoldRows {
  FoldMap map;
  MatrixAccess<T> A;
  MatrixAccess<T> folded;

  TRELLIS_INLINE void operator()(std::int64_t unknown) const {
    const Place to = place_of_unknown(map.folded, unknown);
    const FoldedRing ring = map.ring(to.s);
    if (!map.active.has(ring.s)) return;
    for (int side = -1; side <= 1; ++side) {
      const int columns = map.folded.size(to.s, to.i + side);
      if (columns == 0) continue;
      const Block<T> block = writable(folded.beside(to.s, to.i, side));
      for (int c = 0; c < columns; ++c) block(to.r, c) = T{};
    }

    const Place from = ring.unfolded(to.i, to.r);
    for (int part = 0; part < 3; ++part) {
      const int side = part == 2 ? 0 : 2 * part - 1;  // in the order of BlockRowEntries
      const std::int64_t j = map.rings.neighbour(from.s, from.i, side);
      const int columns = map.rings.size(from.s, j);
      if (columns == 0) continue;
      const Block<const T> source = A.beside(from.s, from.i, side);
      const Place target = ring.folded(j);
      const Block<T> block = writable(folded.block(to.s, to.i, target.i)).from(0, target.r);
      for (int c = 0; c < columns; ++c) block(to.r, c) = block(to.r, c) + source(from.r, c);
    }
  }
};

/// Copies the systems that are not active from an earlier folded matrix. An item is a row of the new one.
template <class T>
struct KeepFoldedRows {
  FoldMap map;
  MatrixAccess<T> folded;
  const std::int64_t* old_systems;
  MatrixAccess<T> old;

  TRELLIS_INLINE void operator()(std::int64_t unknown) const {
    const Place to = place_of_unknown(map.folded, unknown);
    if (map.active.has(map.systems[to.s])) return;
    const std::int64_t from = index_of({old_systems}, old.geometry.num_systems, map.systems[to.s]);
    for (int side = -1; side <= 1; ++side) {
      for (int c = 0; c < map.folded.size(to.s, to.i + side); ++c)
        writable(folded.beside(to.s, to.i, side))(to.r, c) = old.beside(from, to.i, side)(to.r, c);
    }
  }
};

/// An item is a folded unknown. It is read from the ring's vectors if those are const, and written to them otherwise.
template <class T, class Ring>
struct FoldVectors {
  FoldMap map;
  Block<T> folded;
  VectorAccess<Ring> ring;

  TRELLIS_INLINE void operator()(std::int64_t unknown) const {
    const Place here = place_of_unknown(map.folded, unknown);
    const Place there = map.ring(here.s).unfolded(here.i, here.r);
    if (!map.active.has(there.s)) return;
    const Block<Ring> rows = ring.at(map.rings, there.s, there.i);
    for (std::int64_t column = 0; column < ring.columns; ++column) {
      if constexpr (std::is_const_v<Ring>) {
        folded(unknown, column) = rows(there.r, column);
      } else {
        rows(there.r, column) = folded(unknown, column);
      }
    }
  }
};

}  // namespace trellis::detail
