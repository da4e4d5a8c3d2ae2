#pragma once

// Where the block rows of a ring go in its open form, and the kernels that move a matrix and vectors there.

#include <cstdint>
#include <type_traits>

#include "numerics/scalar.hpp"
#include "runtime/locate.hpp"
#include "storage/packed.hpp"

namespace trellis::detail {

/// In the order in which they are tried.
enum class Folding : std::uint8_t {
  from_the_ends,  ///< Block row m joins block rows m and N - 1 - m, so the corners fall into the first diagonal block.
  from_the_middle,  ///< The same for the ring turned by half, which passes each block row in the other direction.
  natural,          ///< For a ring whose corners are zero. Any other gets a NaN, and so fails.
  abandoned,        ///< Every entry is NaN, and so will x be.
};

/// Ring s under one folding.
struct FoldedRing {
  const Geometry& rings;
  std::int64_t s;
  Folding folding;

  TRELLIS_INLINE bool pairs() const { return folding < Folding::natural; }
  TRELLIS_INLINE std::int64_t rows() const { return pairs() ? (rings.rows(s) + 1) / 2 : rings.rows(s); }

  /// The block rows of the ring that make up block row m. Where there is no second, its size is zero.
  TRELLIS_INLINE std::int64_t first(std::int64_t m) const { return (m + turn()) % rings.rows(s); }
  TRELLIS_INLINE std::int64_t second(std::int64_t m) const {
    return pairs() && 2 * m + 1 < rings.rows(s) ? first(rings.rows(s) - 1 - m) : -1;
  }

  /// The row of the ring that row r of block row m is.
  TRELLIS_INLINE Place unfolded(std::int64_t m, int r) const {
    const int n = rings.size(s, first(m));
    return r < n ? Place{s, first(m), r} : Place{s, second(m), r - n};
  }

  /// Where block row i of the ring starts.
  TRELLIS_INLINE Place folded(std::int64_t i) const {
    const std::int64_t turned = (i + rings.rows(s) - turn()) % rings.rows(s);
    const std::int64_t mirror = rings.rows(s) - 1 - turned;
    return !pairs() || turned <= mirror ? Place{s, turned, 0} : Place{s, mirror, rings.size(s, first(mirror))};
  }

  TRELLIS_INLINE std::int64_t turn() const { return folding == Folding::from_the_middle ? rings.rows(s) / 2 : 0; }
};

/// Some systems of a periodic batch, and the batch they fold into.
struct FoldMap {
  Geometry rings;
  Geometry folded;
  const std::int64_t* systems = nullptr;  ///< By folded system.
  const Folding* foldings = nullptr;      ///< The same.
  std::int64_t unknowns = 0;              ///< Of `folded`.

  TRELLIS_INLINE FoldedRing ring(std::int64_t k) const { return {rings, systems[k], foldings[k]}; }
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
    const T start = ring.folding == Folding::abandoned ? not_a_number<T>() : T{};
    for (int side = -1; side <= 1; ++side) {
      const int columns = map.folded.size(to.s, to.i + side);
      if (columns == 0) continue;
      const Block<T> block = writable(folded.beside(to.s, to.i, side));
      for (int c = 0; c < columns; ++c) block(to.r, c) = start;
    }

    const Place from = ring.unfolded(to.i, to.r);
    for (int part = 0; part < 3; ++part) {
      const int side = part == 2 ? 0 : 2 * part - 1;  // in the order of BlockRowEntries
      const std::int64_t j = map.rings.neighbour(from.s, from.i, side);
      const int columns = map.rings.size(from.s, j);
      if (columns == 0) continue;
      const Block<const T> source = A.beside(from.s, from.i, side);
      if (!ring.pairs() && j != from.i + side) {
        for (int c = 0; c < columns; ++c) {
          if (magnitude(source(from.r, c)) != 0) writable(folded.diagonal(to.s, to.i))(to.r, 0) = not_a_number<T>();
        }
        continue;
      }
      const Place target = ring.folded(j);
      const Block<T> block = writable(folded.block(to.s, to.i, target.i)).from(0, target.r);
      for (int c = 0; c < columns; ++c) block(to.r, c) = block(to.r, c) + source(from.r, c);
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
